//! The index file: how it is built, laid out, checked and read. `docs/index-format.md` has the
//! grammar.

mod catalogue;
mod checked;
mod envelope;
mod ids;
mod postings;
mod reader;
mod record_writer;
mod records;
mod repeats;
mod run;
mod shard;
mod sort;
mod verify;
mod writer;

pub(crate) use envelope::{FORMAT, MAGIC};
pub(crate) use ids::{IdSet, id_key};
pub(crate) use postings::Postings;
pub(crate) use reader::IndexFile;
pub(crate) use records::RecordCursor;
pub(crate) use repeats::OnDuplicate;
pub(crate) use shard::PackedList;
pub(crate) use sort::Posting;
pub(crate) use writer::{IndexWriter, Originals, Unpublished};

/// A document's place among those indexed, from 0.
pub(crate) type Doc = u32;

/// The most documents in one index or one run.
pub(crate) const MAX_DOCUMENTS: usize = 1 << 28;

/// The number for the document that follows `count` others.
pub(crate) fn next_doc(count: usize) -> crate::Result<Doc> {
    match count < MAX_DOCUMENTS {
        true => Ok(count as Doc),
        false => Err(crate::Error::new(format!("more than {MAX_DOCUMENTS} documents; split the collection"))),
    }
}
