//! The kinds of file, and the first bytes and the extensions that tell them.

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
    Tei,
    Notebook,
    Rtf,
    /// docx, odt, EPUB, a workbook, or a mere archive.
    Zip,
    Warc,
    Pdf,
    Parquet,
    Arrow,
    Sqlite,
    /// An index of retold's own.
    Index,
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

/// What a file's name says that it is.
pub(crate) fn of_name(path: &Path) -> Option<FileFormat> {
    of_extension(&Compression::split_name(path).0)
}

pub(super) fn of_extension(extension: &str) -> Option<FileFormat> {
    Some(match extension {
        "txt" | "text" | "md" | "markdown" | "rst" | "tex" => FileFormat::Text,
        "html" | "htm" | "xhtml" | "shtml" => FileFormat::Html,
        "csv" | "tsv" | "tab" => FileFormat::Delimited,
        "json" | "jsonl" | "ndjson" => FileFormat::Json,
        "docx" | "docm" | "dotx" | "odt" | "epub" | "xlsx" | "xlsm" | "ods" | "zip" => FileFormat::Zip,
        "mht" | "mhtml" => FileFormat::Mhtml,
        "tei" => FileFormat::Tei,
        "ipynb" => FileFormat::Notebook,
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

/// The format of a file that starts with `head`, which is 8 bytes or more, and whose name says that it is `named`.
pub(crate) fn of_signature(head: &[u8], named: Option<FileFormat>) -> Option<FileFormat> {
    Some(match head {
        [b'%', b'P', b'D', b'F', b'-', ..] => FileFormat::Pdf,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => match named {
            Some(unreadable @ FileFormat::Unreadable(_)) => unreadable,
            _ => FileFormat::Zip,
        },
        [b'P', b'A', b'R', b'1', next, ..] if next.is_ascii_control() => FileFormat::Parquet,
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0, ..] => FileFormat::Arrow,
        [0xFF, 0xFF, 0xFF, 0xFF, ..] if named == Some(FileFormat::Arrow) => FileFormat::Arrow,
        [0xD0, 0xCF, 0x11, 0xE0, ..] if named == Some(FileFormat::Zip) => {
            FileFormat::Unreadable("the file needs a password, or is in an old format; save it as plain docx or xlsx")
        }
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            FileFormat::Unreadable("UTF-32 cannot be read; save it as UTF-8")
        }
        [0x89, b'R', b'E', b'T', ..] => FileFormat::Index,
        _ if head.len() >= 8 && b"SQLite format 3\0".starts_with(&head[..head.len().min(16)]) => FileFormat::Sqlite,
        _ if head.starts_with(b"{\\rtf") => FileFormat::Rtf,
        _ if head.starts_with(b"WARC/1.") || head.starts_with(b"WARC/0.") => FileFormat::Warc,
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

/// Whether an operand is an address to fetch and not a file's name.
pub(crate) fn is_url(operand: &str) -> bool {
    operand
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https"))
}
