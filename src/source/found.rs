//! What reading a source turns up, handed on in batches.

use super::Document;
use crate::error::{Error, Result};
use crate::parallel::Emit;

const BATCH_BYTES: usize = 128 << 10;

pub(super) enum Found {
    Document(Document),
    /// A row without an id, which gets its position in the run.
    Unnamed(Document),
    /// So many rows are not there, but count towards the positions.
    Gap(u64),
    Failure(Error),
    /// The name of a file that is no document.
    Skipped(String),
    Note(String),
}

pub(super) struct Findings<'a> {
    emit: Emit<'a, Vec<Found>>,
    batch: Vec<Found>,
    bytes: usize,
    /// Set by an error that ends the run, where others end only the source that they are in.
    fatal: bool,
}

impl<'a> Findings<'a> {
    /// Runs `read` on one source. If it fails, that is the last of its findings.
    pub(super) fn gather(emit: Emit<'a, Vec<Found>>, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut findings = Self { emit, batch: Vec::new(), bytes: 0, fatal: false };
        match read(&mut findings) {
            Err(error) if findings.fatal => return Err(error),
            Err(error) => findings.batch.push(Found::Failure(error)),
            Ok(()) => {}
        }
        findings.flush()
    }

    pub(super) fn push(&mut self, found: Found) -> Result<()> {
        self.bytes += match &found {
            Found::Document(document) | Found::Unnamed(document) => document.size(),
            _ => size_of::<Found>(),
        };
        self.batch.push(found);
        if self.bytes >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    /// Adds a row, or the reason why there is none.
    pub(super) fn push_row(&mut self, row: Result<Found>) -> Result<()> {
        if row.is_err() {
            self.push(Found::Gap(1))?;
        }
        self.push(row.unwrap_or_else(Found::Failure))
    }

    /// Makes the error that the reader is about to return end the run, `--skip-bad` or not.
    pub(super) fn stop_the_run(&mut self) {
        self.fatal = true;
    }

    fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        (self.emit)(std::mem::take(&mut self.batch)).inspect_err(|_| self.fatal = true)
    }
}
