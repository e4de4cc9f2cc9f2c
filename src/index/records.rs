//! The original records, compressed in blocks that can be read one at a time.

use std::ops::Range;
use std::sync::Arc;

use zstd::bulk::{Compressor, Decompressor};

use super::envelope::{Checked, Writer};
use super::{Doc, Index};
use crate::error::{Error, Result};
use crate::parallel;
use crate::sys::{Budget, Spool};

/// A block ends with the record that takes it to this size.
const BLOCK_BYTES: usize = 16 << 10;
const PENDING_BYTES: usize = 2 << 20;
const BLOCKS_PER_JOB: usize = 8;
const LEVEL: i32 = 1;

/// Where the store is in the file.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct Place {
    data: u64,
    table: u64,
    blocks: u64,
}

pub(super) struct RecordWriter {
    threads: usize,
    /// Records, a line each, that wait to be compressed together.
    pending: Vec<u8>,
    /// The whole blocks among them, each with the number of records up to its end.
    blocks: Vec<(Range<usize>, u64)>,
    records: u64,
    data: Spool,
    table: Spool,
}

impl RecordWriter {
    pub fn new(budget: &Budget, threads: usize) -> Result<Self> {
        let (data, table) = (Spool::new(budget.clone())?, Spool::new(budget.share(16))?);
        Ok(Self { threads, pending: Vec::new(), blocks: Vec::new(), records: 0, data, table })
    }

    pub fn add(&mut self, record: &[u8]) -> Result<()> {
        self.pending.extend_from_slice(record);
        self.pending.push(b'\n');
        self.records += 1;
        if self.end_block(BLOCK_BYTES) && self.pending.len() >= PENDING_BYTES {
            self.compress()?;
        }
        Ok(())
    }

    pub fn finish(mut self, writer: &mut Writer) -> Result<Place> {
        self.end_block(1);
        self.compress()?;
        let blocks = self.table.len() as u64 / 24;
        Ok(Place { data: writer.section(self.data)?, table: writer.section(self.table)?, blocks })
    }

    fn end_block(&mut self, least: usize) -> bool {
        let open = self.blocks.last().map_or(0, |(last, _)| last.end)..self.pending.len();
        let ends = open.len() >= least;
        self.blocks.extend(ends.then_some((open, self.records)));
        ends
    }

    fn compress(&mut self) -> Result<()> {
        let failed = |error| Error::io("cannot compress records", error);
        parallel::ordered(
            self.threads,
            parallel::ranges(0..self.blocks.len(), BLOCKS_PER_JOB),
            || Compressor::new(LEVEL).map_err(failed),
            |compressor, job, emit| {
                let compressor = compressor.as_mut().map_err(|error| error.clone())?;
                let compress = |at: usize| {
                    Ok((at, compressor.compress(&self.pending[self.blocks[at].0.clone()]).map_err(failed)?))
                };
                emit(job.map(compress).collect::<Result<Vec<_>>>()?)
            },
            |compressed| {
                for (at, bytes) in compressed {
                    let (plain, records) = &self.blocks[at];
                    self.data.append(&bytes)?;
                    self.table.append(
                        [*records, self.data.len() as u64, plain.len() as u64].map(u64::to_le_bytes).as_flattened(),
                    )?;
                }
                Ok(())
            },
        )?;
        self.blocks.clear();
        self.pending.clear();
        self.pending.shrink_to(2 * PENDING_BYTES);
        Ok(())
    }
}

/// One thread's means of reading records, which keeps the last block at hand.
#[derive(Default)]
pub(crate) struct RecordReader {
    decompressor: Option<Decompressor<'static>>,
    /// Which documents of which file the block holds.
    holds: Option<(Arc<Checked>, Range<u64>)>,
    block: Vec<u8>,
    line_ends: Vec<usize>,
}

impl RecordReader {
    /// A document's original record, without a line feed.
    pub fn get(&mut self, index: &Index, doc: Doc) -> Result<&[u8]> {
        let (file, doc) = (index.file(), u64::from(doc));
        let first = match &self.holds {
            Some((held, docs)) if Arc::ptr_eq(held, file) && docs.contains(&doc) => docs.start,
            _ => self.load(file, index.record_place("this")?, doc)?,
        };
        let line = (doc - first) as usize;
        Ok(&self.block[line.checked_sub(1).map_or(0, |before| self.line_ends[before] + 1)..self.line_ends[line]])
    }

    /// Loads the block of `doc`, and returns its first document.
    fn load(&mut self, file: &Arc<Checked>, place: Place, doc: u64) -> Result<u64> {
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
