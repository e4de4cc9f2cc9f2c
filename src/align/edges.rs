//! Finishes passages: adjusts their edges, splits them at ignored text, scores them, and turns their ranges of words
//! into ranges of code points.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::evidence::lies_in;
use super::ranges::extents;
use super::rarity::{SharedTerms, TermRarity};
use super::seeds::Seed;
use super::tuning::MARGIN;
use super::words::Words;
use super::{FoundPassage, Passage, Ranges, SIDES, Token, TokenText};
use crate::error::Result;
use crate::record::PassageKind;

/// When ignored text has split a passage, a part is kept only if it holds at least this number of seeds (pairs of words
/// that correspond).
const LEAST_SEEDS: usize = 4;

/// Widens both ends of a passage over up to [`MARGIN`] words that are the same in both texts. An edge may have given
/// such words up in order to fall between sentences.
pub(super) fn with_equal_words(words: &[Words; 2], ranges: &Ranges) -> Ranges {
    let before = |side: usize| words[side].tokens[..ranges[side].start].iter().rev().take(MARGIN);
    let after = |side: usize| words[side].tokens[ranges[side].end..].iter().take(MARGIN);
    let same = |(a, b): &(&Token, &Token)| a.is_same_word(**b);
    let (lead, trail) =
        (before(0).zip(before(1)).take_while(same).count(), after(0).zip(after(1)).take_while(same).count());
    ranges.clone().map(|range| range.start - lead..range.end + trail)
}

/// Splits the passage at `ranges` into the parts that hold no ignored word. The `seeds`, pairs of corresponding words,
/// tell which part of one text belongs with which part of the other.
pub(super) fn without_ignored(words: &[Words; 2], ranges: &Ranges, seeds: &[Seed]) -> Vec<Ranges> {
    let ignored: [Vec<usize>; 2] =
        SIDES.map(|side| ranges[side].clone().filter(|&at| words[side].tokens[at].is_ignored()).collect());
    if ignored.iter().all(Vec::is_empty) {
        return vec![ranges.clone()];
    }
    let first_from = |at: usize| seeds.partition_point(|seed| seed.at(0) < at);
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for seed in
        seeds[first_from(ranges[0].start)..first_from(ranges[0].end)].iter().filter(|seed| lies_in(seed, ranges))
    {
        let part = SIDES.map(|side| ignored[side].partition_point(|&at| at < seed.at(side)));
        parts.entry(part).or_default().push(seed.at);
    }
    let parts = parts.into_values().filter(|part| part.len() >= LEAST_SEEDS);
    parts.filter_map(|part| extents(part.into_iter())).map(|part| with_equal_words(words, &part)).collect()
}

/// A passage as ranges of two texts' tokens.
#[derive(Debug, Clone)]
pub(crate) struct WordPassage {
    pub words: Ranges,
    pub kind: PassageKind,
    pub score: f64,
    /// The sum, over the distinct terms that both sides of the passage have, of `log2(words of the collection /
    /// occurrences of the term)`.
    pub rarity: f32,
}

impl WordPassage {
    /// Makes a verbatim passage, with its score of 1 and its rarity, from two ranges of `words` that are known to be
    /// identical. The first range lies in `first_text`.
    pub fn verbatim(words: Ranges, first_text: &TokenText, rarity: &mut dyn TermRarity) -> Result<Self> {
        let shared = SharedTerms::of([&first_text.tokens[words[0].clone()]; 2], rarity)?;
        Ok(Self { words, kind: PassageKind::Verbatim, score: 1.0, rarity: shared.bits })
    }

    /// The same passage with the two texts swapped.
    pub fn reversed(mut self) -> Self {
        self.words.reverse();
        self
    }

    /// Turns passages that count words into passages that count code points, sorted in the order of the first text.
    pub fn place_all(passages: impl IntoIterator<Item = Self>, texts: [&TokenText; 2]) -> Vec<Passage> {
        let mut placed: Vec<_> = passages.into_iter().map(|passage| passage.placed(texts)).collect();
        placed.sort_by_key(|passage| (passage.query_start, passage.match_start));
        placed.dedup();
        placed
    }

    fn placed(self, texts: [&TokenText; 2]) -> Passage {
        let [first, last] = [
            SIDES.map(|side| texts[side].tokens[self.words[side].start]),
            SIDES.map(|side| texts[side].tokens[self.words[side].end - 1]),
        ];
        // White space counts only at the very ends, so that equal texts are covered in full.
        let (opens, closes) = (first.iter().all(|token| token.is_first()), last.iter().all(|token| token.is_last()));
        let place = |side: usize| {
            let start = if opens { 0 } else { first[side].start as usize };
            start..if closes { texts[side].chars } else { last[side].end as usize }
        };
        let rarity = Some((f64::from(self.rarity) * 10.0).round() / 10.0);
        Passage { rarity, ..Passage::new(SIDES.map(place), self.kind, self.score) }
    }
}

/// Finishes a passage that was `found`: marks it as verbatim if its words are identical in both texts, and computes its
/// score and its rarity.
pub(super) fn scored(words: &[Words; 2], found: &FoundPassage, rarity: &mut dyn TermRarity) -> Result<WordPassage> {
    let tokens = SIDES.map(|side| &words[side].tokens[found.ranges[side].clone()]);
    let [ours, theirs] = tokens.map(|tokens| tokens.iter().map(|token| token.word));
    let (kind, score) = match ours.eq(theirs) && !found.is_summary() {
        true => (PassageKind::Verbatim, 1.0),
        false => (found.kind, found.score.unwrap_or_else(|| score(words, &found.ranges))),
    };
    Ok(WordPassage { words: found.ranges.clone(), kind, score, rarity: SharedTerms::of(tokens, rarity)?.bits })
}

/// The score of a passage, rounded down to three decimal places: the share of the words and adjacent word pairs, in
/// both texts, that the other text has too.
fn score(words: &[Words; 2], ranges: &Ranges) -> f64 {
    let terms = SIDES.map(|side| &words[side].terms[ranges[side].clone()]);
    let features = |side: usize| {
        let pairs = terms[side].windows(2).map(|pair| u64::from(pair[0] + 1) << 32 | u64::from(pair[1]));
        terms[side].iter().copied().map(u64::from).chain(pairs)
    };
    // For each feature, how often each side has it.
    let mut counts = FxHashMap::<u64, [u32; 2]>::with_capacity_and_hasher(3 * terms[0].len(), Default::default());
    SIDES.into_iter().for_each(|side| features(side).for_each(|feature| counts.entry(feature).or_default()[side] += 1));
    let found: usize =
        counts.values().filter(|count| !count.contains(&0)).map(|count| count[0] as usize + count[1] as usize).sum();
    (found * 1000 / (features(0).count() + features(1).count())) as f64 / 1000.0
}
