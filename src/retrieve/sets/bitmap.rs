//! Dense posting lists as bitmaps, and a count of what a thousand documents lack at once.
//!
//! Documents from one template have no rare n-gram, so even their shortest lists are long. Their counts are kept
//! *bit-sliced*: each binary digit of the counters is a row of bits, with one bit for each document, so that a few
//! logical operations on vectors add a whole bitmap.

use std::sync::Arc;

use super::list::List;
use super::query::Sizes;
use crate::error::Result;
use crate::index::Doc;
use crate::sys::simd::set_bits;
use crate::sys::wide::vectorised;

/// The number of 64-bit words in a [`Tile`], the part of a bitmap that is counted at once. That is two of the widest
/// vectors, so that counters of 12 binary digits fit into the registers.
const TILE_WORDS: usize = 16;
const TILE_DOCUMENTS: usize = TILE_WORDS * 64;

/// One bit for each of [`TILE_DOCUMENTS`] consecutive documents.
type Tile = [u64; TILE_WORDS];

/// A posting list with one bit for each document of the collection.
pub(super) struct Bitmap {
    tiles: Vec<Tile>,
    /// The fewest n-grams of any document in the list.
    pub least_size: u32,
}

impl Bitmap {
    pub fn new(list: impl List, documents: usize, size_of: impl Sizes) -> Result<Self> {
        let (mut tiles, mut least_size) = (vec![[0; TILE_WORDS]; documents.div_ceil(TILE_DOCUMENTS)], u32::MAX);
        for doc in list.docs().filter(|&doc| (doc as usize) < documents) {
            tiles.as_flattened_mut()[doc as usize / 64] |= 1 << (doc % 64);
            least_size = least_size.min(size_of(doc)?);
        }
        Ok(Self { tiles, least_size })
    }

    pub fn has(&self, doc: Doc) -> bool {
        self.tiles.as_flattened()[doc as usize / 64] >> (doc % 64) & 1 == 1
    }
}

/// A list's bitmap, and the list's weight: the number of n-grams that the list stands for.
pub(super) type WeightedBitmap = (Arc<Bitmap>, u32);

/// Finds the documents that lack at most `spare` of a query's n-grams. Each bitmap is a posting list that stands for
/// its weight in n-grams. Calls `each` with every such document whose number is at least `first`, and perhaps with a
/// few others.
///
/// The first `decisive` bitmaps must weigh more than `spare` in all, and are expected to rule out nearly all documents.
/// The other bitmaps are read only for the tiles in which some document is left.
pub(super) fn for_each_lacking_at_most(
    spare: u32,
    bitmaps: &[WeightedBitmap],
    decisive: usize,
    first: Doc,
    each: &mut dyn FnMut(Doc),
) {
    // A word that differs changes as many n-grams wherever it stands, so most weights are often the same. Counting in
    // units of that weight saves binary digits. Weights are rounded down, which can only let more documents through.
    let weights = || bitmaps[..decisive].iter().map(|(_, weight)| *weight);
    let stays_decisive = |unit: &u32| weights().map(|weight| weight / unit).sum::<u32>() >= 2 * (spare / unit + 1);
    let unit = Some(bitmaps[decisive / 2].1).filter(stays_decisive).unwrap_or(1);
    let spare = spare / unit;
    let count = match spare + 1 {
        ..0x8 => count_with_digits::<3>,
        0x8..0x20 => count_with_digits::<5>,
        0x20..0x100 => count_with_digits::<8>,
        0x100..0x1000 => count_with_digits::<12>,
        _ => count_with_digits::<32>,
    };
    let scaled = bitmaps.iter().map(|(bitmap, weight)| (&bitmap.tiles[..], (weight / unit).min(spare + 1)));
    count(spare, &Vec::from_iter(scaled), decisive, first, each);
}

/// [`for_each_lacking_at_most`] for a `spare` and weights of at most `DIGITS` binary digits. That number is a constant
/// so that the counters stay in registers.
fn count_with_digits<const DIGITS: usize>(
    spare: u32,
    bitmaps: &[(&[Tile], u32)],
    decisive: usize,
    first: Doc,
    each: &mut dyn FnMut(Doc),
) {
    let sliced = |number: u32| std::array::from_fn::<u64, DIGITS, _>(|digit| u64::from(number >> digit & 1) * u64::MAX);
    let bitmaps: Vec<_> = bitmaps.iter().map(|&(tiles, weight)| (tiles, sliced(weight))).collect();
    // Counters start `spare` below their highest value, so that lacking more makes them overflow.
    let (start, stages) = (sliced(!spare), [&bitmaps[..decisive], &bitmaps[decisive..]]);
    vectorised(
        #[inline(always)]
        || {
            'tiles: for tile in first as usize / TILE_DOCUMENTS..bitmaps[0].0.len() {
                let (mut counters, mut ruled_out) = ([[0; TILE_WORDS]; DIGITS], [0; TILE_WORDS]);
                for digit in 0..DIGITS {
                    counters[digit] = [start[digit]; _];
                }
                for stage in stages {
                    for (tiles, weight) in stage {
                        add_where_missing(&tiles[tile], weight, &mut counters, &mut ruled_out);
                    }
                    if ruled_out.iter().fold(u64::MAX, |all, word| all & word) == u64::MAX {
                        continue 'tiles;
                    }
                }
                report_the_rest(ruled_out, tile, first, each);
            }
        },
    );
}

/// Bit-sliced addition: adds `weight` to the counter of every document whose bit in `tile` is 0, and sets the bit in
/// `overflowed` of each counter that overflows. `counters[d]` holds binary digit `d` of every counter. `weight[d]` is
/// all ones or all zeros, as digit `d` of the weight is.
#[inline(always)]
fn add_where_missing<const DIGITS: usize>(
    tile: &Tile,
    weight: &[u64; DIGITS],
    counters: &mut [Tile; DIGITS],
    overflowed: &mut Tile,
) {
    let mut carries = [0; TILE_WORDS];
    for digit in 0..DIGITS {
        for word in 0..TILE_WORDS {
            let (count, added, carry) = (counters[digit][word], !tile[word] & weight[digit], carries[word]);
            (counters[digit][word], carries[word]) = (count ^ added ^ carry, count & added | (count ^ added) & carry);
        }
    }
    for word in 0..TILE_WORDS {
        overflowed[word] |= carries[word];
    }
}

/// Calls `each` with the number of every document of the tile number `tile` whose bit in `ruled_out` is 0. Documents
/// with numbers below `first` are skipped.
#[inline(never)]
fn report_the_rest(ruled_out: Tile, tile: usize, first: Doc, each: &mut dyn FnMut(Doc)) {
    for (word, start) in ruled_out.into_iter().zip((tile * TILE_DOCUMENTS..).step_by(64)) {
        set_bits(!word).map(|bit| (start + bit) as Doc).filter(|&doc| doc >= first).for_each(&mut *each);
    }
}

#[cfg(test)]
mod tests {
    use super::super::list::WeightedList;
    use super::*;

    #[test]
    fn sliced_sums_miss_no_document_and_are_exact_for_equal_weights() {
        let mut random = fastrand::Rng::with_seed(12);
        for most in [300, 300, 300, 9_000].repeat(30) {
            let (heaviest, is_equal) = ([1, 3, 20, 600, 9_000][random.usize(..5)], random.bool());
            let documents = random.u32(1..most);
            let (mut lacking, mut bitmaps) = (vec![0; documents as usize], Vec::new());
            for _ in 0..random.usize(1..12) {
                let (docs, others): (Vec<Doc>, Vec<Doc>) = (0..documents).partition(|_| random.bool());
                let list =
                    WeightedList { docs: &docs, weight: if is_equal { heaviest } else { random.u32(1..=heaviest) } };
                others.iter().for_each(|&doc| lacking[doc as usize] += list.weight);
                bitmaps.push((Arc::new(Bitmap::new(list, lacking.len(), |_| Ok(1)).unwrap()), list.weight));
            }
            let (decisive, first) = (random.usize(1..=bitmaps.len()), random.u32(..documents));
            let spare = random.u32(..bitmaps[..decisive].iter().map(|bitmap| bitmap.1).sum::<u32>());
            let mut found = Vec::new();
            for_each_lacking_at_most(spare, &bitmaps, decisive, first, &mut |doc| found.push(doc));
            assert!(found.iter().all(|doc| (first..documents).contains(doc)));
            found.retain(|&doc| is_equal || lacking[doc as usize] <= spare);
            assert!(found.into_iter().eq((first..documents).filter(|&doc| lacking[doc as usize] <= spare)));
        }
    }
}
