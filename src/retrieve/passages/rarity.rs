//! The rarity of terms in a corpus, from the sizes of their ranges in the suffix arrays.

use super::topic::topical_share;
use crate::align::{TermRarity, rarity_bits};
use crate::analysis::Token;
use crate::corpus::Corpus;
use crate::error::Result;
use crate::retrieve::phrases::{Occurrences, PhraseFinder, count};

/// The number of slots in one thread's cache of rarities. They take 256 kB, and hold the words that most alignments
/// share.
const SLOTS: usize = 1 << 15;
/// The number of low bits of a cache slot that hold a term's rarity. The high bits hold the term's hash.
const RARITY_BITS: u32 = 12;
/// The fixed-point scale of the rarity in a cache slot: the number of integer steps in one bit.
const STEPS_A_BIT: f32 = 64.0;

/// Looks up the rarity of terms in a corpus, with a cache. Each thread has its own.
///
/// The index counts words and not stems, so a term is taken to be as rare as the very word that the text has.
pub(super) struct CorpusRarity<'a> {
    phrases: PhraseFinder<'a>,
    words: u64,
    found: Occurrences,
    /// A direct-mapped cache of rarities. Each slot has the high bits of a term's hash, and its rarity in the low
    /// [`RARITY_BITS`].
    known: Vec<u64>,
}

impl<'a> CorpusRarity<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        Self {
            phrases: PhraseFinder::new(corpus),
            words: corpus.words(),
            found: Occurrences::new(),
            known: vec![0; SLOTS],
        }
    }

    /// How often the corpus has a `phrase` of one or two words.
    #[cold]
    fn occurrences(&mut self, phrase: &[Token]) -> Result<u64> {
        self.phrases.set_text(phrase.iter().map(|token| token.word))?;
        self.phrases.find(0..phrase.len(), &mut self.found).map(|()| count(&self.found) as u64)
    }
}

impl TermRarity for CorpusRarity<'_> {
    fn bits(&mut self, tokens: &[Token], at: usize) -> Result<f32> {
        let phrase = &tokens[at..=at + usize::from(Token::is_pair(tokens, at))];
        let hash = phrase.iter().fold(0, |hash: u64, token| hash.rotate_left(21) ^ token.word);
        let slot = hash as usize % SLOTS;
        if (self.known[slot] ^ hash) >> RARITY_BITS != 0 {
            let steps = rarity_bits(self.occurrences(phrase)?, self.words) * STEPS_A_BIT;
            self.known[slot] = hash >> RARITY_BITS << RARITY_BITS | steps as u64;
        }
        Ok((self.known[slot] % (1 << RARITY_BITS)) as f32 / STEPS_A_BIT)
    }

    fn topical_share(&mut self, words: &[Token], reach: usize) -> Result<f32> {
        topical_share(&mut self.phrases, words, reach)
    }
}
