//! Weighs words by how rare they are, which tells a copy from two uses of one form.
//!
//! A term's *rarity* is its inverse frequency in bits: `log2(words of the collection / occurrences of the term)`. Where
//! two texts are aligned without a collection, they are their own collection.

use rustc_hash::FxHashMap;

use super::tuning::Limits;
use super::{SIDES, Token, TokenText};
use crate::error::Result;

/// The number of words that [`rarity_bits`] adds to the size of a collection. In a small collection every word is then
/// about as rare as an ordinary content word (11 bits), since so little text cannot show a word to be rarer.
const UNSEEN_WORDS: u64 = 4000;
/// The rarity of a word that says nothing about a text, in bits: one word in 128.
pub(crate) const COMMON_BITS: f32 = 7.0;
/// The least that a shared content word weighs, in bits. The words of a much copied text are common, and yet count.
const MIN_WORD_BITS: f32 = 1.5;
/// The factor on the weight of a shared name or number that directly follows another, as a surname follows a first
/// name. The two words are little more evidence than one.
const IN_NAME: f32 = 0.3;
/// The weight against copying, in bits, of each name or number that only one text has. It is set against the rarity of
/// the shared words, to recognise two uses of one form.
const DIFFERING_NAME_BITS: f32 = 10.0;
/// The fewest names and numbers that each text must have, and the other text lack, for the two to be uses of one form,
/// such as two companies' tables of earnings.
const MIN_DIFFERING_NAMES: f32 = 2.0;
/// An edited copy is rejected as stock phrases unless the rarities of its shared content words add up to at least
/// `MIN_CONTENT_BITS + MIN_BITS_A_WORD * words of the copy` bits.
const MIN_BITS_A_WORD: f32 = 0.3;
/// The fixed part, in bits, of the least summed rarity of an edited copy's shared content words: see
/// [`MIN_BITS_A_WORD`]. It is scaled down in proportion if passages of under 100 code points are wanted.
const MIN_CONTENT_BITS: f32 = 16.0;

/// The length of a passage, in words, beyond which [`MIN_BITS_A_WORD`] asks for no more weight. A long text repeats its
/// terms, and each term counts only once.
const MAX_WEIGHED_WORDS: usize = 300;

/// Knows how often a collection has each term.
pub(crate) trait TermRarity {
    /// The rarity of the [term](Token::term) of `tokens[at]`, in bits.
    fn bits(&mut self, tokens: &[Token], at: usize) -> Result<f32>;

    /// Tells whether the `words` that two texts share are just the vocabulary of their subject. For other texts of the
    /// collection, it takes the share of those words that stand within `reach` words of one place, and returns the mean
    /// of the few highest shares, from 0 to 1. A high result speaks against copying. The default, 0, is for a
    /// collection without other texts.
    fn topical_share(&mut self, _words: &[Token], _reach: usize) -> Result<f32> {
        Ok(0.0)
    }
}

/// The rarity of a term with `occurrences` among the `words` of a collection. A shared term has at least two.
pub(crate) fn rarity_bits(occurrences: u64, words: u64) -> f32 {
    ((words + UNSEEN_WORDS) as f32 / occurrences.max(2) as f32).log2()
}

/// The frequencies of terms in some texts that are in memory.
#[derive(Default)]
pub(crate) struct TermCounts {
    counts: FxHashMap<u32, u32>,
    words: u64,
}

impl TermCounts {
    pub fn add(&mut self, TokenText { tokens, .. }: &TokenText) {
        (0..tokens.len()).for_each(|at| *self.counts.entry(Token::term(tokens, at)).or_default() += 1);
        self.words += tokens.len() as u64;
    }
}

impl TermRarity for &TermCounts {
    fn bits(&mut self, tokens: &[Token], at: usize) -> Result<f32> {
        Ok(rarity_bits(self.counts.get(&Token::term(tokens, at)).map_or(0, |&count| count.into()), self.words))
    }
}

/// What the two sides of a passage have in common, and in which names they differ. Each term counts once.
#[derive(Debug, Default)]
pub(super) struct SharedTerms {
    /// The sum of the rarities of the shared terms, in bits.
    pub bits: f32,
    /// The summed rarity of the shared content words, in bits, counting for each word only what exceeds
    /// [`COMMON_BITS`].
    content_bits: f32,
    /// For each side, the number of its names and numbers that the other side lacks.
    differing_names: [u32; 2],
}

impl SharedTerms {
    pub fn of(sides: [&[Token]; 2], rarity: &mut dyn TermRarity) -> Result<Self> {
        // For each term, its first word on each side.
        let mut firsts = FxHashMap::<u32, [Option<u32>; 2]>::default();
        firsts.reserve(sides[0].len());
        for side in SIDES {
            for at in 0..sides[side].len() {
                firsts.entry(Token::term(sides[side], at)).or_default()[side].get_or_insert(at as u32);
            }
        }
        // Whole numbers add up to the same sum in any order.
        let (mut bits, mut content_bits, mut differing_names) = (0_u64, 0_u64, [0; 2]);
        for first in firsts.into_values() {
            let [Some(ours), Some(theirs)] = first.map(|at| at.map(|at| at as usize)) else {
                let side = usize::from(first[0].is_none());
                differing_names[side] += u32::from(first[side].is_some_and(|at| sides[side][at as usize].is_name()));
                continue;
            };
            let token = sides[0][ours];
            let mut own = rarity.bits(sides[0], ours)?;
            if token.word != sides[1][theirs].word {
                own = own.min(rarity.bits(sides[1], theirs)?);
            }
            // In a script without spaces each character is in two terms, and no stop list removes the endings.
            let (share, least) = if Token::is_pair(sides[0], ours) { (0.5, 0.0) } else { (1.0, MIN_WORD_BITS) };
            bits += (share * own * STEPS_A_BIT) as u64;
            if !token.is_stop() {
                let before = sides[0][..ours].last().zip(sides[1][..theirs].last());
                let continues_name = token.is_name() && before.is_some_and(|(a, b)| a.is_name() && a.word == b.word);
                let share = share * if continues_name { IN_NAME } else { 1.0 };
                content_bits += (share * (own - COMMON_BITS).max(least) * STEPS_A_BIT) as u64;
            }
        }
        Ok(Self { bits: bits as f32 / STEPS_A_BIT, content_bits: content_bits as f32 / STEPS_A_BIT, differing_names })
    }

    /// Whether the two sides look like one form that was filled in twice, as two companies' tables of earnings do: the
    /// names and numbers that differ outweigh the shared words.
    pub fn is_form(&self) -> bool {
        let differing = self.differing_names[0].min(self.differing_names[1]) as f32;
        differing >= MIN_DIFFERING_NAMES && differing * DIFFERING_NAME_BITS > self.content_bits
    }

    /// Whether the shared content words are too few or too common for a passage whose length is `words`, as when two
    /// texts agree only in stock phrases or grammatical endings.
    pub fn is_commonplace(&self, words: usize, limits: &Limits) -> bool {
        self.content_bits < MIN_CONTENT_BITS * limits.scale + MIN_BITS_A_WORD * words.min(MAX_WEIGHED_WORDS) as f32
    }
}

/// The fixed-point scale in which [`SharedTerms::of`] sums rarities: the number of integer steps in one bit.
const STEPS_A_BIT: f32 = 256.0;
