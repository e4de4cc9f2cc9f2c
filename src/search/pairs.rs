//! Chooses among a query's hits, and makes pairs of them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::{Corpus, CorpusCursor, FieldValues, Hit, Hits, PairFilter, PairJudge, Scoring};
use crate::context::{Context, count};
use crate::error::Result;
use crate::index::Doc;
use crate::record::{Pair, Provenance, Side};

/// What all threads of a search share.
pub(crate) struct PairSelector<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) scoring: Scoring,
    pub judge: PairJudge,
    /// Present if pairs carry their documents.
    provenance: Option<Provenance>,
    /// Set until the note on boilerplate has been given.
    pub may_suggest_boilerplate: AtomicBool,
    selected: AtomicU64,
    cx: &'a Context,
}

/// One thread's buffers for [`PairSelector::select`].
#[derive(Default)]
pub(super) struct SelectorBuffers {
    cursor: CorpusCursor,
    /// Those of recent matches.
    values: FxHashMap<Doc, FieldValues>,
}

impl<'a> PairSelector<'a> {
    const MAX_CACHED_DOCUMENTS: usize = 1 << 17;

    pub fn new(corpus: &'a Corpus, scoring: Scoring, filter: PairFilter, with_docs: bool, cx: &'a Context) -> Self {
        Self {
            provenance: with_docs.then(|| scoring.provenance(corpus.recipe.recipe)),
            may_suggest_boilerplate: AtomicBool::new(false),
            selected: AtomicU64::new(0),
            corpus,
            scoring,
            judge: PairJudge::new(filter),
            cx,
        }
    }

    pub(super) fn needs_documents(&self) -> bool {
        self.provenance.is_some() || self.judge.filter.flag_with_fields().is_some()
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
        let (with_docs, judge) = (self.provenance.is_some(), &self.judge);
        // Parsed once, and not for each of its pairs.
        let parsed = query.document.map(|(document, _)| document.parse_if_packed()).transpose()?.flatten();
        let query = Side { id: query.id, ..parsed.as_ref().map_or(query, |document| Side::of(document, true)) };
        let own_values = self.field_values(query)?;
        let query = Side { document: query.document.filter(|_| with_docs), ..query };

        hits.hits.sort_unstable_by(Hit::best_first);
        let mut selected = 0;
        for hit in &hits.hits {
            if judge.filter.best == Some(selected) {
                break;
            }
            let mut copied = None;
            if let Some(own) = &own_values {
                if !values.contains_key(&hit.doc) {
                    if values.len() == Self::MAX_CACHED_DOCUMENTS {
                        values.clear();
                    }
                    values.insert(
                        hit.doc,
                        self.field_values(self.corpus.side(hit.doc, Some(cursor))?)?.unwrap_or_default(),
                    );
                }
                if !judge.allows([own, &values[&hit.doc]]) {
                    continue;
                }
                copied = judge.copied([own, &values[&hit.doc]]);
            }
            let matched = self.corpus.side(hit.doc, with_docs.then_some(cursor))?;
            if !judge.skips([query.id, matched.id], hit.shared < hit.query_size.max(hit.match_size)) {
                each(&Pair { copied, ..hit.pair([query, matched], self.provenance.as_ref()) })?;
                selected += 1;
            }
        }
        self.selected.fetch_add(selected as u64, Relaxed);
        Ok(())
    }

    /// None if the filter looks at no fields.
    fn field_values(&self, side: Side) -> Result<Option<FieldValues>> {
        let document = side.document.filter(|_| self.judge.filter.flag_with_fields().is_some());
        document.map(|(document, _)| self.judge.values(side.id, &document.parse()?)).transpose()
    }

    /// The closing words on a search.
    pub fn report(&self) {
        let selected = self.selected.load(Relaxed);
        self.judge.report(selected > 0, self.cx);
        if selected == 0 {
            self.cx.note(format_args!(
                "found no pair that scores {} or more; a lower -m asks for less, and passages finds what is \
                 a small part of both documents",
                self.scoring.threshold
            ));
        }
        self.cx.verbose(format_args!("wrote {}", count(selected, "pair")));
    }
}
