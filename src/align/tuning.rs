//! Every tuned number of the aligner. Lengths count words, stop words included; evidence is in nats.
//!
//! They were chosen on the tuning half of the PAN 2013 training corpus: see `docs/passages.md`.

use super::words::Words;

/// The shortest passage by default, in characters...
const MIN_CHARS: usize = 100;
/// ...or in words, which suits scripts whose characters are words.
const MIN_WORDS: usize = 25;

/// This many words in the same order are a verbatim run.
const RUN: usize = 6;
/// A run this long explains its words, so that they seed nothing weaker elsewhere.
pub(super) const LONG_RUN: usize = 24;
/// Two content words are neighbours up to this many content words apart.
pub(super) const NEIGHBOURHOOD: usize = 4;

/// Seeds this close in both texts belong together.
pub(super) const GAP: u32 = 24;
/// How far beyond its seeds a passage may reach.
pub(super) const MARGIN: usize = 10;

/// The odds that a word of a passage was taken over, not written anew.
pub(super) const TAKEN_ODDS: f32 = 0.5;
/// Word frequencies are reckoned as if the texts were longer by this many content words.
pub(super) const UNSEEN_WORDS: f32 = 2000.0;
/// What each content word must earn.
pub(super) const WORD_COST: f32 = 1.15;
pub(super) const SEED_BONUS: f32 = 1.0;
pub(super) const VERBATIM_BONUS: f32 = 0.5;
/// For an edge that falls between sentences.
pub(super) const SENTENCE_BONUS: f32 = 4.0;

const MIN_EVIDENCE: f32 = 28.0;
/// The least share of content words that the other side must have.
pub(super) const MIN_FOUND: f32 = 0.34;
/// With this share of its words in verbatim runs, a passage is a close copy.
pub(super) const CLOSE: f32 = 0.75;

/// A summary: a stretch of the query that draws on a far longer stretch of the match.
pub(super) mod summary {
    /// The gap between seeds in the match.
    pub const GAP: u32 = 250;
    pub const WORD_COST: f32 = 1.0;
    pub const MIN_WORDS: usize = 55;
    /// How many times longer the source is.
    pub const MIN_RATIO: usize = 3;
    pub const MIN_FOUND: f32 = 0.63;
    /// For each of its words. Two texts on one topic share many words too, but the same few again and again.
    pub const MIN_EVIDENCE: f32 = 0.5;
    /// It replaces the passages inside it, unless they have more words than this...
    pub const MAX_REPLACED: usize = 120;
    /// ...or one of them, or the close copies together, make up this share of it.
    pub const MAX_EXPLAINED: f32 = 0.7;
}

/// What is asked of a passage. Where short ones are wanted, less is asked.
pub(super) struct Limits {
    min_chars: usize,
    min_words: usize,
    pub run: usize,
    pub min_evidence: f32,
}

impl Limits {
    pub fn new(asked: Option<usize>, words: &[Words; 2]) -> Self {
        let shorter = |length: fn(&Words) -> usize| length(&words[0]).min(length(&words[1]));
        let min_chars = asked.unwrap_or_else(|| MIN_CHARS.min(shorter(|words| words.char_count(2 * MIN_CHARS)) / 2));
        let scale = min_chars.min(MIN_CHARS) as f32 / MIN_CHARS as f32;
        Self {
            min_chars,
            min_words: asked.map_or(MIN_WORDS, |_| usize::MAX),
            run: ((RUN as f32 * scale).ceil() as usize).max(2).min(shorter(|words| words.terms.len())),
            min_evidence: MIN_EVIDENCE * scale.max(0.5),
        }
    }

    pub fn is_long_enough(&self, chars: usize, words: usize) -> bool {
        chars >= self.min_chars || words >= self.min_words
    }
}
