//! The word diff. White space only separates words, so rewrapping a text changes nothing.
//!
//! Myers' algorithm alone is far from linear on long texts that differ much. So long texts are
//! first pinned together at word sequences that occur once in each, and what lies between the pins
//! is compared a window at a time.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Interner, Token};
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_segmentation::UnicodeSegmentation;

use crate::record::Ranges;

/// The most words of each text that Myers' algorithm is given at once.
const WINDOW: usize = 1500;
/// The most words of each text that Myers' algorithm is given at once in a [`LONG_STRETCH`]. Such text is noise or
/// repetition, where a wide window finds no more.
const NARROW_WINDOW: usize = 200;
/// The length, in words of each text, from which the text between two pins is compared in a [`NARROW_WINDOW`].
const LONG_STRETCH: usize = 10 * WINDOW;
/// The number of words in a *pin*: a phrase that each text has exactly once, and at which two long texts are therefore
/// tied together before they are compared.
const PIN_WORDS: usize = 5;
/// The most bytes, none of them white space, that may stand between two changes for them to be shown as one.
const LONGEST_GLUE: usize = 3;
/// This many changed words in a row that the other side has too were moved, not edited.
const MOVED_WORDS: usize = 3;

/// The byte ranges that differ, in order; one side may be empty. The second text is the frame: the
/// first text's side of a pure deletion includes the white space that sets it off.
pub(super) fn changes(texts: [&str; 2]) -> Vec<Ranges> {
    if texts[0] == texts[1] {
        return Vec::new();
    }
    let WordSplit { spans, tokens } = WordSplit::new(texts);
    let place = |hunk: Ranges| {
        let mut bytes = [0, 1].map(|side| byte_range(&spans[side], &hunk[side]));
        if hunk[1].is_empty() {
            match hunk[0].start.checked_sub(1) {
                Some(previous) => bytes[0].start = spans[0][previous].end,
                None => bytes[0].end = spans[0].get(hunk[0].end).map_or(bytes[0].end, |next| next.start),
            }
        }
        bytes
    };
    let mut changes: Vec<Ranges> = hunks(&tokens).into_iter().map(place).collect();
    // "5/8" becomes "1/2" in one change, not two.
    changes.dedup_by(|next, last| {
        let is_glue = |side: usize| {
            let between = &texts[side][last[side].end..next[side].start];
            between.len() <= LONGEST_GLUE && between.bytes().all(|byte| byte.is_ascii_graphic())
        };
        let joins = next.iter().chain(&*last).all(|range| !range.is_empty()) && is_glue(0) && is_glue(1);
        joins.then(|| absorb(last, next)).is_some()
    });
    changes
}

fn absorb(earlier: &mut Ranges, later: &Ranges) {
    (earlier[0].end, earlier[1].end) = (later[0].end, later[1].end);
}

/// For each side of a passage, the byte ranges of the words that were edited.
pub(super) fn edits(texts: [&str; 2]) -> [Vec<Range<usize>>; 2] {
    if texts[0] == texts[1] {
        return Default::default();
    }
    let WordSplit { spans, tokens } = WordSplit::new(texts);
    let hunks = hunks(&tokens);
    [0, 1].map(|side| {
        let theirs: FxHashSet<&[Token]> = tokens[1 - side].windows(MOVED_WORDS).collect();
        let mut edits = Vec::new();
        for hunk in hunks.iter().map(|hunk| hunk[side].clone()) {
            let mut start = hunk.start;
            for (at, words) in hunk.clone().zip(tokens[side][hunk.clone()].windows(MOVED_WORDS)) {
                if theirs.contains(words) {
                    edits.push(start..at);
                    start = at + MOVED_WORDS;
                }
            }
            edits.push(start..hunk.end);
        }
        edits.iter().filter(|edit| !edit.is_empty()).map(|edit| byte_range(&spans[side], edit)).collect()
    })
}

/// Both texts as words and punctuation marks.
struct WordSplit {
    spans: [Vec<Range<usize>>; 2],
    tokens: [Vec<Token>; 2],
}

impl WordSplit {
    fn new(texts: [&str; 2]) -> Self {
        let mut interner = Interner::new(256);
        let [query, matched] = texts.map(|text| {
            let words = text.split_word_bound_indices().filter(|(_, word)| !word.trim_start().is_empty());
            words.map(|(at, word)| (at..at + word.len(), interner.intern(word))).unzip()
        });
        Self { spans: [query.0, matched.0], tokens: [query.1, matched.1] }
    }
}

/// No words are an empty range after the word before them.
fn byte_range(spans: &[Range<usize>], words: &Range<usize>) -> Range<usize> {
    let end = words.end.checked_sub(1).map_or(0, |last| spans[last].end);
    if words.is_empty() { end..end } else { spans[words.start].start..end }
}

/// The ranges of tokens that differ.
fn hunks(tokens: &[Vec<Token>; 2]) -> Vec<Ranges> {
    let ends = tokens.each_ref().map(Vec::len);
    let (mut hunks, mut from) = (Vec::new(), [0, 0]);
    let pins = if ends.iter().any(|&len| len > WINDOW) { pins(tokens) } else { Vec::new() };
    for pin in pins.into_iter().chain([ends]) {
        compare_in_windows(tokens, from, pin, &mut hunks);
        from = pin.map(|at| at + 1);
    }
    slide_down(tokens, &mut hunks);
    // A word or two that match by chance in the midst of a rewrite only make it harder to read.
    let size = |hunk: &Ranges| hunk[0].len().max(hunk[1].len());
    hunks.dedup_by(|next, last| {
        let kept = next[0].start - last[0].end;
        let joins = kept <= 2 && 2 * kept < size(last).min(size(next));
        joins.then(|| absorb(last, next)).is_some()
    });
    hunks
}

/// Moves each pure insertion or deletion as late as it can go, so that an added sentence starts
/// after the full stop of the one before, not with it.
fn slide_down(tokens: &[Vec<Token>; 2], hunks: &mut [Ranges]) {
    let mut limit = tokens[0].len();
    for hunk in hunks.iter_mut().rev() {
        if let Some(side) = [0, 1].into_iter().find(|side| hunk[1 - side].is_empty()) {
            let Range { start, end } = hunk[side];
            let steps =
                (0..limit - hunk[0].end).take_while(|step| tokens[side][start + step] == tokens[side][end + step]);
            let steps = steps.count();
            *hunk = hunk.clone().map(|range| range.start + steps..range.end + steps);
        }
        limit = hunk[0].start;
    }
}

/// The longest series, rising in both texts, of places whose next words occur once in each.
fn pins(tokens: &[Vec<Token>; 2]) -> Vec<[usize; 2]> {
    /// Stands for the place of a phrase that the second text does not have.
    const ABSENT: u32 = u32::MAX;
    /// Stands for the place of a phrase that a text has more than once.
    const REPEATED: u32 = u32::MAX - 1;
    let mut places: FxHashMap<&[Token], [u32; 2]> = FxHashMap::default();
    for (at, words) in tokens[0].windows(PIN_WORDS).enumerate() {
        places.entry(words).and_modify(|place| place[0] = REPEATED).or_insert([at as u32, ABSENT]);
    }
    for (at, words) in tokens[1].windows(PIN_WORDS).enumerate() {
        if let Some([_, place]) = places.get_mut(words) {
            *place = if *place == ABSENT { at as u32 } else { REPEATED };
        }
    }
    let mut unique: Vec<[u32; 2]> =
        places.into_values().filter(|place| place.iter().all(|&at| at < REPEATED)).collect();
    unique.sort_unstable();

    // Patience sorting: `tails[n]` ends the best series of n + 1 places.
    let (mut tails, mut previous): (Vec<usize>, Vec<Option<usize>>) = Default::default();
    for (index, place) in unique.iter().enumerate() {
        let length = tails.partition_point(|&tail| unique[tail][1] < place[1]);
        previous.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let series = std::iter::successors(tails.last().copied(), |&index| previous[index]);
    let mut pins: Vec<_> = series.map(|index| unique[index].map(|at| at as usize)).collect();
    pins.reverse();
    pins
}

fn compare_in_windows(tokens: &[Vec<Token>; 2], mut from: [usize; 2], mut to: [usize; 2], hunks: &mut Vec<Ranges>) {
    let window = if (to[0] - from[0]).min(to[1] - from[1]) > LONG_STRETCH { NARROW_WINDOW } else { WINDOW };
    let both_left = |from: [usize; 2], to: [usize; 2]| from[0] < to[0] && from[1] < to[1];
    loop {
        while both_left(from, to) && tokens[0][from[0]] == tokens[1][from[1]] {
            from = from.map(|at| at + 1);
        }
        while both_left(from, to) && tokens[0][to[0] - 1] == tokens[1][to[1] - 1] {
            to = to.map(|at| at - 1);
        }
        if !both_left(from, to) {
            return hunks.extend((from != to).then(|| [from[0]..to[0], from[1]..to[1]]));
        }
        let ends = [0, 1].map(|side| to[side].min(from[side] + window));
        let mut found = myers(tokens, from, ends);
        // The far end of a window was compared without what follows it, so it is done again.
        let late = |hunk: &Ranges| [0, 1].into_iter().any(|side| hunk[side].end > from[side] + window * 3 / 4);
        let redone = found.iter().position(late).filter(|&first| ends != to && first > 0);
        let resume = redone.map(|first| found[first].each_ref().map(|range| range.start));
        from = match resume.filter(|resume| resume[0] + resume[1] > from[0] + from[1] + window / 8) {
            Some(resume) => {
                found.truncate(redone.unwrap_or_default());
                resume
            }
            None => ends,
        };
        hunks.append(&mut found);
    }
}

fn myers(tokens: &[Vec<Token>; 2], from: [usize; 2], to: [usize; 2]) -> Vec<Ranges> {
    // Numbered afresh, since the library makes tables as long as the highest number.
    let mut interner = Interner::new(0);
    let [before, after]: [Vec<Token>; 2] =
        [0, 1].map(|side| tokens[side][from[side]..to[side]].iter().map(|&token| interner.intern(token)).collect());
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Myers, &before, &after, interner.num_tokens());
    let shifted = |range: Range<u32>, side: usize| from[side] + range.start as usize..from[side] + range.end as usize;
    diff.hunks().map(|hunk| [shifted(hunk.before, 0), shifted(hunk.after, 1)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed<'a>(query: &'a str, matched: &'a str) -> Vec<(&'a str, &'a str)> {
        changes([query, matched]).into_iter().map(|[old, new]| (&query[old], &matched[new])).collect()
    }

    #[test]
    fn words_change_and_white_space_does_not() {
        assert_eq!(changed("a red fox\r\nran", "a  blue fox ran!"), [("red", "blue"), ("", "!")]);
        assert_eq!(changed("the big cat", "the cat"), [(" big", "")]);
        assert_eq!(changed("pays 5/8 pct", "pays 1/2 pct"), [("5/8", "1/2")]);
        assert_eq!(changed("A dog ran.", "The dog ran. It sat."), [("A", "The"), ("", "It sat.")]);
        assert_eq!(changed("big cat", "cat"), [("big ", "")]);
        assert_eq!(changed("今天下大雨", "今天下小雨"), [("大", "小")]);
    }

    #[test]
    fn moved_words_are_no_edits() {
        let texts = ["one two three four. Red fox ran far", "Red fox ran away one two three four."];
        let [old, new] = edits(texts);
        assert_eq!((&texts[0][old[0].clone()], &texts[1][new[0].clone()]), ("far", "away"));
        assert_eq!((old.len(), new.len()), (1, 1));
    }

    #[test]
    fn the_changes_turn_one_text_into_the_other_and_are_few() {
        let mut random = fastrand::Rng::with_seed(5);
        for round in 0..48 {
            let (vocabulary, length) =
                ([2, 30, 5000][round % 3], random.usize(..[40, 3 * WINDOW, 40, 2 * LONG_STRETCH][round % 4]));
            let old: Vec<String> = (0..length).map(|_| format!("w{}", random.usize(..vocabulary))).collect();
            let (mut new, mut touched) = (old.clone(), 0);
            for _ in 0..random.usize(..20) {
                let start = random.usize(..=new.len());
                let (end, added) = (new.len().min(start + random.usize(..30)), random.usize(..30));
                touched += end - start + added;
                new.splice(start..end, (0..added).map(|_| format!("w{}", random.usize(..vocabulary))));
            }
            let (old, new) = (old.join(" "), new.join(" "));
            let (mut rebuilt, mut at, mut marked) = (Vec::new(), 0, 0);
            for [removed, added] in changes([&old, &new]) {
                rebuilt.extend(old[at..removed.start].split_whitespace().chain(new[added.clone()].split_whitespace()));
                at = removed.end;
                marked += old[removed].split_whitespace().count() + new[added].split_whitespace().count();
            }
            rebuilt.extend(old[at..].split_whitespace());
            assert!(rebuilt.join(" ") == new, "round {round}");
            assert!(marked <= 2 * touched, "round {round}: {marked} words marked for {touched}");
        }
    }
}
