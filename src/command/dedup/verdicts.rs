//! What dedup writes for a document once its fate is known.

use crate::error::{Error, Result};
use crate::jsonl::{Batch, ObjectWriter};
use crate::recipe::Recipe;
use crate::record::Document;
use crate::search::{Hit, PairSide, Scoring, write_pair};

/// The fields of `--annotate`, and where a user's own of those names go.
const MOVES: [(&str, &str); 2] = [("cluster", "cluster_orig"), ("duplicate_of", "duplicate_of_orig")];

pub(super) struct Writing {
    pub recipe: Recipe,
    pub scoring: Scoring,
    pub annotate: bool,
    pub reasons: bool,
    pub with_docs: bool,
}

impl Writing {
    /// Whether ids appear in what is written.
    pub fn names_documents(&self) -> bool {
        self.annotate || self.reasons
    }

    /// Refuses a record that annotating would take a field from.
    pub fn check(&self, document: &Document) -> Result<()> {
        let has = |name| document.record.object.get(name).is_some();
        match MOVES.iter().find(|(name, moved)| self.annotate && has(name) && has(moved)) {
            Some((name, moved)) => {
                Err(Error::bad_record(format!("--annotate would move \"{name}\" to \"{moved}\", which is taken")))
            }
            None => Ok(()),
        }
    }
}

/// The output for some documents.
#[derive(Default)]
pub(super) struct Verdicts {
    pub lines: Vec<u8>,
    /// For `--dropped`.
    pub reasons: Vec<u8>,
    pub kept: u64,
    pub dropped: u64,
}

impl Batch for Verdicts {
    fn is_full(&self) -> bool {
        self.lines.is_full() || self.reasons.is_full()
    }
}

impl Verdicts {
    pub fn keep(&mut self, document: &Document, writing: &Writing) {
        self.kept += 1;
        if writing.annotate {
            self.annotate(document, Some(document.record.position), "null");
        } else {
            self.lines.extend_from_slice(document.record.line.as_bytes());
            self.lines.push(b'\n');
        }
    }

    /// `position` is that of the match, unless it is in an index and not in the input.
    pub fn drop(
        &mut self,
        document: &Document,
        (matched, position): (PairSide, Option<u64>),
        hit: &Hit,
        writing: &Writing,
    ) {
        self.dropped += 1;
        if writing.annotate {
            self.annotate(document, position, matched.id);
        }
        if writing.reasons {
            let mut record = Vec::new();
            if writing.with_docs {
                document.write_original(&mut record);
            }
            let query = PairSide { id: &document.id(), record: &record, fields: document.fields() };
            write_pair(
                &mut self.reasons,
                [query, matched],
                hit,
                writing.with_docs.then_some((writing.recipe, &writing.scoring)),
            );
        }
    }

    fn annotate(&mut self, document: &Document, cluster: Option<u64>, duplicate_of: &str) {
        let mut line = ObjectWriter::new(&mut self.lines);
        document
            .write_with_id(&mut line, &MOVES)
            .value("cluster", &cluster)
            .json("duplicate_of", duplicate_of)
            .end_line();
    }
}
