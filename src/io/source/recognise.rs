//! What kind of file is this? Its first bytes are asked first, then its media type, then its name.

use std::path::Path;

use super::format::{FileFormat, SAVE_AS_PARQUET, is_binary, of_extension, of_name, of_signature, starts_json};
use super::open::OpenSource;
use super::{SourceOptions, table};
use crate::sys::Stream;

/// How Avro, ORC and Hadoop's sequence files start. Their shards often have no extension.
const DATA_SIGNATURES: [&[u8]; 3] = [b"Obj\x01", b"ORC", b"SEQ\x06"];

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

/// Whether a file is read in place as JSON records. A file that the user names may hold records under any name, and
/// may be empty or start with a bad record. In a folder the name decides, since an essay may start with a brace too.
pub(crate) fn is_json_lines(path: &Path, in_folder: bool) -> bool {
    let (named, options) = (of_name(path), SourceOptions::default());
    if let Some(format) = named.filter(|format| in_folder || matches!(format, FileFormat::Json | FileFormat::Notebook))
    {
        return format == FileFormat::Json;
    }
    // What is wrong with a file is for its reader to say.
    let opened = Stream::open(path).and_then(|stream| OpenSource::new(String::new(), Path::new(""), stream, &options));
    let Ok(opened) = opened else { return !in_folder };
    let start = opened.charset.preview(opened.head());
    let may_be_records = matches!(start.trim_start().as_bytes(), [] | [b'{', ..] | [b'[', b']' | b'{', ..])
        || named.is_none() && start.contains("\n{\"");
    match recognise(&opened, &options) {
        FileFormat::Json => true,
        format => {
            !in_folder
                && (format == FileFormat::Index
                    || may_be_records && matches!(format, FileFormat::Text | FileFormat::NoDocument))
        }
    }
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

fn of_content(start: &str, options: &SourceOptions) -> FileFormat {
    let opening = start.trim_start().to_ascii_lowercase();
    let has_tag = |tag: &&str| {
        opening.match_indices(tag).any(|(at, _)| opening[at + tag.len()..].starts_with(['>', ' ', '\n', '\r']))
    };
    if opening.starts_with('<') && ["<tei", "<tei.2", "<teicorpus"].iter().any(has_tag) {
        FileFormat::Tei
    } else if opening.starts_with('<')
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
