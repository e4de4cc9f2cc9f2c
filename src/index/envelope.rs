//! What wraps a segment's content: a checksum for every page, the segment's metadata, and a footer.

use std::ops::Range;

use bincode::Options;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::error::{Error, Result};
use crate::sys::{Budget, Spool};

/// The last eight bytes of every segment.
pub(super) const SEGMENT_END: &[u8; 8] = b"\nDLOTER\x89";
/// The bytes of a footer: two lengths, a checksum and an end mark.
pub(super) const FOOTER: usize = 32;
/// The number of bytes that one checksum covers. It is the size of a page of memory, so that checking some bytes reads
/// no other page.
pub(super) const PAGE: usize = 4096;

/// A function that takes the bytes of an index as they are written.
pub(crate) type WriteBytes<'a> = &'a mut (dyn FnMut(&[u8]) -> Result<()> + Send);

/// Writes a segment, with a checksum for each page, in one pass, so that the index can go to a pipe. Byte offsets count
/// from the start of the segment.
pub(super) struct PageWriter<'a> {
    out: WriteBytes<'a>,
    pending: Vec<u8>,
    written: usize,
    checksums: Spool,
}

impl<'a> PageWriter<'a> {
    pub fn new(out: WriteBytes<'a>, budget: Budget) -> Result<Self> {
        Ok(Self { out, pending: Vec::new(), written: 0, checksums: Spool::new(budget)? })
    }

    pub fn position(&self) -> u64 {
        (self.written + self.pending.len()) as u64
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        for piece in bytes.chunks(64 * PAGE) {
            self.pending.extend_from_slice(piece);
            if self.pending.len() >= 64 * PAGE {
                self.flush(self.pending.len() / PAGE * PAGE)?;
            }
        }
        Ok(())
    }

    /// Writes all bytes of `spool`, and returns the byte offset in the segment at which they start.
    pub fn section(&mut self, spool: Spool) -> Result<u64> {
        let start = self.position();
        spool.drain(|bytes| self.write(bytes))?;
        Ok(start)
    }

    pub fn finish(mut self, metadata: &impl Serialize) -> Result<()> {
        self.flush(self.pending.len())?;
        self.checksums.drain(&mut *self.out)?;
        (self.out)(&with_footer(metadata, self.written as u64, SEGMENT_END))
    }

    fn flush(&mut self, len: usize) -> Result<()> {
        for page in self.pending[..len].chunks(PAGE) {
            self.checksums.append(&checksum(page, self.written / PAGE).to_le_bytes())?;
            self.written += page.len();
        }
        (self.out)(&self.pending[..len])?;
        self.pending.drain(..len);
        Ok(())
    }
}

pub(super) fn checksum(page: &[u8], number: usize) -> u64 {
    xxh3_64_with_seed(page, number as u64)
}

pub(super) fn damaged(how: &str) -> Error {
    Error::bad_index(format!("the index is damaged ({how}); restore it or build it again"))
}

pub(super) fn truncated() -> Error {
    Error::bad_index("the index is truncated; its build or copy did not finish")
}

pub(super) fn number_at(bytes: &[u8], at: usize) -> u64 {
    bytes[at..].first_chunk().map_or(0, |number| u64::from_le_bytes(*number))
}

/// Metadata as an index stores it: fields in order, with numbers at their full width.
pub(crate) fn encoded(metadata: &impl Serialize) -> Vec<u8> {
    bincode::options().with_fixint_encoding().serialize(metadata).expect("plain data, written to memory")
}

pub(crate) fn decoded<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    bincode::options().with_fixint_encoding().deserialize(bytes).ok()
}

/// `metadata`, followed by a footer that holds its length, the `length` of what the metadata describes, and `end_mark`.
pub(super) fn with_footer(metadata: &impl Serialize, length: u64, end_mark: &[u8; 8]) -> Vec<u8> {
    let mut bytes = encoded(metadata);
    bytes.extend([bytes.len() as u64, length].map(u64::to_le_bytes).as_flattened());
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes.extend(end_mark);
    bytes
}

/// Checks what [`with_footer`] wrote at the end of `bytes`. Returns the `length` that it was given, and the byte range
/// of the metadata.
pub(super) fn read_footer(bytes: &[u8], end_mark: &[u8; 8]) -> Result<(u64, Range<usize>)> {
    let footer = bytes.len().checked_sub(FOOTER).ok_or_else(truncated)?;
    let [metadata_len, length, sum] = [0, 8, 16].map(|at| number_at(bytes, footer + at));
    let metadata = (footer as u64).checked_sub(metadata_len).map(|start| start as usize..footer);
    // A fuzzer cannot forge checksums, and would never reach the code behind them.
    let metadata = metadata.filter(|metadata| xxh3_64(&bytes[metadata.start..footer + 16]) == sum || cfg!(fuzzing));
    match (metadata, bytes.ends_with(end_mark)) {
        (Some(metadata), true) => Ok((length, metadata)),
        (None, false) => Err(truncated()),
        // The file was cut off just after one of its segments.
        (Some(_), false) if bytes.ends_with(SEGMENT_END) => Err(truncated()),
        _ => Err(damaged("a footer is wrong")),
    }
}
