//! Turns the hits of a search in a corpus into pairs, and gives the search's closing messages.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::{Hits, Matches, RecentValues, Scoring, Selection};
use crate::context::{Context, count};
use crate::corpus::{Corpus, CorpusCursor};
use crate::error::Result;
use crate::index::Doc;
use crate::record::{Pair, Provenance, Side};
use crate::retrieve::filter::{PairFilter, PairJudge};

/// Turns the hits of each query into pairs, the output records of a query and its match, by applying the filters and
/// `-k`. It also counts those pairs. All threads of a search share it.
pub(crate) struct PairSelector<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) scoring: Scoring,
    pub judge: PairJudge,
    /// The recipe, measure and threshold of the search, which `--with-docs` adds to each output pair beside the two
    /// documents' whole records. None without that flag.
    provenance: Option<Provenance>,
    /// Whether the user may still be told that a few widespread n-grams drive most matches. It is cleared once that
    /// note has been given.
    pub may_suggest_boilerplate: AtomicBool,
    selected: AtomicU64,
    cx: &'a Context,
}

/// One thread's buffers for [`PairSelector::select`].
#[derive(Default)]
pub(super) struct SelectorBuffers {
    cursor: CorpusCursor,
    values: RecentValues,
}

impl Matches for (&Corpus, &mut CorpusCursor) {
    fn side(&mut self, doc: Doc, with_document: bool) -> Result<Side<'_>> {
        self.0.side(doc, with_document.then_some(self.1))
    }
}

impl<'a> PairSelector<'a> {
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
        self.judge.filter.flag_with_documents(self.provenance.is_some()).is_some()
    }

    /// Calls `each` with an output pair for each of the `hits` of `query` that passes the filters, the best first.
    /// `query` must hold its whole document if [`needs_documents`](Self::needs_documents) is true.
    pub(super) fn select(
        &self,
        query: Side,
        hits: &mut Hits,
        SelectorBuffers { cursor, values }: &mut SelectorBuffers,
        each: impl FnMut(&Pair) -> Result<()>,
    ) -> Result<()> {
        if hits.looks_like_boilerplate(self.corpus.documents()) && self.may_suggest_boilerplate.swap(false, Relaxed) {
            self.cx.note(
                "a few widespread n-grams drive most matches; if they are boilerplate, such as a footer, \
                 leave them out with --ignore FILE or --max-df 0.2 (index-info --top 20 shows them)",
            );
        }
        let selection = Selection { judge: &self.judge, provenance: self.provenance.as_ref() };
        let selected = selection.each_pair(query, &mut hits.hits, &mut (self.corpus, cursor), values, each)?;
        self.selected.fetch_add(selected as u64, Relaxed);
        Ok(())
    }

    /// Tells the user what the filters have skipped, and why nothing was found if no pair was.
    pub fn report(&self) {
        let selected = self.selected.load(Relaxed);
        self.judge.report(selected > 0, self.cx);
        if selected == 0 {
            self.cx.note(self.judge.why_empty().unwrap_or_else(|| {
                format!(
                    "found no pair that scores {} or more; a lower -m asks for less, and passages finds what is \
                     a small part of both documents",
                    self.scoring.threshold
                )
            }));
        }
        self.cx.verbose(format_args!("wrote {}", count(selected, "pair")));
    }
}
