//! A pair of texts with their terms numbered, so that arrays can count them.

use rustc_hash::FxHashMap;

use super::{SIDES, Token, TokenText};

const SMALL_TABLE: usize = 4096;

/// Turns pairs of texts into [`Words`].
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
                // Each side has a term of its own for ignored words.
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

pub(super) struct Words<'a> {
    pub tokens: &'a [Token],
    /// Equal for equal stems, in both texts. They are below `vocabulary`.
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
