//! What makes two documents the very same, whatever analysis leaves of them.

use crate::index::{Doc, id_key};
use crate::jsonl::Value;
use crate::record::Document;
use crate::search::Hit;

#[derive(Debug, Clone)]
pub(crate) enum Identity {
    Text,
    Field(String),
}

impl Identity {
    /// None for a text that is blank or a field that is missing, which is the same as nothing else.
    pub(crate) fn key(&self, document: &Document) -> Option<u128> {
        let value = match self {
            Self::Text => document.text_value(),
            Self::Field(name) => document.record.object.find(name).filter(|value| !value.is_null())?,
        };
        let text = value.to_text();
        (!text.trim().is_empty()).then(|| id_key(Value::Text(&text)))
    }
}

/// The match with an identical document, which has no n-grams to count.
pub(crate) fn identical(doc: Doc) -> Hit {
    Hit { doc, shared: 0, query_size: 0, match_size: 0, score: 1.0 }
}
