//! Finds the edges of a possible rewording around a seed.
//!
//! Each side in turn gets the stretch whose words have the greatest sum of scores against the other side (Kadane's
//! algorithm).

use std::ops::Range;

use super::scores::{MAX_BITS, MISSING, MISSING_NAME, ORDINARY_BITS, shared_score};
use crate::align::ranges::{Owners, distance};
use crate::align::rarity::TermRarity;
use crate::align::words::Words;
use crate::align::{FoundPassage, Ranges, SIDES};
use crate::error::Result;

/// The number of words before and after a seed, in each text, with which the search for a region starts.
const START_REACH: usize = 70;
/// The most words by which an edge of a possible rewording moves outwards in one round of the search for its edges.
const GROWTH: usize = 40;
/// The bonus on a range's sum of word scores for each of its edges that falls between two sentences.
const SENTENCE_EDGE: f32 = 7.0;
/// The search for a rewording is given up if, in either text, no range of words reaches this sum of word scores and
/// [`SENTENCE_EDGE`] bonuses.
const MIN_STRETCH: f32 = 20.0;
/// The least score of a possible rewording. That score is the mean of the two texts' sums of word scores, less the
/// penalty for [unequal lengths](UNEQUAL_LENGTHS).
const MIN_SCORE: f32 = 8.0;
/// The number of content words in an ordinary paragraph. A term that is found in a passage of this length scores its
/// full rarity, and in a longer passage less. See [`BITS_A_DOUBLING`].
const ORDINARY_LENGTH: f32 = 64.0;
/// A passage with fewer content words than this is taken to have this number when the rarity of shared terms is
/// adjusted for length. See [`BITS_A_DOUBLING`].
const MIN_LENGTH: f32 = 40.0;
/// The rarity, in bits, that a shared term loses each time the other text's side of the region doubles in length, since
/// a longer text has more terms by chance.
const BITS_A_DOUBLING: f32 = 0.5;
/// The factor on the score of a shared word that follows the same term in both texts. A shared phrase is one piece of
/// evidence, and not one for each word.
const IN_PHRASE: f32 = 0.5;
/// The share of its score that a shared name or number keeps if it follows the same term in both texts, as a surname
/// does.
const IN_NAME: f32 = 0.45;
/// The penalty for a region whose two sides differ in length: `score -= UNEQUAL_LENGTHS * ln(longer / shorter)`.
const UNEQUAL_LENGTHS: f32 = 3.0;
/// A word score so negative that no range with the best sum can hold the word. Ignored words and the words of other
/// passages get it.
const WALL: f32 = -1e6;
/// For each text, a term number that no word has. It stands for the term before the text's first content word, and
/// differs between the texts so that the two never match.
const NO_TERM: [u32; 2] = [u32::MAX, u32::MAX - 1];

/// A possible rewording: its range of words in each text, and the mean of the two ranges' sums of word scores, less a
/// penalty for unequal lengths.
pub(super) struct Region {
    pub ranges: Ranges,
    pub score: f32,
}

/// How a word counts when the words of a region are scored.
#[derive(Clone, Copy, PartialEq)]
enum WordRole {
    /// A word that gets a score.
    Content,
    /// A word that scores 0: a stop word, or a word of a passage that the region may absorb.
    Neutral,
    /// A word that no region may hold: an ignored word, or a word of any other passage.
    Wall,
}

/// Where a term occurs in the region that is being scored. Calls of [`RegionScorer::score_words`] are numbered, so that
/// these entries need no clearing between calls.
#[derive(Clone, Copy, Default)]
struct TermUse {
    /// The number of the last call of `score_words` that met the term in the text whose words it scored.
    call_on_own_side: u32,
    /// The number of the last call of `score_words` that met the term in the text that it compared with.
    call_on_other_side: u32,
    /// In the text that is compared with, the term of the content word before this term's first use. If the scored text
    /// has the same term there, the two are a shared phrase.
    previous_term: u32,
}

/// Finds and scores the possible rewordings in one pair of texts.
pub(super) struct RegionScorer<'a> {
    words: &'a [Words<'a>; 2],
    /// For each term that both texts have, by its number: the rarity in bits of the commonest word with that stem in
    /// the two texts.
    pub bits: Vec<f32>,
    /// How often each text has each term.
    counts: &'a [[u32; 2]],
    uses: Vec<TermUse>,
    calls: u32,
    /// The score of each word of the range that [`score_words`](Self::score_words) scored last.
    scores: Vec<f32>,
}

impl<'a> RegionScorer<'a> {
    pub fn new(words: &'a [Words<'a>; 2], counts: &'a [[u32; 2]], rarity: &mut dyn TermRarity) -> Result<Self> {
        let mut bits = vec![MAX_BITS; counts.len()];
        for Words { tokens, terms, stop, .. } in words {
            for (at, &term) in
                terms.iter().enumerate().filter(|&(at, &term)| !counts[term as usize].contains(&0) && !stop[at])
            {
                bits[term as usize] = bits[term as usize].min(rarity.bits(tokens, at)?);
            }
        }
        Ok(Self { words, counts, uses: vec![TermUse::default(); bits.len()], bits, calls: 0, scores: Vec::new() })
    }

    /// The best region around the pair of words `start`, or None if that region scores too little. `owners` tells which
    /// words lie in the passages that were `found` so far.
    pub fn best_region(&mut self, start: [u32; 2], owners: &Owners, found: &[FoundPassage]) -> Option<Region> {
        let words = self.words;
        let widened = |range: &Range<usize>, by: usize, side: usize| {
            range.start.saturating_sub(by)..words[side].len().min(range.end + by)
        };
        let around =
            |reach: usize| SIDES.map(|side| widened(&(start[side] as usize..start[side] as usize), reach, side));
        let (mut ranges, near) = (around(START_REACH), around(START_REACH + GROWTH));
        let role = |side: usize, at: usize| match owners.0[side][at].map(|index| &found[index as usize]) {
            Some(passage) if passage.may_join_rewording() && distance(&passage.ranges, &near) == 0 => WordRole::Neutral,
            Some(_) => WordRole::Wall,
            None if words[side].stop[at] => WordRole::Neutral,
            None if words[side].tokens[at].is_ignored() => WordRole::Wall,
            None => WordRole::Content,
        };
        for side in [0, 1, 0, 1] {
            ranges[side] = widened(&ranges[side], GROWTH, side);
            self.score_words(&ranges, side, role);
            let (best, sum) = best_stretch(&self.scores, ranges[side].start, &words[side]);
            if sum < MIN_STRETCH {
                return None;
            }
            ranges[side] = best;
        }
        for side in SIDES {
            self.score_words(&ranges, side, role);
            ranges[side] = self.without_subject_edges(&ranges[side], side);
        }
        let mut score = -UNEQUAL_LENGTHS * (ranges[0].len() as f32 / ranges[1].len() as f32).ln().abs();
        for side in SIDES {
            self.score_words(&ranges, side, role);
            score += self.scores.iter().sum::<f32>() / 2.0;
        }
        (score >= MIN_SCORE).then_some(Region { ranges, score })
    }

    /// Trims `range`, whose words were scored last, and returns the rest. Each positive score is first divided by how
    /// often the two texts have the word's term, and the best-scoring part of `range` is kept. That cuts off text
    /// beside a rewording that shares only the much repeated words of its subject.
    fn without_subject_edges(&mut self, range: &Range<usize>, side: usize) -> Range<usize> {
        let terms = &self.words[side].terms[range.clone()];
        for (score, &term) in self.scores.iter_mut().zip(terms).filter(|(score, _)| **score > 0.0) {
            *score *= 2.0 / self.counts[term as usize].iter().sum::<u32>() as f32;
        }
        best_stretch(&self.scores, range.start, &self.words[side]).0
    }

    /// Fills `self.scores` with a score for each word of `ranges[side]`: positive if the other text's range has the
    /// word's term, and negative if it does not. Only the first use of a shared term scores. `role(side, word)` tells
    /// which words count.
    fn score_words(&mut self, ranges: &Ranges, side: usize, role: impl Fn(usize, usize) -> WordRole) {
        self.calls += 1;
        let (call, ours, theirs) = (self.calls, &self.words[side], &self.words[1 - side]);
        let (mut previous_term, mut content_words) = (NO_TERM[1], 0);
        for at in ranges[1 - side].clone().filter(|&at| role(1 - side, at) == WordRole::Content) {
            let used = &mut self.uses[theirs.terms[at] as usize];
            if used.call_on_other_side != call {
                (used.call_on_other_side, used.previous_term) = (call, previous_term);
            }
            (previous_term, content_words) = (theirs.terms[at], content_words + 1);
        }
        let doublings = ((content_words as f32).max(MIN_LENGTH) / ORDINARY_LENGTH).log2();
        let ordinary_bits = ORDINARY_BITS + BITS_A_DOUBLING * doublings;
        let (mut previous_term, mut follows_missing_name) = (NO_TERM[0], false);
        self.scores.clear();
        for at in ranges[side].clone() {
            let role = role(side, at);
            if role != WordRole::Content {
                self.scores.push(if role == WordRole::Wall { WALL } else { 0.0 });
                continue;
            }
            let (term, is_name) = (ours.terms[at], ours.tokens[at].is_name());
            let used = &mut self.uses[term as usize];
            let is_first = std::mem::replace(&mut used.call_on_own_side, call) != call;
            let is_shared = used.call_on_other_side == call;
            let shared = || shared_score(self.bits[term as usize] - ordinary_bits, is_name);
            let score = match (is_shared, is_first) {
                (true, true) if used.previous_term == previous_term => {
                    shared() * if is_name { IN_NAME } else { IN_PHRASE }
                }
                (true, true) => shared(),
                (true, false) => 0.0,
                // The words of one name count as one missing name.
                (false, true) if is_name && !follows_missing_name => MISSING_NAME,
                (false, _) => MISSING,
            };
            self.scores.push(score);
            (previous_term, follows_missing_name) = (term, is_name && !is_shared);
        }
    }
}

/// The range of consecutive `words` with the greatest sum of `scores` (Kadane's algorithm), and that sum. `scores[0]`
/// belongs to the word `first`. Each edge that falls between sentences adds [`SENTENCE_EDGE`].
fn best_stretch(scores: &[f32], first: usize, words: &Words) -> (Range<usize>, f32) {
    let (mut best, mut sum, mut start) = ((first..first, f32::MIN), f32::MIN, first);
    let mut bonus = SENTENCE_EDGE * words.sentence_break(first);
    for (at, score) in (first..).zip(scores) {
        if bonus >= sum {
            (sum, start) = (bonus, at);
        }
        sum += score;
        bonus = SENTENCE_EDGE * words.sentence_break(at + 1);
        if sum + bonus > best.1 {
            best = (start..at + 1, sum + bonus);
        }
    }
    best
}
