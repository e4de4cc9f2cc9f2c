//! Operands in a build without the `sources` feature: files of plain text.

mod bounded;
#[expect(dead_code, reason = "this build only names the formats that it refuses")]
pub(crate) mod format;

use std::path::Path;

pub(crate) use self::format::{FileFormat, is_url};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::jsonl;
use crate::record::Row;
use crate::sys::Stream;

const NEEDS_SOURCES: &str = "this build reads only plain text files; the `sources` feature adds URLs and other formats";

pub(crate) fn operand_bytes(operand: &str, limit: usize, _: &Context) -> Result<Vec<u8>> {
    if is_url(operand) {
        return Err(Error::new(NEEDS_SOURCES).at(operand));
    }
    bounded::read_stream(Stream::open(Path::new(operand))?, limit)
}

pub(crate) fn operand_document(operand: &str, limit: usize, cx: &Context) -> Result<Row> {
    let content = jsonl::decoded(std::io::Cursor::new(operand_bytes(operand, limit, cx)?));
    let bytes =
        content.and_then(|content| bounded::read_all(content, limit)).map_err(|error| Error::io(operand, error))?;
    let bytes = bytes.ok_or_else(|| bounded::too_large(limit).at(operand))?;
    // A PDF or a page may well be valid UTF-8, but its markup is not its text.
    let is_markup =
        format::of_name(Path::new(operand)) == Some(FileFormat::Html) || format::of_signature(&bytes, None).is_some();
    let is_plain = |text: &String| !is_markup && !text.contains('\0');
    let text = String::from_utf8(bytes).ok().filter(is_plain);
    let text =
        text.ok_or_else(|| Error::new(format!("{operand} is not plain UTF-8 or UTF-16 text: {NEEDS_SOURCES}")))?;
    Ok(Row::new(operand, text.trim_start_matches('\u{feff}')))
}
