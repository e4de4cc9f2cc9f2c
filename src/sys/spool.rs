//! Storage that stays in memory while it fits a budget, and moves to a nameless file after that.

use std::fs::File;
use std::io::{self, BufWriter, Write};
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

    /// As many of `wanted` threads as this budget carries: each has a word cache and batches.
    pub fn threads(&self, wanted: usize) -> usize {
        wanted.min((self.bytes >> 26).max(2))
    }

    pub fn temp_file(&self) -> Result<File> {
        tempfile::tempfile_in(&self.temp_dir).map_err(|error| self.failed(error))
    }

    /// A zeroed array: in memory if it fits, else in a mapped temporary file.
    pub fn slab<T: Pod>(&self, len: usize) -> Result<Slab<T>> {
        if len * size_of::<T>() <= self.bytes {
            return Slab::for_table(len);
        }
        Slab::in_file(&self.temp_file()?, len).map_err(|error| self.failed(error))
    }

    pub fn failed(&self, error: io::Error) -> Error {
        Error::io(format_args!("temporary file in {}", self.temp_dir.display()), error)
    }
}

/// Bytes that are appended now and read later.
pub(crate) struct Spool {
    budget: Budget,
    len: usize,
    place: Place,
}

enum Place {
    Memory(Slab<u8>),
    File(BufWriter<File>),
}

impl Spool {
    /// Small spools stay under the size at which memory comes in huge pages.
    const FIRST_BYTES: usize = 1 << 20;
    /// Address space for a very large budget is taken in steps.
    const GROWTH: usize = 256;

    pub fn new(budget: Budget) -> Result<Self> {
        let place = Place::Memory(Slab::zeroed(budget.bytes.min(Self::FIRST_BYTES))?);
        Ok(Self { budget, len: 0, place })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let end = self.len + bytes.len();
        if matches!(&self.place, Place::Memory(slab) if end > slab.len()) {
            self.make_room(end)?;
        }
        match &mut self.place {
            Place::Memory(slab) => slab[self.len..end].copy_from_slice(bytes),
            Place::File(file) => file.write_all(bytes).map_err(|e| self.budget.failed(e))?,
        }
        self.len = end;
        Ok(())
    }

    fn make_room(&mut self, needed: usize) -> Result<()> {
        let larger = if needed <= self.budget.bytes {
            let bytes = if self.len <= Self::FIRST_BYTES { Self::GROWTH << 20 } else { needed * 4 };
            Place::Memory(Slab::zeroed(bytes.clamp(needed, self.budget.bytes))?)
        } else {
            Place::File(BufWriter::with_capacity(1 << 18, self.budget.temp_file()?))
        };
        match (std::mem::replace(&mut self.place, larger), std::mem::take(&mut self.len)) {
            (Place::Memory(old), len) => self.append(&old[..len]),
            (Place::File(_), _) => unreachable!("a file always has room"),
        }
    }

    pub fn finish(self) -> Result<Bytes> {
        match self.place {
            Place::Memory(mut slab) => {
                slab.truncate(self.len);
                Ok(Bytes::Memory(slab))
            }
            Place::File(mut file) => {
                file.flush().and_then(|()| Bytes::map(file.get_ref())).map_err(|error| self.budget.failed(error))
            }
        }
    }

    /// Gives the bytes out in pieces, holding few of them in memory at a time.
    pub fn drain(self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let bytes = self.finish()?;
        bytes.chunks(4 << 20).try_for_each(|piece| each(piece).map(|()| bytes.release()))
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
