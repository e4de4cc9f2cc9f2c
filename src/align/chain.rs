//! Co-linear chaining: finds sequences of anchors that follow each other in both texts.
//!
//! Order is what tells a copy from a text on the same subject. Dynamic programming gives each anchor the best chain
//! that ends in it, looking back over a bounded number of anchors, as read mappers such as minimap2 do.

use std::cmp::Reverse;

/// The number of earlier anchors that are tried as the predecessor of an anchor. The limit makes chaining linear.
const LOOK_BACK: usize = 48;
/// Stands for the predecessor of the first anchor of a chain.
const NONE: u32 = u32::MAX;

/// A place in each of two texts where the texts agree, and the score that a chain gains from that agreement.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Anchor {
    pub at: [u32; 2],
    pub weight: f32,
}

/// What a chain pays for the gap between two consecutive anchors: `open + skip * places passed over + shift * |gap in
/// the first text - gap in the second|`. Distances are in the anchors' own unit, words or letters.
#[derive(Debug, Clone, Copy)]
pub(crate) struct GapCosts {
    /// The longest allowed step forward, in either text.
    pub forward: u32,
    /// The longest allowed step back in the second text, for words that have changed places.
    pub back: u32,
    /// The fixed cost of a step between two consecutive anchors of a chain. A step is free if the two anchors are
    /// adjacent in both texts.
    pub open: f32,
    /// The cost for each place that a step between two anchors passes over in both texts.
    pub skip: f32,
    /// The cost for each place by which a step between two anchors is longer in one text than in the other.
    pub shift: f32,
}

impl GapCosts {
    /// The cost of the step `from` one anchor `to` another, or None if that step is not allowed.
    pub fn between(&self, from: &Anchor, to: &Anchor) -> Option<f32> {
        let [ours, theirs] = [0, 1].map(|side| i64::from(to.at[side]) - i64::from(from.at[side]));
        let (forward, back) = (i64::from(self.forward), -i64::from(self.back));
        if (ours, theirs) == (1, 1) {
            return Some(0.0);
        }
        let passed = (ours.min(theirs) - 1).max(0) as f32;
        ((1..=forward).contains(&ours) && (back..=forward).contains(&theirs) && theirs != 0)
            .then(|| self.open + self.skip * passed + self.shift * ours.abs_diff(theirs) as f32)
    }
}

/// The chains that score at least `least`, the best first. `anchors` must be in the order of the first text. No anchor
/// is in two chains.
pub(crate) fn chains(anchors: &[Anchor], costs: &GapCosts, least: f32) -> Vec<Vec<Anchor>> {
    // For each anchor, the score of the best chain that ends in it, and the anchor before it.
    let mut best: Vec<(f32, u32)> = Vec::with_capacity(anchors.len());
    for (index, anchor) in anchors.iter().enumerate() {
        let mut before = (0.0, NONE);
        let first = index.saturating_sub(LOOK_BACK);
        for (other, (earlier, &(score, _))) in
            (first..index).zip(anchors[first..index].iter().zip(&best[first..index])).rev()
        {
            let ours = anchor.at[0] - earlier.at[0];
            if ours > costs.forward {
                break;
            }
            // No cost is negative, so a chain that scores no more than the best so far cannot win.
            if score > before.0
                && let Some(cost) = costs.between(earlier, anchor)
                && score - cost > before.0
            {
                before = (score - cost, other as u32);
            }
            if (ours == 1) & (anchor.at[1].wrapping_sub(earlier.at[1]) == 1) {
                break;
            }
        }
        best.push((before.0 + anchor.weight, before.1));
    }

    let mut ends: Vec<usize> = (0..anchors.len()).rev().filter(|&end| best[end].0 >= least).collect();
    // Scores are not negative, so their bits sort as they do.
    ends.sort_by_key(|&end| Reverse(best[end].0.to_bits()));
    let (mut used, mut chains) = (vec![false; anchors.len()], Vec::new());
    for end in ends {
        // A chain that runs into a better one keeps only its own best part.
        let (mut chain, mut kept, mut score, mut at) = (Vec::new(), 0, f32::MIN, end as u32);
        while at != NONE && !std::mem::replace(&mut used[at as usize], true) {
            let (anchor, (so_far, before)) = (anchors[at as usize], best[at as usize]);
            chain.push(anchor);
            if best[end].0 - so_far + anchor.weight >= score {
                (kept, score) = (chain.len(), best[end].0 - so_far + anchor.weight);
            }
            at = before;
        }
        if score >= least {
            chain.truncate(kept);
            chain.reverse();
            chains.push(chain);
        }
    }
    chains
}
