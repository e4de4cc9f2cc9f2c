//! What the user can say about how sources are read.

use std::time::Duration;

use encoding_rs::Encoding;

use super::format::FileFormat;
use crate::record::{NameFields, ReadOptions, TableUse};

#[derive(Clone)]
pub(crate) struct SourceOptions {
    pub(crate) format: Option<FileFormat>,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) main_text: bool,
    /// The text column of a table holds HTML.
    pub(crate) html_column: bool,
    pub(crate) id_field: Option<String>,
    /// With none, the evident column is the text.
    pub(crate) text_fields: Vec<String>,
    /// See [`ReadOptions::may_lack_fields`].
    pub(crate) may_lack_fields: bool,
    pub(crate) name_fields: Option<NameFields>,
    pub(crate) table_use: TableUse,
    pub(crate) rows: RowQuery,
    /// The most bytes in a document or a row, after decompression.
    pub(crate) max_size: usize,
    pub(crate) timeout: Duration,
}

/// Which rows of a database to read.
#[derive(Clone)]
pub(crate) enum RowQuery {
    /// Those of the one table that has a text column.
    Evident,
    Table(String),
    Query(String),
}

impl Default for SourceOptions {
    fn default() -> Self {
        Self {
            format: None,
            encoding: None,
            main_text: false,
            html_column: false,
            id_field: None,
            text_fields: Vec::new(),
            may_lack_fields: false,
            name_fields: None,
            table_use: TableUse::Documents,
            rows: RowQuery::Evident,
            max_size: ReadOptions::default().max_record,
            timeout: Duration::from_secs(30),
        }
    }
}

impl SourceOptions {
    pub(super) fn follow(&mut self, options: &ReadOptions) {
        self.id_field = options.fields.id.clone();
        self.text_fields = options.fields.text.iter().flat_map(|paths| paths.split('\n')).map(Into::into).collect();
        self.may_lack_fields = options.may_lack_fields;
        self.name_fields = options.name_fields.clone();
        self.table_use = options.table_use.clone();
        self.max_size = options.max_record;
    }

    /// The flag that names a table's column of text.
    pub(super) fn text_flag(&self) -> &'static str {
        if self.is_benchmark() { "--question" } else { "--text-field" }
    }

    pub(super) fn is_benchmark(&self) -> bool {
        matches!(self.table_use, TableUse::Items(_))
    }
}
