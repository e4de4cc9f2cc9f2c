//! Mapped memory: files to read in place, and large arrays that come straight from the kernel.

use std::alloc::Layout;
use std::fs::File;
use std::io::{self, Read, Write};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU64;

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};

use crate::error::{Error, Result};

/// The bytes of an ordinary page of memory.
const PAGE: usize = 4096;
/// The bytes of a huge page of memory on x86-64 Linux.
const HUGE_PAGE: usize = 2 << 20;

/// Bytes that no longer change, wherever they live.
pub(crate) enum Bytes {
    Memory(Slab<u8>),
    File(Mmap),
}

impl Bytes {
    pub fn map(file: &File) -> io::Result<Self> {
        // SAFETY: retold replaces files by renaming. An append to an index changes only the header, which readers
        // copy and check, and bytes beyond the index, which they never read.
        // Another program that writes into the file is the hazard of every mapping: see `FileVersion` and `crash.rs`.
        unsafe { Mmap::map(file) }.map(Self::File)
    }

    /// Stops counting the pages read so far towards this process. They stay in the page cache.
    pub fn release(&self) {
        if let Self::File(map) = self {
            // SAFETY: the mapping is shared and read-only, so its pages come back unchanged.
            let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Memory(slab) => slab,
            Self::File(map) => map,
        }
    }
}

/// A zeroed array that costs memory only where it is touched, and gives all of it back on drop.
pub(crate) struct Slab<T> {
    map: MmapMut,
    len: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Slab<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let failed = |error| Error::io("cannot get memory (try a smaller --memory)", error);
        let bytes = Self::size_of(len).map_err(failed)?;
        let huge = bytes >= HUGE_PAGE;
        let map = MmapMut::map_anon(if huge { bytes.next_multiple_of(HUGE_PAGE) } else { bytes }).map_err(failed)?;
        // Page faults would otherwise be among the largest costs of a run.
        #[cfg(target_os = "linux")]
        if huge {
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        Ok(Self { map, len, item: PhantomData })
    }

    /// For a table that is soon touched all over. A page that is read before it is written costs
    /// two faults and interrupts every other thread, so all are written now.
    pub fn for_table(len: usize) -> Result<Self> {
        let mut slab = Self::zeroed(len)?;
        // Asking the kernel to populate them would hold up all other threads' allocations.
        slab.map.iter_mut().step_by(PAGE).for_each(|byte| *byte = 0);
        Ok(slab)
    }

    /// An array in `file`, which must be an empty file that nothing else can open.
    pub(super) fn in_file(file: &File, len: usize) -> io::Result<Self> {
        // Real blocks, so that a full disk is an error here and not a signal later.
        let mut writer = io::BufWriter::with_capacity(1 << 20, file);
        io::copy(&mut io::repeat(0).take(Self::size_of(len)? as u64), &mut writer)?;
        writer.flush()?;
        // SAFETY: the file has no name, so this mapping is its only user.
        let map = unsafe { MmapMut::map_mut(file) }?;
        Ok(Self { map, len, item: PhantomData })
    }

    fn size_of(len: usize) -> io::Result<usize> {
        Ok(Layout::array::<T>(len).map_err(|_| io::ErrorKind::OutOfMemory)?.size())
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl Slab<u64> {
    /// For threads to change together.
    pub fn as_atomic(&mut self) -> &[AtomicU64] {
        // SAFETY: the two types have one size, the map is page-aligned, and `self` is borrowed mutably.
        unsafe { std::slice::from_raw_parts(self.map.as_mut_ptr().cast(), self.len) }
    }
}

impl<T: Pod> Deref for Slab<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the map is page-aligned and holds `len` items, and any bytes are a valid `T`.
        // A checked cast here would be paid for on every access of the hottest tables.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().cast(), self.len) }
    }
}

impl<T: Pod> DerefMut for Slab<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and `self` is borrowed mutably.
        unsafe { std::slice::from_raw_parts_mut(self.map.as_mut_ptr().cast(), self.len) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_that_overflows_is_an_error() {
        let len = usize::MAX / 16 + 2;
        assert!(Slab::<u128>::zeroed(len).is_err());
        assert!(crate::sys::Budget::default().slab::<u128>(len).is_err());
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_full_disk_is_an_error_even_in_the_last_write() {
        let full = File::options().read(true).write(true).open("/dev/full").unwrap();
        assert_eq!(Slab::<u32>::in_file(&full, 10).err().map(|error| error.kind()), Some(io::ErrorKind::StorageFull));
    }
}
