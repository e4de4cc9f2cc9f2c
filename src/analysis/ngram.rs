//! N-grams, as text and as the 64-bit hashes that stand for them.

use crate::analysis::recipe::Shape;
use crate::sys::PaddedStr;
use crate::sys::wide::vectorised;

/// The hash of a token, a character n-gram or a user's feature.
#[inline]
pub(crate) fn hash_text(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

/// A word n-gram's hash is a chain of its tokens' hashes, so its text is never needed.
#[inline(always)]
fn chain(so_far: u64, token: u64) -> u64 {
    (so_far.rotate_left(27) ^ token).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The hash of a word n-gram that is given as text.
#[inline]
pub(crate) fn hash_joined(ngram: PaddedStr) -> u64 {
    let mut hash = 0;
    ngram.split_at_spaces(|token| hash = chain(hash, hash_text(&token)));
    hash
}

/// Turns the token hashes in `hashes[start..]` into the hashes of their word n-grams.
pub(crate) fn chain_in_place(hashes: &mut Vec<u64>, start: usize, n: usize) {
    /// How many n-grams are chained side by side, in vectors.
    const LANES: usize = 32;
    let tokens = &mut hashes[start..];
    let n = n.min(tokens.len());
    if n == 0 {
        return;
    }
    let count = tokens.len() + 1 - n;
    vectorised(
        #[inline(always)]
        || {
            for first in (0..count - count % LANES).step_by(LANES) {
                let mut chained = [0; LANES];
                for word in first..first + n {
                    chained
                        .iter_mut()
                        .zip(&tokens[word..word + LANES])
                        .for_each(|(so_far, &token)| *so_far = chain(*so_far, token));
                }
                tokens[first..first + LANES].copy_from_slice(&chained);
            }
        },
    );
    for at in count - count % LANES..count {
        tokens[at] = tokens[at..at + n].iter().copied().fold(0, chain);
    }
    hashes.truncate(hashes.len() + 1 - n);
}

/// A document's tokens, joined by single spaces, of which every n-gram is a slice.
#[derive(Default)]
pub(crate) struct Tokens {
    /// All tokens, with a space after each.
    text: String,
    ends: Vec<usize>,
}

impl Tokens {
    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn push(&mut self, token: PaddedStr) {
        token.push_onto(&mut self.text);
        self.ends.push(self.text.len());
        self.text.push(' ');
    }

    fn joined(&self) -> &str {
        self.text.strip_suffix(' ').unwrap_or_default()
    }

    /// In text order, repeats included. Too few tokens or characters give one n-gram of them all.
    #[inline]
    pub fn for_each_ngram(&self, shape: Shape, mut each: impl FnMut(PaddedStr)) {
        let (text, n) = (self.joined(), usize::from(shape.n));
        if text.is_empty() {
            return;
        }
        if shape.chars {
            let starts = || text.char_indices().map(|(at, _)| at);
            starts()
                .zip(starts().skip(n).chain([text.len()]))
                .for_each(|(start, end)| each(PaddedStr::new(text, start..end)));
        } else {
            let starts = std::iter::once(0).chain(self.ends.iter().map(|end| end + 1));
            let ends = &self.ends[n.min(self.ends.len()) - 1..];
            starts.zip(ends).for_each(|(start, &end)| each(PaddedStr::new(text, start..end)));
        }
    }
}

/// Removes repeated hashes, with a hash table that uses linear probing.
#[derive(Default)]
pub(crate) struct Distinct {
    /// For each slot, 1 more than the index of the hash that occupies the slot, or 0 if the slot is free.
    table: Vec<u16>,
    /// The indexes of the hashes that equal an earlier hash.
    repeats: Vec<u16>,
}

impl Distinct {
    /// Leaves each different value of `hashes[start..]` there once, in no particular order.
    pub fn retain(&mut self, hashes: &mut Vec<u64>, start: usize) {
        let all = &mut hashes[start..];
        let kept = self.by_table(all).unwrap_or_else(|| by_sorting(all));
        hashes.truncate(start + kept);
    }

    /// Moves the distinct hashes to the front of `all`, and returns their number. Returns None, and changes nothing, if
    /// `all` is too long for the table or its hashes collide far more often than by chance.
    fn by_table(&mut self, all: &mut [u64]) -> Option<usize> {
        /// The least number of slots for each hash. Every collision is a mispredicted branch, and with 8 slots fewer
        /// than one hash in 16 collides. More slots cost as much to clear as they save.
        const SLOTS_PER_HASH: usize = 8;
        let slots = (usize::from(u16::try_from(all.len()).ok()?) * SLOTS_PER_HASH).next_power_of_two();
        self.table.clear();
        self.table.resize(slots, 0);
        self.repeats.clear();
        let (table, mut collisions_left) = (&mut self.table[..slots], all.len());
        'hashes: for (at, &hash) in all.iter().enumerate() {
            let mut slot = (hash >> 32) as usize & (slots - 1);
            while let Some(earlier) = table[slot].checked_sub(1) {
                if all[usize::from(earlier)] == hash {
                    self.repeats.push(at as u16);
                    continue 'hashes;
                }
                (slot, collisions_left) = ((slot + 1) & (slots - 1), collisions_left.checked_sub(1)?);
            }
            table[slot] = at as u16 + 1;
        }
        let mut kept = all.len();
        for &repeat in self.repeats.iter().rev() {
            kept -= 1;
            all[usize::from(repeat)] = all[kept];
        }
        Some(kept)
    }
}

/// Moves the distinct hashes to the front of `all`, and returns their number.
fn by_sorting(all: &mut [u64]) -> usize {
    all.sort_unstable();
    let mut kept = 0;
    for next in 0..all.len() {
        if kept == 0 || all[kept - 1] != all[next] {
            all[kept] = all[next];
            kept += 1;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn chained_hashes_equal_those_of_the_text() {
        let words = ["a", "bé", "a", "d", "e"];
        for (len, n) in (0..=5).flat_map(|len| (1..=6).map(move |n| (len, n))) {
            let (mut tokens, mut expected) = (Tokens::default(), vec![7]);
            words[..len].iter().for_each(|&word| tokens.push(word.into()));
            tokens.for_each_ngram(Shape { n, chars: false }, |ngram| expected.push(hash_joined(ngram)));
            let mut hashes: Vec<u64> = [7].into_iter().chain(words[..len].iter().map(|word| hash_text(word))).collect();
            chain_in_place(&mut hashes, 1, n.into());
            assert_eq!(hashes, expected);
        }
    }

    #[test]
    fn distinct_equals_a_set() {
        let mut random = fastrand::Rng::with_seed(3);
        // A shift of 32 puts all hashes into one slot.
        for (len, shift) in [(0, 0), (1, 0), (50, 0), (50, 32), (65_535, 0), (65_535, 32), (65_536, 0)] {
            let mut hashes: Vec<u64> = (0..len).map(|_| chain(0, random.u64(..=len)) >> shift).collect();
            let expected: BTreeSet<u64> = hashes.iter().copied().collect();
            Distinct::default().retain(&mut hashes, 0);
            hashes.sort_unstable();
            assert!(hashes.into_iter().eq(expected));
        }
    }
}
