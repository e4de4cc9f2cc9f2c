//! The tuned numbers for copies and summaries. `rarity` and `reworded` hold their own numbers.
//!
//! Lengths count words, stop words included. *Evidence* is a log-likelihood ratio in nats (see `evidence`).
//!
//! How they were chosen: the scores, shares and gaps were tuned for plagdet on the PAN 2013 training corpus and on the
//! trials of known amounts. `docs/passages.md` describes both, and `scripts/eval/pan_alignment.py` and `coverage.py`
//! show what a change does. The least lengths of a passage are promises to users, and were not tuned.

use super::Ranges;
use super::ranges::length;
use super::words::Words;
use crate::analysis::Token;

/// The length, in code points, from which a passage is long enough by default.
const MIN_CHARS: usize = 100;
/// The length, in words, from which a passage is long enough even if it has fewer than [`MIN_CHARS`] code points. This
/// matters in scripts such as Chinese, where each character is a word.
const MIN_WORDS: usize = 25;

/// The default of `--min-run`: two texts that have this number of words in a row always get a passage there.
pub(crate) const MIN_RUN: usize = 15;
/// The fewest identical words in a row that the aligner treats as a verbatim run, in which every word is a seed (a pair
/// of corresponding words).
const RUN: usize = 6;
/// The length, in words, from which a verbatim run settles where its words came from. Those words are then not matched
/// with any other place, by a shorter run or by a loose seed.
pub(super) const LONG_RUN: usize = 24;
/// A run that one text has in more places than this is a *formula*, such as the wording of a log line.
pub(super) const FORMULA_PLACES: usize = 3;
/// The fewest words that a run must have to count as a match if it is a formula: a run that one text has in more than
/// [`FORMULA_PLACES`] places.
pub(super) const FORMULA_WORDS: usize = 15;
/// The greatest distance, in content words, at which two content words are neighbours. If both texts have the same two
/// neighbours, those words are taken to correspond, as loose seeds.
pub(super) const NEIGHBOURHOOD: usize = 4;

/// The greatest distance, in words of either text, at which two seeds belong to one cluster or chain.
pub(super) const GAP: u32 = 24;
/// The most words by which the edge of a passage may lie beyond its outermost seed.
pub(super) const MARGIN: usize = 10;

/// The prior odds that a word of a copied passage was taken from the source, against its being written anew.
pub(super) const TAKEN_ODDS: f32 = 0.5;
/// The number of content words that is added to the length of the two texts when word frequencies are estimated from
/// them. Without this smoothing, every word of a short text would seem common.
pub(super) const UNSEEN_WORDS: f32 = 2000.0;
/// The evidence, in nats, that is subtracted for each content word of a region, so that a word that the other text
/// lacks counts against the region.
pub(super) const WORD_COST: f32 = 1.15;
/// The evidence of copying, in nats, that a shared content word gains if it also has the same neighbour in both texts,
/// or lies in a verbatim run.
pub(super) const SEED_BONUS: f32 = 1.0;
/// The evidence, in nats, that any word gains if it lies in a verbatim run.
pub(super) const VERBATIM_BONUS: f32 = 0.5;
/// The evidence, in nats, that a region gains for each of its edges that falls between two sentences.
pub(super) const SENTENCE_BONUS: f32 = 4.0;

/// The least evidence of copying, in nats, of a region that is not nearly verbatim. A region's evidence is the sum of
/// its words' log-likelihood ratios, averaged over the two texts.
const MIN_EVIDENCE: f32 = 28.0;
/// The least share of a region's content words in one text whose terms must be in the other text's part of the region
/// too.
pub(super) const MIN_FOUND: f32 = 0.34;
/// A passage is a *close copy* if at least this share of its words lie in verbatim runs.
pub(super) const CLOSE: f32 = 0.75;

/// The numbers for a *summary*: a part of the query that draws on a far longer part of the match, its source.
pub(super) mod summary {
    /// The greatest distance, in words of the source, at which two seeds belong to one summary.
    pub const GAP: u32 = 250;
    /// The evidence, in nats, that is subtracted for each content word of a summary, so that a word that the source
    /// lacks counts against the summary.
    pub const WORD_COST: f32 = 1.0;
    /// The fewest words of a summary.
    pub const MIN_WORDS: usize = 55;
    /// The least value of `words of the summarised part of the source / words of the summary`.
    pub const MIN_RATIO: usize = 3;
    /// The least share of a summary's content words that its source must have too.
    pub const MIN_FOUND: f32 = 0.63;
    /// The least evidence for each word of a summary, in nats. Two texts on one topic share many words too, but those
    /// are the same few words again and again, and repeats give less evidence.
    pub const MIN_EVIDENCE: f32 = 0.5;
    /// A summary is not reported if more than this share of its words lie in copied passages already.
    pub const MAX_COPIED: f32 = 0.2;
    /// A summary is not reported if more than this share of its words lie in regions whose two sides are about equally
    /// long.
    pub const MAX_SIMILAR: f32 = 0.7;
    /// A region whose two sides are about equally long, but which holds no copy, is reported as a summary if it has at
    /// least this number of words in the query.
    pub const MIN_SIMILAR_WORDS: usize = 25;
}

/// The numbers for *stretches*: chains of seeds that keep their order. A chain's score is the sum of its seeds'
/// weights, less the costs of its gaps.
pub(super) mod order {
    use crate::align::GapCosts;

    /// What a gap between two seeds of a chain costs, with distances in words.
    pub const COSTS: GapCosts = GapCosts { forward: super::GAP, back: 8, open: 0.5, skip: 0.2, shift: 0.25 };
    /// What a stop word that corresponds in both texts adds to the score of a chain. A content word adds up to
    /// [`RAREST`] for its rarity.
    pub const STOP_WORD: f32 = 0.7;
    /// The inverse frequency, in nats, that is subtracted from that of a content word to give its weight as a seed:
    /// `weight = clamp(idf - COMMON, 0.3, RAREST)`.
    pub const COMMON: f32 = 4.0;
    /// The greatest weight that a seed can have from its word's rarity. See [`COMMON`].
    pub const RAREST: f32 = 3.0;
    /// The weight that a seed gains for each of the two adjacent words that is the same in both texts.
    pub const NEIGHBOUR: f32 = 0.3;

    /// The least score of a chain. A weaker chain is dropped before stretches are joined.
    pub const MIN_CHAIN: f32 = 9.0;
    /// The least chain score of the matching words before a stretch's first long verbatim run (see [`LONG_RUN`]), or
    /// after its last. A weaker end is taken for chance and cut off.
    pub const MIN_END: f32 = 6.0;
    /// The least score of a stretch that becomes a passage. [`LOOSE_FACTOR`] and [`ALONE_FACTOR`] raise it.
    pub const MIN_PASSAGE: f32 = 22.0;
    /// A stretch must score `MIN_PASSAGE * (1 + LOOSE_FACTOR * looseness)`, where looseness is the share of its words
    /// that are edited.
    pub const LOOSE_FACTOR: f32 = 1.5;
    /// The factor on the least score of a stretch that lies in no region, that is, whose surroundings do not also agree
    /// as bags of words.
    pub const ALONE_FACTOR: f32 = 1.1;

    /// The length, in words, from which a verbatim run shows exact copying. Next to such a run, a gap of more than
    /// [`EDIT`] words ends the stretch.
    pub const LONG_RUN: usize = 14;
    /// The longest gap, in words, that counts as an edit inside an exact copy.
    pub const EDIT: f32 = 6.0;
    /// The words by which the longest allowed gap grows with editing: `gap = EDIT + LOOSE_GAP * looseness`.
    pub const LOOSE_GAP: f32 = 60.0;
    /// A stretch absorbs a nearby stretch only if `nearby looseness <= own looseness + LOOSER`, where looseness is a
    /// stretch's share of edited words. So an exact copy does not grow by chance matches.
    pub const LOOSER: f32 = 0.45;
    /// The edges of an edited stretch move to the edges of the region around it if those are at most `EDGE_REACH *
    /// (looseness - EXACT)` words away. Looseness is the stretch's share of edited words.
    pub const EDGE_REACH: f32 = 50.0;
    /// The share of edited words up to which a stretch counts as an exact copy, whose edges never move. See
    /// [`EDGE_REACH`].
    pub const EXACT: f32 = 0.05;
    /// The most stretches beyond each end of a stretch that are tried as its continuation. The limit keeps joining
    /// linear.
    pub const MAX_BEYOND: usize = 8;
}

/// How the caller sets the least length of a passage.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Shortest {
    /// A passage needs [`MIN_CHARS`] code points, or half of the shorter text if that is less.
    SuitsTexts,
    /// A passage needs this number of code points, from `--min-chars`.
    Chars(usize),
    /// A passage needs the default length, and also this number of words, from `--min-run`. A verbatim run of that
    /// number of words is always long enough.
    Run(usize),
}

/// The thresholds for aligning one pair of texts. They are this module's constants, scaled down if shorter passages
/// than usual are wanted.
pub(super) struct Limits {
    shortest: Shortest,
    min_chars: usize,
    /// The fewest identical words in a row that count as a verbatim run: [`RUN`], or less for short passages.
    pub run: usize,
    /// The fewest words in a row that make a passage by themselves.
    pub min_run: usize,
    /// The factor by which thresholds are lowered for short passages: the least length of a passage as a share of
    /// [`MIN_CHARS`], up to 1.
    pub scale: f32,
    /// The least evidence of a region, in nats.
    pub min_evidence: f32,
    /// The least score of a chain.
    pub min_chain: f32,
    /// The least score of a stretch that becomes a passage.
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

    /// Whether a passage with these `ranges` of words is long enough in both texts.
    pub fn admits(&self, words: &[Words; 2], ranges: &Ranges) -> bool {
        let min_words = if matches!(self.shortest, Shortest::Chars(_)) { usize::MAX } else { MIN_WORDS };
        let is_long = |side: usize| ranges[side].len() >= min_words || chars(words, ranges, side) >= self.min_chars;
        is_long(0) && is_long(1) && !matches!(self.shortest, Shortest::Run(least) if length(ranges) < least)
    }

    /// Whether a passage that holds a verbatim run, or is a part of a longer passage, is long enough. Only an explicit
    /// `--min-chars` can refuse such a passage.
    pub fn admits_run(&self, words: &[Words; 2], ranges: &Ranges) -> bool {
        !matches!(self.shortest, Shortest::Chars(_)) || self.admits(words, ranges)
    }
}

/// `min_run` as a share of [`MIN_RUN`], up to 1. A search for shorter runs starts from that much weaker evidence.
pub(crate) fn share_of_default_run(min_run: usize) -> f32 {
    min_run.min(MIN_RUN) as f32 / MIN_RUN as f32
}

/// The length, in code points, of the passage `ranges` in the text `side`. Where only windows of that text were read,
/// the gaps between the windows do not count.
fn chars(words: &[Words; 2], ranges: &Ranges, side: usize) -> usize {
    let parts = words[side].tokens[ranges[side].clone()].split(|token| *token == Token::OMISSION);
    parts.filter_map(|part| Some(part.last()?.end.saturating_sub(part[0].start) as usize)).sum()
}
