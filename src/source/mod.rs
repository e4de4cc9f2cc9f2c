//! Documents from where they live.

use crate::error::{Error, Result};

pub(crate) struct Document {
    pub id: String,
    pub text: String,
    pub title: Option<String>,
}

pub(crate) fn operand_bytes(operand: &str) -> Result<Vec<u8>> {
    std::fs::read(operand).map_err(|error| Error::io(operand, error))
}

pub(crate) fn operand_document(operand: &str) -> Result<Document> {
    let text = String::from_utf8(operand_bytes(operand)?).map_err(|_| Error::new("not UTF-8").context(operand))?;
    Ok(Document { id: operand.to_owned(), text, title: None })
}
