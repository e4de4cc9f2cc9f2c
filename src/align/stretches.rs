//! Stretches: words that the two texts have in the same order, with few others between them.

use super::chain::{Anchor, chains};
use super::evidence::Scales;
use super::ranges::{extents, length};
use super::seeds::Seed;
use super::tuning::{CLOSE, Limits, order};
use super::words::Words;
use super::{Ranges, SIDES};

pub(super) struct Stretch {
    pub ranges: Ranges,
    pub score: f32,
    /// The words in verbatim runs.
    verbatim: usize,
    pub longest_run: usize,
}

impl Stretch {
    pub fn is_close(&self) -> bool {
        self.verbatim as f32 >= CLOSE * length(&self.ranges) as f32
    }
}

/// The strongest first.
pub(super) fn find(words: &[Words; 2], seeds: &[Seed], limits: &Limits, scales: &Scales) -> Vec<Stretch> {
    let anchors: Vec<_> =
        seeds.iter().map(|seed| Anchor { at: seed.at, weight: weight(seed, words, scales) }).collect();
    let mut stretches = Vec::new();
    for chain in chains(&anchors, &order::costs(), limits.min_chain) {
        let runs: Vec<_> = chain.chunk_by(|a, b| a.at.map(|at| at + 1) == b.at).collect();
        // Where exact copying stops for more than a few words, what follows must stand by itself.
        let goes_on = |a: &&[Anchor], b: &&[Anchor]| {
            let is_near = |side: usize| a[a.len() - 1].at[side].abs_diff(b[0].at[side]) <= knob!(EDIT, 7.0) as u32;
            SIDES.into_iter().all(is_near) || a.len().max(b.len()) < knob!(LONG, 14.0) as usize
        };
        stretches.extend(runs.chunk_by(goes_on).filter_map(|runs| stretch(runs, limits)));
    }
    stretches.sort_by(|a, b| b.score.total_cmp(&a.score));
    stretches
}

/// A rare word says most, and more if the words beside it agree as well.
fn weight(seed: &Seed, words: &[Words; 2], scales: &Scales) -> f32 {
    if words[0].stop[seed.at(0)] {
        return knob!(STOPW, 0.7);
    }
    let agrees = |step: isize| {
        let [ours, theirs] = SIDES.map(|side| words[side].terms.get(seed.at(side).wrapping_add_signed(step)));
        f32::from(u8::from(ours == theirs))
    };
    let rarity = (scales.rarity(words[0].terms[seed.at(0)]) - knob!(COMMON, 4.0)).clamp(0.3, knob!(RARE, 3.0));
    rarity + knob!(BESIDE, 0.3) * (agrees(-1) + agrees(1))
}

fn stretch(runs: &[&[Anchor]], limits: &Limits) -> Option<Stretch> {
    let (anchors, lengths) = (runs.iter().copied().flatten(), runs.iter().map(|run| run.len()));
    let gaps = runs.windows(2).filter_map(|runs| order::costs().between(runs[0].last()?, &runs[1][0]));
    Some(Stretch {
        ranges: extents(anchors.clone().map(|anchor| anchor.at))?,
        score: anchors.map(|anchor| anchor.weight).sum::<f32>() - gaps.sum::<f32>(),
        verbatim: lengths.clone().filter(|&length| length >= limits.run).sum(),
        longest_run: lengths.max()?,
    })
}
