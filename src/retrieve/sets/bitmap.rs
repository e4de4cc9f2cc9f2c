//! Dense lists as bitmaps, and a count of hundreds of documents at once.
//!
//! Documents from one template have no rare n-gram, so even their shortest lists are long.

use std::sync::Arc;

use super::list::List;
use super::query::Sizes;
use crate::error::Result;
use crate::index::Doc;
use crate::parallel;
use crate::sys::wide::vectorised;

/// The words of each bitmap that are summed at a time, so that the sums stay in the first cache.
const TILE: usize = 192;

pub(super) struct Bitmap {
    words: Vec<u64>,
    /// The fewest n-grams of any of its documents.
    pub least_size: u32,
}

impl Bitmap {
    pub fn new(list: impl List, documents: usize, size_of: impl Sizes) -> Result<Self> {
        let (mut words, mut least_size) = (vec![0; documents.div_ceil(64)], u32::MAX);
        for doc in list.docs().filter(|&doc| (doc as usize) < documents) {
            words[doc as usize / 64] |= 1 << (doc % 64);
            least_size = least_size.min(size_of(doc)?);
        }
        Ok(Self { words, least_size })
    }

    pub fn has(&self, doc: Doc) -> bool {
        self.words[doc as usize / 64] >> (doc % 64) & 1 == 1
    }
}

/// With its weight.
pub(super) type WeightedBitmap = (Arc<Bitmap>, u32);

/// Sums bitmaps bit-sliced: a row of bits for each binary digit, made by full adders from the bitmaps
/// whose weights have that digit and from the carries of the digit before.
#[derive(Default)]
pub(super) struct BitmapAdder {
    /// Those that go into a digit, and those that come out.
    carries: [Vec<[u64; TILE]>; 2],
}

impl BitmapAdder {
    /// Calls `each` with the documents from `first` on whose bitmaps weigh `needed` or more, which is not 0.
    pub fn for_each_reaching(
        &mut self,
        bitmaps: &[WeightedBitmap],
        needed: u32,
        first: Doc,
        mut each: impl FnMut(Doc),
    ) {
        // N-grams overlap, so a word that differs often weighs the same in all lists.
        let unit = bitmaps.iter().fold(0, |unit, &(_, weight)| gcd(unit, weight)).max(1);
        let needed = needed.div_ceil(unit);
        // Sums start at `bias`, so that those that are enough carry out of the last digit.
        let digits = needed.next_power_of_two().ilog2();
        let bias = (1 << digits) - needed;
        let with_digit = |digit: u32| -> Vec<&[u64]> {
            let has_it = |weight: u32| if digit < digits { weight >> digit & 1 == 1 } else { weight >> digit > 0 };
            bitmaps.iter().filter(|(_, weight)| has_it(weight / unit)).map(|(bitmap, _)| &bitmap.words[..]).collect()
        };
        let (terms, enough): (Vec<_>, _) = ((0..digits).map(with_digit).collect(), with_digit(digits));
        self.carries.iter_mut().for_each(|rows| rows.resize(rows.len().max(bitmaps.len() + 1), [0; TILE]));
        let (words, mut sum) = (bitmaps.first().map_or(0, |first| first.0.words.len()), [0; TILE]);
        for tile in parallel::ranges(first as usize / 64..words, TILE) {
            let (sum, mut carried) = (&mut sum[..tile.len()], 0);
            for (digit, terms) in terms.iter().enumerate() {
                let [before, after] = &mut self.carries;
                let own = terms.iter().map(|words| &words[tile.clone()]);
                let mut rows = before[..std::mem::take(&mut carried)].iter().map(|row| &row[..]).chain(own);
                sum.fill(if bias >> digit & 1 == 1 { !0 } else { 0 });
                while let Some(one) = rows.next() {
                    add(sum, [one, rows.next().unwrap_or(&[0; TILE])], &mut after[carried]);
                    carried += 1;
                }
                self.carries.swap(0, 1);
            }
            let own = enough.iter().map(|words| &words[tile.clone()]);
            sum.fill(0);
            if self.carries[0][..carried].iter().map(|row| &row[..]).chain(own).fold(false, |_, row| merge(sum, row)) {
                let docs = sum.iter().zip(tile).filter(|(word, _)| **word != 0).flat_map(|(&word, at)| bits(word, at));
                docs.filter(|&doc| doc >= first).for_each(&mut each);
            }
        }
    }
}

fn add(sum: &mut [u64], [one, other]: [&[u64]; 2], carry: &mut [u64]) {
    vectorised(|| {
        for (((sum, carry), one), other) in sum.iter_mut().zip(carry).zip(one).zip(other) {
            (*sum, *carry) = (*sum ^ one ^ other, one & other | (one ^ other) & *sum);
        }
    });
}

/// Sets the bits of `row` in `all`, and says whether that then has any.
fn merge(all: &mut [u64], row: &[u64]) -> bool {
    let set = |(all, word): (&mut u64, &u64)| {
        *all |= word;
        *all
    };
    vectorised(|| all.iter_mut().zip(row).map(set).fold(0, |any, word| any | word) != 0)
}

/// The documents in the word at that place of a bitmap.
fn bits(word: u64, at: usize) -> impl Iterator<Item = Doc> {
    let rests = std::iter::successors(Some(word), |rest| Some(rest & (rest - 1)).filter(|&rest| rest != 0));
    rests.map(move |rest| at as Doc * 64 + rest.trailing_zeros())
}

fn gcd(one: u32, other: u32) -> u32 {
    if other == 0 { one } else { gcd(other, one % other) }
}

#[cfg(test)]
mod tests {
    use super::super::list::WeightedList;
    use super::*;

    #[test]
    fn sliced_sums_equal_plain_ones() {
        let mut random = fastrand::Rng::with_seed(12);
        let mut adder = BitmapAdder::default();
        for most in [300, 300, 300, 30_000].repeat(20) {
            let (documents, unit, heaviest) = (random.u32(1..most), random.u32(1..4), random.u32(1..20));
            let (mut sums, mut bitmaps) = (vec![0; documents as usize], Vec::new());
            for _ in 0..random.usize(1..12) {
                let docs: Vec<Doc> = (0..documents).filter(|_| random.bool()).collect();
                let list = WeightedList { docs: &docs, weight: unit * random.u32(1..=heaviest) };
                docs.iter().for_each(|&doc| sums[doc as usize] += list.weight);
                bitmaps.push((Arc::new(Bitmap::new(list, sums.len(), |_| Ok(1)).unwrap()), list.weight));
            }
            let (needed, first) = (random.u32(1..=sums.iter().max().unwrap() + 1), random.u32(..documents));
            let mut found = Vec::new();
            adder.for_each_reaching(&bitmaps, needed, first, |doc| found.push(doc));
            assert!(found.into_iter().eq((first..documents).filter(|&doc| sums[doc as usize] >= needed)));
        }
    }
}
