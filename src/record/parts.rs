//! Text that comes from several fields or messages is in parts, which a blank line joins into one text.

use std::ops::Range;

use crate::jsonl::Value;

/// What stands between two parts of a text.
pub(super) const BETWEEN: &str = "\n\n";

/// The field in which a table's row gives the bytes of each part, since its `text` is joined already.
pub(crate) const PARTS_FIELD: &str = "_retold_parts";

/// A text that is being joined from its parts.
#[derive(Clone, Default)]
pub(crate) struct JoinedText {
    pub text: String,
    /// The bytes of `text` that each part takes.
    pub parts: Vec<Range<usize>>,
}

impl JoinedText {
    /// Appends a part, unless it is blank.
    pub fn push(&mut self, part: &str) {
        if is_blank(part) {
            return;
        }
        self.text.push_str(if self.parts.is_empty() { "" } else { BETWEEN });
        self.parts.push(self.text.len()..self.text.len() + part.len());
        self.text.push_str(part);
    }

    /// The value of [`PARTS_FIELD`].
    pub fn lengths_json(&self) -> String {
        serde_json::Value::from_iter(self.parts.iter().map(Range::len)).to_string()
    }
}

pub(super) fn is_blank(part: &str) -> bool {
    part.trim_start().is_empty()
}

/// The parts of `text` by the value of [`PARTS_FIELD`]. None if they do not fit, because the text was edited since.
pub(super) fn split_by_lengths(text: &str, lengths: Value) -> Option<Vec<Range<usize>>> {
    let (mut parts, mut start) = (Vec::new(), 0_usize);
    for length in lengths.items() {
        let end = start.checked_add(length.json().parse().ok()?)?;
        text.get(end..).filter(|rest| rest.is_empty() || rest.starts_with(BETWEEN))?;
        parts.push(start..end);
        start = end + BETWEEN.len();
    }
    (start == text.len() + BETWEEN.len()).then_some(parts)
}
