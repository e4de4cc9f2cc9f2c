//! The distinct words of a position segment, gathered within the memory budget.

use bytemuck::{Pod, Zeroable};

use super::places::{StemCode, stem_code};
use crate::analysis::Token;
use crate::error::Result;
use crate::sys::simd::prefetch;
use crate::sys::{Budget, Slab};

/// The width, in bits, of one entry of a stored vocabulary: 64 for the word's hash, and above those 33 for its
/// [`StemCode`].
pub(super) const STORED_WORD_BITS: u8 = 97;

/// A slot of the vocabulary's hash table: a word's hash, stem and number. A slot of all zeros is free.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct KnownWord {
    pub hash: u64,
    stem: u32,
    /// Twice the word's number, plus 1 for a stop word. Words are numbered from 1 in the order in which they came.
    number_and_stop: u32,
}

impl KnownWord {
    pub fn number(self) -> u32 {
        self.number_and_stop >> 1
    }

    /// The stem of the word's first occurrence.
    pub fn stem_code(self) -> StemCode {
        u64::from(self.stem) << 1 | u64::from(self.number_and_stop & 1)
    }
}

/// The distinct words of a segment that is being built, in a hash table with open addressing.
pub(super) struct Vocabulary {
    budget: Budget,
    /// The slots, whose number is a power of two.
    slots: Slab<KnownWord>,
    pub len: usize,
}

impl Vocabulary {
    pub fn new(budget: Budget) -> Result<Self> {
        Ok(Self { slots: Slab::zeroed(1 << 12)?, budget, len: 0 })
    }

    /// The vocabulary's entry for the word of `token`. A new word is added, and gets the next number.
    #[inline(always)]
    pub fn word_of(&mut self, token: &Token) -> Result<KnownWord> {
        let found = slot(&mut self.slots, token.word);
        if found.number() != 0 {
            return Ok(*found);
        }
        self.len += 1;
        let number_and_stop = (self.len as u32) << 1 | stem_code(token) as u32 & 1;
        let word = KnownWord { hash: token.word, stem: token.stem, number_and_stop };
        *found = word;
        if self.len * 2 > self.slots.len() {
            self.grow()?;
        }
        Ok(word)
    }

    #[inline(always)]
    pub fn prefetch(&self, token: &Token) {
        prefetch(self.slots.as_ptr().wrapping_add(token.word as usize & (self.slots.len() - 1)));
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        let mut larger = self.budget.slab(self.slots.len() * 2)?;
        self.slots.iter().filter(|word| word.number() != 0).for_each(|word| *slot(&mut larger, word.hash) = *word);
        self.slots = larger;
        Ok(())
    }

    /// The words in the order of their hashes.
    pub fn into_sorted(self) -> Slab<KnownWord> {
        let (Self { mut slots, .. }, mut len) = (self, 0);
        for at in 0..slots.len() {
            slots[len] = slots[at];
            len += usize::from(slots[at].number() != 0);
        }
        slots.truncate(len);
        slots.sort_unstable_by_key(|word| word.hash);
        slots
    }
}

#[inline(always)]
fn slot(slots: &mut [KnownWord], hash: u64) -> &mut KnownWord {
    let mut at = hash as usize & (slots.len() - 1);
    while slots[at].hash != hash && slots[at].number() != 0 {
        at = (at + 1) & (slots.len() - 1);
    }
    &mut slots[at]
}
