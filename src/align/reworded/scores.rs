//! What one content word says about whether two texts are a rewording of each other.
//!
//! A word's score is meant as a log-likelihood ratio. It is positive if the other text has the word's term, and higher
//! the rarer that term is. It is negative otherwise, and far more so for a name or a number: an independent text on the
//! same subject shares rare words too, but brings names and numbers of its own.

/// The rarity of an ordinary content word, in bits: one word in 2,000.
pub(super) const ORDINARY_BITS: f32 = 11.0;
/// The cap on a term's rarity, in bits, when the term is scored: one word in 2 million.
pub(super) const MAX_BITS: f32 = 21.0;
/// The score of a shared term whose rarity is [`ORDINARY_BITS`].
const SHARED: f32 = 1.5;
/// What a shared term's score gains for each bit of rarity above [`ORDINARY_BITS`].
const SHARED_A_BIT: f32 = 0.2;
/// What a shared name or number of [`ORDINARY_BITS`] scores in addition to [`SHARED`].
const SHARED_NAME: f32 = 1.4;
/// What a shared name or number gains for each further bit of rarity, in addition to [`SHARED_A_BIT`].
const SHARED_NAME_A_BIT: f32 = 0.18;
/// The score of a content word that the other text lacks.
pub(super) const MISSING: f32 = -0.17;
/// The score of a name or number that the other text lacks.
pub(super) const MISSING_NAME: f32 = -3.2;

/// The score of a shared term that is `extra_bits` rarer than an ordinary content word.
pub(super) fn shared_score(extra_bits: f32, is_name: bool) -> f32 {
    let as_name = if is_name { SHARED_NAME + SHARED_NAME_A_BIT * extra_bits } else { 0.0 };
    (SHARED + SHARED_A_BIT * extra_bits + as_name).max(0.0)
}

/// What a content word scores against a paragraph that has the word's term, and against a paragraph that lacks it.
#[derive(Clone, Copy, Default)]
pub(crate) struct WordScores {
    pub shared: f32,
    pub missing: f32,
}

impl WordScores {
    pub fn of(rarity_bits: f32, is_name: bool) -> Self {
        let shared = shared_score(rarity_bits.min(MAX_BITS) - ORDINARY_BITS, is_name);
        Self { shared, missing: if is_name { MISSING_NAME } else { MISSING } }
    }
}
