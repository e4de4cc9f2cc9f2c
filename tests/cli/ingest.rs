//! `ingest`, by kind of source.

mod archives;
mod classes;
mod files;
mod formulas;
mod hidden;
mod limits;
mod office;
mod pdf;
pub mod server;
mod tables;
mod warc;
mod web;
mod workbooks;

use std::io::{Cursor, Write};

use serde_json::Value;

use crate::support::{Scratch, project};

/// A folder that starts with the files of `tests/fixtures/sources/`.
fn with_fixtures() -> Scratch {
    let scratch = Scratch::new();
    for file in project("tests/fixtures/sources").read_dir().unwrap().map(Result::unwrap) {
        scratch.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    scratch
}

/// One string field of each JSON line, but for the line that reports a failure.
pub fn column(lines: &str, field: &str) -> Vec<String> {
    let records = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let records = records.filter(|record| record.get("_retold_error").is_none());
    records.map(|record| record[field].as_str().unwrap().to_owned()).collect()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A small gzip file of so many MiB of one letter.
fn gzip_bomb(mebibytes: usize) -> Vec<u8> {
    gzip(vec![b'a'; 1 << 20]).repeat(mebibytes)
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1252.encode(text).0.into()
}
