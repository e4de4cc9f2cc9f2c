//! What the user can say about how sources are read.

use std::time::Duration;

use encoding_rs::Encoding;

use super::format::FileFormat;
use crate::record::ReadOptions;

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
    /// For a benchmark: the names that its column of questions may have, the likeliest first.
    pub(crate) question_columns: Vec<String>,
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
            question_columns: Vec::new(),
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
        self.question_columns = options.question_columns.clone();
        self.max_size = options.max_record;
    }

    /// The flag that names a table's column of text.
    pub(super) fn text_flag(&self) -> &'static str {
        if self.question_columns.is_empty() { "--text-field" } else { "--question" }
    }
}
