//! Which fields give the text of a record that has no `text`: a usual layout of chat and instruction data, or a field
//! of a usual name.

use crate::jsonl::{Object, Value};

/// Every field of any layout, in the order in which their texts are joined.
const FIELDS: [&str; 17] = [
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
    "body",
    "full_text",
    "fulltext",
    "text",
];

/// Where there is no `text`, the only field or column with one of these names is taken for it.
pub(crate) const TEXT_SYNONYMS: [&str; 4] = ["body", "content", "full_text", "fulltext"];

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
pub(crate) struct Layout(u32);

impl Layout {
    /// The layout of a record or a table that `has` some fields.
    pub fn of(has: impl Fn(&str) -> bool) -> Option<Self> {
        let (required, optional) = LAYOUTS.iter().find(|(required, _)| required.iter().all(|name| has(name)))?;
        let is_taken = |name: &&str| required.contains(name) || optional.contains(name) && has(name);
        Some(Self::of_fields(is_taken))
    }

    /// The layout of a record whose fields have the names of a layout exactly.
    pub(super) fn of_exact_names(object: &Object) -> Option<Self> {
        Self::of(|name| object.get(name).is_some_and(|value| !value.is_null()))
    }

    /// The layout of a record that is read as a table's row would be, with names in any case.
    pub(super) fn of_loose_names(object: &Object) -> Option<Self> {
        match evident_text_name(|name| find_loosely(object, name).is_some()) {
            Some(evident) => Some(Self::of_fields(|&name| name == evident)),
            None => Self::of(|name| {
                !TEXT_SYNONYMS.contains(&name) && find_loosely(object, name).is_some_and(|(_, value)| !value.is_null())
            }),
        }
    }

    fn of_fields(is_taken: impl Fn(&&str) -> bool) -> Self {
        Self(FIELDS.iter().enumerate().map(|(bit, name)| u32::from(is_taken(name)) << bit).sum())
    }

    /// The note that tells a user of this choice. `text` in another case needs none.
    pub fn note(self) -> Option<String> {
        let names = Vec::from_iter(self.fields().filter(|&name| name != "text").map(|name| format!("{name:?}")));
        (!names.is_empty())
            .then(|| format!("the text is taken from {}; --text-field names other fields", names.join(", ")))
    }

    pub fn fields(self) -> impl Iterator<Item = &'static str> {
        FIELDS.into_iter().enumerate().filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| name)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The name of the text in a record or a table that `has` some fields: `text`, or else the only synonym that it has.
pub(crate) fn evident_text_name(has: impl Fn(&str) -> bool) -> Option<&'static str> {
    let mut synonyms = TEXT_SYNONYMS.into_iter().filter(|synonym| has(synonym));
    if has("text") { Some("text") } else { synonyms.next().filter(|_| synonyms.next().is_none()) }
}

/// The field called `name` or, failing that, the first so called in any case and with any space around it. Gives the
/// name as the record writes it, and the value.
pub(super) fn find_loosely<'o, 'a>(object: &'o Object<'a>, name: &str) -> Option<(&'o str, Value<'a>)> {
    let members = || object.members().iter();
    let exact = members().rfind(|member| member.name == name);
    let member = exact.or_else(|| members().find(|member| member.name.trim().eq_ignore_ascii_case(name)))?;
    Some((&member.name, member.value))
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
