//! One operand as one whole, for the commands that compare files and pages.

use std::path::Path;
use std::sync::LazyLock;

use super::{Document, Event, Options, Reader, Source, bounded};
use crate::error::{Error, Result};
use crate::sys::Stream;

/// Shared, so that a run's requests reuse their connections.
static READER: LazyLock<Reader> = LazyLock::new(|| Reader::new(Options::default()));

/// A file's bytes, or a URL's body after HTTP content decoding.
pub(crate) fn operand_bytes(operand: &str) -> Result<Vec<u8>> {
    match Source::of(Path::new(operand)) {
        Source::Url(address, url) => Ok(READER.fetch(&address, &url)?.body),
        Source::Broken(error) => Err(error),
        _ => bounded::read_stream(Stream::open(Path::new(operand))?, Options::default().max_size),
    }
}

/// The operand as `ingest` reads it. A table's rows are joined into one document.
pub(crate) fn operand_document(operand: &str) -> Result<Document> {
    let limit = Options::default().max_size;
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
    READER.collect(source, 1, |events| events.into_iter().try_for_each(&mut add))?;
    let Document { text, title, .. } = whole.unwrap_or_default();
    Ok(Document { id: operand.to_owned(), text, title, ..Document::default() })
}
