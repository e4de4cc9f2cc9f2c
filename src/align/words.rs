//! Numbers the terms of a pair of texts from 0, so that arrays can count them in place of hash tables.

use rustc_hash::FxHashMap;

use super::{SIDES, Token, TokenText};

/// The number of entries below which the table of terms is never shrunk between pairs.
const SMALL_TABLE: usize = 4096;

/// The buffers that turn a pair of texts into [`Words`].
#[derive(Default)]
pub(super) struct TermNumbers {
    numbers: FxHashMap<u32, u32>,
    terms: [Vec<u32>; 2],
    stop: [Vec<bool>; 2],
}

impl TermNumbers {
    pub fn read<'a>(&'a mut self, texts: [&'a TokenText; 2]) -> [Words<'a>; 2] {
        let Self { numbers, terms, stop } = self;
        numbers.clear();
        // Clearing costs as much as the table is large.
        numbers.shrink_to((texts[0].tokens.len() + texts[1].tokens.len()).max(SMALL_TABLE));
        for side in SIDES {
            let tokens = texts[side].tokens.iter();
            stop[side].clear();
            stop[side].extend(tokens.clone().map(|token| token.is_stop()));
            terms[side].clear();
            terms[side].extend(tokens.enumerate().map(|(at, token)| {
                // Ignored words get the term 0 in one text and 1 in the other, so that they never match.
                let fresh = (SIDES.len() + numbers.len()) as u32;
                if token.is_ignored() {
                    side as u32
                } else {
                    *numbers.entry(Token::term(&texts[side].tokens, at)).or_insert(fresh)
                }
            }));
        }
        let vocabulary = SIDES.len() + numbers.len();
        SIDES.map(|side| Words { tokens: &texts[side].tokens, terms: &terms[side], stop: &stop[side], vocabulary })
    }
}

/// The query or the match of an alignment, with each word's stem replaced by a small number that can index an array.
pub(super) struct Words<'a> {
    pub tokens: &'a [Token],
    /// The number of each word's term, which is below `vocabulary`. Words with the same stem have the same number in
    /// both texts.
    pub terms: &'a [u32],
    pub stop: &'a [bool],
    pub vocabulary: usize,
}

impl Words<'_> {
    pub fn len(&self) -> usize {
        self.terms.len()
    }

    /// How sure it is that a sentence ends before word `index`, from 0 to 1.
    #[inline]
    pub fn sentence_break(&self, index: usize) -> f32 {
        self.tokens.get(index).map_or(1.0, |token| token.sentence_break())
    }
}
