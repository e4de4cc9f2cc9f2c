//! Input that is too large, too deep or damaged: always a named failure, within 1 GiB.

use std::io::Write;

use super::{column, gzip_bomb, with_fixtures, zip};
use crate::support::Scratch;

/// Checks that `file` is refused for `cause` and that the file after it is still read.
#[track_caller]
fn refuses(flags: &str, file: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let scratch = Scratch::new();
    scratch.write(file, bytes).write("next.txt", "Next");
    let cap = if cfg!(target_os = "linux") { "ulimit -v 1048576" } else { ":" };
    let run = scratch.fails(&format!("{cap}; ingest -j 2 {flags} {file} next.txt"), 1, &[file, cause]);
    assert_eq!(column(&run.stdout, "text"), ["Next"]);
}

fn docx(body: &str) -> Vec<u8> {
    zip(&[("word/document.xml", format!("<document>{body}</document>"))])
}

#[test]
fn gzip_that_inflates_without_end() {
    refuses("", "bomb.txt.gz", gzip_bomb(2_000), "larger than 256M");
    let table = [super::gzip("id,text\n1,"), gzip_bomb(2_000)].concat();
    refuses("--max-record 2M", "bomb.csv.gz", table, ":2: larger than 2M");
    let record = [super::gzip("{\"text\":\""), gzip_bomb(2_000)].concat();
    refuses("--max-record 2M", "bomb.jsonl.gz", record, "a record: larger than 2M");
    let database = [super::gzip("SQLite format 3\0"), gzip_bomb(2_000)].concat();
    refuses("--max-record 2M", "bomb.db.gz", database, "larger than 2M");
}

#[test]
fn a_zip_that_inflates_past_the_limit_whatever_it_declares() {
    let body = format!("<p><t>{}</t></p>", "a".repeat(3 << 20));
    let mut bomb = docx(&body);
    refuses("--max-record 1M", "honest.docx", &bomb, "larger than 1M");
    let size = u32::try_from(body.len() + "<document></document>".len()).unwrap().to_le_bytes();
    while let Some(at) = memchr::memmem::find(&bomb, &size) {
        bomb[at..at + 4].copy_from_slice(&(1_u32 << 19).to_le_bytes());
    }
    refuses("--max-record 1M", "lying.docx", bomb, "word/document.xml: ");
}

#[test]
fn markup_nested_100_000_deep() {
    for tag in ["<div>", "<b>", "<table><tr><td>", "<svg><g>", "<template>"] {
        refuses("--main-text", "deep.html", tag.repeat(100_000), "nested more than 2000");
    }
    refuses("", "deep.docx", docx(&"<p>".repeat(100_000)), "nested more than 2000");
    refuses("", "deep.rtf", "{\\rtf1".repeat(100_000), "nested more than 2000");
}

#[test]
fn an_archive_that_is_too_deep_or_inflates_too_far() {
    let nested = |depth| (0..depth).fold(zip(&[("a.txt", "Words")]), |inner, _| zip(&[("a.zip", inner)]));
    assert_eq!(Scratch::new().write("a.zip", nested(3)).records("ingest a.zip")[0]["text"], "Words");
    refuses("", "deep.zip", nested(4), "zip files nested more than 4 deep");
    let spaces = vec![b' '; 900 << 10];
    let bomb = zip(&[("a.txt", &spaces), ("b.txt", &spaces), ("c.txt", &spaces)]);
    refuses("--max-record 1M", "bomb.zip", &bomb, "inflates over 100 times");
    refuses("--max-record 1M", "outer.zip", zip(&[("bomb.zip", bomb)]), "inflates over 100 times");
    refuses("--max-record 850K", "large.zip", zip(&[("a.txt", spaces)]), "large.zip/a.txt: larger than");
}

#[test]
fn a_sheet_that_repeats_one_cell_without_end() {
    let sheet = "<table><table-row number-rows-repeated='9000'>\
        <table-cell number-columns-repeated='9000' value-type='string'><p>text</p></table-cell></table-row></table>";
    let book = zip(&[("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), ("content.xml", sheet)]);
    refuses("", "bomb.ods", book, "larger than 256M");
}

/// A PDF that declares `pages` pages and has one, with this compressed content.
fn pdf(pages: usize, content: &[u8]) -> Vec<u8> {
    let head = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n\
        2 0 obj <</Type/Pages/Kids[3 0 R]/Count {pages}>> endobj\n\
        3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>> endobj\n\
        4 0 obj <</Filter/FlateDecode/Length {}>> stream\n",
        content.len()
    );
    [head.as_bytes(), content, b"\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF\n"].concat()
}

#[test]
fn a_pdf_that_is_partly_readable_does_not_pass_for_whole() {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(b"BT /F 9 Tf (Words) Tj ET").unwrap();
    let mut content = encoder.finish().unwrap();
    assert_eq!(Scratch::new().write("a.pdf", pdf(1, &content)).records("ingest a.pdf")[0]["text"], "Words");
    refuses("", "short.pdf", pdf(2, &content), "damaged PDF: only 1 of its 2 pages");
    content[20] ^= 1;
    refuses("", "flipped.pdf", pdf(1, &content), "damaged PDF: page 1 cannot be decompressed");
}

#[test]
fn a_pdf_page_that_inflates_without_end() {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&vec![b' '; 1 << 20]).and_then(|()| encoder.flush()).unwrap();
    let content = [&[0x78, 0x9C], &encoder.get_ref().repeat(2_000)[..]].concat();
    refuses("", "bomb.pdf", pdf(1, &content), "page 1 inflates to more than 128 MiB");
}

#[test]
fn a_parquet_file_whose_rows_are_too_large() {
    let scratch = Scratch::new();
    scratch.write("a.txt", "a".repeat(3 << 20)).ok("ingest a.txt -o a.parquet");
    refuses("--max-record 1M", "huge.parquet", scratch.read("a.parquet"), "larger than 1M");
}

#[test]
fn a_row_of_nothing_but_delimiters() {
    refuses("", "wide.csv", format!("id,text\n{}", ",".repeat(70_000)), ":2: more than 65536 cells");
}

#[test]
fn a_pdf_reader_that_dies_takes_only_its_own_file_with_it() {
    let scratch = with_fixtures();
    // A copy under another name calls on the `retold` beside it.
    scratch
        .write("retold", "#!/bin/sh\nprintf '{'\nkill -KILL $$\n")
        .ok("chmod +x retold; cp \"$(type -P retold)\" copy");
    let run = scratch.fails("./copy ingest pages.pdf runs.docx", 1, &["pages.pdf: damaged PDF"]);
    assert_eq!(column(&run.stdout, "id"), ["runs.docx"]);
}

#[test]
fn damaged_files_are_read_or_named_and_never_crash_the_run() {
    let scratch = with_fixtures();
    let mut random = fastrand::Rng::with_seed(6);
    let others = ["essay.docx", "essay.rtf", "book.epub", "answers.xlsx", "answers.ods"].map(|name| (name, 60));
    for (name, copies) in [("pages.pdf", 30), ("snappy.parquet", 300), ("notes.sqlite", 100)].into_iter().chain(others)
    {
        for copy in 0..copies {
            let mut bytes = scratch.read(name);
            for _ in 0..random.usize(1..6) {
                let at = random.usize(..bytes.len());
                bytes[at] = random.u8(..);
            }
            scratch.write(&format!("in/{copy}-{name}"), bytes);
        }
    }
    let run = scratch.write("last.txt", "Last").ok("ingest -q --skip-bad in last.txt");
    assert!(run.stdout.ends_with("{\"id\":\"last.txt\",\"text\":\"Last\"}\n"));
    assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
    run.says(&["damaged PDF", "damaged document", "damaged Parquet", "malformed"]);
}
