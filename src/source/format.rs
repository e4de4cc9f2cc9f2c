//! What kind of file is this? Its first bytes are asked first, then its media type, then its name.

use std::path::Path;

use super::open::{self, OpenSource};
use super::{SourceOptions, table};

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

/// How Avro, ORC and Hadoop's sequence files start. Their shards often have no extension.
const DATA_SIGNATURES: [&[u8]; 3] = [b"Obj\x01", b"ORC", b"SEQ\x06"];

const SAVE_AS_DOCX: &str = "this word processor's format cannot be read; save it as docx or PDF";
const SAVE_AS_PARQUET: &str = "this format of data cannot be read; save it as Parquet or JSON lines";
const SAVE_AS_CSV: &str = "this spreadsheet's format cannot be read; save it as xlsx or CSV";

/// What a file's name says that it is.
pub(super) fn of_name(path: &Path) -> Option<FileFormat> {
    of_extension(&open::extension(path))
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

fn of_media_type(media_type: &str) -> Option<FileFormat> {
    Some(match media_type {
        "text/html" | "application/xhtml+xml" => FileFormat::Html,
        "text/csv" | "text/tab-separated-values" => FileFormat::Delimited,
        "application/json" | "application/jsonl" | "application/x-ndjson" => FileFormat::Json,
        _ if ["image/", "audio/", "video/"].iter().any(|kind| media_type.starts_with(kind)) => FileFormat::NoDocument,
        // Servers say `text/plain` or `application/octet-stream` of whatever they do not know.
        _ => return None,
    })
}

pub(super) fn recognise(opened: &OpenSource, options: &SourceOptions) -> FileFormat {
    let head = opened.head();
    let named = opened.media_type.as_deref().and_then(of_media_type).or_else(|| of_extension(&opened.extension));
    if let Some(format) = of_signature(head, named) {
        return format;
    }
    let start = opened.charset.preview(head);
    if let Some(format) = options.format {
        return format;
    }
    match named {
        Some(FileFormat::Zip) => {
            FileFormat::Unreadable("damaged document: its name says that it is a zip file, and it is none")
        }
        Some(FileFormat::Pdf) if memchr::memmem::find(head, b"%PDF-").is_none() => {
            FileFormat::Unreadable("damaged PDF: it does not start with %PDF")
        }
        Some(FileFormat::Rtf) => FileFormat::Unreadable("damaged RTF: it does not start with {\\rtf"),
        Some(FileFormat::Warc) => FileFormat::Unreadable("damaged WARC file: it does not start with WARC/"),
        Some(FileFormat::Parquet) => FileFormat::Unreadable("damaged Parquet file: it does not start with PAR1"),
        Some(FileFormat::Arrow) => {
            FileFormat::Unreadable("damaged Arrow file: it starts as neither a file nor a stream")
        }
        Some(FileFormat::Sqlite) => FileFormat::Unreadable("this is no SQLite database, or an encrypted one"),
        Some(format @ (FileFormat::Pdf | FileFormat::Unreadable(_) | FileFormat::NoDocument)) => format,
        Some(_) if is_binary(&start) => {
            FileFormat::Unreadable("this is binary data, not text; UTF-16 needs a byte order mark or --encoding")
        }
        None if is_binary(&start) && DATA_SIGNATURES.iter().any(|signature| head.starts_with(signature)) => {
            FileFormat::Unreadable(SAVE_AS_PARQUET)
        }
        None if is_binary(&start) => FileFormat::NoDocument,
        // A spreadsheet saves tab-separated values as .txt.
        Some(FileFormat::Text) if opened.extension == "txt" && table::starts_a_table(&start, options) => {
            FileFormat::Delimited
        }
        Some(format) => format,
        None => of_content(&start, options),
    }
}

fn of_signature(head: &[u8], named: Option<FileFormat>) -> Option<FileFormat> {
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
        _ if head.starts_with(b"SQLite format 3\0") => FileFormat::Sqlite,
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

fn of_content(start: &str, options: &SourceOptions) -> FileFormat {
    let opening = start.trim_start().to_ascii_lowercase();
    let has_tag = |tag: &&str| {
        opening.match_indices(tag).any(|(at, _)| opening[at + tag.len()..].starts_with(['>', ' ', '\n', '\r']))
    };
    if opening.starts_with('<')
        && ["<!doctype html", "<html", "<head", "<body", "<p", "<div", "<a", "<h1"].iter().any(has_tag)
    {
        FileFormat::Html
    } else if opening.starts_with("mime-version:") && opening.contains("multipart/related") {
        FileFormat::Mhtml
    } else if starts_json(start.as_bytes()) {
        FileFormat::Json
    } else if table::starts_a_table(start, options) {
        FileFormat::Delimited
    } else {
        FileFormat::Text
    }
}
