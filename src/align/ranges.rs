//! Stretches of words in two texts, and which of them are spoken for.

use std::ops::Range;

use super::{Ranges, SIDES};

/// With this share of a side inside stronger passages, that side is taken.
pub(super) const TAKEN: f32 = 0.4;

/// For each word of both texts, the passage that it lies in.
pub(super) struct Owners(pub [Vec<Option<u32>>; 2]);

impl Owners {
    pub fn new(lengths: [usize; 2]) -> Self {
        Self(lengths.map(|length| vec![None; length]))
    }

    pub fn claim(&mut self, ranges: &Ranges, owner: usize) {
        SIDES.into_iter().for_each(|side| self.0[side][ranges[side].clone()].fill(Some(owner as u32)));
    }

    /// The share of one side's words that have an owner.
    pub fn share(&self, ranges: &Ranges, side: usize) -> f32 {
        self.0[side][ranges[side].clone()].iter().flatten().count() as f32 / ranges[side].len().max(1) as f32
    }

    /// Whether a passage may stand beside the stronger ones. Only a close one may be a second copy of the same text.
    pub fn has_room(&self, ranges: &Ranges, is_close: bool) -> bool {
        let taken = SIDES.map(|side| self.share(ranges, side) > TAKEN);
        taken == [false; 2] || taken.contains(&false) && is_close
    }
}

/// The words from the first place to the last, on each side.
pub(super) fn extents(places: impl Iterator<Item = [u32; 2]>) -> Option<Ranges> {
    places.map(|at| at.map(|at| at as usize..at as usize + 1)).reduce(|a, b| hull(&a, &b))
}

pub(super) fn hull(a: &Ranges, b: &Ranges) -> Ranges {
    SIDES.map(|side| a[side].start.min(b[side].start)..a[side].end.max(b[side].end))
}

/// The words between two passages, on the side that has more.
pub(super) fn distance(a: &Ranges, b: &Ranges) -> usize {
    let between = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start).saturating_sub(a.end.min(b.end));
    between(&a[0], &b[0]).max(between(&a[1], &b[1]))
}

pub(super) fn middle(range: &Range<usize>) -> usize {
    range.start.midpoint(range.end)
}

/// The length of the longer side.
pub(super) fn length(ranges: &Ranges) -> usize {
    ranges[0].len().max(ranges[1].len())
}
