//! Finds the documents that a query may share a passage with, and where.

use rustc_hash::FxHashSet;

use super::layout::Layout;
use super::seeds::{Partners, RUN_TAG, Seeds};
use super::store::TokenStore;
use crate::align::{Anchor, GapCosts, chains};
use crate::error::Result;
use crate::index::Doc;
use crate::sys::simd::prefetch;

/// Of the seeds of a long run, one in so many words is kept.
pub(super) const RUN_STEP: u32 = 32;
/// A run makes a candidate by itself.
const RUN_WEIGHT: f32 = 1000.0;
/// How many links ahead a list is asked for, since each is a miss of the cache.
const AHEAD: usize = 8;
/// A query that links to a longer list than this twice is given one place in each of its documents.
const SHORT_LIST: usize = 4;

/// What a chain of loose seeds must score. A seed weighs 1 if it has one place, and less if more.
/// There are three kinds: for any passage, for a reprint, and for letters.
const MIN_WORD_CHAIN: f32 = 0.6;
const MIN_CLOSE_CHAIN: f32 = 6.0;
const MIN_LETTER_CHAIN: f32 = 2.2;
const WORD_COSTS: GapCosts = GapCosts { forward: 100, back: 100, open: 0.0, skip: 0.002, shift: 0.002 };
const CLOSE_COSTS: GapCosts = GapCosts { forward: 24, back: 0, open: 0.0, skip: 0.05, shift: 0.1 };
const LETTER_COSTS: GapCosts = GapCosts { forward: 50, back: 0, open: 0.0, skip: 0.01, shift: 0.08 };
/// A chain of words that weighs less than this needs company: so many shared content words, so near to a seed.
const SURE_CHAIN: f32 = 3.0;
const COMPANY: u32 = 6;
const NEAR: usize = 25;

pub(crate) struct Candidate {
    pub doc: Doc,
    /// Words of the query and of the document, which are worth a closer look.
    pub anchors: Vec<Anchor>,
}

/// What a query has met of one document so far.
#[derive(Clone, Copy, Default)]
struct Tally {
    weight: f32,
    last_run: Option<[u32; 2]>,
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct CandidateFinder {
    /// For each document. All empty between queries.
    tallies: Vec<Tally>,
    hits: Vec<(Doc, Anchor)>,
    seen_lists: FxHashSet<u32>,
    buffer: Vec<u8>,
}

impl CandidateFinder {
    /// In the order of the documents.
    pub fn find(&mut self, query: Doc, store: &TokenStore, seeds: &Seeds) -> Result<Vec<Candidate>> {
        self.gather(query, &store.layout, seeds)?;
        let Self { tallies, hits, .. } = self;
        let (costs, least) = match seeds.partners {
            _ if store.has_letters() => (LETTER_COSTS, MIN_LETTER_CHAIN),
            Partners::Few => (CLOSE_COSTS, MIN_CLOSE_CHAIN),
            _ => (WORD_COSTS, MIN_WORD_CHAIN),
        };
        let mut kept: Vec<_> = hits.iter().filter(|hit| tallies[hit.0 as usize].weight >= least).copied().collect();
        hits.drain(..).for_each(|(doc, _)| tallies[doc as usize] = Tally::default());
        kept.sort_by_key(|hit| hit.0);
        let mut candidates = Vec::new();
        for hits in kept.chunk_by(|a, b| a.0 == b.0) {
            let (doc, all) = (hits[0].0, hits.iter().map(|hit| hit.1));
            let (mut anchors, mut loose): (Vec<_>, Vec<_>) = all.partition(|anchor| anchor.weight == RUN_WEIGHT);
            loose.sort_by(|a, b| a.at.cmp(&b.at).then(b.weight.total_cmp(&a.weight)));
            loose.dedup_by_key(|anchor| anchor.at);
            for chain in chains(&loose, &costs, least) {
                let is_sure =
                    store.has_letters() || chain.iter().map(|anchor| anchor.weight).sum::<f32>() >= SURE_CHAIN;
                if is_sure || self.has_company([query, doc], &chain, store)? {
                    anchors.extend(chain);
                }
            }
            candidates.extend((!anchors.is_empty()).then_some(Candidate { doc, anchors }));
        }
        Ok(candidates)
    }

    /// Whether more words agree around one of a few seeds. This look costs far less than aligning.
    fn has_company(&mut self, docs: [Doc; 2], chain: &[Anchor], store: &TokenStore) -> Result<bool> {
        let reach = NEAR;
        for anchor in chain {
            let mut terms = [[0_u64; 32]; 2];
            for (side, terms) in terms.iter_mut().enumerate() {
                let (at, words) = (anchor.at[side] as usize, store.layout.range(docs[side]).len());
                let near =
                    store.tokens(docs[side], at.saturating_sub(reach)..words.min(at + reach), &mut self.buffer)?;
                for token in near {
                    terms[token.term as usize / 64 % 32] |= u64::from(!token.is_stop()) << (token.term % 64);
                }
            }
            let shared: u32 = terms[0].iter().zip(terms[1]).map(|(ours, theirs)| (ours & theirs).count_ones()).sum();
            if shared >= COMPANY {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn gather(&mut self, query: Doc, layout: &Layout, Seeds { repeats, .. }: &Seeds) -> Result<()> {
        self.tallies.resize(layout.documents(), Tally::default());
        self.seen_lists.clear();
        self.seen_lists.shrink_to(1024);
        let links = repeats.links(query, &mut self.buffer)?;
        for (index, &link) in links.iter().enumerate() {
            if let Some(&later) = links.get(index + AHEAD) {
                prefetch(repeats.places(later).as_ptr());
            }
            let (is_run, mut places) = (link.tag() == RUN_TAG, repeats.places(link));
            let weight = if is_run { RUN_WEIGHT } else { (1.0 - 0.15 * f32::from(link.tag()).ln()).max(0.3) };
            // Otherwise two texts that repeat themselves would cost the product of their lengths.
            let is_again = is_run && places.len() > SHORT_LIST && !self.seen_lists.insert(link.list);
            while let [place, rest @ ..] = places {
                let doc = layout.doc(*place);
                let in_doc = |place: &u32| layout.range(doc).contains(&(*place as usize));
                places = if is_again { &rest[rest.partition_point(in_doc)..] } else { rest };
                let (at, tally) =
                    ([link.at - layout.start(query), place - layout.start(doc)], &mut self.tallies[doc as usize]);
                let is_near = |last: [u32; 2]| at[0] - last[0] < RUN_STEP && at[1].abs_diff(last[1]) < RUN_STEP;
                if doc == query || tally.last_run.is_some_and(is_near) {
                    continue;
                }
                tally.weight += weight;
                tally.last_run = if is_run { Some(at) } else { tally.last_run };
                self.hits.push((doc, Anchor { at, weight }));
            }
        }
        Ok(())
    }
}
