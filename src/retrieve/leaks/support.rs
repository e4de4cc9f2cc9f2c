//! What must stand beside a question that is too short or too common to identify its item.

use std::ops::Range;

/// The most words between a short question and the choice or answer that confirms it, or between two choices: enough
/// for "The correct answer is (B)".
const MAX_GAP: usize = 6;
/// The most words of a choice, an answer or an instruction that are compared with a document. Those nearest to the
/// question are taken.
const COMPARED_WORDS: usize = 12;
/// A choice, an answer or an instruction of this many words is unlikely to stand beside the question by chance.
const TELLING_WORDS: usize = 3;

/// A choice, an answer or another short field of a benchmark item, which confirms a short question if it stands beside
/// it.
struct SupportValue {
    first_words: Vec<u64>,
    length: usize,
    is_choice: bool,
}

#[derive(Default)]
pub(super) struct Support {
    values: Vec<SupportValue>,
    /// The last words of the instructions before the question, and the first words of those after it.
    instructions: [Vec<u64>; 2],
    /// Whether other quizzes may have the same question, such as "Which of these is true?". Such a question is
    /// confirmed only by two of its choices, or by one value of [`TELLING_WORDS`] words.
    pub is_generic: bool,
}

impl SupportValue {
    /// Whether a document's `words` start with this value. One word in four of the value may differ.
    fn opens(&self, words: &[u64]) -> bool {
        let same = self.first_words.iter().zip(words).filter(|(ours, theirs)| ours == theirs).count();
        same >= self.first_words.len() - self.first_words.len() / 4
    }

    /// Looks for this value within [`MAX_GAP`] words of the start of `words`. For each place where it is found, yields
    /// the words that follow it.
    fn rests<'a>(&self, words: &'a [u64]) -> impl Iterator<Item = &'a [u64]> {
        let starts = (0..=MAX_GAP.min(words.len())).filter(|&gap| self.opens(&words[gap..]));
        starts.map(|gap| words.get(gap + self.length..).unwrap_or_default())
    }
}

impl Support {
    pub fn add_value(&mut self, mut words: Vec<u64>, is_choice: bool) {
        let length = words.len();
        words.truncate(COMPARED_WORDS);
        self.values.extend((length > 0).then_some(SupportValue { first_words: words, length, is_choice }));
    }

    pub fn set_instructions(&mut self, before: &[u64], after: &[u64]) {
        let nearest =
            [&before[before.len().saturating_sub(COMPARED_WORDS)..], &after[..after.len().min(COMPARED_WORDS)]];
        self.instructions = nearest.map(|words| if words.len() >= TELLING_WORDS { words.to_vec() } else { Vec::new() });
    }

    /// Whether the item has no choice, answer or other value that could confirm its question.
    pub fn is_bare(&self) -> bool {
        self.values.is_empty()
    }

    /// Whether a choice, an answer or the instructions of the item stand beside its question, which takes up the range
    /// `place` of a document's `words`.
    pub fn stands_at(&self, place: &Range<usize>, words: &[u64]) -> bool {
        let (before, after) = (&words[..place.start], &words[place.end..]);
        let [leading, trailing] = &self.instructions;
        let has_instruction =
            !leading.is_empty() && before.ends_with(leading) || !trailing.is_empty() && after.starts_with(trailing);
        let choices = || self.values.iter().enumerate().filter(|(_, value)| value.is_choice);
        let is_enough = |(number, value): (usize, &SupportValue)| {
            let has_second_choice =
                |rest| choices().any(|(other, choice)| other != number && choice.rests(rest).next().is_some());
            (value.rests(after)).any(|rest| {
                !self.is_generic || value.length >= TELLING_WORDS || value.is_choice && has_second_choice(rest)
            })
        };
        has_instruction && !self.is_generic || self.values.iter().enumerate().any(is_enough)
    }
}
