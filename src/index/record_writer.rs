//! Cuts the original records into blocks, and has them compressed by whichever thread has time.
//!
//! Where a block ends depends on all records before it, so the threads that read them cannot know.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use crossbeam_channel::{Receiver, Sender, unbounded};
use zstd::bulk::Compressor;

use super::envelope::Writer;
use super::records::Place;
use crate::error::{Error, Result};
use crate::parallel;
use crate::sys::{Budget, Spool};

/// A block ends with the record that takes it to this size.
const BLOCK_BYTES: usize = 16 << 10;
const WAITING_BYTES_PER_THREAD: usize = 2 << 20;
const LEVEL: i32 = 1;

struct Block {
    /// Records, a line each.
    plain: Vec<u8>,
    /// How many records there are up to its end.
    records: u64,
    packed: OnceLock<Result<Vec<u8>>>,
}

/// The blocks that no thread has taken on yet.
#[derive(Clone)]
pub(super) struct Backlog(Receiver<Arc<Block>>);

impl Backlog {
    pub fn packer(&self) -> Packer {
        Packer { backlog: self.clone(), compressor: None }
    }
}

/// One thread's means of compressing blocks.
pub(super) struct Packer {
    backlog: Backlog,
    compressor: Option<Compressor<'static>>,
}

impl Packer {
    pub fn pack_all(&mut self) {
        while let Ok(block) = self.backlog.0.try_recv() {
            self.pack(&block);
        }
    }

    /// Waits if another thread is at it already.
    fn pack<'a>(&mut self, block: &'a Block) -> &'a Result<Vec<u8>> {
        let mut compress = || {
            let compressor = self.compressor.take().map_or_else(|| Compressor::new(LEVEL), Ok)?;
            self.compressor.insert(compressor).compress(&block.plain)
        };
        block.packed.get_or_init(|| compress().map_err(|error| Error::io("cannot compress records", error)))
    }
}

pub(super) struct RecordWriter {
    threads: usize,
    open: Vec<u8>,
    records: u64,
    /// Whole blocks in their order, until they are compressed.
    waiting: VecDeque<Arc<Block>>,
    waiting_bytes: usize,
    to_backlog: Sender<Arc<Block>>,
    packer: Packer,
    data: Spool,
    table: Spool,
}

impl RecordWriter {
    pub fn new(budget: &Budget, threads: usize) -> Result<Self> {
        let (to_backlog, backlog) = unbounded();
        Ok(Self {
            threads,
            open: Vec::new(),
            records: 0,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            to_backlog,
            packer: Backlog(backlog).packer(),
            data: Spool::new(budget.clone())?,
            table: Spool::new(budget.share(16))?,
        })
    }

    pub fn backlog(&self) -> Backlog {
        self.packer.backlog.clone()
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
        let ready = self.waiting.iter().take_while(|block| block.packed.get().is_some()).count();
        self.store(ready)?;
        if self.waiting_bytes >= self.threads * WAITING_BYTES_PER_THREAD { self.catch_up() } else { Ok(()) }
    }

    pub fn finish(mut self, writer: &mut Writer) -> Result<Place> {
        if !self.open.is_empty() {
            self.close_block();
        }
        self.catch_up()?;
        let blocks = self.table.len() as u64 / 24;
        Ok(Place { data: writer.section(self.data)?, table: writer.section(self.table)?, blocks })
    }

    fn close_block(&mut self) {
        let plain = std::mem::replace(&mut self.open, Vec::with_capacity(2 * BLOCK_BYTES));
        self.waiting_bytes += plain.len();
        let block = Arc::new(Block { plain, records: self.records, packed: OnceLock::new() });
        self.waiting.push_back(block.clone());
        self.to_backlog.send(block).expect("this writer's own packer is listening");
    }

    /// Compresses what the others have left, on threads of its own.
    fn catch_up(&mut self) -> Result<()> {
        let backlog = self.backlog();
        let pack_all = |packer: &mut Packer, _, _: parallel::Emit<()>| {
            packer.pack_all();
            Ok(())
        };
        parallel::ordered(self.threads, 0..self.threads.min(backlog.0.len()), || backlog.packer(), pack_all, Ok)?;
        self.store(self.waiting.len())
    }

    fn store(&mut self, blocks: usize) -> Result<()> {
        for block in self.waiting.drain(..blocks) {
            self.data.append(self.packer.pack(&block).as_ref().map_err(Error::clone)?)?;
            let line = [block.records, self.data.len() as u64, block.plain.len() as u64];
            self.table.append(line.map(u64::to_le_bytes).as_flattened())?;
            self.waiting_bytes -= block.plain.len();
        }
        Ok(())
    }
}
