//! Bytes that are appended in batches and read again in any order.
//!
//! Batches stay in memory, as they came, while they fit the budget. Later batches are compressed into a temporary
//! file, by any thread that has time, in blocks that are small enough to decompress for one document.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use zstd::bulk::{Compressor, Decompressor};

use crate::context::Context;
use crate::error::Result;
use crate::parallel::Delegated;
use crate::sys::Budget;

/// Prose in blocks of this size shrinks to about 0.4, and a block is decompressed in about 15 microseconds.
const BLOCK_BYTES: usize = 16 << 10;
/// The quickest level of zstd that has entropy coding.
const LEVEL: i32 = 1;
/// How many batches may wait to be compressed, for each thread.
const WAITING_PER_THREAD: usize = 2;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(LEVEL).expect("a valid level"));
    /// With a buffer for the compressed bytes.
    static DECOMPRESSOR: RefCell<(Decompressor<'static>, Vec<u8>)> = RefCell::default();
}

struct Block {
    /// Its place among all bytes.
    bytes: Range<usize>,
    content: BlockContent,
}

enum BlockContent {
    Memory(Vec<u8>),
    /// Its place in the file.
    Compressed(Range<u64>),
}

pub(super) struct Copies {
    budget: Budget,
    len: usize,
    blocks: Vec<Block>,
    /// With the number of bytes that have been given a place in it.
    file: Option<Arc<(File, AtomicU64)>>,
}

pub(super) struct CopyWriter {
    copies: Copies,
    compressing: Delegated<Vec<Block>>,
}

impl CopyWriter {
    pub fn new(budget: Budget, cx: &Context) -> Self {
        let copies = Copies { budget, len: 0, blocks: Vec::new(), file: None };
        Self { copies, compressing: Delegated::new(WAITING_PER_THREAD, cx) }
    }

    pub fn len(&self) -> usize {
        self.copies.len
    }

    pub fn append(&mut self, mut batch: Vec<u8>) -> Result<()> {
        let Copies { budget, len, blocks, file } = &mut self.copies;
        let bytes = *len..*len + batch.len();
        *len = bytes.end;
        if bytes.end <= budget.bytes || batch.is_empty() {
            batch.shrink_to_fit();
            blocks.extend((!batch.is_empty()).then_some(Block { bytes, content: BlockContent::Memory(batch) }));
            return Ok(());
        }
        let file = match file {
            Some(file) => file.clone(),
            none => none.insert(Arc::new((budget.temp_file()?, AtomicU64::new(0)))).clone(),
        };
        let budget = budget.clone();
        self.compressing
            .add(move || spill(&batch, bytes.start, &file).map_err(|error| budget.failed(error)), keep_in(blocks))
    }

    pub fn finish(mut self) -> Result<Copies> {
        self.compressing.finish(keep_in(&mut self.copies.blocks)).map(|()| self.copies)
    }
}

fn keep_in(blocks: &mut Vec<Block>) -> impl FnMut(Vec<Block>) -> Result<()> {
    |more| {
        blocks.extend(more);
        Ok(())
    }
}

/// Compresses a `batch`, which begins at byte `start` of all, into the file.
fn spill(batch: &[u8], start: usize, (file, file_len): &(File, AtomicU64)) -> io::Result<Vec<Block>> {
    let compress = |block| COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(block));
    let frames = batch.chunks(BLOCK_BYTES).map(compress).collect::<io::Result<Vec<_>>>()?;
    let packed = frames.concat();
    let mut offset = file_len.fetch_add(packed.len() as u64, Relaxed);
    file.write_all_at(&packed, offset)?;
    let block = |(frame, first): (&Vec<u8>, usize)| {
        let frame_start = offset;
        offset += frame.len() as u64;
        Block {
            bytes: first..(first + BLOCK_BYTES).min(start + batch.len()),
            content: BlockContent::Compressed(frame_start..offset),
        }
    };
    Ok(frames.iter().zip((start..).step_by(BLOCK_BYTES)).map(block).collect())
}

impl Copies {
    pub fn read<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let later = &self.blocks[self.blocks.partition_point(|block| block.bytes.end <= range.start)..];
        let blocks = &later[..later.partition_point(|block| block.bytes.start < range.end)];
        let Some(first) = blocks.first().filter(|_| !range.is_empty()) else { return Ok(&[]) };
        let wanted = range.start - first.bytes.start..range.end - first.bytes.start;
        if let [Block { content: BlockContent::Memory(bytes), .. }] = blocks {
            return Ok(&bytes[wanted]);
        }
        buffer.resize(buffer.len().max(blocks.iter().map(|block| block.bytes.len()).sum()), 0);
        for block in blocks {
            let room = &mut buffer[block.bytes.start - first.bytes.start..][..block.bytes.len()];
            match &block.content {
                BlockContent::Memory(bytes) => room.copy_from_slice(bytes),
                BlockContent::Compressed(place) => {
                    self.decompress(place, room).map_err(|error| self.budget.failed(error))?
                }
            }
        }
        Ok(&buffer[wanted])
    }

    fn decompress(&self, place: &Range<u64>, room: &mut [u8]) -> io::Result<()> {
        let (file, _) = self.file.as_deref().expect("a compressed block is in the file");
        DECOMPRESSOR.with_borrow_mut(|(decompressor, frame)| {
            frame.resize((place.end - place.start) as usize, 0);
            file.read_exact_at(frame, place.start)?;
            decompressor.decompress_to_buffer(frame, room).map(drop)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_range_comes_back_under_any_budget() {
        let mut random = fastrand::Rng::with_seed(3);
        let data: Vec<u8> = (0..300_000).map(|_| random.u8(..9)).collect();
        for (bytes, threads) in [(0, 1), (100_000, 3), (1 << 30, 1)] {
            let mut writer =
                CopyWriter::new(Budget { bytes, ..Budget::default() }, &Context::default().with_threads(threads));
            data.chunks(40_001).flat_map(|batch| [batch, &[]]).for_each(|batch| writer.append(batch.to_vec()).unwrap());
            let (copies, mut buffer) = (writer.finish().unwrap(), Vec::new());
            for _ in 0..300 {
                let start = random.usize(..=data.len());
                let range = start..data.len().min(start + (1 << random.usize(..18)) - 1);
                assert!(copies.read(range.clone(), &mut buffer).unwrap() == &data[range]);
            }
        }
    }
}
