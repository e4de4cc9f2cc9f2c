//! Cuts the original records into blocks, and has whichever thread has time compress the blocks with zstd.
//!
//! Where a block ends depends on all records before it, so the threads that read the records cannot cut the blocks.

use zstd::bulk::Compressor;

use super::envelope::PageWriter;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::parallel::Delegated;
use crate::sys::{Budget, Spool};

/// The uncompressed size, in bytes, at which a block ends after the current record. Reading one record means
/// decompressing its whole block.
const BLOCK_BYTES: usize = 16 << 10;
/// The uncompressed bytes of blocks that make one task of compression: enough to repay setting a compressor up.
const GROUP_BYTES: usize = 32 * BLOCK_BYTES;
/// The most tasks of compression that may be unfinished at once, which bounds their memory.
const WAITING_GROUPS: usize = 3;
/// The zstd level of the blocks: the fastest of the ordinary levels.
const LEVEL: i32 = 1;

/// Where a segment's compressed records lie: the byte offsets of the blocks and of their table, and the number of
/// blocks.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(super) struct RecordSection {
    pub data: u64,
    pub table: u64,
    pub blocks: u64,
}

/// Consecutive blocks of records, end to end in `bytes`, and where each block ends.
#[derive(Default)]
struct Blocks {
    bytes: Vec<u8>,
    ends: Vec<BlockEnd>,
}

struct BlockEnd {
    /// The number of records in the segment up to the end of this block.
    records: u64,
    at: usize,
    plain_len: usize,
}

impl Blocks {
    fn compressed(mut self) -> std::io::Result<Self> {
        let (mut compressor, mut bytes) = (Compressor::new(LEVEL)?, Vec::new());
        for end in &mut self.ends {
            bytes.extend(compressor.compress(&self.bytes[end.at - end.plain_len..end.at])?);
            end.at = bytes.len();
        }
        Ok(Self { bytes, ..self })
    }

    /// The number of bytes of the block that is still being filled: those after the last finished block.
    fn open_len(&self) -> usize {
        self.bytes.len() - self.ends.last().map_or(0, |end| end.at)
    }
}

pub(super) struct RecordWriter {
    /// The records that are not yet compressed, one on each line.
    open: Blocks,
    records: u64,
    compressing: Delegated<Blocks>,
    stored: StoredBlocks,
}

struct StoredBlocks {
    data: Spool,
    table: Spool,
}

impl RecordWriter {
    pub fn new(budget: &Budget, cx: &Context) -> Result<Self> {
        let stored = StoredBlocks { data: Spool::new(budget.clone())?, table: Spool::new(budget.share(16))? };
        Ok(Self { open: Blocks::default(), records: 0, compressing: Delegated::new(WAITING_GROUPS, cx), stored })
    }

    pub fn add(&mut self, record: &[u8]) -> Result<()> {
        let bytes = &mut self.open.bytes;
        bytes.reserve((record.len() + 1).max(if bytes.is_empty() { GROUP_BYTES + 4 * BLOCK_BYTES } else { 0 }));
        bytes.extend_from_slice(record);
        bytes.push(b'\n');
        self.records += 1;
        if self.open.open_len() < BLOCK_BYTES {
            return Ok(());
        }
        self.close_block();
        if self.open.bytes.len() < GROUP_BYTES { Ok(()) } else { self.close_group() }
    }

    pub fn finish(mut self, writer: &mut PageWriter) -> Result<RecordSection> {
        self.close_block();
        self.close_group()?;
        self.compressing.finish(|blocks| self.stored.add(blocks))?;
        let StoredBlocks { data, table } = self.stored;
        let blocks = table.len() as u64 / 24;
        Ok(RecordSection { data: writer.section(data)?, table: writer.section(table)?, blocks })
    }

    fn close_block(&mut self) {
        let end = BlockEnd { records: self.records, at: self.open.bytes.len(), plain_len: self.open.open_len() };
        self.open.ends.extend((end.plain_len > 0).then_some(end));
    }

    fn close_group(&mut self) -> Result<()> {
        let plain = std::mem::take(&mut self.open);
        let compress = || plain.compressed().map_err(|error| Error::io("cannot compress records", error));
        self.compressing.add(compress, |blocks| self.stored.add(blocks))
    }
}

impl StoredBlocks {
    fn add(&mut self, Blocks { bytes, ends }: Blocks) -> Result<()> {
        for BlockEnd { records, at, plain_len } in ends {
            let line = [records, (self.data.len() + at) as u64, plain_len as u64];
            self.table.append(line.map(u64::to_le_bytes).as_flattened())?;
        }
        self.data.append(&bytes)
    }
}
