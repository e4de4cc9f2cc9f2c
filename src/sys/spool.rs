//! Storage that stays in memory while it fits a budget, and moves to a nameless file after that.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use bytemuck::Pod;

use super::{Bytes, Slab};
use crate::error::{Error, Result};

/// How much memory a piece of work may hold, and where the rest goes.
#[derive(Debug, Clone)]
pub(crate) struct Budget {
    pub bytes: usize,
    pub temp_dir: PathBuf,
}

impl Default for Budget {
    fn default() -> Self {
        Self { bytes: 1 << 30, temp_dir: std::env::temp_dir() }
    }
}

impl Budget {
    /// One `divisor`th of this budget.
    pub fn share(&self, divisor: usize) -> Self {
        Self { bytes: self.bytes / divisor, ..self.clone() }
    }

    pub fn temp_file(&self) -> Result<File> {
        tempfile::tempfile_in(&self.temp_dir).map_err(|error| self.failed(error))
    }

    /// A zeroed array: in memory if it fits, else in a mapped temporary file.
    pub fn slab<T: Pod>(&self, len: usize) -> Result<Slab<T>> {
        if len.saturating_mul(size_of::<T>()) <= self.bytes {
            return Slab::for_table(len);
        }
        Slab::in_file(&self.temp_file()?, len).map_err(|error| self.failed(error))
    }

    pub fn failed(&self, error: io::Error) -> Error {
        Error::io(self.temp_name(), error)
    }

    fn temp_name(&self) -> String {
        format!("temporary file in {}", self.temp_dir.display())
    }
}

/// Bytes that are appended now and read later.
pub(crate) struct Spool {
    budget: Budget,
    len: usize,
    storage: Storage,
}

enum Storage {
    Memory(Slab<u8>),
    File(BufWriter<File>),
}

impl Spool {
    /// Small spools stay under the size at which memory comes in huge pages.
    const FIRST_BYTES: usize = 1 << 20;
    /// Address space for a very large budget is taken in steps.
    const GROWTH: usize = 256;

    pub fn new(budget: Budget) -> Result<Self> {
        let storage = Storage::Memory(Slab::zeroed(budget.bytes.min(Self::FIRST_BYTES))?);
        Ok(Self { budget, len: 0, storage })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let end = self.len + bytes.len();
        if matches!(&self.storage, Storage::Memory(slab) if end > slab.len()) {
            self.make_room(end)?;
        }
        match &mut self.storage {
            Storage::Memory(slab) => slab[self.len..end].copy_from_slice(bytes),
            Storage::File(file) => file.write_all(bytes).map_err(|e| self.budget.failed(e))?,
        }
        self.len = end;
        Ok(())
    }

    fn make_room(&mut self, needed: usize) -> Result<()> {
        let larger = if needed <= self.budget.bytes {
            let bytes = if self.len <= Self::FIRST_BYTES { Self::GROWTH << 20 } else { needed * 4 };
            Storage::Memory(Slab::zeroed(bytes.clamp(needed, self.budget.bytes))?)
        } else {
            Storage::File(BufWriter::with_capacity(1 << 18, self.budget.temp_file()?))
        };
        match (std::mem::replace(&mut self.storage, larger), std::mem::take(&mut self.len)) {
            (Storage::Memory(old), len) => self.append(&old[..len]),
            (Storage::File(_), _) => unreachable!("a file always has room"),
        }
    }

    pub fn finish(self) -> Result<Bytes> {
        match self.storage {
            Storage::Memory(mut slab) => {
                slab.truncate(self.len);
                Ok(Bytes::Memory(slab))
            }
            Storage::File(mut file) => {
                file.flush().and_then(|()| Bytes::map(file.get_ref())).map_err(|error| self.budget.failed(error))
            }
        }
    }

    /// Like [`finish`](Self::finish), but a file is not mapped, and so takes no address space.
    pub fn finish_unmapped(self) -> Result<Unmapped> {
        let Storage::File(file) = self.storage else { return self.finish().map(Unmapped::Memory) };
        let file = file.into_inner().map_err(|error| self.budget.failed(error.into_error()))?;
        Ok(Unmapped::File(file, self.budget.temp_name()))
    }

    /// Gives the bytes out in pieces, holding few of them in memory at a time.
    pub fn drain(self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        /// The most bytes that are read back from a temporary file at a time.
        const PIECE: usize = 1 << 18;
        let (len, bytes, mut buffer) = (self.len, self.finish_unmapped()?, Vec::new());
        (0..len).step_by(PIECE).try_for_each(|start| each(bytes.read(start..len.min(start + PIECE), &mut buffer)?))
    }
}

/// Bytes in memory, or in a file of that name from which they are copied as needed.
pub(crate) enum Unmapped {
    Memory(Bytes),
    File(File, String),
}

impl Unmapped {
    pub fn read<'a>(&'a self, range: Range<usize>, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        match self {
            Self::Memory(bytes) => Ok(&bytes[range]),
            Self::File(file, name) => {
                buffer.resize(buffer.len().max(range.len()), 0);
                let bytes = &mut buffer[..range.len()];
                file.read_exact_at(bytes, range.start as u64).map_err(|error| Error::io(name, error))?;
                Ok(bytes)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spool_gives_back_its_bytes_under_any_budget() {
        let data: Vec<u8> = (0..3_000_000_u32).map(|i| (i % 251) as u8).collect();
        for bytes in [0, 1000, 2_000_000, 1 << 30] {
            let mut spool = Spool::new(Budget { bytes, ..Budget::default() }).unwrap();
            data.chunks(70_001).for_each(|piece| spool.append(piece).unwrap());
            assert!(*spool.finish().unwrap() == *data);
        }
    }
}
