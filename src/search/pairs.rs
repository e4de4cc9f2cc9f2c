//! Chooses among a query's hits, and makes pairs of them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::{Corpus, CorpusCursor, Hit, Hits, Scoring};
use crate::context::{Context, count};
use crate::error::Result;
use crate::index::{Doc, id_key};
use crate::record::{Pair, Provenance, Side};

/// Which of a query's hits become pairs.
#[derive(Debug, Clone, Default)]
pub(crate) struct PairFilter {
    pub best: Option<usize>,
    pub skip_same_id: bool,
    /// Pairs that agree on any of these fields are skipped.
    pub different: Vec<String>,
}

impl PairFilter {
    /// The number of best hits to keep, if scores alone decide which.
    pub(super) fn best_by_score(&self) -> Option<usize> {
        self.best.filter(|_| !self.skip_same_id && self.different.is_empty())
    }
}

/// What all threads of a search share.
pub(crate) struct PairSelector<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) scoring: Scoring,
    pub(super) filter: PairFilter,
    /// Present if pairs carry their documents.
    provenance: Option<Provenance>,
    /// Set until the note on boilerplate has been given.
    pub may_suggest_boilerplate: AtomicBool,
    /// For each field of [`PairFilter::different`], whether a query with matches had it.
    had_field: Vec<AtomicBool>,
    selected: AtomicU64,
    /// Pairs of unlike documents that were skipped for having the same number as id.
    skipped_by_number: AtomicU64,
    cx: &'a Context,
}

/// One thread's buffers for [`PairSelector::select`].
#[derive(Default)]
pub(super) struct SelectorBuffers {
    cursor: CorpusCursor,
    /// What recent matches have in the fields of [`PairFilter::different`].
    values: FxHashMap<Doc, Vec<Option<u128>>>,
}

impl<'a> PairSelector<'a> {
    const MAX_CACHED_DOCUMENTS: usize = 1 << 17;

    pub fn new(corpus: &'a Corpus, scoring: Scoring, filter: PairFilter, with_docs: bool, cx: &'a Context) -> Self {
        Self {
            provenance: with_docs.then(|| scoring.provenance(corpus.recipe.recipe)),
            may_suggest_boilerplate: AtomicBool::new(false),
            had_field: filter.different.iter().map(|_| AtomicBool::new(false)).collect(),
            selected: AtomicU64::new(0),
            skipped_by_number: AtomicU64::new(0),
            corpus,
            scoring,
            filter,
            cx,
        }
    }

    pub(super) fn needs_documents(&self) -> bool {
        self.provenance.is_some() || !self.filter.different.is_empty()
    }

    /// Calls `each` with a query's pairs, best first. `query` has its document if [that is needed](Self::needs_documents).
    pub(super) fn select(
        &self,
        query: Side,
        hits: &mut Hits,
        SelectorBuffers { cursor, values }: &mut SelectorBuffers,
        mut each: impl FnMut(&Pair) -> Result<()>,
    ) -> Result<()> {
        if hits.looks_like_boilerplate(self.corpus.documents()) && self.may_suggest_boilerplate.swap(false, Relaxed) {
            self.cx.note(
                "a few widespread n-grams drive most matches; if they are boilerplate, such as a footer, \
                 leave them out with --ignore FILE or --max-df 0.2 (index-info --top 20 shows them)",
            );
        }
        let (with_docs, own_id) = (self.provenance.is_some(), self.filter.skip_same_id.then(|| id_key(query.id)));
        // Parsed once, and not for each of its pairs.
        let parsed = query.document.map(|(document, _)| document.parse_if_packed()).transpose()?.flatten();
        let query = Side { id: query.id, ..parsed.as_ref().map_or(query, |document| Side::of(document, true)) };
        let own_values = self.field_values(query)?;
        self.had_field
            .iter()
            .zip(&own_values)
            .filter(|(_, value)| value.is_some())
            .for_each(|(had, _)| had.store(true, Relaxed));
        let query = Side { document: query.document.filter(|_| with_docs), ..query };

        hits.hits.sort_unstable_by(Hit::best_first);
        let mut selected = 0;
        for hit in &hits.hits {
            if self.filter.best == Some(selected) {
                break;
            }
            if own_values.iter().any(Option::is_some) {
                if !values.contains_key(&hit.doc) {
                    if values.len() == Self::MAX_CACHED_DOCUMENTS {
                        values.clear();
                    }
                    values.insert(hit.doc, self.field_values(self.corpus.side(hit.doc, Some(cursor))?)?);
                }
                if own_values.iter().zip(&values[&hit.doc]).any(|(own, theirs)| own.is_some() && own == theirs) {
                    continue;
                }
            }
            if own_id.is_some() && own_id == Some(id_key(self.corpus.side(hit.doc, None)?.id)) {
                let is_unlike = hit.shared < hit.query_size.max(hit.match_size);
                self.skipped_by_number.fetch_add(u64::from(query.id.is_number() && is_unlike), Relaxed);
                continue;
            }
            let matched = self.corpus.side(hit.doc, with_docs.then_some(cursor))?;
            each(&hit.pair([query, matched], self.provenance.as_ref()))?;
            selected += 1;
        }
        self.selected.fetch_add(selected as u64, Relaxed);
        Ok(())
    }

    /// Values compare as ids do. A field that is missing or null agrees with nothing.
    fn field_values(&self, side: Side) -> Result<Vec<Option<u128>>> {
        let Some((document, _)) = side.document.filter(|_| !self.filter.different.is_empty()) else {
            return Ok(Vec::new());
        };
        let document = document.parse()?;
        let value = |name: &String| document.record.object.find(name).filter(|value| !value.is_null()).map(id_key);
        Ok(self.filter.different.iter().map(value).collect())
    }

    /// The closing words on a search.
    pub fn report(self) {
        let selected = self.selected.into_inner();
        for (field, _) in
            self.filter.different.iter().zip(self.had_field).filter(|(_, had)| selected > 0 && !had.load(Relaxed))
        {
            self.cx.warn(format_args!("--different {field} skipped nothing: no query with a match has that field"));
        }
        if let skipped @ 1.. = self.skipped_by_number.into_inner() {
            self.cx.warn(format_args!(
                "--skip-same-id skipped {} of unlike documents with the same number; is it only their position?",
                count(skipped, "pair")
            ));
        }
        if selected == 0 {
            self.cx.note(format_args!(
                "found no pair that scores {} or more; a lower -m, or a smaller -n, asks for less",
                self.scoring.threshold
            ));
        }
        self.cx.verbose(format_args!("wrote {}", count(selected, "pair")));
    }
}
