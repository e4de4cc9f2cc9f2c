//! A document that did not come as a JSON line: a file, a page, a table's row, or a caller's string.

use std::sync::Arc;

use super::Document;
use super::fields::{ID, TEXT};
use crate::error::Result;
use crate::jsonl::{Object, Record, Value};

/// True in the record of a file that had hidden text.
pub(crate) const HIDDEN_TEXT_FIELD: &str = "hidden_text";
/// In the record of a docx or odt file: the code points of its block quotations, as an array of `[start, end]`.
pub(crate) const BLOCK_QUOTES_FIELD: &str = "block_quotes";
/// In the record of a file whose id has folders above its operand: the id without those folders. Reports show this.
pub(crate) const FILE_FIELD: &str = "file";

/// Owns the fields that a [`Document`] borrows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    /// Without one, the row is known by its position.
    pub id: Option<Cell>,
    pub title: Option<String>,
    pub text: String,
    pub other_fields: Vec<(String, Cell)>,
}

impl Row {
    pub fn new(id: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: Some(Cell::Text(id.into())), text: text.into(), ..Self::default() }
    }

    /// About how much it holds besides itself.
    pub fn bytes(&self) -> usize {
        let field = |(name, Cell::Text(cell) | Cell::Json(cell)): &(String, Cell)| name.len() + cell.len();
        self.text.len() + self.other_fields.iter().map(field).sum::<usize>()
    }

    #[cfg(feature = "sources")]
    pub fn add_if_lacking(&mut self, field: &(String, Cell)) {
        if self.object().get(&field.0).is_none() {
            self.other_fields.push(field.clone());
        }
    }

    pub fn object(&self) -> Object<'_> {
        self.object_with(&self.text)
    }

    fn object_with<'a>(&'a self, text: &'a str) -> Object<'a> {
        let id = self.id.as_ref().map(|id| (ID, id.value()));
        let title = self.title.as_deref().map(|title| ("title", Value::Text(title)));
        let others = self.other_fields.iter().map(|(name, cell)| (name.as_str(), cell.value()));
        id.into_iter().chain(title).chain([(TEXT, Value::Text(text))]).chain(others).collect()
    }

    pub fn document(&self) -> Result<Document<'_>> {
        Document::read(Record::new(self.object(), 0), &Default::default())
    }
}

/// Consecutive rows, each with its file. A row that could not be read is None, and keeps its position.
#[derive(Default)]
pub(crate) struct RowBatch {
    pub rows: Vec<(Arc<str>, Option<Row>)>,
    /// The texts of the rows, if they lie in a caller's memory and not in the rows.
    pub texts: Option<Box<dyn TextColumn>>,
}

pub(crate) trait TextColumn: Send {
    fn text(&self, row: usize) -> &str;
}

impl RowBatch {
    /// About how much text makes a batch.
    pub const BYTES: usize = 128 << 10;

    pub fn text(&self, at: usize) -> Option<&str> {
        let row = self.rows[at].1.as_ref()?;
        Some(self.texts.as_ref().map_or(&row.text, |texts| texts.text(at)))
    }

    pub fn object(&self, at: usize) -> Option<Object<'_>> {
        Some(self.rows[at].1.as_ref()?.object_with(self.text(at)?))
    }
}

/// An owned [`Value`].
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) enum Cell {
    Text(String),
    /// Well-formed JSON, which is written out untouched.
    Json(String),
}

impl Cell {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::Text(text),
            Self::Json(json) => Value::Json(json),
        }
    }
}

impl From<Value<'_>> for Cell {
    fn from(value: Value) -> Self {
        match value {
            Value::Text(text) => Self::Text(text.to_owned()),
            other => Self::Json(other.json().into_owned()),
        }
    }
}
