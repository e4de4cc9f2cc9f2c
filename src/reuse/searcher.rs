//! Aligns a query with other documents, around their seeds only.

use std::cmp::Reverse;

use super::candidates::{Candidate, CandidateFinder, RUN_STEP};
use super::{Seeds, Shared, TokenStore};
use crate::align::{Shortest, TokenAligner, TokenText, knob};
use crate::error::Result;
use crate::index::Doc;
use crate::record::{Passage, merged};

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
        let reach = knob!(REACH, 150.0) as usize + RUN_STEP as usize;
        for (side, doc) in [query, candidate.doc].into_iter().enumerate() {
            let words = self.store.layout.range(doc).len();
            let around = |at: usize| at.saturating_sub(reach)..words.min(at + self.seeds.min_run + reach);
            let parts = merged(candidate.anchors.iter().map(|anchor| around(anchor.at[side] as usize)));
            self.store.read(doc, &parts, &mut self.texts[side], &mut self.buffer)?;
        }
        Ok(self.aligner.passages(self.texts.each_ref(), Shortest::Run(self.seeds.min_run)))
    }

    /// Adds what `query` has copied from its likeliest partners, until each part of it has enough of them.
    pub fn copies(&mut self, query: Doc, found: &mut Vec<Shared>) -> Result<()> {
        let mut candidates = self.candidates(query)?;
        if candidates.is_empty() {
            return Ok(());
        }
        candidates.sort_by_cached_key(|candidate| {
            Reverse(candidate.anchors.iter().map(|anchor| anchor.weight).sum::<f32>().to_bits())
        });
        let mut whole = TokenText::default();
        self.store.read_whole(query, &mut whole, &mut self.buffer)?;
        let mut partners = vec![0_u8; whole.tokens.len()];
        for candidate in candidates {
            let open =
                candidate.anchors.iter().filter(|anchor| partners[anchor.at[0] as usize] < knob!(PARTNERS, 4.0) as u8);
            if open.map(|anchor| anchor.weight).sum::<f32>() < knob!(OPENW, 1.4) {
                continue;
            }
            for passage in self.passages(query, &candidate)?.into_iter().filter(Passage::is_copy) {
                let [first, end] = [passage.query_start, passage.query_end]
                    .map(|at| whole.tokens.partition_point(|token| (token.start as usize) < at));
                partners[first..end].iter_mut().for_each(|count| *count = count.saturating_add(1));
                found.push(Shared { docs: [query, candidate.doc], ranges: passage.ranges() });
            }
        }
        Ok(())
    }
}
