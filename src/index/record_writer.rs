//! Cuts the original records into blocks, and has them compressed by whichever thread has time.
//!
//! Where a block ends depends on all records before it, so the threads that read them cannot know.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use crossbeam_channel::{Receiver, Sender, unbounded};
use zstd::bulk::Compressor;

use super::envelope::PageWriter;
use super::records::RecordSection;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::parallel;
use crate::sys::{Budget, Spool};

/// A block ends with the record that takes it to this size.
const BLOCK_BYTES: usize = 16 << 10;
const WAITING_BYTES_PER_THREAD: usize = 2 << 20;
const LEVEL: i32 = 1;

struct RecordBlock {
    /// Records, a line each.
    plain: Vec<u8>,
    /// How many records there are up to its end.
    records: u64,
    compressed: OnceLock<Result<Vec<u8>>>,
}

/// The blocks that no thread has taken on yet.
#[derive(Clone)]
pub(super) struct Backlog(Receiver<Arc<RecordBlock>>);

impl Backlog {
    pub fn compressor(&self) -> BlockCompressor {
        BlockCompressor { backlog: self.clone(), zstd: None }
    }
}

/// Compresses blocks of the backlog. Each thread has its own.
pub(super) struct BlockCompressor {
    backlog: Backlog,
    zstd: Option<Compressor<'static>>,
}

impl BlockCompressor {
    pub fn compress_all(&mut self) {
        while let Ok(block) = self.backlog.0.try_recv() {
            self.compress(&block);
        }
    }

    /// Waits if another thread is at it already.
    fn compress<'a>(&mut self, block: &'a RecordBlock) -> &'a Result<Vec<u8>> {
        let mut compress = || {
            let compressor = self.zstd.take().map_or_else(|| Compressor::new(LEVEL), Ok)?;
            self.zstd.insert(compressor).compress(&block.plain)
        };
        block.compressed.get_or_init(|| compress().map_err(|error| Error::io("cannot compress records", error)))
    }
}

pub(super) struct RecordWriter {
    cx: Context,
    open: Vec<u8>,
    records: u64,
    /// Whole blocks in their order, until they are compressed.
    waiting: VecDeque<Arc<RecordBlock>>,
    waiting_bytes: usize,
    to_backlog: Sender<Arc<RecordBlock>>,
    compressor: BlockCompressor,
    data: Spool,
    table: Spool,
}

impl RecordWriter {
    pub fn new(budget: &Budget, cx: &Context) -> Result<Self> {
        let (to_backlog, backlog) = unbounded();
        Ok(Self {
            cx: cx.clone(),
            open: Vec::new(),
            records: 0,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            to_backlog,
            compressor: Backlog(backlog).compressor(),
            data: Spool::new(budget.clone())?,
            table: Spool::new(budget.share(16))?,
        })
    }

    pub fn backlog(&self) -> Backlog {
        self.compressor.backlog.clone()
    }

    pub fn add(&mut self, record: &[u8]) -> Result<()> {
        self.open.reserve(record.len() + 1);
        self.open.extend_from_slice(record);
        self.open.push(b'\n');
        self.records += 1;
        if self.open.len() < BLOCK_BYTES {
            return Ok(());
        }
        self.close_block();
        let ready = self.waiting.iter().take_while(|block| block.compressed.get().is_some()).count();
        self.store(ready)?;
        if self.waiting_bytes >= self.cx.threads * WAITING_BYTES_PER_THREAD { self.catch_up() } else { Ok(()) }
    }

    pub fn finish(mut self, writer: &mut PageWriter) -> Result<RecordSection> {
        if !self.open.is_empty() {
            self.close_block();
        }
        self.catch_up()?;
        let blocks = self.table.len() as u64 / 24;
        Ok(RecordSection { data: writer.section(self.data)?, table: writer.section(self.table)?, blocks })
    }

    fn close_block(&mut self) {
        let plain = std::mem::replace(&mut self.open, Vec::with_capacity(2 * BLOCK_BYTES));
        self.waiting_bytes += plain.len();
        let block = Arc::new(RecordBlock { plain, records: self.records, compressed: OnceLock::new() });
        self.waiting.push_back(block.clone());
        self.to_backlog.send(block).expect("this writer's own compressor is listening");
    }

    /// Compresses what the others have left, on threads of its own.
    fn catch_up(&mut self) -> Result<()> {
        let backlog = self.backlog();
        let compress_all = |compressor: &mut BlockCompressor, _, _: parallel::Emit<()>| {
            compressor.compress_all();
            Ok(())
        };
        parallel::ordered(
            &self.cx,
            0..self.cx.threads.min(backlog.0.len()),
            || backlog.compressor(),
            compress_all,
            Ok,
        )?;
        self.store(self.waiting.len())
    }

    fn store(&mut self, blocks: usize) -> Result<()> {
        for block in self.waiting.drain(..blocks) {
            self.data.append(self.compressor.compress(&block).as_ref().map_err(Error::clone)?)?;
            let line = [block.records, self.data.len() as u64, block.plain.len() as u64];
            self.table.append(line.map(u64::to_le_bytes).as_flattened())?;
            self.waiting_bytes -= block.plain.len();
        }
        Ok(())
    }
}
