//! What wraps an index's content: a header, a checksum for every page, metadata and a footer.

use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::error::{Error, Result};
use crate::sys::{Budget, Spool};

/// No text starts like this.
pub(crate) const MAGIC: &[u8; 8] = b"\x89RETOLD\n";
pub(crate) const FORMAT: u32 = 1;
const END_MAGIC: &[u8; 8] = b"\nDLOTER\x89";
const HEADER: usize = 16;
const FOOTER: usize = 32;
pub(super) const PAGE: usize = 4096;

/// Where an index's bytes go.
pub(super) type WriteBytes<'a> = &'a mut (dyn FnMut(&[u8]) -> Result<()> + Send);

/// Writes in one pass, so that the index can go to a pipe.
pub(super) struct PageWriter<'a> {
    out: WriteBytes<'a>,
    pending: Vec<u8>,
    written: usize,
    checksums: Spool,
}

impl<'a> PageWriter<'a> {
    pub fn new(out: WriteBytes<'a>, budget: Budget) -> Result<Self> {
        let pending = [&MAGIC[..], &FORMAT.to_le_bytes(), &(!FORMAT).to_le_bytes()].concat();
        Ok(Self { out, pending, written: 0, checksums: Spool::new(budget)? })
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

    /// Writes what a spool holds, and returns where it starts.
    pub fn section(&mut self, spool: Spool) -> Result<u64> {
        let start = self.position();
        spool.drain(|bytes| self.write(bytes))?;
        Ok(start)
    }

    pub fn finish(mut self, metadata: &[u8]) -> Result<()> {
        self.flush(self.pending.len())?;
        self.checksums.drain(&mut *self.out)?;
        let mut end = [metadata, &(metadata.len() as u64).to_le_bytes(), &(self.written as u64).to_le_bytes()].concat();
        end.extend(xxh3_64(&end).to_le_bytes());
        end.extend(END_MAGIC);
        (self.out)(&end)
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

pub(super) fn number_at(bytes: &[u8], at: usize) -> u64 {
    bytes[at..].first_chunk().map_or(0, |number| u64::from_le_bytes(*number))
}

/// The body's length and the metadata's place.
pub(super) fn read_ends(bytes: &[u8]) -> Result<(usize, Range<usize>)> {
    let truncated = || Error::bad_index("the index is truncated; its build or copy did not finish");
    if bytes.is_empty() {
        return Err(Error::bad_index("this is an empty file, not an index; did its build fail?"));
    }
    if !bytes.starts_with(MAGIC) {
        return Err(match () {
            () if MAGIC.starts_with(bytes) => truncated(),
            () if bytes.ends_with(END_MAGIC) => damaged("its start is wrong"),
            () => Error::bad_index("this is not an index; index-build makes one"),
        });
    }
    let footer = bytes.len().checked_sub(FOOTER).filter(|&footer| footer >= HEADER);
    let versions = bytes.get(..HEADER).map(|header| number_at(header, MAGIC.len())).ok_or_else(truncated)?;
    match versions as u32 {
        version if version != !(versions >> 32) as u32 || version == 0 => return Err(damaged("its header is wrong")),
        FORMAT => {}
        newer => {
            return Err(Error::bad_index(format!(
                "the index is too new: it has format {newer}, and this retold reads {FORMAT}; upgrade retold"
            )));
        }
    }
    let footer = footer.ok_or_else(truncated)?;
    let [metadata_len, body_len, sum] = [0, 8, 16].map(|at| number_at(bytes, footer + at));
    let metadata = (footer as u64).checked_sub(metadata_len).map(|start| start as usize..footer);
    let metadata = metadata.filter(|metadata| xxh3_64(&bytes[metadata.start..footer + 16]) == sum || cfg!(fuzzing));
    match (metadata, bytes.ends_with(END_MAGIC)) {
        (None, false) => Err(truncated()),
        (Some(metadata), true)
            if body_len.checked_add(body_len.div_ceil(PAGE as u64) * 8) == Some(metadata.start as u64) =>
        {
            Ok((body_len as usize, metadata))
        }
        _ => Err(damaged("its footer is wrong")),
    }
}
