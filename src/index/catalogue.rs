//! What a document segment knows apart from its n-grams: the metadata, and each document's size, id and record.

use serde::{Deserialize, Serialize};

use super::envelope::PageWriter;
use super::record_writer::{RecordSection, RecordWriter};
use super::table::HashTable;
use super::{Doc, next_doc};
use crate::context::Context;
use crate::error::Result;
use crate::record::Fields;
use crate::sys::{Budget, Spool};

/// The top bit of a document's stored number of n-grams. It is set if the document has too few tokens for a whole
/// n-gram.
pub(super) const SHORT: u32 = 1 << 31;

/// The most n-grams that one field or message of a record may have, when it is analysed alone, that the record's whole
/// joined text lacks. That can happen at its two ends, where a sign may count as an operator only if the part stands
/// alone.
pub(crate) const EDGE_NGRAMS: u32 = 2;

/// The metadata of a document segment, as it is stored. The order of these fields is part of the format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct SegmentMetadata {
    pub recipe: String,
    pub documents: u32,
    /// The number of records that were read for the segment, skipped records included. Documents that are appended
    /// without an id are numbered on from here.
    pub records_read: u64,
    pub ngrams: u64,
    pub postings: u64,
    pub short_documents: u32,
    /// The fewest n-grams of any document that has some.
    pub least_size: u32,
    pub shard_bits: u32,
    pub shard_table: u64,
    pub sizes: u64,
    pub id_ends: u64,
    pub ids: u64,
    pub records: Option<RecordSection>,
    /// The names of the id and text fields. Each entry applies from its document on, up to the next entry.
    pub fields: Vec<(Doc, Fields)>,
}

/// What format 2 adds to a segment's metadata. The order of these fields is part of the format.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct SegmentTables {
    /// A table of the hashes of the documents' ids, by which an append finds a repeated id without reading all ids.
    pub ids: Option<HashTable>,
    /// For a state of `dedup`: a label that says what was hashed (texts, `--key` values or runs of words), and a table
    /// from those hashes to documents.
    pub keys: Option<(String, HashTable)>,
    /// Whether some document's stored set may lack more than [`EDGE_NGRAMS`] of the n-grams of one of its fields or
    /// messages. That happens when a user edits the tokens of such a record.
    pub lacks_part_ngrams: bool,
}

/// What a segment stores of one document that is being added, apart from its n-grams.
pub(super) struct CatalogueEntry<'a> {
    /// The document's id, as JSON.
    pub id: &'a [u8],
    pub size: u32,
    pub short: bool,
    pub fields: &'a Fields,
    /// The document's original record, as JSON. It is unused if the index keeps no records.
    pub record: &'a [u8],
}

/// Collects the sizes, ids and records of a segment's documents while the segment is built.
pub(super) struct Catalogue {
    pub metadata: SegmentMetadata,
    sizes: Spool,
    id_ends: Spool,
    ids: Spool,
    records: Option<RecordWriter>,
}

impl Catalogue {
    pub fn new(metadata: SegmentMetadata, keep_records: bool, budget: &Budget, cx: &Context) -> Result<Self> {
        let spool = || Spool::new(budget.share(8));
        let records = keep_records.then(|| RecordWriter::new(&budget.share(2), cx)).transpose()?;
        Ok(Self { metadata, sizes: spool()?, id_ends: spool()?, ids: spool()?, records })
    }

    pub fn add(&mut self, entry: &CatalogueEntry) -> Result<Doc> {
        let metadata = &mut self.metadata;
        let doc = next_doc(metadata.documents as usize)?;
        metadata.documents += 1;
        metadata.short_documents += u32::from(entry.short);
        if entry.size > 0 && (metadata.least_size == 0 || entry.size < metadata.least_size) {
            metadata.least_size = entry.size;
        }
        if metadata.fields.last().is_none_or(|(_, last)| last != entry.fields) {
            metadata.fields.push((doc, entry.fields.clone()));
        }
        self.sizes.append(&(entry.size | if entry.short { SHORT } else { 0 }).to_le_bytes())?;
        self.ids.append(entry.id)?;
        self.id_ends.append(&(self.ids.len() as u64).to_le_bytes())?;
        self.records.as_mut().map_or(Ok(()), |records| records.add(entry.record))?;
        Ok(doc)
    }

    pub fn write(self, writer: &mut PageWriter) -> Result<SegmentMetadata> {
        Ok(SegmentMetadata {
            sizes: writer.section(self.sizes)?,
            id_ends: writer.section(self.id_ends)?,
            ids: writer.section(self.ids)?,
            records: self.records.map(|records| records.finish(writer)).transpose()?,
            ..self.metadata
        })
    }
}
