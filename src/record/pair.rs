//! Pairs that carry their documents, as later stages read them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::document::text_field;
use super::{FieldChoice, Fields, STAMP_FIELD};
use crate::error::{Error, Result};
use crate::jsonl::{Object, Value};

/// A pair's `_retold` field: how the pair was found. Pairs from other programs have none of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PairSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipe: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
    pub query_fields: Fields,
    pub match_fields: Fields,
}

/// One of a pair's two documents.
pub(crate) struct Side<'a> {
    /// From the pair, or else from the document.
    pub id: Option<Value<'a>>,
    /// The document as it was written.
    pub json: Value<'a>,
    pub object: Object<'a>,
    text: Option<Value<'a>>,
}

impl<'a> Side<'a> {
    fn read(pair: &Object<'a>, id: &str, document: &str, fields: &Fields) -> Result<Self> {
        let Some(json) = pair.get(document) else {
            return Err(Error::new(match Pair::is_pair(pair, fields) {
                true => "the pair comes without its documents: add --with-docs to the command that wrote it",
                false => "this is not a pair: pairs come from `query --with-docs`",
            }));
        };
        let not_object = || Error::bad_record(format!("\"{document}\" is {}, not an object", json.describe()));
        let object = json.as_object().ok_or_else(not_object)?;
        let text = text_field(&object, fields).map_err(|error| error.context(document))?;
        Ok(Self { id: pair.get(id).or_else(|| object.find(&fields.id)), json, object, text })
    }

    pub fn has_text_field(&self) -> bool {
        self.text.is_some()
    }

    /// Whether the text is missing or null.
    pub fn lacks_text(&self) -> bool {
        self.text.is_none_or(Value::is_null)
    }

    /// Empty if the text is missing or null.
    pub fn text(&self) -> Cow<'a, str> {
        self.text.filter(|text| !text.is_null()).map_or("".into(), Value::to_text)
    }
}

pub(crate) struct Pair<'a> {
    pub query: Side<'a>,
    pub matched: Side<'a>,
    pub settings: PairSettings,
}

impl<'a> Pair<'a> {
    /// Tells pairs, with or without their documents, from documents.
    pub fn is_pair(object: &Object, fields: &Fields) -> bool {
        let has = |name| object.get(name).is_some();
        has("query_doc") && has("match_doc") || has("query") && has("match") && object.find(&fields.text).is_none()
    }

    pub fn read(object: &Object<'a>, choice: &FieldChoice) -> Result<Self> {
        let mut settings: PairSettings = object
            .get(STAMP_FIELD)
            .map_or(Ok(PairSettings::default()), |stamp| serde_json::from_str(stamp.json()))
            .map_err(|_| Error::bad_record(format!("\"{STAMP_FIELD}\" is not as query writes it")))?;
        settings.query_fields = choice.over(settings.query_fields);
        settings.match_fields = choice.over(settings.match_fields);
        Ok(Self {
            query: Side::read(object, "query", "query_doc", &settings.query_fields)?,
            matched: Side::read(object, "match", "match_doc", &settings.match_fields)?,
            settings,
        })
    }
}
