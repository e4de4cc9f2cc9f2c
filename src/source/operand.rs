//! One operand as one whole, for the commands that compare files and pages.

use std::path::Path;

use super::{Document, Event, Options, Reader, Source, bounded};
use crate::error::{Error, Result};
use crate::sys::Stream;

/// A file's bytes, or a URL's body after HTTP content decoding.
pub(crate) fn operand_bytes(operand: &str, limit: usize) -> Result<Vec<u8>> {
    match Source::of(Path::new(operand)) {
        Source::Url(address, url) => Ok(reader(limit).fetch(&address, &url)?.body),
        Source::Broken(error) => Err(error),
        _ => bounded::read_stream(Stream::open(Path::new(operand))?, limit),
    }
}

/// The operand as `ingest` reads it. A table's rows are joined into one document.
pub(crate) fn operand_document(operand: &str, limit: usize) -> Result<Document> {
    let mut whole: Option<Document> = None;
    let mut add = |event| match (event, &mut whole) {
        (Event::Failure(error) | Event::Misfit(error), _) => Err(error),
        (Event::Document(first), None) => {
            whole = Some(first);
            Ok(())
        }
        (Event::Document(row), Some(whole)) if whole.text.len() + row.text.len() <= limit => {
            whole.text.extend(["\n\n", &row.text]);
            Ok(())
        }
        (Event::Document(_), Some(_)) => Err(bounded::too_large(limit).context(operand)),
        (Event::Skipped(_) | Event::Note(_), _) => Ok::<_, Error>(()),
    };
    let source = std::iter::once(Ok(Source::of(Path::new(operand))));
    reader(limit).collect(source, 1, |events| events.into_iter().try_for_each(&mut add))?;
    let Document { text, title, .. } = whole.unwrap_or_default();
    Ok(Document { id: operand.to_owned(), text, title, ..Document::default() })
}

fn reader(max_size: usize) -> Reader {
    Reader::new(Options { max_size, ..Options::default() })
}
