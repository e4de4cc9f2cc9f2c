//! An open document segment. Opening reads only its footer and metadata; the rest is read in place, as it is needed.

use std::ops::Range;
use std::sync::Arc;

use super::catalogue::{SHORT, SegmentMetadata, SegmentTables};
use super::checked::{CheckedBytes, MappedFile};
use super::envelope::decoded;
use super::record_writer::RecordSection;
use super::shard::{Geometry, PackedList, ShardInfo, ShardLayout};
use super::sort::digit;
use super::table::{HashTable, TableBuffers};
use super::{Doc, MAX_DOCUMENTS};
use crate::analysis::recipe::Recipe;
use crate::error::{Error, ErrorKind, Result};
use crate::jsonl::Value;
use crate::record::Fields;
use crate::sys::simd::prefetch;

/// The number of n-grams that are looked up together, so that their cache misses overlap.
const LOOKUP_BATCH: usize = 32;

/// The ids, records and n-gram sets of some documents, which it numbers from 0.
pub(crate) struct DocumentSegment {
    file: Arc<CheckedBytes>,
    metadata: SegmentMetadata,
    pub(super) tables: SegmentTables,
    recipe: Recipe,
}

impl DocumentSegment {
    /// Opens the segment at `extent` in a file of this `format`.
    pub(super) fn open(file: &Arc<MappedFile>, extent: Range<usize>, format: u32) -> Result<Self> {
        let (checked, place) = CheckedBytes::open(file, extent)?;
        let is_plausible = |(metadata, tables): &(SegmentMetadata, SegmentTables)| {
            metadata.documents as usize <= MAX_DOCUMENTS.min(checked.raw().len() / 12)
                && metadata.shard_bits <= 32
                && metadata.records_read < 1 << 48
                && tables.ids.iter().chain(tables.keys.iter().map(|keys| &keys.1)).all(HashTable::is_plausible)
        };
        let read = match format {
            1 => decoded(&file.bytes[place])
                .map(|metadata| (metadata, SegmentTables { lacks_part_ngrams: true, ..Default::default() })),
            _ => decoded(&file.bytes[place]),
        };
        let (metadata, tables) = read.filter(is_plausible).ok_or_else(|| checked.damaged("its metadata is wrong"))?;
        let unknown = |error: Error| error.at(&file.name).with_kind(ErrorKind::BadIndex);
        Ok(Self { recipe: metadata.recipe.parse().map_err(unknown)?, file: Arc::new(checked), metadata, tables })
    }

    /// The name of the index that the segment belongs to.
    pub fn name(&self) -> &str {
        self.file.name()
    }

    pub fn recipe(&self) -> Recipe {
        self.recipe
    }

    pub fn documents(&self) -> Doc {
        self.metadata.documents
    }

    pub fn ngrams(&self) -> u64 {
        self.metadata.ngrams
    }

    pub fn postings(&self) -> u64 {
        self.metadata.postings
    }

    /// How many documents have too few tokens for a whole n-gram.
    pub fn short_documents(&self) -> u32 {
        self.metadata.short_documents
    }

    /// The fewest n-grams of any document that has some.
    pub fn least_size(&self) -> u32 {
        self.metadata.least_size
    }

    pub fn records_read(&self) -> u64 {
        self.metadata.records_read
    }

    /// The bytes of the segment after its shard table. In format 1, those are the log of `dedup --state`.
    pub(super) fn after_shard_table(&self) -> Result<&[u8]> {
        self.file.rest_of_body(self.metadata.shard_table.saturating_add(ShardInfo::BYTES << self.metadata.shard_bits))
    }

    /// Whether some document's stored n-grams may not include those of each of its fields or messages, because a user
    /// edited its tokens. See [`SegmentTables::lacks_part_ngrams`].
    pub fn lacks_part_ngrams(&self) -> bool {
        self.tables.lacks_part_ngrams
    }

    /// For a state of `dedup`, the label that says what its table of keys holds hashes of: texts, `--key` values or
    /// runs of words. None if the segment has no such table.
    pub fn key_label(&self) -> Option<&str> {
        self.tables.keys.as_ref().map(|keys| &*keys.0)
    }

    /// Looks the hashes `keys` up in the table of a `dedup` state. For each that is there, calls `each` with its index
    /// in `keys` and the first document that has it.
    pub fn find_keys(&self, keys: &[u64], buffers: &mut TableBuffers, mut each: impl FnMut(usize, Doc)) -> Result<()> {
        let (Some((_, table)), mut found) = (&self.tables.keys, Vec::new()) else { return Ok(()) };
        table.find_all(&self.file, keys, 64, buffers, |at, entries| {
            found.extend((!entries.is_empty()).then_some((at, entries)))
        })?;
        for (at, entries) in found {
            let first = table.values(&self.file, entries.start..entries.start + 1, buffers)?;
            first.filter(|&doc| doc < self.documents()).for_each(|doc| each(at, doc));
        }
        Ok(())
    }

    /// Whether some document of the segment has an id with this `hash`. False if the segment has no table of ids.
    pub(super) fn has_id_hash(&self, hash: u64, buffers: &mut TableBuffers) -> Result<bool> {
        self.tables.ids.map_or(Ok(false), |ids| Ok(!ids.find(&self.file, hash, 64, buffers)?.is_empty()))
    }

    pub fn has_records(&self) -> bool {
        self.metadata.records.is_some()
    }

    /// Fails if the original records, which `what` needs, were left out.
    pub fn need_records(&self, what: &str) -> Result<()> {
        self.record_place(what).map(drop)
    }

    pub(super) fn record_place(&self, what: &str) -> Result<RecordSection> {
        let missing = || format!("{what} needs the original records, but {} was built with --no-docs", self.name());
        self.metadata.records.ok_or_else(|| Error::new(missing()))
    }

    pub(super) fn file(&self) -> &Arc<CheckedBytes> {
        &self.file
    }

    /// A document's number of distinct n-grams.
    #[inline]
    pub fn size(&self, doc: Doc) -> Result<u32> {
        Ok(self.file.number::<4>(self.metadata.sizes, doc.into())? as u32 & !SHORT)
    }

    pub(super) fn is_short(&self, doc: Doc) -> Result<bool> {
        Ok(self.file.number::<4>(self.metadata.sizes, doc.into())? as u32 & SHORT != 0)
    }

    pub fn id(&self, doc: Doc) -> Result<Value<'_>> {
        let end_of = |doc: Doc| self.file.number::<8>(self.metadata.id_ends, doc.into());
        let start = doc.checked_sub(1).map_or(Ok(0), end_of)?;
        let bytes = self.file.get(self.metadata.ids.saturating_add(start), end_of(doc)?.wrapping_sub(start))?;
        str::from_utf8(bytes).ok().and_then(Value::parse).ok_or_else(|| self.file.damaged("an id is not JSON"))
    }

    /// The names of the id and the text in a document's record.
    pub fn fields(&self, doc: Doc) -> Result<&Fields> {
        let runs = &self.metadata.fields;
        let run = runs[..runs.partition_point(|(first, _)| *first <= doc)].last();
        run.map(|(_, fields)| fields).ok_or_else(|| self.file.damaged("field names are missing"))
    }

    /// Calls `each` with the posting list of every n-gram in `hashes` that the segment has.
    pub fn look_up<'a>(&'a self, hashes: &[u64], mut each: impl FnMut(PackedList<'a>)) -> Result<()> {
        let mut probes: Vec<(ShardLayout, &[u8])> = Vec::with_capacity(LOOKUP_BATCH);
        for batch in hashes.chunks(LOOKUP_BATCH) {
            probes.clear();
            for &hash in batch {
                let layout = self.layout(digit(hash, 0, self.metadata.shard_bits))?;
                self.file.prefetch(layout.cell_place(layout.cell_of(hash)));
                probes.push((layout, &[]));
            }
            for (&hash, (layout, slots)) in batch.iter().zip(&mut probes) {
                *slots = layout.slots(&self.file, layout.cell_of(hash))?;
                prefetch(slots.as_ptr());
                prefetch(slots.as_ptr_range().end);
            }
            for (&hash, (layout, slots)) in batch.iter().zip(&probes) {
                layout.find(&self.file, slots, hash)?.into_iter().for_each(&mut each);
            }
        }
        Ok(())
    }

    /// Replaces `lists` by the posting lists of those n-grams in `hashes` that the segment has. It stops early, with
    /// only some of the lists, once it is sure to find fewer than `needed`.
    pub fn look_up_at_least<'a>(
        &'a self,
        hashes: &[u64],
        needed: usize,
        lists: &mut Vec<PackedList<'a>>,
    ) -> Result<()> {
        lists.clear();
        let mut rest = hashes;
        while !rest.is_empty() && lists.len() + rest.len() >= needed {
            // Fewer look-ups than these cannot settle it, even if all of them fail.
            let batch = (lists.len() + rest.len() + 1 - needed).max(LOOKUP_BATCH / 4).min(rest.len());
            self.look_up(rest.split_off(..batch).unwrap_or_default(), |list| lists.push(list))?;
        }
        Ok(())
    }

    /// Calls `each` with every n-gram's hash and list, in the order of the hashes.
    pub fn for_each_list<'a>(&'a self, mut each: impl FnMut(u64, PackedList<'a>) -> Result<()>) -> Result<()> {
        for shard in 0..1_usize << self.metadata.shard_bits {
            let layout = self.layout(shard)?;
            (0..layout.cells()).try_for_each(|cell| layout.for_each_in_cell(&self.file, (shard, cell), &mut each))?;
            if shard % 64 == 63 {
                self.file.release();
            }
        }
        Ok(())
    }

    /// To be called with each `doc` of a pass over all documents. At intervals it lets the kernel take back the pages
    /// that were read, so that the pass does not fill memory.
    pub fn release_now_and_then(&self, doc: Doc) {
        if doc % 1024 == 1023 {
            self.file.release();
        }
    }

    #[inline(always)]
    fn layout(&self, shard: usize) -> Result<ShardLayout> {
        let entry = self
            .file
            .get(self.metadata.shard_table.saturating_add(shard as u64 * ShardInfo::BYTES), ShardInfo::BYTES)?;
        let geometry = Geometry { shard_bits: self.metadata.shard_bits, documents: self.metadata.documents };
        Ok(ShardLayout::new(geometry, ShardInfo::from_bytes(entry)))
    }
}
