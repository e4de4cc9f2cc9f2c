//! Gathers a query's runs and seed hits by document, and keeps the documents that are worth aligning.
//!
//! A document with a shared run is always a candidate. Other hits are chained (see `align::chains`), and a chain must
//! meet a [`ChainRule`].

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::nearby::{Nearby, NearbyTest, QueryWords};
use super::runs::SharedRun;
use super::seeds::SeedHit;
use crate::align::{Anchor, GapCosts, chains};
use crate::error::Result;
use crate::index::Doc;
use crate::record::{merged, total_length};

/// The thresholds that decide whether a document is worth aligning with the query. A *hit* is a short phrase (a seed)
/// that both have, and hits in the same order are chained. A hit weighs 1 if its seed has one place in the corpus, and
/// less if the seed has more places.
#[derive(Clone, Copy)]
pub(super) struct ChainRule {
    costs: GapCosts,
    /// The least score of a chain: the sum of its hits' weights, less the costs of its gaps.
    least: f32,
    /// A chain whose hits weigh at least this much is accepted at once. A lighter chain is accepted only if the words
    /// around one of its hits pass the test `nearby`.
    sure: f32,
    nearby: Nearby,
}

impl ChainRule {
    /// The rule for summaries, which share only scattered words: one seed with up to 14 places in the corpus is enough.
    pub const FAINT: Self = Self {
        costs: GapCosts { forward: 100, back: 100, open: 0.0, skip: 0.002, shift: 0.002 },
        least: 0.6,
        sure: 3.0,
        nearby: Nearby::Copy(0.0),
    };
    /// The rule for any copy, however heavily edited. Against [`FAINT`](Self::FAINT), it halves the time on press
    /// releases, and costs a quarter of a point of recall on the PAN corpus.
    pub const LOOSE: Self = Self { least: 0.85, nearby: Nearby::Copy(24.0), ..Self::FAINT };
    /// The rule for a rewording, whose hits are seeds and single rare words. Any hit is enough, if the words around it
    /// score as a rewording.
    pub const REWORDED: Self = Self { least: 0.0, sure: f32::INFINITY, nearby: Nearby::Rewording, ..Self::FAINT };
    /// The rule for `reprints`, which wants only nearly verbatim copies, and so asks for a long chain with short gaps.
    pub const CLOSE: Self = Self {
        costs: GapCosts { forward: 24, back: 0, open: 0.0, skip: 0.05, shift: 0.1 },
        least: 6.0,
        sure: 0.0,
        nearby: Nearby::Copy(0.0),
    };
    /// The rule for seeds so common that only a sample of their places is looked up. A document whose chain passes is
    /// aligned, and if it proves to be a copy, those seeds are followed to all their documents.
    pub const SAMPLED: Self = Self { least: 3.5, ..Self::CLOSE };
    /// The rule for `--ocr`, whose seeds are runs of letters and not of words.
    pub const LETTERS: Self = Self {
        costs: GapCosts { forward: 50, back: 0, open: 0.0, skip: 0.01, shift: 0.08 },
        least: 2.2,
        ..Self::CLOSE
    };
    /// Like [`SAMPLED`](Self::SAMPLED), for seeds of letters. Each word gives several such seeds, so the chain must
    /// weigh more.
    pub const SAMPLED_LETTERS: Self = Self { least: 6.0, ..Self::LETTERS };

    /// Whether `hits` together weigh enough that some chain of them could meet this rule.
    pub fn may_hold(&self, hits: &[Anchor]) -> bool {
        weight_of(hits) >= self.least
    }
}

/// A document that may share passages with the query, and the words of both that are worth a closer look.
pub(crate) struct Candidate {
    pub doc: Doc,
    pub(super) runs: Vec<SharedRun>,
    /// The hits of seeds that form accepted chains and lie outside `runs`, each as a word of the query and a word of
    /// the document.
    pub(super) anchors: Vec<Anchor>,
    /// Whether the words around some of the `anchors` have passed the cheap test for a rewording.
    pub(super) may_be_reworded: bool,
}

impl Candidate {
    fn new(doc: Doc) -> Self {
        Self { doc, runs: Vec::new(), anchors: Vec::new(), may_be_reworded: false }
    }

    /// The parts of one text that are to be aligned: the words within `reach` words of a shared run or a hit, as
    /// ordered ranges that do not touch. `side` is 0 for the query and 1 for the document, and that text has `len`
    /// words.
    pub(super) fn windows(&self, side: usize, reach: usize, len: usize) -> Vec<Range<usize>> {
        let hits = self.anchors.iter().map(|anchor| anchor.at[side] as usize).map(|word| word..word + 1);
        let words = self.runs.iter().map(|run| run.words(side)).chain(hits);
        merged(words.map(|words| words.start.saturating_sub(reach)..len.min(words.end + reach)))
    }

    /// About how many words the document shares with the query.
    pub(super) fn shared_words(&self) -> usize {
        total_length(&merged(self.runs.iter().map(|run| run.words(0)))) + self.anchors.len()
    }
}

/// A query's candidates, in the order of the documents.
pub(super) struct Candidates(pub Vec<Candidate>);

impl Candidates {
    pub fn of_runs(runs: &mut [SharedRun]) -> Self {
        let candidate = |runs: &[SharedRun]| Candidate { runs: runs.into(), ..Candidate::new(runs[0].doc) };
        Self(joined_runs(runs).chunk_by(|a, b| a.doc == b.doc).map(candidate).collect())
    }

    /// Chains each document's `hits`, leaving out those inside its shared runs, and adds the chains that meet the
    /// `rule`. A document that was no candidate becomes one if it has such a chain.
    pub fn add_chains(
        &mut self,
        query: QueryWords,
        hits: &[SeedHit],
        rule: ChainRule,
        test: &mut NearbyTest,
    ) -> Result<()> {
        let mut weights = FxHashMap::<Doc, f32>::default();
        weights.reserve(hits.len().min(query.1.corpus.documents()));
        hits.iter().for_each(|(doc, anchor)| *weights.entry(*doc).or_default() += anchor.weight);
        let mut hits: Vec<_> = hits.iter().filter(|hit| weights[&hit.0] >= rule.least).copied().collect();
        hits.sort_unstable_by(|a, b| (a.0, a.1.at).cmp(&(b.0, b.1.at)).then(b.1.weight.total_cmp(&a.1.weight)));
        hits.dedup_by_key(|hit| (hit.0, hit.1.at));

        let (candidates, mut outside) = (&mut self.0, Vec::new());
        let known_before = candidates.len();
        for hits in hits.chunk_by(|a, b| a.0 == b.0) {
            let doc = hits[0].0;
            let mut known = candidates[..known_before].binary_search_by_key(&doc, |candidate| candidate.doc).ok();
            let in_runs = known.map_or(Vec::new(), |at| merged(candidates[at].runs.iter().map(|run| run.words(0))));
            let is_outside = |anchor: &Anchor| {
                let next = in_runs.get(in_runs.partition_point(|words| words.end <= anchor.at[0] as usize));
                next.is_none_or(|words| words.start > anchor.at[0] as usize)
            };
            outside.clear();
            outside.extend(hits.iter().map(|hit| hit.1).filter(is_outside));
            if !rule.may_hold(&outside) {
                continue;
            }
            for chain in chains(&outside, &rule.costs, rule.least) {
                if weight_of(&chain) >= rule.sure || test.passes(query, doc, &chain, rule.nearby)? {
                    let at = *known.get_or_insert(candidates.len());
                    candidates.extend((at == candidates.len()).then(|| Candidate::new(doc)));
                    candidates[at].anchors.extend(chain);
                    candidates[at].may_be_reworded |= rule.nearby == Nearby::Rewording;
                }
            }
        }
        candidates.sort_by_key(|candidate| candidate.doc);
        Ok(())
    }
}

fn weight_of(hits: &[Anchor]) -> f32 {
    hits.iter().map(|hit| hit.weight).sum()
}

/// Sorts `runs` by document, and merges the runs that overlap or touch at the same offset between the two texts.
fn joined_runs(runs: &mut [SharedRun]) -> Vec<SharedRun> {
    let diagonal = |run: &SharedRun| (run.doc, run.at[1].wrapping_sub(run.at[0]));
    runs.sort_unstable_by_key(|run| (diagonal(run), run.at[0]));
    let mut joined = runs.to_vec();
    joined.dedup_by(|next, last| {
        let continues = diagonal(next) == diagonal(last) && next.at[0] <= last.at[0] + last.len;
        if continues {
            last.len = last.len.max(next.at[0] + next.len - last.at[0]);
            last.is_last_holder |= next.is_last_holder;
        }
        continues
    });
    joined
}
