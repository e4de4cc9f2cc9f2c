//! Chooses among a query's hits, and makes pairs of them.

use rustc_hash::FxHashMap;

use super::Hit;
use crate::error::Result;
use crate::index::Doc;
use crate::record::{Pair, Provenance, Side};
use crate::retrieve::filter::{FieldValues, PairJudge};

/// The most documents whose field values one thread remembers. The cache is emptied when it is full.
const MAX_RECENT_VALUES: usize = 1 << 17;

/// Gives the id, and if need be the record, of the document that a hit names.
pub(crate) trait Matches {
    fn side(&mut self, doc: Doc, with_document: bool) -> Result<Side<'_>>;
}

/// A cache of the fields that the filter needs of recent matches, so that each match is parsed only once.
pub(crate) type RecentValues = FxHashMap<Doc, FieldValues>;

/// Turns the hits of one query into output pairs. It applies the filters on fields and dates, and keeps only the best
/// `-k`.
pub(crate) struct Selection<'a> {
    pub judge: &'a PairJudge,
    /// The recipe, measure and threshold of the search, which `--with-docs` adds to each output pair beside the two
    /// documents' whole records. None without that flag.
    pub provenance: Option<&'a Provenance>,
}

impl Selection<'_> {
    /// Calls `each` with every pair of `query` that passes the filters, the best first, and returns the number of
    /// pairs.
    pub fn each_pair(
        &self,
        query: Side,
        hits: &mut [Hit],
        matches: &mut impl Matches,
        values: &mut RecentValues,
        mut each: impl FnMut(&Pair) -> Result<()>,
    ) -> Result<usize> {
        let (with_docs, judge) = (self.provenance.is_some(), self.judge);
        // Parsed once, and not for each of its pairs.
        let parsed = query.document.map(|(document, _)| document.parse_if_packed()).transpose()?.flatten();
        let query = Side { id: query.id, ..parsed.as_ref().map_or(query, |document| Side::of(document, true)) };
        let own_values = self.field_values(query)?;
        let query = Side { document: query.document.filter(|_| with_docs), ..query };

        hits.sort_unstable_by(Hit::best_first);
        let mut selected = 0;
        for hit in hits {
            if judge.filter.best == Some(selected) {
                break;
            }
            let mut copied = None;
            if let Some(own) = &own_values {
                if !values.contains_key(&hit.doc) {
                    if values.len() == MAX_RECENT_VALUES {
                        values.clear();
                    }
                    values.insert(hit.doc, self.field_values(matches.side(hit.doc, true)?)?.unwrap_or_default());
                }
                if let Some(refusal) = judge.refusal([own, &values[&hit.doc]]) {
                    judge.note(refusal);
                    continue;
                }
                copied = judge.copied([own, &values[&hit.doc]]);
            }
            let matched = matches.side(hit.doc, with_docs)?;
            if !judge.skips([query.id, matched.id], hit.shared < hit.query_size.max(hit.match_size)) {
                each(&Pair { copied, ..hit.pair([query, matched], self.provenance) })?;
                selected += 1;
            }
        }
        Ok(selected)
    }

    /// The values of the fields that the filter needs of one document. None if the filter needs no fields.
    fn field_values(&self, side: Side) -> Result<Option<FieldValues>> {
        let document = side.document.filter(|_| self.judge.filter.flag_with_fields().is_some());
        document.map(|(document, _)| self.judge.values(side.id, &document.parse()?)).transpose()
    }
}
