//! Cells from the values of databases and Parquet files.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::jsonl::Value;
use crate::record::Cell;

impl Cell {
    pub(super) fn null() -> Self {
        Value::NULL.into()
    }

    pub(crate) fn of(value: &impl serde::Serialize) -> Self {
        serde_json::to_string(value).map_or_else(|_| Self::null(), Self::Json)
    }

    /// Bytes are text if they can be, and Base64 if not.
    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        Self::Text(text.map_or_else(|| BASE64_STANDARD.encode(bytes), str::to_owned))
    }

    /// A string or a number as text. Null is empty; an array or an object has no text.
    pub(super) fn into_text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            // pandas writes a missing text as NaN.
            Self::Json(json) if json == "null" || json == "NaN" => Some(String::new()),
            Self::Json(_) => self.value().is_flat().then(|| self.value().to_text().into_owned()),
        }
    }

    pub(super) fn as_str(&self) -> &str {
        let (Self::Text(content) | Self::Json(content)) = self;
        content
    }
}
