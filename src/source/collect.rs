//! Reads many sources at once, and reports on them in their order.

use super::contain::contained;
use super::found::{Findings, Found};
use super::{Document, Reader, Source};
use crate::error::{Error, Kind, Result};
use crate::parallel;

/// One thing that a run has to tell.
pub(crate) enum Event {
    Document(Document),
    /// A file or a row could not be read. The run goes on.
    Failure(Error),
    /// A table could not be read as the options describe it. The run goes on.
    Misfit(Error),
    /// The name of a file in a folder that is no document.
    Skipped(String),
    /// A choice that the user may want to overrule.
    Note(String),
}

impl Reader {
    /// Gives `sink` everything in `sources`, a batch at a time. An `Err` among them ends the run.
    pub(crate) fn collect(
        &self,
        sources: impl Iterator<Item = Result<Source>> + Send + 'static,
        threads: usize,
        mut sink: impl FnMut(Vec<Event>) -> Result<()> + Send,
    ) -> Result<()> {
        let mut position = 0;
        let mut number = |found| {
            position += match found {
                Found::Document(_) | Found::Unnamed(_) => 1,
                Found::Gap(rows) => rows,
                _ => 0,
            };
            Some(match found {
                Found::Document(document) => Event::Document(document),
                Found::Unnamed(row) => Event::Document(Document { id: position.to_string(), numeric_id: true, ..row }),
                Found::Gap(_) => return None,
                Found::Failure(error) if error.kind() == Kind::Usage => Event::Misfit(error.with_kind(Kind::Failure)),
                Found::Failure(error) => Event::Failure(error),
                Found::Skipped(name) => Event::Skipped(name),
                Found::Note(note) => Event::Note(note),
            })
        };
        parallel::ordered_from_stream(
            threads,
            sources,
            || (),
            |(), source, emit| {
                let source = source?;
                Findings::gather(emit, |findings| contained(&source, || self.documents(&source, findings)))
            },
            |batch| sink(batch.into_iter().filter_map(&mut number).collect()),
        )
    }
}
