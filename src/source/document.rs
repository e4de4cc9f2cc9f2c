//! What every reader makes of its source.

use crate::jsonl::{ObjectWriter, Value};

#[derive(Debug, Clone, Default)]
pub(crate) struct Document {
    pub(crate) id: String,
    pub(crate) text: String,
    pub(crate) title: Option<String>,
    /// The id was a number where it came from, and is written as one.
    pub(crate) numeric_id: bool,
    /// A row's other columns.
    pub(crate) fields: Vec<(String, Cell)>,
}

/// The value in one column of a row.
#[derive(Debug, Clone)]
pub(crate) enum Cell {
    Text(String),
    /// Well-formed JSON, which is written out untouched.
    Json(String),
}

impl Cell {
    pub(super) fn null() -> Self {
        Self::Json("null".into())
    }

    pub(super) fn of(value: &impl serde::Serialize) -> Self {
        serde_json::to_string(value).map_or_else(|_| Self::null(), Self::Json)
    }

    /// Bytes are text if they can be, and Base64 if not.
    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        Self::Text(text.map_or_else(|| BASE64_STANDARD.encode(bytes), str::to_owned))
    }

    /// A string or a number as text. Null is empty; an array or an object has no text.
    pub(crate) fn into_text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            // pandas writes a missing text as NaN.
            Self::Json(json) if json == "null" || json == "NaN" => Some(String::new()),
            Self::Json(json) => Value::parse(&json).filter(|value| value.is_flat()).map(|value| value.to_text().into()),
        }
    }

    pub(super) fn into_json(self) -> String {
        match self {
            Self::Text(text) => serde_json::Value::String(text).to_string(),
            Self::Json(json) => json,
        }
    }

    pub(super) fn as_str(&self) -> &str {
        let (Self::Text(content) | Self::Json(content)) = self;
        content
    }
}

impl Document {
    /// About how much memory the document holds.
    pub(super) fn size(&self) -> usize {
        let fields: usize = self.fields.iter().map(|(name, cell)| name.len() + cell.as_str().len()).sum();
        size_of::<Self>() + self.text.len() + fields
    }

    pub(crate) fn write_line(&self, out: &mut Vec<u8>) {
        let mut object = ObjectWriter::new(out);
        if self.numeric_id {
            object.json("id", &self.id);
        } else {
            object.value("id", &self.id);
        }
        if let Some(title) = &self.title {
            object.value("title", title);
        }
        object.value("text", &self.text);
        for (name, cell) in &self.fields {
            match cell {
                Cell::Text(text) => object.value(name, text),
                Cell::Json(json) => object.json(name, json),
            };
        }
        object.end_line();
    }
}
