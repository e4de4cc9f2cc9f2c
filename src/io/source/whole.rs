//! One operand as one whole, for the commands that compare files and pages.

use std::path::Path;

use super::event::Event;
use super::list::Source;
use super::place::SourcePlace;
use super::read::SourceReader;
use super::{SourceOptions, bounded};
use crate::context::Context;
use crate::error::{ErrorKind, Result};
use crate::record::Row;
use crate::sys::Stream;

/// A file's bytes, or a URL's body after HTTP content decoding.
pub(crate) fn operand_bytes(operand: &str, limit: usize, cx: &Context) -> Result<Vec<u8>> {
    match Source::of(Path::new(operand)) {
        Source::Url(address, url) => Ok(reader(limit, cx).fetch(&address, &url)?.body),
        Source::Broken(error) => Err(error),
        _ => bounded::read_stream(Stream::open(Path::new(operand))?, limit),
    }
}

/// The operand as `ingest` reads it. A table's rows are joined into one document.
pub(crate) fn operand_document(operand: &str, limit: usize, cx: &Context) -> Result<Row> {
    let mut whole: Option<Row> = None;
    let mut add = |event| {
        match (event, &mut whole) {
            (Event::Failure(error), _) if error.kind() == ErrorKind::Usage => {
                return Err(error.with_kind(ErrorKind::Other));
            }
            (Event::Failure(error), _) => return Err(error),
            (Event::Row(first), None) => whole = Some(first),
            (Event::Row(row), Some(whole)) if whole.text.len() + row.text.len() <= limit => {
                whole.text.extend(["\n\n", &row.text])
            }
            (Event::Row(_), Some(_)) => return Err(bounded::too_large(limit).at(operand)),
            (Event::Note(note), _) => cx.note(note),
            (Event::Warning(warning), _) => cx.warn(warning),
            (Event::Start(_) | Event::Gap | Event::Skipped(_), _) => {}
        }
        Ok(())
    };
    reader(limit, cx)
        .read(&[Source::of(Path::new(operand))], &mut |events| events.into_iter().try_for_each(&mut add))?;
    let Row { text, title, .. } = whole.unwrap_or_default();
    let place = if super::is_url(operand) { SourcePlace::default() } else { SourcePlace::of(operand, 0) };
    Ok(Row { title, other_fields: place.fields(operand).collect(), ..Row::new(operand, text) })
}

fn reader(max_size: usize, cx: &Context) -> SourceReader {
    SourceReader::new(SourceOptions { max_size, ..SourceOptions::default() }, cx)
}
