//! Writes verdicts: the documents that are kept, and a reason for each of the others.

use std::ops::Range;

use parking_lot::Mutex;

use super::annotation::MOVES;
use super::shards::{ShardWriter, Written};
use super::{Output, PairSink, PairWriter, Sink, VerdictSink};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::jsonl::{ObjectWriter, Value};
use crate::record::{Document, Pair, Verdict};
use crate::sys::Publication;

/// Writes the documents that are kept as JSON lines. Those that were read as such keep their bytes.
pub fn kept_documents(output: Output<'_>) -> impl VerdictSink {
    DocumentWriter { output: Destination::File(output), annotate: false, reasons: None }
}

pub(crate) enum Destination<'a> {
    File(Output<'a>),
    Folder(Box<Mutex<ShardWriter>>),
}

impl Destination<'_> {
    fn write(&self, lines: &[u8], documents: Vec<Written>) -> Result<()> {
        match self {
            Self::File(output) => output.write(lines),
            Self::Folder(shards) => shards.lock().write(lines, documents),
        }
    }
}

pub(crate) struct DocumentWriter<'a> {
    pub output: Destination<'a>,
    /// Writes every document, with its verdict in two more fields.
    pub annotate: bool,
    pub reasons: Option<PairWriter<'a>>,
}

impl<'a> Sink for DocumentWriter<'a> {
    type Batch = ((Vec<u8>, Vec<Written>), <PairWriter<'a> as Sink>::Batch);

    fn write(&self, ((lines, documents), pairs): Self::Batch) -> Result<()> {
        self.output.write(&lines, documents)?;
        self.reasons.as_ref().map_or(Ok(()), |reasons| reasons.write(pairs))
    }

    fn prepare(self, columns: &[&str], cx: &Context) -> Result<Publication> {
        let reasons = self.reasons.map(|reasons| reasons.prepare(columns, cx)).transpose()?;
        let documents = match self.output {
            Destination::File(output) => output.prepare(),
            Destination::Folder(shards) => shards.into_inner().prepare(cx),
        };
        // Whoever waits for the documents then finds the reasons too.
        Ok(reasons.unwrap_or_default().and(documents?))
    }
}

impl VerdictSink for DocumentWriter<'_> {
    fn push_reason(&self, pair: &Pair, batch: &mut Self::Batch) -> Result<()> {
        self.reasons.as_ref().map_or(Ok(()), |reasons| reasons.push(pair, &mut batch.1))
    }

    fn push_cut(&self, document: &Document, cuts: &[Range<usize>], batch: &mut Self::Batch) -> Result<()> {
        let (lines, documents) = &mut batch.0;
        document.write_without(cuts, lines)?;
        let is_row_of_shard = document.record.line.is_none() && matches!(self.output, Destination::Folder(_));
        let cut_parts = if is_row_of_shard { document.parts_without(cuts) } else { Vec::new() };
        documents.push(Written { position: document.record.position, end: lines.len(), cut_parts });
        Ok(())
    }

    fn push(&self, verdict: &Verdict, ((lines, documents), pairs): &mut Self::Batch) -> Result<()> {
        if self.annotate {
            verdict
                .document()?
                .write_fields(&mut ObjectWriter::new(lines), &MOVES)
                .serialize("cluster", &verdict.cluster)
                .value("duplicate_of", verdict.reason.map_or(Value::NULL, |pair| pair.sides[1].id))
                .end_line();
        } else if !verdict.is_duplicate {
            verdict.document.write_as_read(lines)?;
        }
        if self.annotate || !verdict.is_duplicate {
            documents.push(Written { position: verdict.position, end: lines.len(), cut_parts: Vec::new() });
        }
        self.reasons.as_ref().zip(verdict.reason).map_or(Ok(()), |(reasons, pair)| reasons.push(pair, pairs))
    }

    fn check(&self, document: &Document) -> Result<()> {
        let has = |name| document.record.object.get(name).is_some();
        match MOVES.iter().find(|(name, moved)| self.annotate && has(name) && has(moved)) {
            Some((name, moved)) => {
                Err(Error::bad_record(format!("--annotate would move \"{name}\" to \"{moved}\", which is taken")))
            }
            None => Ok(()),
        }
    }

    fn needs_reasons(&self) -> bool {
        self.annotate || self.reasons.is_some()
    }
}
