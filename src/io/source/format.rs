//! The kinds of file, and the extensions that name them.

use std::path::Path;

use crate::jsonl::Compression;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FileFormat {
    Text,
    Html,
    /// CSV or TSV.
    Delimited,
    Json,
    /// A page and its pictures in one MIME message.
    Mhtml,
    Rtf,
    /// docx, odt, EPUB, a workbook, or a mere archive.
    Zip,
    Warc,
    Pdf,
    Parquet,
    Arrow,
    Sqlite,
    /// Meant as a document, but not one that can be read, for this reason.
    Unreadable(&'static str),
    /// A picture, an archive, a program or the like.
    NoDocument,
}

const NO_DOCUMENT_EXTENSIONS: &[&str] = &[
    "7z", "avi", "avif", "bmp", "eps", "exe", "flac", "gif", "heic", "ico", "idx", "jar", "jpeg", "jpg", "m4a", "mkv",
    "mov", "mp3", "mp4", "ogg", "png", "psd", "rar", "svg", "tar", "tgz", "tif", "tiff", "ttf", "wav", "webm", "webp",
    "woff", "woff2",
];

const SAVE_AS_DOCX: &str = "this word processor's format cannot be read; save it as docx or PDF";
pub(super) const SAVE_AS_PARQUET: &str = "this format of data cannot be read; save it as Parquet or JSON lines";
const SAVE_AS_CSV: &str = "this spreadsheet's format cannot be read; save it as xlsx or CSV";

/// A file name's ending in lower case, less that of the compression.
pub(super) fn extension(path: &Path) -> String {
    Compression::split_name(path).0
}

/// What a file's name says that it is.
pub(super) fn of_name(path: &Path) -> Option<FileFormat> {
    of_extension(&extension(path))
}

pub(super) fn of_extension(extension: &str) -> Option<FileFormat> {
    Some(match extension {
        "txt" | "text" | "md" | "markdown" | "rst" | "tex" => FileFormat::Text,
        "html" | "htm" | "xhtml" | "shtml" => FileFormat::Html,
        "csv" | "tsv" | "tab" => FileFormat::Delimited,
        "json" | "jsonl" | "ndjson" => FileFormat::Json,
        "docx" | "docm" | "dotx" | "odt" | "epub" | "xlsx" | "xlsm" | "ods" | "zip" => FileFormat::Zip,
        "mht" | "mhtml" => FileFormat::Mhtml,
        "rtf" => FileFormat::Rtf,
        "warc" | "wet" => FileFormat::Warc,
        "pdf" => FileFormat::Pdf,
        "parquet" => FileFormat::Parquet,
        "arrow" | "feather" => FileFormat::Arrow,
        "avro" | "lance" | "mds" | "orc" | "tfrecord" | "tfrecords" => FileFormat::Unreadable(SAVE_AS_PARQUET),
        "sqlite" | "sqlite3" => FileFormat::Sqlite,
        "doc" | "pages" | "wpd" => FileFormat::Unreadable(SAVE_AS_DOCX),
        "xls" | "xlsb" | "numbers" => FileFormat::Unreadable(SAVE_AS_CSV),
        "ppt" | "pptx" | "odp" => FileFormat::Unreadable("slides cannot be read; save them as PDF"),
        _ if NO_DOCUMENT_EXTENSIONS.contains(&extension) => FileFormat::NoDocument,
        _ => return None,
    })
}

/// Old text files have a stray control character or two; other files have one in ten.
pub(super) fn is_binary(start: &str) -> bool {
    let controls = start.bytes().filter(|byte| matches!(byte, 0..=6 | 14..=25 | 28..=31)).count();
    controls > 2 + start.len() / 50
}

pub(super) fn starts_json(start: &[u8]) -> bool {
    let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
    let marks: Vec<u8> = start.iter().copied().filter(|mark| !mark.is_ascii_whitespace()).take(3).collect();
    marks.starts_with(b"{\"") || marks == b"[{\""
}
