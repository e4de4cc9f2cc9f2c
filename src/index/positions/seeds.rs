//! Seeds: short pieces of text, hashed so that an edited or misread copy still has many of them.

use crate::analysis::{Token, TokenText};

/// The multiplier that mixes the bits of a seed's hash: 2⁶⁴ divided by the golden ratio.
const MIX: u64 = 0x9e37_79b9_7f4a_7c15;
/// The number of content words in a row that make a *seed*: a short phrase that is indexed, so that edited copies can
/// be found.
pub(crate) const SEED_WORDS: usize = 3;
/// The number of bits that are kept of the hash of a seed of three words. In a collection of a billion seeds, one
/// look-up in 70 meets an unrelated seed, which then finds no other seed to chain with.
const WORD_HASH_BITS: u8 = 36;
/// With `--ocr`, the number of letters in the shortest seed (an indexed run of letters). A common seed is lengthened to
/// at most `2 * LETTERS` letters.
const LETTERS: u8 = 6;
/// The number of bits that each letter takes in the hash of a seed of letters.
const LETTER_BITS: u8 = 5;
/// The number of leading bits of a letter seed's hash that stand for its first [`LETTERS`] letters. Further letters
/// follow those bits unhashed.
const FIRST_LETTERS_HASH_BITS: u8 = 32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum SeedKind {
    /// Three content words in a row, in any order.
    Words,
    /// The letters from one letter on, across the spaces between words. They suit OCR.
    Letters,
}

impl SeedKind {
    /// The numbers of leading bits by which a seed's hash can be looked up, from the shortest seed to the longest. A
    /// seed of words has one length, and a seed of letters one for each further letter.
    pub fn prefix_bits(self) -> impl Iterator<Item = u8> {
        let (shortest, added) = match self {
            Self::Words => (WORD_HASH_BITS, 0),
            Self::Letters => (FIRST_LETTERS_HASH_BITS, LETTERS),
        };
        (0..=added).map(move |letters| shortest + letters * LETTER_BITS)
    }

    pub(super) fn hash_bits(self) -> u8 {
        self.prefix_bits().last().unwrap_or(WORD_HASH_BITS)
    }
}

/// Calls `each` with a word's index and a hash for every seed of `text`, that is, every short run of words or letters
/// of this `kind`. Seeds with an ignored word are left out.
#[inline]
pub(crate) fn for_each_seed(text: &TokenText, kind: SeedKind, each: impl FnMut(usize, u64)) {
    match kind {
        SeedKind::Words => word_seeds(&text.tokens, each),
        SeedKind::Letters => letter_seeds(text, each),
    }
}

/// Calls `each` for every [`SEED_WORDS`] content words in a row, with the index of the last of those words and with
/// their hash.
#[inline]
fn word_seeds(tokens: &[Token], mut each: impl FnMut(usize, u64)) {
    let (mut recent, mut streak) = ([0_u64; SEED_WORDS], 0);
    for (at, token) in tokens.iter().enumerate().filter(|(_, token)| !token.is_stop()) {
        recent = [recent[1], recent[2], u64::from(Token::term(tokens, at)).wrapping_mul(MIX).rotate_left(29)];
        streak = if token.is_ignored() { 0 } else { streak + 1 };
        if streak >= SEED_WORDS {
            let hash = recent.into_iter().fold(0, u64::wrapping_add).wrapping_mul(MIX);
            each(at, hash & u64::MAX << (64 - WORD_HASH_BITS));
        }
    }
}

/// Calls `each` for every letter of `text` from which a seed of letters starts, with the index of that letter's word
/// and the seed's hash. It goes from the end of the text to its start.
///
/// The hash of a seed's first letters leads, and the letters after them follow as they are, so a longer prefix of the
/// hash stands for a longer seed.
#[inline]
fn letter_seeds(text: &TokenText, mut each: impl FnMut(usize, u64)) {
    const BITS: u8 = LETTERS * LETTER_BITS;
    let (mut recent, mut streak) = (0_u64, 0_usize);
    for (at, (token, letters)) in text.tokens.iter().zip(&text.letters).enumerate().rev() {
        for &letter in letters.iter().rev().filter(|&&letter| letter != 0) {
            recent = recent >> LETTER_BITS | u64::from(letter % 32) << (2 * BITS - LETTER_BITS);
            streak = if token.is_ignored() { 0 } else { streak + 1 };
            if streak >= LETTERS.into() {
                let first = ((recent >> BITS) as u32).wrapping_mul((MIX >> 32) as u32);
                each(at, u64::from(first) << 32 | (recent & ((1 << BITS) - 1)) << (32 - BITS));
            }
        }
    }
}
