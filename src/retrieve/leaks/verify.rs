//! Decides whether a pattern stands in a part of a document.
//!
//! A long pattern is aligned by edit distance over words, with a free start and end in the document (Sellers'
//! algorithm). Only the few fits that this leaves are checked against the text itself, for numbers and operators.

use std::ops::Range;

use super::patterns::{Pattern, Rule};
use super::templates::SEED_WORDS;
use crate::analysis::{Analyser, Word};

/// The number of hashed counters with which a pattern and a document's words are compared as bags of words, before they
/// are aligned.
const BAG_SLOTS: usize = 1024;
/// If a document has a short question, and its question mark comes up to this many words later, the document asks a
/// longer and different question.
const MAX_RUN_ON: usize = 6;
const NUMBER_WORDS: &str =
    "two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand";

/// An alignment of some words of a pattern (a question or an answer) with some words of a document.
pub(super) struct Fit {
    pub pattern_words: Range<usize>,
    pub words: Range<usize>,
    /// The aligned words, each as an index into the pattern and an index into the document. The two words may differ.
    pub pairs: Vec<[usize; 2]>,
    pub score: f64,
    /// False for a short question without a choice or an answer beside it. Such a question is a leak only if it stands
    /// on lines of its own.
    pub is_supported: bool,
}

impl Fit {
    /// The alignment in which the document's `words` are identical to a pattern's words from the index `offset` on. The
    /// whole pattern has `length` words.
    pub fn exact(offset: usize, words: Range<usize>, length: usize) -> Self {
        let pairs = (offset..).zip(words.clone()).map(<[usize; 2]>::from).collect();
        Self {
            pattern_words: offset..offset + words.len(),
            score: share(words.len(), length),
            words,
            pairs,
            is_supported: true,
        }
    }
}

/// `part / whole`, rounded down to three decimal places, so that only the whole gives 1.
fn share(part: usize, whole: usize) -> f64 {
    (part * 1000 / whole) as f64 / 1000.0
}

/// The most words of a long pattern that may be changed, dropped or added. It is one fewer than the pattern has
/// disjoint seeds, so that at least one seed stays whole.
pub(super) fn max_edits(pattern: &Pattern) -> usize {
    pattern.words.len() / SEED_WORDS - 1
}

/// An upper bound on the number of equal words in any alignment of `pattern` with `text`: the words that the two have
/// in common, wherever they stand.
fn most_equal_words(pattern: &[u64], text: &[u64]) -> usize {
    let mut bag = [0_u16; BAG_SLOTS];
    pattern.iter().for_each(|&word| bag[word as usize % BAG_SLOTS] += 1);
    let take = |&word: &u64| {
        let left = &mut bag[word as usize % BAG_SLOTS];
        usize::from(std::mem::replace(left, left.saturating_sub(1)) > 0)
    };
    text.iter().map(take).sum()
}

/// The best alignments of a long pattern with the document's `words` in the range `around`, by edit distance. Only
/// alignments with at most [`max_edits`] edits are returned.
pub(super) fn fits(pattern: &Pattern, words: &[u64], around: Range<usize>) -> Vec<Fit> {
    let (own, text, most) = (&pattern.words[..], &words[around.clone()], max_edits(pattern) as u16);
    if most_equal_words(own, text) + usize::from(most) < own.len() {
        return Vec::new();
    }
    let width = text.len() + 1;
    // The first row is zero, since the pattern may start anywhere.
    let mut edits = vec![0_u16; width];
    for (row, word) in own.iter().enumerate() {
        edits.resize((row + 2) * width, row as u16 + 1);
        let (above, here) = edits[row * width..].split_at_mut(width);
        for (at, theirs) in text.iter().enumerate() {
            here[at + 1] = (above[at] + u16::from(word != theirs)).min(above[at + 1].min(here[at]) + 1);
        }
        if here.iter().all(|&edits| edits > most) {
            return Vec::new();
        }
    }
    let last = &edits[own.len() * width..];
    // Of the ends within `most` words, only the best counts, and of equals the last. A shorter fit could leave out a
    // changed number.
    let is_best_nearby = |&end: &usize| {
        let (before, after) = (&last[end.saturating_sub(most.into())..end], last[end + 1..].iter().take(most.into()));
        last[end] <= most
            && before.iter().all(|&edits| edits >= last[end])
            && after.copied().all(|edits| edits > last[end])
    };
    let fit = |end: usize| {
        let (mut row, mut at, mut pairs) = (own.len(), end, Vec::new());
        while row > 0 {
            let (here, above) = (edits[row * width + at], (row - 1) * width + at);
            if at > 0 && here == edits[above - 1] + u16::from(own[row - 1] != text[at - 1]) {
                (row, at) = (row - 1, at - 1);
                pairs.push([row, around.start + at]);
            } else if here == edits[above] + 1 {
                row -= 1;
            } else {
                at -= 1;
            }
        }
        pairs.reverse();
        let (score, words) =
            (share(own.len() - usize::from(last[end]), own.len()), around.start + at..around.start + end);
        Fit { pattern_words: 0..own.len(), words, pairs, score, is_supported: true }
    };
    (1..width).filter(is_best_nearby).map(fit).filter(|fit| has_own_words(pattern, fit, words)).collect()
}

/// Whether the alignment `fit` matches at least two thirds of the pattern's words that are particular to its item.
/// Wording that several items share does not count, since it says nothing about this item.
fn has_own_words(pattern: &Pattern, fit: &Fit, words: &[u64]) -> bool {
    let Rule::Edited(is_own) = &pattern.rule else { return true };
    let own = is_own.iter().filter(|&&own| own).count();
    let found =
        fit.pairs.iter().filter(|&&[ours, theirs]| is_own[ours] && pattern.words[ours] == words[theirs]).count();
    own - found <= own.div_ceil(3)
}

/// A text, and the bytes of its words.
pub(super) struct PlacedText<'a> {
    text: &'a str,
    pub words: Vec<Word>,
}

impl<'a> PlacedText<'a> {
    pub fn new(text: &'a str, analyser: &mut Analyser) -> Self {
        let mut words = Vec::new();
        analyser.words(text, |word| words.push(word));
        Self { text, words }
    }

    pub fn bytes(&self, words: &Range<usize>) -> Range<usize> {
        self.words[words.start].start..self.words[words.end - 1].end
    }

    fn word(&self, at: usize) -> &str {
        &self.text[self.words[at].start..self.words[at].end]
    }

    /// What kind of number the word at index `at` is: 1 for digits, 2 for an English number in letters, and 0 for no
    /// number.
    fn number_kind(&self, at: usize) -> u8 {
        let word = self.word(at);
        if word.starts_with(char::is_numeric) {
            1
        } else {
            2 * u8::from(NUMBER_WORDS.split(' ').any(|number| number.eq_ignore_ascii_case(word)))
        }
    }

    fn after(&self, at: usize) -> &str {
        self.text
            .get(self.words[at].end..self.words.get(at + 1).map_or(self.text.len(), |next| next.start))
            .unwrap_or_default()
    }

    /// The arithmetic and comparison signs between the word at index `at` and the next word, as a bit for each kind of
    /// sign.
    fn operators(&self, at: usize) -> u16 {
        const OPERATORS: [&str; 10] = ["+", "-−–", "*×·⋅", "/÷", "=", "<", ">", "^", "≤", "≥"];
        let bits = OPERATORS
            .iter()
            .enumerate()
            .map(|(bit, forms)| u16::from(self.after(at).contains(|char| forms.contains(char))) << bit);
        bits.sum()
    }

    fn is_whole_lines(&self, words: &Range<usize>) -> bool {
        let ends_line = |at: usize| at + 1 == self.words.len() || self.after(at).contains('\n');
        (words.start == 0 || ends_line(words.start - 1)) && ends_line(words.end - 1)
    }

    /// Whether a question goes on after these `words`, as "is the lake" does in "is the lake deep?".
    fn runs_on(&self, words: &Range<usize>) -> bool {
        let gaps = (words.end - 1..self.words.len()).take(MAX_RUN_ON + 1).map(|at| self.after(at));
        let first_mark = gaps.enumerate().find(|(_, gap)| !gap.trim_matches([' ', '-']).is_empty());
        first_mark.is_some_and(|(further, gap)| further > 0 && gap.trim_start_matches(' ').starts_with('?'))
    }
}

/// The last check of an alignment `fit` between a pattern, whose text is `own`, and a `document`. It is false if an
/// operator or more than one number has changed, or if the document's question runs on, or if a short question has no
/// support and is not on lines of its own.
pub(super) fn agrees(pattern: &Pattern, fit: &Fit, own: &PlacedText, document: &PlacedText) -> bool {
    match pattern.rule {
        Rule::Runs => true,
        _ if changes_an_operator(fit, own, document) => false,
        Rule::Edited(_) => changed_numbers(fit, own, document) <= 1,
        Rule::Exact(_) => !document.runs_on(&fit.words) && (fit.is_supported || document.is_whole_lines(&fit.words)),
    }
}

/// The number of different numbers in the pattern's text `own` that the `document` has replaced by other numbers, under
/// the alignment `fit`. Adjacent words, as in 2.5 or 1,200, are one number.
fn changed_numbers(fit: &Fit, own: &PlacedText, document: &PlacedText) -> usize {
    // Beside words that were added or dropped, it is not sure which number stands for which.
    let is_in_step = |at: usize| {
        let near = &fit.pairs[at.saturating_sub(1)..fit.pairs.len().min(at + 2)];
        near.array_windows().all(|[before, after]| before.map(|word| word + 1) == *after)
    };
    let is_changed = |&at: &usize| {
        let [ours, theirs] = fit.pairs[at];
        own.words[ours].hash != document.words[theirs].hash
            && own.number_kind(ours) > 0
            && own.number_kind(ours) == document.number_kind(theirs)
            && is_in_step(at)
    };
    let changed: Vec<_> = (0..fit.pairs.len()).filter(is_changed).map(|at| fit.pairs[at][0]).collect();
    let numbers = changed.chunk_by(|&before, &after| before + 1 == after && matches!(own.after(before), "." | ","));
    let mut originals: Vec<_> = numbers.map(|words| own.words[words[0]].hash).collect();
    originals.sort_unstable();
    originals.dedup();
    originals.len()
}

/// Whether an operator has become another, or a comma that makes a list of a formula: "1, i, 10" is not "(1+i)^10".
/// An operator with nothing in its place was lost with the punctuation, and is no change.
fn changes_an_operator(fit: &Fit, own: &PlacedText, document: &PlacedText) -> bool {
    let is_operand = |at: usize| own.number_kind(at) == 1 || own.word(at).chars().nth(1).is_none();
    fit.pairs.array_windows().any(|&[[ours, theirs], next]| {
        let is_same = |step: usize| own.words[ours + step].hash == document.words[theirs + step].hash;
        // A mark at the start of a line is a quotation or a list, not an operator.
        let breaks_line = document.after(theirs).contains('\n');
        if next != [ours + 1, theirs + 1] || !is_same(0) || !is_same(1) || breaks_line {
            return false;
        }
        let (wanted, found) = (own.operators(ours), document.operators(theirs));
        let operands = [ours, ours + 1].map(is_operand);
        let is_list = document.after(theirs).contains(',') && !own.after(ours).contains(',');
        wanted & !found != 0 && (found != 0 && operands.contains(&true) || is_list && operands == [true; 2])
    })
}
