//! Writes the shards that are JSON lines, one after another. They are compressed in blocks, by any thread that has time.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use super::super::output::{cannot_write, compressed};
use crate::context::Context;
use crate::error::Result;
use crate::jsonl::Compression;
use crate::parallel::Delegated;

/// A block ends with the line that takes it to this size. That is zstd's window, so little compression is lost.
const BLOCK_BYTES: usize = 2 << 20;
/// How many blocks may wait to be compressed, for each thread.
const WAITING_PER_THREAD: usize = 2;

/// A shard's file, and what messages call it.
type NamedFile = Arc<(File, String)>;

/// An open shard.
pub(super) struct LineShard {
    file: NamedFile,
    compression: Option<Compression>,
    /// The fields that the input's folders have added to each line, which the output's folders give again.
    added: Vec<u8>,
    /// The lines since the last block, or None if a block has just ended.
    block: Option<Vec<u8>>,
}

/// The blocks of all shards that are still to be written.
pub(super) struct BlockQueue(Delegated<(NamedFile, Vec<u8>)>);

impl LineShard {
    /// A shard without lines gets one empty block, since an empty file is no gzip file.
    pub fn new(file: File, name: String, compression: Option<Compression>, added: Vec<u8>) -> Self {
        Self { file: Arc::new((file, name)), compression, added, block: Some(Vec::new()) }
    }

    pub fn push(&mut self, line: &[u8], queue: &mut BlockQueue) -> Result<()> {
        let block = self.block.get_or_insert_with(|| Vec::with_capacity(2 * BLOCK_BYTES));
        match memchr::memmem::find(line, &self.added) {
            Some(at @ 1..) => block.extend([&line[..at], &line[at + self.added.len()..]].concat()),
            _ => block.extend_from_slice(line),
        }
        if block.len() >= BLOCK_BYTES { self.end_block(queue) } else { Ok(()) }
    }

    pub fn end_block(&mut self, queue: &mut BlockQueue) -> Result<()> {
        let (Some(block), file, compression) = (self.block.take(), self.file.clone(), self.compression) else {
            return Ok(());
        };
        let compress = move || {
            let bytes = compressed(block, compression).map_err(|error| cannot_write(&file.1, error))?;
            Ok((file, bytes))
        };
        queue.0.add(compress, write)
    }
}

impl BlockQueue {
    pub fn new(cx: &Context) -> Self {
        Self(Delegated::new(WAITING_PER_THREAD, cx))
    }

    pub fn finish(&mut self) -> Result<()> {
        self.0.finish(write)
    }
}

fn write((file, bytes): (NamedFile, Vec<u8>)) -> Result<()> {
    (&file.0).write_all(&bytes).map_err(|error| cannot_write(&file.1, error))
}
