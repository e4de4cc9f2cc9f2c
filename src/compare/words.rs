//! Hashes features, and the words of a raw text.
//!
//! With no stems to remember, a short ASCII word is quicker to hash where it stands than to look up
//! in the analyser's cache. All other words go through the analyser.

use crate::error::Result;
use crate::recipe::{Analysis, Language};
use crate::sys::simd::{is_word_byte, word_mask};
use crate::text::{Analyser, hash_text};

const SHORT: usize = 16;
/// The bytes that one mask covers.
const BLOCK: usize = 64;

/// Folded words, with no stems and no stop list.
pub(super) fn plain_words() -> Analysis {
    Analysis { language: Language::NONE, ..Analysis::default() }
}

/// Stored fingerprints depend on this.
#[inline]
pub(super) fn hash_feature(feature: &str) -> u64 {
    if feature.len() > SHORT || feature.ends_with('\0') {
        return hash_text(feature);
    }
    hash_short(halves(&padded(feature.as_bytes())))
}

/// The constants are the first digits of π and of the golden ratio.
#[inline(always)]
fn hash_short([low, high]: [u64; 2]) -> u64 {
    let product = u128::from(low ^ 0x243f_6a88_85a3_08d3) * u128::from(high ^ 0x1319_8a2e_0370_7344);
    (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[inline(always)]
fn padded(bytes: &[u8]) -> [u8; SHORT] {
    let mut padded = [0; SHORT];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}

#[inline(always)]
fn halves(bytes: &[u8; SHORT]) -> [u64; 2] {
    let whole = u128::from_le_bytes(*bytes);
    [whole as u64, (whole >> 64) as u64]
}

#[derive(Default)]
pub(super) struct WordHasher {
    analyser: Option<Analyser>,
    /// The runs of word bytes that are left for the analyser.
    others: String,
}

impl WordHasher {
    /// Appends the hash of every word, in no particular order.
    pub fn hashes(&mut self, text: &str, hashes: &mut Vec<u64>) -> Result<()> {
        let bytes = text.as_bytes();
        self.others.clear();
        let (mut mask, mut carry) = (word_mask(bytes), 0);
        for block in (0..bytes.len()).step_by(BLOCK) {
            let next = bytes.get(block + BLOCK..).map_or(0, word_mask);
            let mut last = [0; BLOCK + SHORT];
            let window: &[u8; BLOCK + SHORT] = bytes[block..].first_chunk().unwrap_or_else(|| {
                last[..bytes.len() - block].copy_from_slice(&bytes[block..]);
                &last
            });
            let all_plain = is_plain(window);
            let mut starts = mask & !(mask << 1 | carry);
            while starts != 0 {
                let start = starts.trailing_zeros() as usize % BLOCK;
                starts &= starts - 1;
                let len = (mask >> start | (next << 1) << (BLOCK - 1 - start)).trailing_ones() as usize;
                if len <= SHORT && (all_plain || is_plain(&window[start..start + len])) {
                    hashes.push(hash_short(lower_case(&window[start..start + SHORT], len)));
                } else {
                    self.set_aside(&text[block + start..], len);
                }
            }
            (mask, carry) = (next, mask >> (BLOCK - 1));
        }
        if !self.others.is_empty() {
            let analyser = match &mut self.analyser {
                Some(analyser) => analyser,
                none => none.insert(Analyser::new(plain_words(), None)?),
            };
            analyser.tokens(&self.others, |token| hashes.push(hash_feature(&token)));
        }
        Ok(())
    }

    /// `text` starts with a run of `at_least` so many word bytes.
    #[inline(never)]
    fn set_aside(&mut self, text: &str, at_least: usize) {
        let more = text.as_bytes()[at_least..].iter().take_while(|&&byte| is_word_byte(byte)).count();
        self.others.push_str(&text[..at_least + more]);
        self.others.push(' ');
    }
}

/// Whether the only word bytes here are ASCII letters and digits.
#[inline(always)]
fn is_plain(bytes: &[u8]) -> bool {
    // Without an early exit, this is a few vector instructions.
    bytes.iter().fold(0, |seen, &byte| seen | if byte == b'\'' { 0x80 } else { byte }) < 0x80
}

/// The first `len` of `SHORT` bytes, which are ASCII letters or digits.
#[inline(always)]
fn lower_case(bytes: &[u8], len: usize) -> [u64; 2] {
    static ONES: [[u8; SHORT]; 2] = [[0xff; SHORT], [0; SHORT]];
    let (raw, kept) = (halves(&padded(bytes)), halves(&padded(&ONES.as_flattened()[SHORT - len..][..SHORT])));
    // Digits have the bit of lower case already.
    [0, 1].map(|half| (raw[half] | u64::from_le_bytes([0x20; 8])) & kept[half])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_are_the_analysers() {
        let alphabet: Vec<char> = "aZ09pP  '’_@`\n\0=\u{338}éЁ\u{301}\u{ad}今ﬁ😀".chars().collect();
        let (mut random, mut hasher) = (fastrand::Rng::with_seed(8), WordHasher::default());
        let mut analyser = Analyser::new(plain_words(), None).unwrap();
        for _ in 0..2000 {
            let letters = &alphabet[..random.usize(1..=alphabet.len())];
            let text: String = (0..random.usize(..200)).map(|_| letters[random.usize(..letters.len())]).collect();
            let (mut found, mut expected) = (Vec::new(), Vec::new());
            hasher.hashes(&text, &mut found).unwrap();
            analyser.tokens(&text, |token| expected.push(hash_feature(&token)));
            found.sort_unstable();
            expected.sort_unstable();
            assert_eq!(found, expected, "{text:?}");
        }
    }

    #[test]
    fn similar_features_spread_as_random_ones_would() {
        for stem in ["", "word", "eightchr", "a b c d e f"] {
            let mut hit = vec![false; 8192];
            (0..8192).for_each(|number| hit[(hash_feature(&format!("{stem}{number}")) >> 51) as usize] = true);
            // 8192 × (1 − 1/e), give or take four standard deviations.
            assert!(hit.iter().filter(|&&hit| hit).count().abs_diff(5178) < 113, "{stem}");
        }
    }
}
