//! Reads the original records, which are compressed in blocks.

use std::ops::Range;
use std::sync::Arc;

use zstd::bulk::Decompressor;

use super::checked::CheckedBytes;
use super::record_writer::RecordSection;
use super::{Doc, DocumentSegment};
use crate::error::{Error, Result};
use crate::record::LazyDocument;

/// Reads records, and keeps the last block that it decompressed. Each thread has its own.
#[derive(Default)]
pub(crate) struct RecordCursor {
    decompressor: Option<Decompressor<'static>>,
    /// The segment that the decompressed block comes from, and the numbers of the block's documents.
    holds: Option<(Arc<CheckedBytes>, Range<u64>)>,
    block: Vec<u8>,
    line_ends: Vec<usize>,
}

impl RecordCursor {
    /// A document's original record, without a line feed.
    pub fn get(&mut self, segment: &DocumentSegment, doc: Doc) -> Result<&[u8]> {
        let (file, doc) = (segment.file(), u64::from(doc));
        let first = match &self.holds {
            Some((held, docs)) if Arc::ptr_eq(held, file) && docs.contains(&doc) => docs.start,
            _ => self.load(file, segment.record_place("this")?, doc)?,
        };
        let line = (doc - first) as usize;
        Ok(&self.block[line.checked_sub(1).map_or(0, |before| self.line_ends[before] + 1)..self.line_ends[line]])
    }

    /// A document's original record, to be parsed when its fields are asked for.
    pub fn document<'a>(&'a mut self, segment: &'a DocumentSegment, doc: Doc) -> Result<LazyDocument<'a>> {
        Ok(LazyDocument::Indexed { json: self.get(segment, doc)?, fields: segment.fields(doc)? })
    }

    /// Decompresses the block that holds `doc`, and returns the number of the block's first document.
    fn load(&mut self, file: &Arc<CheckedBytes>, place: RecordSection, doc: u64) -> Result<u64> {
        self.holds = None;
        let column = |block: u64, column| file.number::<8>(place.table, block * 3 + column);
        let (mut block, mut after) = (0, place.blocks.min(u32::MAX.into()));
        while block < after {
            let middle = (block + after) / 2;
            (block, after) = if column(middle, 0)? <= doc { (middle + 1, after) } else { (block, middle) };
        }
        let span = |at| Ok::<_, Error>(if block == 0 { 0 } else { column(block - 1, at)? }..column(block, at)?);
        let (docs, bytes, plain_len) = (span(0)?, span(1)?, column(block, 2)?);
        let compressed = file.get(place.data.saturating_add(bytes.start), bytes.end.wrapping_sub(bytes.start))?;
        let wrong = || file.damaged("a block of records is wrong");
        self.block.clear();
        // zstd needs at least four bytes for each 128 KiB.
        if plain_len > (compressed.len() as u64) << 15 || self.block.try_reserve(plain_len as usize).is_err() {
            return Err(wrong());
        }
        let decompressor = self.decompressor.get_or_insert_default();
        decompressor.decompress_to_buffer(compressed, &mut self.block).map_err(|_| wrong())?;
        self.line_ends.clear();
        self.line_ends.extend(memchr::memchr_iter(b'\n', &self.block));
        if !docs.contains(&doc) || self.line_ends.len() as u64 != docs.end - docs.start {
            return Err(wrong());
        }
        Ok(self.holds.insert((file.clone(), docs)).1.start)
    }
}
