//! Gives passages their last edges, and their places in the untouched texts.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::evidence::lies_in;
use super::ranges::extents;
use super::seeds::Seed;
use super::tuning::MARGIN;
use super::words::Words;
use super::{Found, Passage, Ranges, SIDES, Token};
use crate::record::PassageKind;

/// What is left of a passage between two ignored parts needs this many seeds.
const LEAST_SEEDS: usize = 4;

/// Takes back the few verbatim words that an edge may have given up to fall between sentences.
pub(super) fn with_equal_words(words: &[Words; 2], ranges: &Ranges) -> Ranges {
    let before = |side: usize| words[side].tokens[..ranges[side].start].iter().rev().take(MARGIN);
    let after = |side: usize| words[side].tokens[ranges[side].end..].iter().take(MARGIN);
    let same = |(a, b): &(&Token, &Token)| a.is_same_word(**b);
    let (lead, trail) =
        (before(0).zip(before(1)).take_while(same).count(), after(0).zip(after(1)).take_while(same).count());
    ranges.clone().map(|range| range.start - lead..range.end + trail)
}

/// The parts of a passage that hold no ignored word. `seeds` tell which parts of the two sides belong together.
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

/// `chars` are the lengths of the whole texts, and `query` is the side of the query.
pub(super) fn passage(words: &[Words; 2], found: &Found, chars: [usize; 2], query: usize) -> Passage {
    let tokens = SIDES.map(|side| &words[side].tokens[found.ranges[side].clone()]);
    let [first, last] = [tokens.map(|tokens| tokens[0]), tokens.map(|tokens| tokens[tokens.len() - 1])];
    // White space counts only at the very ends, so that equal texts are covered in full.
    let (opens, closes) = (first.iter().all(|token| token.is_first()), last.iter().all(|token| token.is_last()));
    let place = |side: usize| {
        let start = if opens { 0 } else { first[side].start as usize };
        start..if closes { chars[side] } else { last[side].end as usize }
    };
    let [ours, theirs] = tokens.map(|tokens| tokens.iter().map(|token| token.word));
    let (kind, score) = match found {
        _ if ours.eq(theirs) && !found.is_summary => (PassageKind::Verbatim, 1.0),
        Found { is_summary: true, ranges, .. } => (PassageKind::Summary, score(words, ranges)),
        Found { score: known, ranges, .. } => (PassageKind::Edited, known.unwrap_or_else(|| score(words, ranges))),
    };
    Passage::new([place(query), place(1 - query)], kind, score)
}

/// The share of words and of adjacent word pairs that the other side has too, to three places.
fn score(words: &[Words; 2], ranges: &Ranges) -> f64 {
    let terms = SIDES.map(|side| &words[side].terms[ranges[side].clone()]);
    let features = |side: usize| {
        let pairs = terms[side].windows(2).map(|pair| u64::from(pair[0] + 1) << 32 | u64::from(pair[1]));
        terms[side].iter().copied().map(u64::from).chain(pairs)
    };
    let (mut found, mut all) = (0, 0);
    for side in SIDES {
        let theirs: FxHashSet<u64> = features(1 - side).collect();
        found += features(side).filter(|feature| theirs.contains(feature)).count();
        all += features(side).count();
    }
    (found * 1000 / all) as f64 / 1000.0
}
