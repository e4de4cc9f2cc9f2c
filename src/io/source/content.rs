//! What a reader sees of a file or a page that is one document.

use crate::record::{BLOCK_QUOTES_FIELD, Cell, HIDDEN_TEXT_FIELD, Row};

#[derive(Default)]
pub(crate) struct FileContent {
    pub title: Option<String>,
    pub text: String,
    pub has_hidden_text: bool,
    /// The start and the end, in code points, of each paragraph that a word processor's file marks as a quotation.
    pub block_quotes: Vec<[usize; 2]>,
}

impl FileContent {
    pub fn untitled(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn into_row(self, id: Option<&str>) -> Row {
        let hidden_text = self.has_hidden_text.then(|| (HIDDEN_TEXT_FIELD.into(), Cell::of(&true)));
        let block_quotes =
            (!self.block_quotes.is_empty()).then(|| (BLOCK_QUOTES_FIELD.into(), Cell::of(&self.block_quotes)));
        let other_fields = hidden_text.into_iter().chain(block_quotes).collect();
        Row { id: id.map(|id| Cell::Text(id.into())), title: self.title, text: self.text, other_fields }
    }
}
