//! A benchmark item: a test question with its choices and answers, in the same form for every kind of benchmark file.

use std::ops::Range;

use crate::record::Cell;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Item {
    pub benchmark: usize,
    pub id: Cell,
    pub question: String,
    pub choices: Vec<String>,
    /// The answers that are in words of their own, and not a choice or a quotation from the item's passage.
    pub answers: Vec<String>,
    /// Every other short value, such as a label.
    pub others: Vec<String>,
}

/// A benchmark item as one text, for the pairs of `--dropped`: the question, the choices and the answers.
pub(crate) struct ItemText {
    pub text: String,
    /// The byte range in `text` of each choice. `answers` has the same for each answer.
    pub(super) choices: Vec<Range<usize>>,
    pub(super) answers: Vec<Range<usize>>,
}

impl Item {
    pub fn text(&self) -> ItemText {
        let mut text = self.question.clone();
        let mut append = |values: &[String]| {
            let place = |(at, value): (usize, &String)| {
                text.extend([if at == 0 { "\n\n" } else { "\n" }, value]);
                text.len() - value.len()..text.len()
            };
            values.iter().enumerate().map(place).collect()
        };
        let (choices, answers) = (append(&self.choices), append(&self.answers));
        ItemText { text, choices, answers }
    }
}
