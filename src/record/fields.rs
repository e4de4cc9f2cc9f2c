//! Which fields of a record hold its id and its text.

use serde::{Deserialize, Serialize};

use crate::jsonl::ObjectWriter;

pub(super) const ID: &str = "id";
pub(super) const TEXT: &str = "text";

/// Appends the record of a text that did not come as one, without a line feed.
pub(crate) fn write_document(out: &mut Vec<u8>, id: &str, title: Option<&str>, text: &str) {
    let mut record = ObjectWriter::new(out);
    record.value(ID, id);
    if let Some(title) = title {
        record.value("title", title);
    }
    record.value(TEXT, text).end();
}

/// Field names, or dotted paths.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fields {
    pub id: String,
    pub text: String,
}

impl Default for Fields {
    fn default() -> Self {
        Self { id: ID.into(), text: TEXT.into() }
    }
}

/// The names that a user gave, which go before those that a record carries.
#[derive(Debug, Clone, Default)]
pub(crate) struct FieldChoice {
    pub id: Option<String>,
    pub text: Option<String>,
}

impl FieldChoice {
    pub fn over(&self, base: Fields) -> Fields {
        Fields { id: self.id.clone().unwrap_or(base.id), text: self.text.clone().unwrap_or(base.text) }
    }
}

impl From<Fields> for FieldChoice {
    fn from(fields: Fields) -> Self {
        Self { id: Some(fields.id), text: Some(fields.text) }
    }
}
