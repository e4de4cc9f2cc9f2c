//! Stable sorts for postings. Hashes are evenly spread, so one counting sort by their leading bits, into *cells*,
//! leaves little for an insertion sort to do.

use bytemuck::{Pod, Zeroable};

use super::Doc;
use crate::sys::simd::for_each_passing;

/// One n-gram in one document.
#[derive(Debug, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Posting {
    pub hash: u64,
    pub doc: Doc,
}

impl Posting {
    pub fn all_of(doc: usize, hashes: &[u64]) -> impl Iterator<Item = Self> {
        hashes.iter().map(move |&hash| Self { hash, doc: doc as Doc })
    }
}

/// After the counting sort, a group of postings with the same leading bits is finished by a merge sort if it has at
/// least this many postings, since an insertion sort would take quadratic time.
const CROWDED: u32 = 24;
/// The fewest postings in which the sort looks for one hash that most of them have, to set those aside. It is two usual
/// shards; fewer postings fit into the cache whatever their hashes are.
const MIN_HEAVY: usize = 1 << 15;

/// The number that is made of `bits` bits of `hash`, after its `skip` most significant bits: one digit of a radix sort.
#[inline(always)]
pub(super) fn digit(hash: u64, skip: u32, bits: u32) -> usize {
    // In two steps, since a shift by 64 is not allowed.
    (hash << skip >> 1 >> (63 - bits)) as usize
}

/// Buffers for one counting sort, kept between uses.
#[derive(Default)]
pub(super) struct Sorter {
    sorted: Vec<Posting>,
    ends: Vec<u32>,
    crowded: Vec<usize>,
    /// Buffers for sorting postings of which most have one hash: the result, and the postings with other hashes.
    with_heavy: (Vec<Posting>, Vec<Posting>),
}

/// A hash that most of `postings` seem to have, as that of an n-gram in a footer or a system prompt does.
fn heavy_hash(postings: &[Posting]) -> Option<u64> {
    let sample: [u64; 5] =
        (postings.len() >= MIN_HEAVY).then(|| std::array::from_fn(|at| postings[at * postings.len() / 5].hash))?;
    sample.into_iter().find(|hash| sample.iter().filter(|&other| other == hash).count() > sample.len() / 2)
}

/// Drops most of the postings whose hash no other posting has, at a third of the cost of sorting them. It counts up to
/// two postings in each of many cells, and keeps the postings of the cells that reach two.
#[derive(Default)]
pub(super) struct SinglesFilter {
    /// For each 64 cells, a mask of the cells with at least one posting, and a mask of the cells with at least two.
    cells: Vec<[u64; 2]>,
    kept: Vec<Posting>,
    /// The number of further calls of `apply` that return their postings unfiltered. It is set after a call has kept
    /// over two thirds of its postings, since filtering would not pay on such input.
    resting: u32,
}

impl SinglesFilter {
    /// Returns `postings` without most of those whose hash is unique. The first `skip` bits of all hashes must be the
    /// same. No bit after the first 32 is looked at.
    pub fn apply<'a>(&'a mut self, postings: &'a [Posting], skip: u32) -> &'a [Posting] {
        let bits = (postings.len().max(4).ilog2() + 4).min(20);
        self.resting = self.resting.saturating_sub(1);
        if self.resting > 0 || skip + bits > 32 {
            return postings;
        }
        self.cells.clear();
        self.cells.resize(1 << (bits - 6), [0; 2]);
        self.kept.clear();
        let (cells, kept) = (&mut self.cells[..], &mut self.kept);
        for cell in postings.iter().map(|posting| digit(posting.hash, skip, bits)) {
            let ([once, twice], bit) = (&mut cells[cell / 64], 1 << (cell % 64));
            (*once, *twice) = (*once | bit, *twice | *once & bit);
        }
        let is_in_shared_cell = |posting: &Posting| {
            let cell = digit(posting.hash, skip, bits);
            cells[cell / 64][1] >> (cell % 64) & 1 == 1
        };
        for_each_passing(postings, is_in_shared_cell, |at| kept.push(postings[at]));
        self.resting = if kept.len() * 3 > postings.len() * 2 { 32 } else { 0 };
        kept
    }
}

impl Sorter {
    /// Groups `postings` by the `bits` bits of their hashes that follow the first `skip` bits, and gives every group in
    /// order, empty groups too.
    pub fn partition(&mut self, postings: &[Posting], skip: u32, bits: u32) -> impl Iterator<Item = &[Posting]> {
        self.count_sort(postings, skip, bits);
        (0..self.ends.len()).map(|cell| &self.sorted[self.cell(cell)])
    }

    /// Sorts `postings` by hash, stably. The first `skip` bits of all hashes must be the same.
    pub fn sort(&mut self, postings: &[Posting], skip: u32) -> &[Posting] {
        let Some(heavy) = heavy_hash(postings) else { return self.sort_by_cells(postings, skip) };
        // The postings of the heavy hash are in order already, and would push the others out of the cache.
        let (mut merged, mut others) = std::mem::take(&mut self.with_heavy);
        merged.clear();
        others.clear();
        postings
            .iter()
            .for_each(|&posting| if posting.hash == heavy { merged.push(posting) } else { others.push(posting) });
        let sorted = self.sort_by_cells(&others, skip);
        let (before, after) = sorted.split_at(sorted.partition_point(|posting| posting.hash < heavy));
        merged.extend_from_slice(after);
        merged.splice(..0, before.iter().copied());
        self.with_heavy = (merged, others);
        &self.with_heavy.0
    }

    fn sort_by_cells(&mut self, postings: &[Posting], skip: u32) -> &[Posting] {
        let bits = (postings.len().max(1).ilog2() + 2).min(16);
        self.count_sort(postings, skip, bits);
        for at in 0..self.crowded.len() {
            let cell = self.cell(self.crowded[at]);
            self.sorted[cell].sort_by_key(|posting| posting.hash);
        }
        // Few cells hold two different hashes, so little is left to move.
        let sorted = &mut self.sorted[..postings.len()];
        for next in 1..sorted.len() {
            let (posting, mut at) = (sorted[next], next);
            if sorted[at - 1].hash > posting.hash {
                while at > 0 && sorted[at - 1].hash > posting.hash {
                    sorted[at] = sorted[at - 1];
                    at -= 1;
                }
                sorted[at] = posting;
            }
        }
        sorted
    }

    fn cell(&self, cell: usize) -> std::ops::Range<usize> {
        cell.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[cell] as usize
    }

    fn count_sort(&mut self, postings: &[Posting], skip: u32, bits: u32) {
        self.ends.clear();
        self.ends.resize(1 << bits, 0);
        self.crowded.clear();
        self.sorted.resize(postings.len().max(self.sorted.len()), Posting::zeroed());
        let (cells, sorted) = (&mut self.ends[..], &mut self.sorted[..]);
        for posting in postings {
            let cell = digit(posting.hash, skip, bits);
            cells[cell] += 1;
            if cells[cell] == CROWDED {
                self.crowded.push(cell);
            }
        }
        let mut start = 0;
        for cell in cells.iter_mut() {
            start += std::mem::replace(cell, start);
        }
        for posting in postings {
            let cell = &mut cells[digit(posting.hash, skip, bits)];
            sorted[*cell as usize] = *posting;
            *cell += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn postings_with_a_heavy_hash_are_sorted_stably() {
        let mut random = fastrand::Rng::with_seed(9);
        let posting = |doc| Posting { hash: if random.u8(..20) > 0 { 1 << 63 } else { random.u64(..500) << 55 }, doc };
        let mut postings: Vec<_> = (0..MIN_HEAVY as Doc).map(posting).collect();
        assert_eq!(heavy_hash(&postings), Some(1 << 63));
        let sorted = Sorter::default().sort(&postings, 0).to_vec();
        postings.sort_by_key(|posting| posting.hash);
        assert!(sorted == postings);
    }
}
