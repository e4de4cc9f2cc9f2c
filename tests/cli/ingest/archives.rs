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

#[test]
fn names_in_an_old_code_page_or_with_backslashes_are_readable() {
    let ids = |names: &[&[u8]]| {
        let placeholders = Vec::from_iter(
            names.iter().zip('A'..).map(|(name, letter)| (letter.to_string().repeat(name.len()), "Words")),
        );
        let mut bytes = zip(&Vec::from_iter(placeholders.iter().map(|(name, text)| (name.as_str(), text))));
        for ((placeholder, _), name) in placeholders.iter().zip(names) {
            while let Some(at) = memchr::memmem::find(&bytes, placeholder.as_bytes()) {
                bytes[at..at + name.len()].copy_from_slice(name);
            }
        }
        column(&Scratch::new().write("z", bytes).ok("ingest z").stdout, "id")
    };
    let chinese = ["作业/屋顶上的蜜蜂.txt", "作业/潮汐磨坊的历史.txt", "李娜.txt"];
    let encoded = chinese.map(|name| encoding_rs::GBK.encode(name).0);
    assert_eq!(ids(&encoded.each_ref().map(|name| &name[..])), chinese.map(|name| format!("z/{name}")));
    assert_eq!(ids(&[b"M\x81ller.txt", b"\x88\xa2\xa0\xad\xae\xa2.txt"]), ["z/Müller.txt", "z/Иванов.txt"]);
    assert_eq!(ids(&[b"\x8eR\x93c\x95\\.txt"]), ["z/山田表.txt"]);
    assert_eq!(ids(&[b"class\\essay.txt", b"class\\~$essay.docx"]), ["z/class/essay.txt"]);
}

#[test]
fn a_zip_may_use_bzip2() {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive
        .start_file("a.txt", zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Bzip2))
        .unwrap();
    std::io::Write::write_all(&mut archive, b"Words").unwrap();
    assert_eq!(super::office::text_of("a.zip", archive.finish().unwrap().into_inner()), "Words");
}

#[test]
fn a_database_in_a_zip_has_the_rows_of_its_log_and_not_those_of_its_search_index() {
    let scratch = Scratch::new();
    let writer = rusqlite::Connection::open(scratch.path("w.db")).unwrap();
    let statements = "CREATE TABLE posts(text); CREATE VIRTUAL TABLE search USING fts5(text, content='posts');
        INSERT INTO posts VALUES ('Old'); PRAGMA journal_mode = WAL; INSERT INTO posts VALUES ('In the log')";
    writer.execute_batch(statements).unwrap();
    scratch.write("a.zip", zip(&["w.db", "w.db-wal", "w.db-shm"].map(|name| (name, scratch.read(name)))));
    assert_eq!(column(&scratch.ok("mkdir t; TMPDIR=t ingest a.zip; ls -A t").stdout, "text"), ["Old", "In the log"]);
}

#[test]
fn a_flipped_bit_gives_the_same_documents_or_an_error() {
    let (scratch, mut random) = (with_fixtures(), fastrand::Rng::with_seed(9));
    scratch.write("class.zip", zip(&[("a.txt", "First essay"), ("b.txt", "Second essay"), ("c.txt", "Third essay")]));
    for name in ["answers.xlsx", "answers.ods", "essay.docx", "essay.odt", "book.epub", "class.zip"] {
        let (sound, expected) = (scratch.read(name), column(&scratch.ok(&format!("ingest {name}")).stdout, "text"));
        let directory = memchr::memmem::find(&sound, b"PK\x01\x02").unwrap();
        let (mut files, mut failures) = (String::new(), 0);
        for copy in 0..80 {
            // No checksum covers the directory, so half of the flips fall there.
            let mut bytes = sound.clone();
            bytes[random.usize(directory * (copy % 2)..sound.len())] ^= 1 << random.u8(..8);
            scratch.write(&format!("{copy}-{name}"), bytes);
            files += &format!(" {copy}-{name}");
        }
        let run = scratch.ok(&format!("for file in {files}; do ingest $file > out && cat out; echo -; done"));
        for lines in run.stdout.split_terminator("-\n") {
            failures += usize::from(lines.is_empty());
            assert!(lines.is_empty() || column(lines, "text") == expected, "{name}: {lines}");
        }
        assert!(failures > 10, "{name}");
    }
}
