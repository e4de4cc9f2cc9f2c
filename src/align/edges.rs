//! From ranges of words to passages in the untouched texts.

use rustc_hash::FxHashSet;

use super::seeds::common_prefix;
use super::tuning::{Limits, MARGIN};
use super::words::Words;
use super::{Offsets, Passage, Ranges, SIDES};

/// Those of `found` that are long enough, in the query's order.
pub(super) fn passages(words: &[Words; 2], found: &[Ranges], limits: &Limits) -> Vec<Passage> {
    if found.is_empty() {
        return Vec::new();
    }
    let offsets = words.each_ref().map(|words| Offsets::code_points(words.text));
    let place = |ranges: &Ranges| {
        let ranges = with_last_character(words, with_equal_words(words, ranges));
        let bytes = with_punctuation(words, &ranges);
        let chars = SIDES.map(|side| offsets[side].of_bytes(&bytes[side]));
        let long_enough = SIDES.into_iter().all(|side| limits.is_long_enough(chars[side].len(), ranges[side].len()));
        let [query, matched] = chars;
        long_enough.then(|| Passage {
            query_start: query.start,
            query_end: query.end,
            match_start: matched.start,
            match_end: matched.end,
            score: Some(score(words, &ranges, &bytes)),
        })
    };
    let mut passages: Vec<_> = found.iter().filter_map(place).collect();
    passages.sort_by_key(|passage| (passage.query_start, passage.match_start));
    passages
}

/// Takes back the few verbatim words that an edge may have given up to fall between sentences.
fn with_equal_words(words: &[Words; 2], ranges: &Ranges) -> Ranges {
    let before = |side: usize| words[side].terms[..ranges[side].start].iter().rev().take(MARGIN);
    let after = |side: usize| words[side].terms[ranges[side].end..].iter().take(MARGIN);
    let (lead, trail) = (common_prefix(before(0), before(1)), common_prefix(after(0), after(1)));
    ranges.clone().map(|range| range.start - lead..range.end + trail)
}

/// In scripts without spaces a term is two characters, so a copy's last one is still to be added.
fn with_last_character(words: &[Words; 2], ranges: Ranges) -> Ranges {
    let [ours, theirs] = SIDES.map(|side| {
        let (words, next) = (&words[side], ranges[side].end);
        words.spans.get(next).filter(|_| words.before(next).is_empty()).map(|span| &words.text[span.clone()])
    });
    if ours.is_some() && ours == theirs { ranges.map(|range| range.start..range.end + 1) } else { ranges }
}

/// The byte ranges, with the quotes and stops that cling to their ends or that both texts have there.
fn with_punctuation(words: &[Words; 2], ranges: &Ranges) -> Ranges {
    let before = SIDES.map(|side| words[side].before(ranges[side].start));
    let after = SIDES.map(|side| words[side].before(ranges[side].end));
    let same = |(a, b): (char, char)| (a == b).then(|| a.len_utf8());
    let same_before: usize = before[0].chars().rev().zip(before[1].chars().rev()).map_while(same).sum();
    let same_after: usize = after[0].chars().zip(after[1].chars()).map_while(same).sum();
    SIDES.map(|side| {
        let (words, range, before, after) = (&words[side], &ranges[side], before[side], after[side]);
        // White space counts only at the very ends, so that equal texts are covered in full.
        let lead = match &before[before.len() - same_before..] {
            same if range.start == 0 && same.len() == before.len() => same.len(),
            _ => before.rsplit_once(char::is_whitespace).map_or(0, |(_, clinging)| clinging.len()),
        };
        let trail = match &after[..same_after] {
            same if range.end == words.len() && same.len() == after.len() => same.len(),
            same => same.trim_end().len().max(after.find(char::is_whitespace).unwrap_or(0)),
        };
        let bytes = words.bytes(range);
        bytes.start - lead..bytes.end + trail
    })
}

/// The share of words and of adjacent word pairs that the other side has too, to three places.
fn score(words: &[Words; 2], ranges: &Ranges, bytes: &Ranges) -> f64 {
    let terms = SIDES.map(|side| &words[side].terms[ranges[side].clone()]);
    if terms[0] == terms[1] || words[0].text[bytes[0].clone()] == words[1].text[bytes[1].clone()] {
        return 1.0;
    }
    let features = |side: usize| terms[side].windows(1).chain(terms[side].windows(2));
    let (mut found, mut all) = (0, 0);
    for side in SIDES {
        let theirs: FxHashSet<&[u32]> = features(1 - side).collect();
        found += features(side).filter(|feature| theirs.contains(feature)).count();
        all += features(side).count();
    }
    (found * 1000 / all) as f64 / 1000.0
}
