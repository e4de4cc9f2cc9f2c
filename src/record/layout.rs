//! The usual layouts of chat and instruction data, which give the text of a record that has no `text`.

use crate::jsonl::Value;

/// Every field of any layout, in the order in which their texts are joined.
const FIELDS: [&str; 13] = [
    "system",
    "instruction",
    "prompt",
    "input",
    "context",
    "messages",
    "conversations",
    "output",
    "completion",
    "response",
    "chosen",
    "rejected",
    "content",
];

/// Each layout's required fields and its optional fields. The first layout that fits a record is taken.
///
/// A prompt without its answer is no layout: `dedup` would drop records that differ in a field which it had not read.
const LAYOUTS: [(&[&str], &[&str]); 8] = [
    (&["chosen", "rejected"], &["system", "instruction", "prompt", "input"]),
    (&["messages"], &["system"]),
    (&["conversations"], &["system"]),
    (&["instruction", "output"], &["system", "input", "context"]),
    (&["instruction", "response"], &["system", "input", "context"]),
    (&["prompt", "completion"], &["system"]),
    (&["prompt", "response"], &["system"]),
    (&["content"], &[]),
];

/// Where a message or a block of content has its text, and a call of a tool its arguments.
const MESSAGE_PATHS: [&str; 4] = ["content", "value", "text", "tool_calls[].function.arguments"];

/// The fields that a text was taken from, as a bit for each of [`FIELDS`]. The default has none.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Layout(u16);

impl Layout {
    /// The layout of a record or a table that `has` some fields.
    pub fn of(has: impl Fn(&str) -> bool) -> Option<Self> {
        let (required, optional) = LAYOUTS.iter().find(|(required, _)| required.iter().all(|name| has(name)))?;
        let is_taken = |name: &&str| required.contains(name) || optional.contains(name) && has(name);
        Some(Self(FIELDS.iter().enumerate().map(|(bit, name)| u16::from(is_taken(name)) << bit).sum()))
    }

    pub fn fields(self) -> impl Iterator<Item = &'static str> {
        FIELDS.into_iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| name)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Visits the texts in a layout's field, which holds a string, a message, or an array of either.
/// A tool's arguments may be an object, whose JSON is then the text.
pub(crate) fn for_each_message_text<'a>(value: Value<'a>, visit: &mut dyn FnMut(Value<'a>)) {
    if value.is_string() {
        visit(value);
    } else if let Some(message) = value.as_object() {
        let [texts @ .., arguments] = MESSAGE_PATHS;
        texts.iter().filter_map(|name| message.get(name)).for_each(|text| for_each_message_text(text, visit));
        message
            .for_each_at(arguments, &mut |given| (!given.is_null()).then_some(given).into_iter().for_each(&mut *visit));
    } else {
        value.items().for_each(|item| for_each_message_text(item, visit));
    }
}
