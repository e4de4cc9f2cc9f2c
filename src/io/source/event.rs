//! What reading a source turns up, handed on in batches.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::parallel::Emit;
use crate::record::{Partition, Row, RowBatch};

pub(super) enum Event {
    /// What follows comes from the source of this name.
    Start(Arc<str>),
    Row(Row),
    /// A row that could not be read. It still counts towards the positions.
    Gap,
    /// A file or a row could not be read. The run goes on.
    Failure(Error),
    /// The name of a file in a folder that is no document.
    Skipped(String),
    /// A choice that the user may want to overrule.
    Note(String),
    Warning(String),
}

/// Collects the events of consecutive sources.
pub(super) struct EventBuffer<'a> {
    emit: Emit<'a, Vec<Event>>,
    batch: Vec<Event>,
    bytes: usize,
    /// Set by an error that ends the run, where others end only the source that they are in.
    fatal: bool,
    /// The fields that the present source's folders add to its rows.
    pub(super) partition: Partition,
    /// The fields that the path of the present file, which may lie in a zip, adds to its rows.
    pub(super) file_fields: Partition,
}

impl<'a> EventBuffer<'a> {
    pub(super) fn new(emit: Emit<'a, Vec<Event>>) -> Self {
        Self {
            emit,
            batch: Vec::new(),
            bytes: 0,
            fatal: false,
            partition: Partition::default(),
            file_fields: Partition::default(),
        }
    }

    /// Runs `read` on a source or a file within one. It fails only if the whole run must end.
    pub(super) fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match read(self) {
            Err(error) if !self.fatal => self.push(Event::Failure(error)),
            outcome => outcome,
        }
    }

    pub(super) fn push(&mut self, mut event: Event) -> Result<()> {
        if let Event::Row(row) = &mut event {
            self.file_fields.0.iter().chain(&self.partition.0).for_each(|field| row.add_if_lacking(field));
        }
        self.bytes += size_of::<Event>() + if let Event::Row(row) = &event { row.bytes() } else { 0 };
        self.batch.push(event);
        if self.bytes >= RowBatch::BYTES { self.flush() } else { Ok(()) }
    }

    pub(super) fn extend(&mut self, events: impl IntoIterator<Item = Event>) -> Result<()> {
        events.into_iter().try_for_each(|event| self.push(event))
    }

    /// Adds a row, or the reason why there is none.
    pub(super) fn push_row(&mut self, row: Result<Row>) -> Result<()> {
        if row.is_err() {
            self.push(Event::Gap)?;
        }
        self.push(row.map_or_else(Event::Failure, Event::Row))
    }

    /// Makes the error that the reader is about to return end the run, `--skip-bad` or not.
    pub(super) fn stop_the_run(&mut self) {
        self.fatal = true;
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        (self.emit)(std::mem::take(&mut self.batch)).inspect_err(|_| self.fatal = true)
    }
}
