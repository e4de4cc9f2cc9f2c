//! Writes verdicts: the documents that are kept, and a reason for each of the others.

use super::{Output, PairSink, PairWriter, Sink, VerdictSink};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::jsonl::{ObjectWriter, Value};
use crate::record::{Document, Verdict};

/// The fields of `--annotate`, and where a user's own of those names go.
const MOVES: [(&str, &str); 2] = [("cluster", "cluster_orig"), ("duplicate_of", "duplicate_of_orig")];

/// Writes the documents that are kept as JSON lines. Those that were read as such keep their bytes.
pub fn kept_documents(output: Output<'_>) -> impl VerdictSink {
    DocumentWriter { output, annotate: false, reasons: None }
}

pub(crate) struct DocumentWriter<'a> {
    pub output: Output<'a>,
    /// Writes every document, with its verdict in two more fields.
    pub annotate: bool,
    pub reasons: Option<PairWriter<'a>>,
}

impl<'a> Sink for DocumentWriter<'a> {
    type Batch = (Vec<u8>, <PairWriter<'a> as Sink>::Batch);

    fn write(&self, (lines, pairs): Self::Batch) -> Result<()> {
        let Some(reasons) = &self.reasons else { return self.output.write(&lines) };
        // With a second output to finish, a closed pipe is no longer a harmless early end.
        self.output.write(&lines).and_then(|()| reasons.write(pairs)).map_err(|error| match error.kind() {
            ErrorKind::ClosedPipe => error.with_kind(ErrorKind::Io).at("--dropped is unfinished"),
            _ => error,
        })
    }

    fn finish(self, columns: &[&str], cx: &Context) -> Result<()> {
        self.reasons.map_or(Ok(()), |reasons| reasons.finish(columns, cx))?;
        self.output.finish()
    }
}

impl VerdictSink for DocumentWriter<'_> {
    fn push(&self, verdict: &Verdict, (lines, pairs): &mut Self::Batch) -> Result<()> {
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
