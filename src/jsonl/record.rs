//! A record: its fields, and where it came from.

use super::Object;
use super::split::{LineChunk, LineSpan};
use crate::error::{Error, Result};

/// The field of the line with which a failed command ends its output.
pub(crate) const FAILURE_FIELD: &str = "_retold_error";

#[derive(Clone)]
pub(crate) struct Record<'a> {
    pub object: Object<'a>,
    /// The JSON line that it was read from, if any, without the line feed.
    pub line: Option<&'a str>,
    /// From 1, over all inputs, skipped records counted.
    pub position: u64,
    pub file: &'a str,
    /// 0 for a record that is no line of a file.
    pub line_number: u64,
    /// Where `line` starts in its file, once decoded, unless it was compacted.
    pub offset: Option<u64>,
}

impl<'a> Record<'a> {
    /// A record that is not being read from a file.
    pub fn new(object: Object<'a>, position: u64) -> Self {
        Self { object, line: None, position, file: "", line_number: 0, offset: None }
    }
}

/// What messages call the place of a record.
pub(crate) fn place(file: &str, line_number: u64) -> String {
    if line_number == 0 { file.to_owned() } else { format!("{file}:{line_number}") }
}

pub(crate) fn parse_line<'a>(chunk: &'a LineChunk, span: &LineSpan, position: u64) -> Result<Record<'a>> {
    let bytes = &chunk.bytes[span.place.clone()?];
    let parsed = match simdutf8::compat::from_utf8(bytes) {
        Ok(line) => Object::parse(line).map(|object| Record {
            object,
            line: Some(line),
            position,
            file: &chunk.file,
            line_number: span.line,
            offset: span.offset,
        }),
        Err(error) => Err(Error::bad_record(format!(
            "byte {} of the record (0x{:02X}) is not UTF-8; save the file as UTF-8, or read it with `{} --encoding NAME`",
            error.valid_up_to() + 1,
            bytes[error.valid_up_to()],
            ingest_command(&chunk.file),
        ))),
    };
    let record = parsed.map_err(|error| match bytes.trim_ascii_start() {
        [b'{', 0, ..] | [0, b'{', ..] => Error::new("this is UTF-16 without a byte order mark; save it as UTF-8"),
        [first, ..] if span.line == 1 && !b"{[".contains(first) => Error::bad_record(format!(
            "this is not a JSON object; turn a table or a text into documents with `{}`",
            ingest_command(&chunk.file)
        )),
        _ => error,
    })?;
    match record.object.get(FAILURE_FIELD) {
        Some(cause) => Err(Error::upstream(&cause.to_text())),
        None => Ok(record),
    }
}

/// The command line that a message suggests for reading `file`.
pub(crate) fn ingest_command(file: &str) -> String {
    let plain = file.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
    match file {
        "standard input" => "ingest FILE".into(),
        file if plain => format!("ingest {file}"),
        file => format!("ingest '{}'", file.replace('\'', r"'\''")),
    }
}
