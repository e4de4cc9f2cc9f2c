//! Zip files, which are read as folders.

use super::{column, gzip, with_fixtures, zip};
use crate::support::Scratch;

#[test]
fn a_zip_gives_what_the_folder_in_it_would() {
    let scratch = with_fixtures();
    let files = [
        ("zoë/essay.docx", scratch.read("essay.docx")),
        ("a b.txt.gz", gzip("Packed")),
        ("a/pages.pdf", scratch.read("pages.pdf")),
        ("a/more.zip", zip(&[("rows.csv", "id,text\n7,A row\n"), ("Inner.txt", "Inner")])),
        ("a/program.whl", zip(&[("setup.txt", "Skipped")])),
        ("__MACOSX/a/pages.pdf", "Skipped".into()),
        ("a/photo.jpg", "Skipped".into()),
    ];
    for (name, content) in &files {
        scratch.write(&format!("class/{name}"), content);
    }
    let run = scratch.write("class.zip", zip(&files)).ok("ingest class.zip").says(&["skipped 3 files"]);
    assert_eq!(run.stdout.replace("class.zip/", "class/"), scratch.ok("ingest class").stdout);
    assert_eq!(column(&run.stdout, "id")[..3], ["class.zip/a/more.zip/Inner.txt", "7", "class.zip/a/pages.pdf"]);
    assert_eq!(column(&scratch.ok("cat class.zip | ingest").stdout, "text"), column(&run.stdout, "text"));
}

#[test]
fn a_file_that_cannot_be_read_costs_only_itself() {
    let mut bytes = zip(&[("a.txt", "First"), ("b.docx", "No zip"), ("c.txt", "Third"), ("d.txt", "Fourth")]);
    // The first file's data follows its name.
    bytes[30 + "a.txt".len() + 1] ^= 1;
    while let Some(at) = memchr::memmem::find(&bytes, b"d.txt") {
        bytes[at] = b'c';
    }
    let causes = ["in.zip/a.txt: damaged", "in.zip/b.docx: damaged", "in.zip: several of its files have one name"];
    let run = Scratch::new().write("in.zip", bytes).fails("ingest in.zip", 1, &causes);
    assert_eq!(column(&run.stdout, "id"), ["in.zip/c.txt"]);
}

#[test]
fn a_document_without_its_main_part_is_not_taken_for_an_archive() {
    let scratch = Scratch::new();
    scratch.write("in/a.odt", zip(&[("styles.xml", "<styles/>")])).fails(
        "ingest in",
        1,
        &["a.odt: this zip file holds no"],
    );
}
