//! Finds the documents that a query may share a passage with, and where.

use rustc_hash::FxHashSet;

use super::layout::Layout;
use super::seeds::{RUN_TAG, Seeds};
use super::store::TokenStore;
use crate::align::{Anchor, GapCosts, chains, knob};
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
        let (costs, least) = if store.has_letters() {
            (
                GapCosts { forward: 50, back: 0, open: 0.0, skip: knob!(OSKIP, 0.01), shift: knob!(OSHIFT, 0.08) },
                knob!(OLEAST, 3.0),
            )
        } else {
            (
                GapCosts {
                    forward: knob!(FWD, 100.0) as u32,
                    back: knob!(FWD, 100.0) as u32,
                    open: 0.0,
                    skip: knob!(CSKIP, 0.002),
                    shift: knob!(CSHIFT, 0.002),
                },
                knob!(LEAST, 1.4),
            )
        };
        let mut kept: Vec<_> = hits.iter().filter(|hit| tallies[hit.0 as usize].weight >= least).copied().collect();
        hits.drain(..).for_each(|(doc, _)| tallies[doc as usize] = Tally::default());
        kept.sort_unstable_by_key(|&(doc, anchor)| (doc, anchor.at));
        let candidate = |hits: &[(Doc, Anchor)]| {
            let (mut anchors, mut loose): (Vec<_>, Vec<_>) =
                hits.iter().map(|hit| hit.1).partition(|anchor| anchor.weight == RUN_WEIGHT);
            loose.dedup_by(|next, last| next.at == last.at && (last.weight = last.weight.max(next.weight), true).1);
            anchors.extend(chains(&loose, &costs, least).into_iter().flatten());
            (!anchors.is_empty()).then_some(Candidate { doc: hits[0].0, anchors })
        };
        Ok(kept.chunk_by(|a, b| a.0 == b.0).filter_map(candidate).collect())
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
            let weight = if is_run {
                RUN_WEIGHT
            } else {
                (1.0 - knob!(DECAY, 0.15) * f32::from(link.tag()).ln()).max(knob!(FLOOR, 0.3))
            };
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
