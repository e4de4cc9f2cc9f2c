//! Helpers for pairs of word ranges, one range in each text, and a record of which words lie in a passage already.

use std::ops::Range;

use super::{Ranges, SIDES};

/// A new passage's range in one text counts as *taken* if more than this share of its words lie in passages that were
/// accepted before.
pub(super) const TAKEN: f32 = 0.4;

/// For each word of both texts, the number of the passage that holds the word, if any passage does.
pub(super) struct Owners(pub [Vec<Option<u32>>; 2]);

impl Owners {
    pub fn new(lengths: [usize; 2]) -> Self {
        Self(lengths.map(|length| vec![None; length]))
    }

    /// Records that the words of `ranges` lie in the passage with the number `owner`.
    pub fn claim(&mut self, ranges: &Ranges, owner: usize) {
        SIDES.into_iter().for_each(|side| self.0[side][ranges[side].clone()].fill(Some(owner as u32)));
    }

    /// The share of the words of `ranges[side]` that lie in some passage.
    pub fn share(&self, ranges: &Ranges, side: usize) -> f32 {
        self.0[side][ranges[side].clone()].iter().flatten().count() as f32 / ranges[side].len().max(1) as f32
    }

    /// Whether a new passage at `ranges` overlaps the recorded passages little enough to be added. Its words must be
    /// mostly free (see [`TAKEN`]) in both texts. If it `is_close`, that is nearly verbatim, one text is enough, since
    /// a text can be copied twice.
    pub fn has_room(&self, ranges: &Ranges, is_close: bool) -> bool {
        let taken = SIDES.map(|side| self.share(ranges, side) > TAKEN);
        taken == [false; 2] || taken.contains(&false) && is_close
    }
}

/// For each text, the smallest range of words that holds all of `places`. None if there are no places.
pub(super) fn extents(places: impl Iterator<Item = [u32; 2]>) -> Option<Ranges> {
    places.map(|at| at.map(|at| at as usize..at as usize + 1)).reduce(|a, b| hull(&a, &b))
}

/// For each text, the smallest range that holds both `a` and `b`.
pub(super) fn hull(a: &Ranges, b: &Ranges) -> Ranges {
    SIDES.map(|side| a[side].start.min(b[side].start)..a[side].end.max(b[side].end))
}

/// The number of words between the passages `a` and `b`, in the text where they are further apart. It is 0 if they
/// touch or overlap in both texts.
pub(super) fn distance(a: &Ranges, b: &Ranges) -> usize {
    let between = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start).saturating_sub(a.end.min(b.end));
    between(&a[0], &b[0]).max(between(&a[1], &b[1]))
}

pub(super) fn middle(range: &Range<usize>) -> usize {
    range.start.midpoint(range.end)
}

/// The number of words on the longer side of a passage.
pub(super) fn length(ranges: &Ranges) -> usize {
    ranges[0].len().max(ranges[1].len())
}
