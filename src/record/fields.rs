//! How records are read: which fields hold the id and the text, and what to do with bad ones.

use serde::{Deserialize, Serialize};

pub(super) const ID: &str = "id";
pub(super) const TEXT: &str = "text";

#[derive(Debug, Clone)]
pub(crate) struct ReadOptions {
    pub fields: FieldChoice,
    /// Whether a record or a table that lacks the named text fields is read as if none had been named.
    pub may_lack_fields: bool,
    pub name_fields: Option<super::NameFields>,
    pub skip_bad: bool,
    /// The most bytes in a record, a row or a file that is one document, after decompression.
    pub max_record: usize,
    /// Documents with fewer whitespace-separated words are dropped.
    pub min_words: usize,
    pub table_use: TableUse,
    /// Whether the tally gets a digest of the records.
    pub wants_digest: bool,
    pub file_log: Option<super::FileLog>,
    /// Present if this is a piece of a larger input, whose tally is reported by whoever has all the pieces.
    pub piece: Option<PieceStart>,
}

/// What a table's rows are read for, which says whether the table needs a column of text.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum TableUse {
    Documents,
    /// For `dedup --key`. A table without a text serves if it has one of these columns.
    Keys(Vec<String>),
    /// For a benchmark. Every column is a field and none is the text. One of these names marks the header.
    Items(Vec<String>),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct PieceStart {
    /// The number of records of the whole input that come before this piece.
    pub records_before: u64,
    /// The number of lines of the piece's own file that come before this piece.
    pub lines_before: u64,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            fields: FieldChoice::default(),
            may_lack_fields: false,
            name_fields: None,
            skip_bad: false,
            max_record: 256 << 20,
            min_words: 0,
            table_use: TableUse::Documents,
            wants_digest: false,
            file_log: None,
            piece: None,
        }
    }
}

/// Field names, or dotted paths.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fields {
    pub id: String,
    /// Several are on a line each, which is how an index of format 1 can hold them.
    pub text: String,
}

impl Fields {
    pub fn text_paths(&self) -> impl Iterator<Item = &str> {
        self.text.split('\n')
    }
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
