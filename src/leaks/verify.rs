//! Decides whether an item stands in a part of a document.

use std::ops::Range;

use super::items::ItemWords;
use crate::text::Analyser;

/// The share of a question's words that may be changed, dropped or added; and the same for its own words alone.
const MAX_EDITS: f64 = 0.25;
/// The share of the words of the choices, or of the answer, that must stand beside a question that needs them.
const MIN_SUPPORT: f64 = 0.7;
/// A longer question is aligned by its start, to keep the table small.
const MAX_ALIGNED: usize = 4000;
const NUMBER_WORDS: &str =
    "two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty hundred thousand";

/// A question, aligned with some words of a document.
pub(crate) struct Fit {
    pub(super) words: Range<usize>,
    /// Words of the question and of the document that stand for each other, be they the same or not.
    pairs: Vec<[usize; 2]>,
    pub(super) score: f64,
}

/// The places within `around` that have the item's words, by the fewest edits.
pub(super) fn fits(item: &ItemWords, words: &[u64], around: Range<usize>) -> Vec<Fit> {
    let (question, text) = (&item.question[..item.question.len().min(MAX_ALIGNED)], &words[around.clone()]);
    let (text, most) = (&text[..text.len().min(4 * MAX_ALIGNED)], (question.len() as f64 * MAX_EDITS) as u16);
    let width = text.len() + 1;
    // The first row is zero, since the question may start anywhere.
    let mut edits = vec![0_u16; width];
    for (row, word) in question.iter().enumerate() {
        edits.resize((row + 2) * width, row as u16 + 1);
        let (above, here) = edits[row * width..].split_at_mut(width);
        for (at, theirs) in text.iter().enumerate() {
            here[at + 1] = (above[at] + u16::from(word != theirs)).min(above[at + 1].min(here[at]) + 1);
        }
        if here.iter().all(|&edits| edits > most) {
            return Vec::new();
        }
    }
    let last = &edits[question.len() * width..];
    let is_best_nearby = |&end: &usize| {
        last[end] <= most && last[end] < last[end - 1] && last.get(end + 1).is_none_or(|&next| next >= last[end])
    };
    let fit = |end: usize| {
        let (mut row, mut at, mut pairs) = (question.len(), end, Vec::new());
        while row > 0 {
            let (here, above) = (edits[row * width + at], (row - 1) * width + at);
            if at > 0 && here == edits[above - 1] + u16::from(question[row - 1] != text[at - 1]) {
                (row, at) = (row - 1, at - 1);
                pairs.push([row, around.start + at]);
            } else if here == edits[above] + 1 {
                row -= 1;
            } else {
                at -= 1;
            }
        }
        pairs.reverse();
        let score = 1.0 - f64::from(last[end]) / question.len() as f64;
        Fit { words: around.start + at..around.start + end, pairs, score: (score * 1000.0).floor() / 1000.0 }
    };
    (1..width)
        .filter(is_best_nearby)
        .map(fit)
        .filter(|fit| has_own_words(item, fit, words) && is_supported(item, fit, words))
        .collect()
}

/// A template that is there in full says nothing about the item.
fn has_own_words(item: &ItemWords, fit: &Fit, words: &[u64]) -> bool {
    let own = item.in_template.iter().take(MAX_ALIGNED).filter(|&&shared| !shared).count();
    let found = fit
        .pairs
        .iter()
        .filter(|&&[ours, theirs]| !item.in_template[ours] && item.question[ours] == words[theirs])
        .count();
    (own - found) as f64 <= (own as f64 * MAX_EDITS).ceil().min(own as f64 / 2.0)
        || item.support.as_ref().is_some_and(|support| !support[0].is_empty())
}

fn is_supported(item: &ItemWords, fit: &Fit, words: &[u64]) -> bool {
    let Some([choices, answer]) = item.support.as_deref() else { return true };
    let follows = |wanted: &[u64], slack: usize| {
        let mut after = words[fit.words.end..].iter().take(wanted.len() * 3 / 2 + slack).collect::<Vec<_>>();
        let found = wanted
            .iter()
            .filter(|word| after.iter().position(|other| other == word).map(|at| after.swap_remove(at)).is_some());
        !wanted.is_empty() && found.count() as f64 >= MIN_SUPPORT * wanted.len() as f64
    };
    // A word or two of an answer are there by chance too often, after a question that is not exact.
    let is_sure = fit.score == 1.0 || item.question.len() + answer.len() >= 10;
    follows(choices, 12) || is_sure && follows(answer, 5) || choices.is_empty() && answer.is_empty() && fit.score == 1.0
}

/// A text, and the bytes of its words.
pub(super) struct PlacedText<'a> {
    text: &'a str,
    pub words: Vec<(Range<usize>, u64)>,
}

impl<'a> PlacedText<'a> {
    pub fn new(text: &'a str, analyser: &mut Analyser) -> Self {
        let mut words = Vec::new();
        analyser.words(text, |word| words.push((word.start..word.end, word.hash)));
        Self { text, words }
    }

    pub fn bytes(&self, words: &Range<usize>) -> Range<usize> {
        self.words[words.start].0.start..self.words[words.end - 1].0.end
    }

    fn word(&self, at: usize) -> &str {
        &self.text[self.words[at].0.clone()]
    }

    /// 1 for digits, 2 for a number in letters, and else 0.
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
            .get(self.words[at].0.end..self.words.get(at + 1).map_or(self.text.len(), |next| next.0.start))
            .unwrap_or_default()
    }

    /// A bit for each operator between a word and the next.
    fn operators(&self, at: usize) -> u16 {
        const OPERATORS: [&str; 10] = ["+", "-−–", "*×·", "/÷", "=", "<", ">", "^", "≤", "≥"];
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
}

/// Whether no number has become another, and no operator. One that is missing was lost with the punctuation.
pub(super) fn agrees(item: &ItemWords, fit: &Fit, question: &PlacedText, document: &PlacedText) -> bool {
    let other_number = |&[ours, theirs]: &[usize; 2]| {
        question.words[ours].1 != document.words[theirs].1
            && question.number_kind(ours) > 0
            && question.number_kind(ours) == document.number_kind(theirs)
    };
    let other_operator = |&[[ours, theirs], next]: &[[usize; 2]; 2]| {
        let is_operand = |at: usize| question.number_kind(at) == 1 || question.word(at).chars().nth(1).is_none();
        let is_same = |step: usize| question.words[ours + step].1 == document.words[theirs + step].1;
        // A mark at the start of a line is a quotation or a list, not an operator.
        let breaks_line = document.after(theirs).contains('\n');
        next == [ours + 1, theirs + 1]
            && is_same(0)
            && is_same(1)
            && (is_operand(ours) || is_operand(ours + 1))
            && !breaks_line
            && {
                let (wanted, found) = (question.operators(ours), document.operators(theirs));
                found != 0 && wanted & !found != 0
            }
    };
    // With nothing to stand beside it, a short question must stand by itself.
    let is_bare = item.support.as_deref().is_some_and(|support| support.iter().all(Vec::is_empty));
    // Beside words that were added or dropped, it is not sure which number stands for which.
    let is_in_step = |at: usize| {
        let near = &fit.pairs[at.saturating_sub(1)..fit.pairs.len().min(at + 2)];
        near.array_windows().all(|[before, after]| before.map(|word| word + 1) == *after)
    };
    !(0..fit.pairs.len()).any(|at| other_number(&fit.pairs[at]) && is_in_step(at))
        && !fit.pairs.array_windows().any(other_operator)
        && (!is_bare || document.is_whole_lines(&fit.words))
}
