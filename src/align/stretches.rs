//! Finds *stretches*: parts of the two texts whose words correspond in the same order, with few other words between.
//!
//! The seeds are weighed by rarity and chained (see `chain`). A chain is cut where exact copying stops, and chains that
//! lie close together in both texts are then joined, so that moved phrases stay in one stretch.

use super::chain::{Anchor, chains};
use super::evidence::TermWeights;
use super::ranges::{distance, extents, hull, length};
use super::seeds::Seed;
use super::tuning::{CLOSE, Limits, MIN_RUN, order};
use super::words::Words;
use super::{Ranges, SIDES};

/// Anchors that follow each other word for word in both texts.
type AnchorRun<'a> = &'a [Anchor];

/// A possible copy: a range of words in each text in which many words correspond in the same order. Its score is that
/// of the chains of seeds that it was made from.
#[derive(Clone)]
pub(super) struct Stretch {
    pub ranges: Ranges,
    pub score: f32,
    /// The number of the stretch's words that are paired with a word of the same stem in the other text.
    matched: usize,
    /// The number of corresponding words that lie in verbatim runs.
    verbatim: usize,
    pub longest_run: usize,
}

impl Stretch {
    /// Whether the stretch is a close copy: one whose words mostly lie in verbatim runs.
    pub fn is_close(&self) -> bool {
        self.verbatim as f32 >= CLOSE * length(&self.ranges) as f32
    }

    /// Whether the stretch is a short quotation with a word or two changed: its matched words outnumber its other words
    /// by `--min-run`. Always false unless `--min-run` is below its default.
    pub fn is_nearly_a_run(&self, limits: &Limits) -> bool {
        limits.min_run < MIN_RUN && 2 * self.matched >= length(&self.ranges) + limits.min_run
    }

    /// The share of the stretch's words that correspond to no word of the other text, from 0 for an exact copy to 1.
    pub fn looseness(&self) -> f32 {
        (1.0 - self.matched as f32 / length(&self.ranges) as f32).max(0.0)
    }

    /// The longest gap, in words, that counts as an edit inside this stretch. A longer gap is where the copying
    /// stopped.
    fn max_gap(&self) -> usize {
        (order::EDIT + order::LOOSE_GAP * self.looseness()) as usize
    }

    /// Widens this stretch to cover `other`. The score and the counts of `other` are added in proportion to how much of
    /// `other` lay outside this stretch.
    fn absorb(&mut self, other: &Self) {
        let ranges = hull(&self.ranges, &other.ranges);
        // A stretch that lies inside this stretch adds nothing, since it is most likely a phrase that the text has
        // twice.
        let new = (length(&ranges) - length(&self.ranges)) as f32 / length(&other.ranges) as f32;
        let part = |count: usize| (count as f32 * new.min(1.0)) as usize;
        *self = Self {
            ranges,
            score: self.score + other.score * new.min(1.0),
            matched: self.matched + part(other.matched),
            verbatim: self.verbatim + part(other.verbatim),
            longest_run: self.longest_run.max(other.longest_run),
        };
    }
}

/// The stretches that the `seeds` form, the highest score first.
pub(super) fn find(words: &[Words; 2], seeds: &[Seed], limits: &Limits, weights: &TermWeights) -> Vec<Stretch> {
    let anchors: Vec<_> =
        seeds.iter().map(|seed| Anchor { at: seed.at, weight: weight(seed, words, weights) }).collect();
    let mut stretches = Vec::new();
    for chain in chains(&anchors, &order::COSTS, limits.min_chain) {
        let runs: Vec<AnchorRun> = chain.chunk_by(|a, b| a.at.map(|at| at + 1) == b.at).collect();
        // Where exact copying stops for more than a few words, what follows must stand by itself.
        let goes_on = |a: &AnchorRun, b: &AnchorRun| {
            let is_near = |side: usize| a[a.len() - 1].at[side].abs_diff(b[0].at[side]) <= order::EDIT as u32 + 1;
            SIDES.into_iter().all(is_near) || !is_long(a) && !is_long(b)
        };
        stretches.extend(runs.chunk_by(goes_on).filter_map(|runs| stretch(without_weak_ends(runs), limits)));
    }
    stretches.retain(|stretch| stretch.score >= limits.min_chain);
    joined(stretches)
}

fn is_long(run: &AnchorRun) -> bool {
    run.len() >= order::LONG_RUN
}

/// What a seed adds to the score of a chain. A rare word adds most, and more if the words beside it agree as well.
fn weight(seed: &Seed, words: &[Words; 2], weights: &TermWeights) -> f32 {
    if words[0].stop[seed.at(0)] {
        return order::STOP_WORD;
    }
    let agrees = |step: isize| {
        let [ours, theirs] = SIDES.map(|side| words[side].terms.get(seed.at(side).wrapping_add_signed(step)));
        f32::from(u8::from(ours == theirs))
    };
    let rarity = (weights.rarity(words[0].terms[seed.at(0)]) - order::COMMON).clamp(0.3, order::RAREST);
    rarity + order::NEIGHBOUR * (agrees(-1) + agrees(1))
}

/// The score of the chain that consists of `runs`: the sum of its anchors' weights, less the costs of the gaps between
/// the runs.
fn score(runs: &[AnchorRun]) -> f32 {
    let gaps = runs.windows(2).filter_map(|runs| order::COSTS.between(runs[0].last()?, &runs[1][0]));
    runs.iter().copied().flatten().map(|anchor| anchor.weight).sum::<f32>() - gaps.sum::<f32>()
}

/// Cuts off the runs before the first and after the last long run, if they score little. A word or two that agree just
/// beyond an exact copy do so by chance.
fn without_weak_ends<'a>(runs: &'a [AnchorRun<'a>]) -> &'a [AnchorRun<'a>] {
    let Some((first, last)) = runs.iter().position(is_long).zip(runs.iter().rposition(is_long)) else { return runs };
    let is_weak = |end: &[AnchorRun]| score(end) < order::MIN_END;
    &runs[if is_weak(&runs[..first]) { first } else { 0 }..if is_weak(&runs[last + 1..]) {
        last + 1
    } else {
        runs.len()
    }]
}

fn stretch(runs: &[AnchorRun], limits: &Limits) -> Option<Stretch> {
    let lengths = runs.iter().map(|run| run.len());
    Some(Stretch {
        ranges: extents(runs.iter().copied().flatten().map(|anchor| anchor.at))?,
        score: score(runs),
        matched: lengths.clone().sum(),
        verbatim: lengths.clone().filter(|&length| length >= limits.run).sum(),
        longest_run: lengths.max()?,
    })
}

/// Merges stretches that lie close together in both texts, even where their order differs between the texts, as that of
/// moved phrases does. The stretch with the highest score absorbs its neighbours first. The result is sorted by falling
/// score.
fn joined(mut stretches: Vec<Stretch>) -> Vec<Stretch> {
    stretches.sort_by_key(|stretch| stretch.ranges[0].start);
    let mut order: Vec<usize> = (0..stretches.len()).collect();
    order.sort_by(|&a, &b| stretches[b].score.total_cmp(&stretches[a].score));
    let (mut is_free, mut joined) = (vec![true; stretches.len()], Vec::new());
    for core in order {
        if !std::mem::take(&mut is_free[core]) {
            continue;
        }
        let (mut whole, max_gap) = (stretches[core].clone(), stretches[core].max_gap());
        for _ in 0..2 {
            for step in [1, -1] {
                let (mut at, mut beyond) = (core.wrapping_add_signed(step), 0);
                while let Some(other) = stretches.get(at).filter(|_| beyond < order::MAX_BEYOND) {
                    let is_near = is_free[at] && distance(&whole.ranges, &other.ranges) <= max_gap;
                    // A second close copy of the same words is a passage of its own.
                    let adds = |side: usize| hull(&whole.ranges, &other.ranges)[side].len() - whole.ranges[side].len();
                    let is_again = other.is_close() && is_one_sided(SIDES.map(adds), length(&other.ranges));
                    if is_near && !is_again && other.looseness() <= stretches[core].looseness() + order::LOOSER {
                        whole.absorb(other);
                        is_free[at] = false;
                    }
                    beyond += usize::from(!whole.ranges[0].contains(&other.ranges[0].start));
                    at = at.wrapping_add_signed(step);
                }
            }
        }
        joined.push(whole);
    }
    joined.sort_by(|a, b| b.score.total_cmp(&a.score));
    joined
}

/// Whether absorbing a stretch of `words` words would lengthen another stretch by half of that or more in exactly one
/// text. `added` has the growth in each text. If so, the absorbed stretch is a second copy of the same source words.
fn is_one_sided(added: [usize; 2], words: usize) -> bool {
    (2 * added[0] < words) != (2 * added[1] < words)
}
