//! Reads an index's body, and lets no byte through before its page's checksum has been checked.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::envelope::{PAGE, checksum, damaged, number_at, read_ends};
use crate::error::{Error, Result};
use crate::sys::Bytes;

/// Enough for a query of some pages.
const MAX_COPIES: usize = 4096;
/// Linux maps this many pages at a fault.
const PAGES_A_FAULT: usize = 16;

/// An index's bytes, each page checked the first time that it is read.
pub(super) struct CheckedBytes {
    pub name: String,
    pub bytes: Bytes,
    body_len: usize,
    checked_pages: Vec<AtomicU64>,
    copies: Option<PageCopies>,
}

/// The first scattered reads, made from the file. Mapping a page and its neighbours costs more
/// than copying it, which only a longer run earns back.
struct PageCopies {
    file: File,
    made: AtomicUsize,
    bytes: Vec<OnceLock<Box<[u8]>>>,
}

impl CheckedBytes {
    /// Also returns where the metadata is, which has been checked. `file` is the one that is mapped.
    pub fn open(name: String, bytes: Bytes, file: Option<File>) -> Result<(Self, Range<usize>)> {
        let (body_len, metadata) = read_ends(&bytes).map_err(|error| error.at(&name))?;
        let checked_pages = (0..body_len.div_ceil(64 * PAGE)).map(|_| AtomicU64::new(0)).collect();
        let room = (0..MAX_COPIES.min(body_len / PAGE / PAGES_A_FAULT)).map(|_| OnceLock::new());
        let copies = file.map(|file| PageCopies { file, made: AtomicUsize::new(0), bytes: room.collect() });
        Ok((Self { name, bytes, body_len, checked_pages, copies }, metadata))
    }

    #[inline(always)]
    pub fn get(&self, start: u64, len: u64) -> Result<&[u8]> {
        let range = self.within_body(start, len)?;
        for page in pages_of(&range) {
            if !self.is_checked(page) {
                self.check(page)?;
            }
        }
        Ok(&self.bytes[range])
    }

    /// The same, for bytes whose neighbours are unlikely to be wanted soon.
    #[inline(always)]
    pub fn get_scattered(&self, start: u64, len: u64) -> Result<&[u8]> {
        let range = self.within_body(start, len)?;
        if self.are_checked(pages_of(&range)) { Ok(&self.bytes[range]) } else { self.fetch(range) }
    }

    /// The `index`th of the little-endian numbers of `WIDTH` bytes that start at `table`.
    #[inline]
    pub fn number<const WIDTH: usize>(&self, table: u64, index: u64) -> Result<u64> {
        let mut bytes = [0; 8];
        bytes[..WIDTH].copy_from_slice(self.get(table.saturating_add(index * WIDTH as u64), WIDTH as u64)?);
        Ok(u64::from_le_bytes(bytes))
    }

    /// The bytes from `start` to the end of the body.
    pub fn rest_of_body(&self, start: u64) -> Result<&[u8]> {
        self.get(start, (self.body_len as u64).saturating_sub(start))
    }

    pub fn check_all(&self) -> Result<()> {
        (0..self.body_len.div_ceil(PAGE)).try_for_each(|page| self.check(page))
    }

    #[inline(always)]
    fn within_body(&self, start: u64, len: u64) -> Result<Range<usize>> {
        match start.saturating_add(len) {
            end if end > self.body_len as u64 => Err(self.damaged("a part lies outside the file")),
            end => Ok(start as usize..end as usize),
        }
    }

    #[inline(always)]
    fn is_checked(&self, page: usize) -> bool {
        self.checked_pages[page / 64].load(Relaxed) >> (page % 64) & 1 == 1
    }

    /// A word of them at a time, since a list may fill thousands.
    #[inline(always)]
    fn are_checked(&self, Range { mut start, end }: Range<usize>) -> bool {
        while start < end {
            let checked = (self.checked_pages[start / 64].load(Relaxed) >> (start % 64)).trailing_ones();
            if checked == 0 {
                return false;
            }
            start += checked as usize;
        }
        true
    }

    #[cold]
    fn check(&self, page: usize) -> Result<()> {
        let bytes = &self.bytes[page * PAGE..self.body_len.min((page + 1) * PAGE)];
        self.compare(page, bytes)?;
        self.checked_pages[page / 64].fetch_or(1 << (page % 64), Relaxed);
        Ok(())
    }

    #[cold]
    fn fetch(&self, range: Range<usize>) -> Result<&[u8]> {
        let pages = pages_of(&range);
        let copies = self.copies.as_ref().filter(|_| pages.len() <= 2);
        let room = copies.and_then(|copies| Some((&copies.file, copies.bytes.get(copies.made.fetch_add(1, Relaxed))?)));
        let Some((file, copy)) = room else { return self.get(range.start as u64, range.len() as u64) };
        let (first, mut bytes) = (pages.start * PAGE, [0; 2 * PAGE]);
        let bytes = &mut bytes[..self.body_len.min(pages.end * PAGE) - first];
        file.read_exact_at(bytes, first as u64).map_err(|error| Error::io(&self.name, error))?;
        pages.zip(bytes.chunks(PAGE)).try_for_each(|(page, bytes)| self.compare(page, bytes))?;
        Ok(copy.get_or_init(|| bytes[range.start - first..range.end - first].into()))
    }

    fn compare(&self, page: usize, bytes: &[u8]) -> Result<()> {
        let expected = number_at(&self.bytes, self.body_len + 8 * page);
        let (found, range) = (checksum(bytes, page), page * PAGE..page * PAGE + bytes.len());
        // A fuzzer cannot forge checksums, and would never reach the code behind them.
        if expected != found && !cfg!(fuzzing) {
            return Err(self.damaged(&format!("bytes {range:?} have checksum {found:016x}, not {expected:016x}")));
        }
        Ok(())
    }

    #[cold]
    pub fn damaged(&self, how: &str) -> Error {
        damaged(how).at(&self.name)
    }
}

#[inline(always)]
fn pages_of(bytes: &Range<usize>) -> Range<usize> {
    bytes.start / PAGE..bytes.end.div_ceil(PAGE)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::super::envelope::PageWriter;
    use super::*;
    use crate::sys::Budget;

    #[test]
    fn scattered_reads_give_the_bytes_unless_their_page_is_damaged() {
        let mut random = fastrand::Rng::with_seed(11);
        let mut whole = Vec::new();
        let mut out = |bytes: &[u8]| whole.write_all(bytes).map_err(|error| Error::io("memory", error));
        let mut writer = PageWriter::new(&mut out, Budget::default()).unwrap();
        writer.write(&(0..160 * PAGE + 99).map(|_| random.u8(..)).collect::<Vec<_>>()).unwrap();
        let body_len = writer.position() as usize;
        writer.finish(b"").unwrap();
        for page in [1, 80, 160].repeat(20) {
            let (mut bytes, mut file) = (whole.clone(), tempfile::tempfile().unwrap());
            bytes[if random.bool() { page * PAGE + 9 } else { body_len + 8 * page }] ^= 1;
            file.write_all(&bytes).unwrap();
            let (checked, _) = CheckedBytes::open("index".into(), Bytes::map(&file).unwrap(), Some(file)).unwrap();
            // More than are copied, so that the mapping has its turn too.
            for _ in 0..30 {
                let start = random.usize((page - 1) * PAGE..(page + 2) * PAGE);
                let range = start..start + random.usize(1..2 * PAGE);
                let sound = range.end <= page * PAGE || range.start >= (page + 1) * PAGE;
                let found = checked.get_scattered(start as u64, range.len() as u64).ok();
                assert!(found == (sound && range.end <= body_len).then(|| &whole[range]));
            }
        }
    }
}
