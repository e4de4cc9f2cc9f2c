//! What must stand beside a question that is too short or too common to identify its item.

use std::ops::Range;

/// The most words between a question and its support, or between two choices: enough for "The correct answer is (B)".
const MAX_GAP: usize = 6;
/// A longer value or instruction is compared by this many words, those nearest to the question.
const COMPARED_WORDS: usize = 12;
/// A value or an instruction of this many words is unlikely to stand beside the question by chance.
const TELLING_WORDS: usize = 3;

/// A choice, an answer or another value of the item.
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
    /// For a stem that other quizzes may have too, such as "Which of these is true?". Only two choices will do, or one
    /// value of [`TELLING_WORDS`].
    pub is_generic: bool,
}

impl SupportValue {
    /// Whether `words` start with the value. One word in four of it may be another.
    fn opens(&self, words: &[u64]) -> bool {
        let same = self.first_words.iter().zip(words).filter(|(ours, theirs)| ours == theirs).count();
        same >= self.first_words.len() - self.first_words.len() / 4
    }

    /// The words after each place at which the value starts, within [`MAX_GAP`] of the start of `words`.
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

    /// Whether the item has no value that could stand beside its question.
    pub fn is_bare(&self) -> bool {
        self.values.is_empty()
    }

    /// Whether the question, which takes up this `place` in a document's `words`, has its support there.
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
