//! The index: how it is built, laid out, checked, read and appended to. `docs/index-format.md` has the grammar.
//!
//! An index is a list of immutable segments. A document segment holds the ids, records and n-gram sets of some
//! documents, and a position segment holds where their words stand. Every search reads segments, whether they lie in an
//! index file or were made for one run from raw documents.

mod append;
mod batch;
mod catalogue;
mod checked;
mod envelope;
mod file;
mod ids;
mod manifest;
mod packed;
mod positions;
mod postings;
mod record_writer;
mod records;
mod repeats;
mod reposition;
mod run;
mod segment;
mod shard;
mod sort;
mod table;
mod verify;
mod writer;

pub(crate) use catalogue::EDGE_NGRAMS;
pub(crate) use envelope::{decoded, encoded};
pub(crate) use file::OpenIndex;
pub(crate) use ids::{IdSet, id_key};
pub(crate) use manifest::MAGIC;
pub(crate) use positions::{
    PositionBuffers, PositionRecipe, PositionSegment, SEED_WORDS, SEPARATOR, SeedKind, WordEntry, for_each_seed,
};
pub(crate) use postings::Postings;
pub(crate) use records::RecordCursor;
pub(crate) use repeats::OnDuplicate;
pub(crate) use segment::DocumentSegment;
pub(crate) use shard::PackedList;
pub(crate) use sort::Posting;
pub(crate) use table::TableBuffers;
pub(crate) use writer::{IndexWriter, Originals, Sections, Unpublished};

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
