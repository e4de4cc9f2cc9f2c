//! Where results go.
//!
//! A sink works in two steps, so that formatting is as parallel as the job: each thread pushes its
//! results into a batch of its own, and the batches are then written one at a time, in order.

mod annotation;
mod callback;
mod csv;
mod csv_records;
mod documents;
mod lines;
mod output;
#[cfg(feature = "sources")]
mod parquet;
mod shards;

use std::ops::Range;

pub use self::callback::{for_each_pair, for_each_verdict};
pub(crate) use self::csv::Csv;
pub use self::csv::csv;
pub use self::documents::kept_documents;
pub(crate) use self::documents::{Destination, DocumentWriter};
pub(crate) use self::lines::PairWriter;
pub use self::lines::json_lines;
pub use self::output::Output;
pub(crate) use self::shards::{ShardSettings, ShardWriter};
use crate::context::Context;
use crate::error::Result;
use crate::parallel::Batch;
use crate::record::{Document, LazyDocument, Pair, Total, Verdict};
use crate::sys::Publication;

// These traits are `pub` only to appear in the jobs' signatures. They are not exported, so they can change.

pub trait Sink: Sync + Sized {
    type Batch: Batch;

    fn write(&self, batch: Self::Batch) -> Result<()>;

    /// Called once, if the job has succeeded. Gives the files that are then ready to appear. `columns` are the flat
    /// fields of the job's pairs.
    fn prepare(self, columns: &[&str], cx: &Context) -> Result<Publication>;

    /// For a job that has no output besides this sink.
    fn finish(self, columns: &[&str], cx: &Context) -> Result<()> {
        self.prepare(columns, cx)?.publish()
    }
}

pub trait PairSink: Sink {
    fn push(&self, pair: &Pair, batch: &mut Self::Batch) -> Result<()>;

    /// Whether it writes flat rows, so that a pair with several passages needs a row for each.
    fn is_table(&self) -> bool {
        false
    }

    /// Takes a query's total in place of its pairs. Only the commands' own sinks can.
    fn push_total(&self, _: &Total, _: &mut Self::Batch) -> Result<()> {
        Err(crate::Error::usage("this output takes only pairs"))
    }
}

pub trait VerdictSink: Sink {
    fn push(&self, verdict: &Verdict, batch: &mut Self::Batch) -> Result<()>;

    /// Takes a pair that no verdict holds: a document may have several reasons, or be kept in part.
    fn push_reason(&self, _: &Pair, _: &mut Self::Batch) -> Result<()> {
        Ok(())
    }

    /// Keeps a document without the `cuts`, which are ordered byte ranges of its text.
    fn push_cut(&self, document: &Document, cuts: &[Range<usize>], batch: &mut Self::Batch) -> Result<()> {
        let (mut line, position, choice) = (Vec::new(), document.record.position, document.fields().clone().into());
        document.write_without(cuts, &mut line)?;
        self.push(&Verdict::kept(LazyDocument::Packed { bytes: &line, position, choice: &choice }, position), batch)
    }

    /// Refuses a document that could not be written. It is asked while the input is read.
    fn check(&self, _: &Document) -> Result<()> {
        Ok(())
    }

    /// Whether it uses the reasons of verdicts, which take a look at two documents each.
    fn needs_reasons(&self) -> bool {
        true
    }

    /// Whether it uses more of a verdict's own document than the position.
    fn needs_documents(&self) -> bool {
        true
    }
}
