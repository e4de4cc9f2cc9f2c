//! The tuned numbers for copies and summaries. Lengths count words, stop words included; evidence is in nats.
//! `rarity` and `reworded` hold their own numbers.
//!
//! They were chosen on the corpora of `docs/passages.md`.

use super::Ranges;
use super::ranges::length;
use super::words::Words;
use crate::analysis::Token;

/// The shortest passage by default, in characters...
const MIN_CHARS: usize = 100;
/// ...or in words, which suits scripts whose characters are words.
const MIN_WORDS: usize = 25;

/// This many words in the same order always lie in a passage.
pub(crate) const MIN_RUN: usize = 15;
/// This many words in the same order are a verbatim run.
const RUN: usize = 6;
/// A run this long explains its words, so that they seed nothing weaker elsewhere.
pub(super) const LONG_RUN: usize = 24;
/// A run with more places than this in one text, such as a log line's wording, is a formula...
pub(super) const FORMULA_PLACES: usize = 3;
/// ...and is no seed unless it goes on for this many words.
pub(super) const FORMULA_WORDS: usize = 15;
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
    /// It says nothing new if more than this share of it is copied, or lies in regions of equal length.
    pub const MAX_COPIED: f32 = 0.2;
    pub const MAX_SIMILAR: f32 = 0.7;
    /// Such a region is a summary too, if nothing in it keeps its order and it has this many words.
    pub const MIN_SIMILAR_WORDS: usize = 25;
}

/// Words in the same order, and the scores of their chains.
pub(super) mod order {
    use crate::align::GapCosts;

    pub const COSTS: GapCosts = GapCosts { forward: super::GAP, back: 8, open: 0.5, skip: 0.2, shift: 0.25 };
    pub const STOP_WORD: f32 = 0.7;
    /// A content word scores its rarity less this, up to the next.
    pub const COMMON: f32 = 4.0;
    pub const RAREST: f32 = 3.0;
    /// For each word beside it that agrees too.
    pub const NEIGHBOUR: f32 = 0.3;

    /// The scores of a chain that counts for anything, and of what carries an exact copy further.
    pub const MIN_CHAIN: f32 = 9.0;
    pub const MIN_END: f32 = 6.0;
    /// That of a passage. It grows by the next for one that is all edits, and by the third outside a region.
    pub const MIN_PASSAGE: f32 = 22.0;
    pub const LOOSE_FACTOR: f32 = 1.5;
    pub const ALONE_FACTOR: f32 = 1.1;

    /// A run this long is exact copying, in which a gap of more than the next is no edit but an end.
    pub const LONG_RUN: usize = 14;
    pub const EDIT: f32 = 6.0;
    /// How much longer a gap may be in text that is all edits.
    pub const LOOSE_GAP: f32 = 60.0;
    /// How much more of a stretch may be edited than of one that takes it in.
    pub const LOOSER: f32 = 0.45;
    /// How far the edges of such text may move to those of its region. With less than the next edited, they stay.
    pub const EDGE_REACH: f32 = 50.0;
    pub const EXACT: f32 = 0.05;
    /// How many stretches that start outside another are tried as its continuation, on each side.
    pub const MAX_BEYOND: usize = 8;
}

/// The shortest passage that is wanted.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Shortest {
    /// The default, or less where a text is short.
    SuitsTexts,
    Chars(usize),
    /// The default, and this many words. A verbatim run of so many is always enough.
    Run(usize),
}

/// What is asked of a passage. Where short ones are wanted, less is asked.
pub(super) struct Limits {
    shortest: Shortest,
    min_chars: usize,
    /// The words of a run that is a seed, and of one that is a passage.
    pub run: usize,
    pub min_run: usize,
    /// The shortest passage as a share of the default length, up to 1.
    pub scale: f32,
    pub min_evidence: f32,
    /// The scores of a chain that counts for anything, and of a passage.
    pub min_chain: f32,
    pub min_order: f32,
}

impl Limits {
    pub fn new(shortest: Shortest, words: &[Words; 2]) -> Self {
        let whole = words.each_ref().map(|words| 0..words.len());
        let (min_chars, min_run) = match shortest {
            Shortest::SuitsTexts => (MIN_CHARS.min(chars(words, &whole, 0).min(chars(words, &whole, 1)) / 2), MIN_RUN),
            Shortest::Chars(chars) => (chars, MIN_RUN),
            Shortest::Run(words) => (MIN_CHARS, words),
        };
        let scale = min_chars.min(MIN_CHARS) as f32 / MIN_CHARS as f32;
        let run = ((RUN as f32 * scale.min(share_of_default_run(min_run))).ceil() as usize).max(2);
        Self {
            shortest,
            min_chars,
            run: run.min(min_run).min(words[0].len()).min(words[1].len()),
            min_run,
            scale,
            min_evidence: MIN_EVIDENCE * scale.max(0.5),
            min_chain: if scale < 1.0 { 0.0 } else { order::MIN_CHAIN * share_of_default_run(min_run) },
            min_order: order::MIN_PASSAGE * scale.max(0.5),
        }
    }

    /// Whether a passage is long enough.
    pub fn admits(&self, words: &[Words; 2], ranges: &Ranges) -> bool {
        let min_words = if matches!(self.shortest, Shortest::Chars(_)) { usize::MAX } else { MIN_WORDS };
        let is_long = |side: usize| ranges[side].len() >= min_words || chars(words, ranges, side) >= self.min_chars;
        is_long(0) && is_long(1) && !matches!(self.shortest, Shortest::Run(least) if length(ranges) < least)
    }

    /// The same for one that holds a verbatim run, or is a piece of a longer one.
    pub fn admits_run(&self, words: &[Words; 2], ranges: &Ranges) -> bool {
        !matches!(self.shortest, Shortest::Chars(_)) || self.admits(words, ranges)
    }
}

/// `min_run` as a share of [`MIN_RUN`], up to 1. A search for shorter runs starts from that much weaker evidence.
pub(crate) fn share_of_default_run(min_run: usize) -> f32 {
    min_run.min(MIN_RUN) as f32 / MIN_RUN as f32
}

/// The code points of one side of a passage, without the parts of its text that were left out.
fn chars(words: &[Words; 2], ranges: &Ranges, side: usize) -> usize {
    let parts = words[side].tokens[ranges[side].clone()].split(|token| *token == Token::OMISSION);
    parts.filter_map(|part| Some(part.last()?.end.saturating_sub(part[0].start) as usize)).sum()
}
