//! Aligns a query with other documents, around their seeds only.

use super::candidates::{Candidate, CandidateFinder, RUN_STEP};
use super::seeds::shuffled_rank;
use super::{Seeds, Shared, TokenStore};
use crate::align::{Shortest, TokenAligner, TokenText, Wanted};
use crate::error::Result;
use crate::index::Doc;
use crate::record::{Passage, merged};

/// How many words are aligned on each side of a seed: if summaries are wanted, and if not.
const REACH: usize = 300;
const COPY_REACH: usize = 50;
/// How many other printings each part of a document is aligned with.
const PARTNERS: u8 = 4;
/// One more is tried if the seeds in the parts that have fewer weigh this much.
const MIN_OPEN: f32 = 1.4;
/// Texts that score less are more often two uses of one form, such as a table of earnings, than two printings.
const MIN_REPRINT_SCORE: f64 = 0.7;

/// One thread's part of a search.
pub(crate) struct Searcher<'a> {
    store: &'a TokenStore,
    seeds: &'a Seeds,
    finder: CandidateFinder,
    aligner: TokenAligner,
    texts: [TokenText; 2],
    buffer: Vec<u8>,
}

impl<'a> Searcher<'a> {
    pub fn new(store: &'a TokenStore, seeds: &'a Seeds) -> Self {
        let (finder, aligner, texts, buffer) = Default::default();
        Self { store, seeds, finder, aligner, texts, buffer }
    }

    pub fn candidates(&mut self, query: Doc) -> Result<Vec<Candidate>> {
        self.finder.find(query, self.store, self.seeds)
    }

    pub fn passages(&mut self, query: Doc, candidate: &Candidate) -> Result<Vec<Passage>> {
        self.align(query, candidate, Wanted::All)
    }

    fn align(&mut self, query: Doc, candidate: &Candidate, wanted: Wanted) -> Result<Vec<Passage>> {
        let reach = if wanted == Wanted::All { REACH } else { COPY_REACH } + RUN_STEP as usize;
        for (side, doc) in [query, candidate.doc].into_iter().enumerate() {
            let words = self.store.layout.range(doc).len();
            let around = |at: usize| at.saturating_sub(reach)..words.min(at + self.seeds.min_run + reach);
            let parts = merged(candidate.anchors.iter().map(|anchor| around(anchor.at[side] as usize)));
            self.store.read(doc, &parts, &mut self.texts[side], &mut self.buffer)?;
            if self.store.outline(doc).ignored_as_query.is_some() {
                self.texts[side].take_role(side == 0);
            }
        }
        Ok(self.aligner.passages(self.texts.each_ref(), Shortest::Run(self.seeds.min_run), wanted))
    }

    /// Adds what `query` has copied from one partner after another, until each part of it has enough of them.
    pub fn copies(&mut self, query: Doc, found: &mut Vec<Shared>) -> Result<()> {
        let mut candidates = self.candidates(query)?;
        if candidates.is_empty() {
            return Ok(());
        }
        // The likest partners would hide that a text also comes in other versions, or without its neighbour.
        candidates.sort_by_key(|candidate| shuffled_rank(candidate.doc));
        let mut buffer = Vec::new();
        let tokens = self.store.tokens(query, 0..self.store.layout.range(query).len(), &mut buffer)?;
        let mut partners = vec![0_u8; tokens.len()];
        for candidate in candidates {
            let open = candidate.anchors.iter().filter(|anchor| partners[anchor.at[0] as usize] < PARTNERS);
            if open.map(|anchor| anchor.weight).sum::<f32>() < MIN_OPEN {
                continue;
            }
            let mut passages = self.align(query, &candidate, Wanted::Copies)?;
            passages.retain(|passage| self.store.has_letters() || passage.score >= Some(MIN_REPRINT_SCORE));
            for passage in passages {
                let [first, end] = [passage.query_start, passage.query_end]
                    .map(|at| tokens.partition_point(|token| (token.start as usize) < at));
                partners[first..end].iter_mut().for_each(|count| *count = count.saturating_add(1));
                found.push(Shared { docs: [query, candidate.doc], ranges: passage.ranges() });
            }
        }
        Ok(())
    }
}
