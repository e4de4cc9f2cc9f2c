//! The ids and records of a run's documents, wherever they came from.

use crate::error::Result;
use crate::index::{Doc, IndexFile, RecordCursor};
use crate::jsonl::Value;
use crate::record::{Document, DocumentStore, LazyDocument};

pub(super) enum Records {
    /// With the number of records in the operands before it.
    Index(Box<IndexFile>, u64),
    /// Absent if the run has no use for them.
    Store(Option<Box<DocumentStore>>),
}

/// The buffers that a record is read into.
#[derive(Default)]
pub(super) struct Cursor(RecordCursor, Vec<u8>);

#[derive(Default)]
pub(super) struct Originals {
    /// As JSON.
    pub ids: Vec<Box<str>>,
    /// Each with the number of its first document.
    pub parts: Vec<(Doc, Records)>,
}

impl Originals {
    pub fn id(&self, doc: Doc) -> Value<'_> {
        Value::Json(&self.ids[doc as usize])
    }

    pub fn get<'a>(&'a self, doc: Doc, cursor: &'a mut Cursor) -> Result<Document<'a>> {
        let (first, records) = &self.parts[self.parts.partition_point(|part| part.0 <= doc) - 1];
        match records {
            Records::Index(index, before) => indexed(index, *before, doc - first, cursor),
            Records::Store(store) => {
                store.as_ref().expect("the job asked for records").get((doc - first) as usize, &mut cursor.1)?.parse()
            }
        }
    }

    /// See [`IndexFile::check_unchanged`].
    pub fn check_unchanged(&self) -> Result<()> {
        self.parts
            .iter()
            .try_for_each(|part| if let Records::Index(index, _) = &part.1 { index.check_unchanged() } else { Ok(()) })
    }
}

pub(super) fn indexed<'a>(index: &'a IndexFile, before: u64, doc: Doc, cursor: &'a mut Cursor) -> Result<Document<'a>> {
    let mut document = LazyDocument::Indexed { json: cursor.0.get(index, doc)?, fields: index.fields(doc)? }.parse()?;
    document.record.position = before + u64::from(doc) + 1;
    Ok(document)
}
