//! Reads a segment's body, and lets no byte through before its page's checksum has been checked.
//!
//! Mapping a page and its neighbours costs more than copying the page, which only a longer run earns back. So the first
//! scattered reads of a segment are copied from the file, and later reads use the mapping.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::envelope::{PAGE, SEGMENT_END, WriteBytes, checksum, damaged, number_at, read_footer};
use crate::error::{Error, Result};
use crate::sys::Bytes;

/// The most reads of one segment that are copied from the file before the mapping is used: enough for one query of a
/// few pages of text.
const MAX_COPIES: usize = 4096;
/// The number of pages that Linux maps at one page fault in a file.
const PAGES_A_FAULT: usize = 16;

/// The bytes of an index file, which its segments share.
pub(super) struct MappedFile {
    pub name: String,
    pub bytes: Bytes,
    /// The file that is mapped, if it is held open.
    pub file: Option<File>,
}

/// A segment's bytes, each page checked the first time that it is read.
pub(super) struct CheckedBytes {
    file: Arc<MappedFile>,
    /// The segment's bytes within the file.
    extent: Range<usize>,
    body_len: usize,
    checked_pages: Vec<AtomicU64>,
    /// The number of reads that may be copied from the file with a system call, before all further reads go through the
    /// mapping.
    max_copies: usize,
    /// The number of reads so far that were short enough to be copied from the file with a system call. Only the first
    /// `max_copies` of them were copied, and the others went through the mapping.
    copies_made: AtomicUsize,
    /// The bytes that [`get_scattered`](Self::get_scattered) has copied from the file. They are kept as long as the
    /// segment, since callers borrow them.
    lent: OnceLock<Vec<OnceLock<Box<[u8]>>>>,
}

/// The pages that [`CheckedBytes::read`] copied last, so that another read of them is free.
#[derive(Default)]
pub(super) struct PageBuffer {
    /// The file that `bytes` were copied from. Holding it keeps another file from getting the same address, by which
    /// files are told apart.
    file: Option<Arc<MappedFile>>,
    /// The byte offset of `bytes` within the file.
    start: usize,
    bytes: Vec<u8>,
}

impl CheckedBytes {
    /// Opens the segment at the byte range `extent` of `file`. Also returns the byte range of the segment's metadata
    /// within the file, whose checksum has been checked.
    pub fn open(file: &Arc<MappedFile>, extent: Range<usize>) -> Result<(Self, Range<usize>)> {
        let wrong = |how| damaged(how).at(&file.name);
        let bytes = file.bytes.get(extent.clone()).ok_or_else(|| wrong("a segment lies outside the file"))?;
        let (body_len, metadata) = read_footer(bytes, SEGMENT_END).map_err(|error| error.at(&file.name))?;
        if body_len.checked_add(body_len.div_ceil(PAGE as u64) * 8) != Some(metadata.start as u64) {
            return Err(wrong("a footer is wrong"));
        }
        let (body_len, metadata) = (body_len as usize, extent.start + metadata.start..extent.start + metadata.end);
        let checked = Self {
            file: file.clone(),
            extent,
            body_len,
            checked_pages: (0..body_len.div_ceil(64 * PAGE)).map(|_| AtomicU64::new(0)).collect(),
            max_copies: if file.file.is_some() { MAX_COPIES.min(body_len / PAGE / PAGES_A_FAULT) } else { 0 },
            copies_made: AtomicUsize::new(0),
            lent: OnceLock::new(),
        };
        Ok((checked, metadata))
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// The whole segment, unchecked, with its checksums and its footer.
    #[inline(always)]
    pub fn raw(&self) -> &[u8] {
        &self.file.bytes[self.extent.clone()]
    }

    /// The segment's bytes within `file`, if the segment lies in that file.
    pub fn extent_in(&self, file: &Arc<MappedFile>) -> Option<Range<usize>> {
        Arc::ptr_eq(&self.file, file).then(|| self.extent.clone())
    }

    /// Copies the segment with its checksums, so that any damage to it is still found in the copy.
    pub fn copy_to(&self, out: WriteBytes) -> Result<()> {
        self.raw().chunks(4096 * PAGE).try_for_each(|piece| out(piece).map(|()| self.release()))
    }

    /// Lets the kernel drop the file's mapped pages from this process's resident memory. They are read again if they
    /// are needed.
    pub fn release(&self) {
        self.file.bytes.release();
    }

    /// The `len` bytes from the offset `start` in the segment, read through the mapping. It fails if a page of them has
    /// a wrong checksum.
    #[inline(always)]
    pub fn get(&self, start: u64, len: u64) -> Result<&[u8]> {
        let range = self.within_body(start, len)?;
        for page in pages_of(&range) {
            if !self.is_checked(page) {
                self.check(page)?;
            }
        }
        Ok(self.mapped(range))
    }

    /// Like [`get`](Self::get), for bytes whose neighbours are unlikely to be wanted soon. They may be copied from the
    /// file, and the copy lives as long as the segment.
    #[inline(always)]
    pub fn get_scattered(&self, start: u64, len: u64) -> Result<&[u8]> {
        let range = self.within_body(start, len)?;
        if self.are_checked(pages_of(&range)) { Ok(self.mapped(range)) } else { self.lend_copy(range) }
    }

    /// Like [`get_scattered`](Self::get_scattered), for bytes that are needed only until `buffer` is used again.
    #[inline(always)]
    pub fn read<'a>(&'a self, start: u64, len: u64, buffer: &'a mut PageBuffer) -> Result<&'a [u8]> {
        let range = self.within_body(start, len)?;
        if self.are_checked(pages_of(&range)) { Ok(self.mapped(range)) } else { self.read_unchecked(range, buffer) }
    }

    /// Reads the number with this `index` in an array of little-endian numbers of `WIDTH` bytes, which starts at the
    /// byte offset `table` in the segment.
    #[inline]
    pub fn number<const WIDTH: usize>(&self, table: u64, index: u64) -> Result<u64> {
        let mut bytes = [0; 8];
        bytes[..WIDTH].copy_from_slice(self.get(table.saturating_add(index * WIDTH as u64), WIDTH as u64)?);
        Ok(u64::from_le_bytes(bytes))
    }

    /// Asks the processor to fetch the byte at the offset `place` in the segment into its cache, since it will be read
    /// soon.
    #[inline(always)]
    pub fn prefetch(&self, place: u64) {
        crate::sys::simd::prefetch(
            self.file.bytes.as_ptr().wrapping_add(self.extent.start).wrapping_add(place as usize),
        );
    }

    /// Whether the segment has used up its [copied reads](MAX_COPIES), so that all reads now go through the mapping.
    #[inline(always)]
    pub fn is_mapped(&self) -> bool {
        self.copies_made.load(Relaxed) >= self.max_copies
    }

    /// The bytes from `start` to the end of the body.
    pub fn rest_of_body(&self, start: u64) -> Result<&[u8]> {
        self.get(start, (self.body_len as u64).saturating_sub(start))
    }

    pub fn check_all(&self) -> Result<()> {
        (0..self.body_len.div_ceil(PAGE)).try_for_each(|page| {
            if page % 4096 == 4095 {
                self.release();
            }
            self.check(page)
        })
    }

    #[inline(always)]
    fn mapped(&self, range: Range<usize>) -> &[u8] {
        &self.file.bytes[self.extent.start + range.start..self.extent.start + range.end]
    }

    #[inline(always)]
    fn within_body(&self, start: u64, len: u64) -> Result<Range<usize>> {
        match start.saturating_add(len) {
            end if end > self.body_len as u64 => Err(self.damaged("a part lies outside its segment")),
            end => Ok(start as usize..end as usize),
        }
    }

    #[inline(always)]
    fn is_checked(&self, page: usize) -> bool {
        self.checked_pages[page / 64].load(Relaxed) >> (page % 64) & 1 == 1
    }

    /// Whether all the pages of a range have passed their checksums. The bitmap is tested 64 pages at a time, since a
    /// posting list may fill thousands of pages.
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
        self.compare(page, self.mapped(page * PAGE..self.body_len.min((page + 1) * PAGE)))?;
        self.checked_pages[page / 64].fetch_or(1 << (page % 64), Relaxed);
        Ok(())
    }

    /// Decides whether the bytes `range` are to be copied from the file, and not read through the mapping. If so, it
    /// returns the file and the number of copies made before. Only short ranges are copied, and only `max_copies`
    /// times.
    fn next_copy(&self, range: &Range<usize>) -> Option<(&File, usize)> {
        let file = self.file.file.as_ref().filter(|_| pages_of(range).len() <= 2)?;
        Some((file, self.copies_made.fetch_add(1, Relaxed))).filter(|copy| copy.1 < self.max_copies)
    }

    /// Reads the pages that hold `range` from `file` into `bytes`, and checks their checksums. Returns the byte offset
    /// of the first page within the segment.
    fn copy_pages(&self, file: &File, range: &Range<usize>, bytes: &mut Vec<u8>) -> Result<usize> {
        let pages = pages_of(range);
        let first = pages.start * PAGE;
        bytes.resize(self.body_len.min(pages.end * PAGE) - first, 0);
        file.read_exact_at(bytes, (self.extent.start + first) as u64).map_err(|error| Error::io(self.name(), error))?;
        pages.zip(bytes.chunks(PAGE)).try_for_each(|(page, bytes)| self.compare(page, bytes))?;
        Ok(first)
    }

    #[cold]
    fn lend_copy(&self, range: Range<usize>) -> Result<&[u8]> {
        let Some((file, number)) = self.next_copy(&range) else {
            return self.get(range.start as u64, range.len() as u64);
        };
        let mut bytes = Vec::new();
        let first = self.copy_pages(file, &range, &mut bytes)?;
        let lent = self.lent.get_or_init(|| (0..self.max_copies).map(|_| OnceLock::new()).collect());
        Ok(lent[number].get_or_init(|| bytes[range.start - first..range.end - first].into()))
    }

    #[cold]
    fn read_unchecked<'a>(&'a self, range: Range<usize>, buffer: &'a mut PageBuffer) -> Result<&'a [u8]> {
        let [start, end] = [range.start, range.end].map(|place| self.extent.start + place);
        let is_held = buffer.file.as_ref().is_some_and(|file| Arc::ptr_eq(file, &self.file))
            && buffer.start <= start
            && end <= buffer.start + buffer.bytes.len();
        if !is_held {
            let Some((file, _)) = self.next_copy(&range) else {
                return self.get(range.start as u64, range.len() as u64);
            };
            buffer.file = None;
            buffer.start = self.extent.start + self.copy_pages(file, &range, &mut buffer.bytes)?;
            buffer.file = Some(self.file.clone());
        }
        Ok(&buffer.bytes[start - buffer.start..end - buffer.start])
    }

    fn compare(&self, page: usize, bytes: &[u8]) -> Result<()> {
        let expected = number_at(self.raw(), self.body_len + 8 * page);
        let (found, start) = (checksum(bytes, page), self.extent.start + page * PAGE);
        // A fuzzer cannot forge checksums, and would never reach the code behind them.
        if expected != found && !cfg!(fuzzing) {
            let range = start..start + bytes.len();
            return Err(self.damaged(&format!("bytes {range:?} have checksum {found:016x}, not {expected:016x}")));
        }
        Ok(())
    }

    #[cold]
    pub fn damaged(&self, how: &str) -> Error {
        damaged(how).at(self.name())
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
        const BEFORE: usize = 77;
        let mut random = fastrand::Rng::with_seed(11);
        let mut whole = vec![0; BEFORE];
        let mut out = |bytes: &[u8]| whole.write_all(bytes).map_err(|error| Error::io("memory", error));
        let mut writer = PageWriter::new(&mut out, Budget::default()).unwrap();
        writer.write(&(0..160 * PAGE + 99).map(|_| random.u8(..)).collect::<Vec<_>>()).unwrap();
        let body_len = writer.position() as usize;
        writer.finish(&()).unwrap();
        for page in [1, 80, 160].repeat(20) {
            let (mut bytes, mut file) = (whole.clone(), tempfile::tempfile().unwrap());
            bytes[BEFORE + if random.bool() { page * PAGE + 9 } else { body_len + 8 * page }] ^= 1;
            file.write_all(&bytes).unwrap();
            let file = MappedFile { name: "index".into(), bytes: Bytes::map(&file).unwrap(), file: Some(file) };
            let (checked, _) = CheckedBytes::open(&Arc::new(file), BEFORE..whole.len()).unwrap();
            let mut buffer = PageBuffer::default();
            // More than are copied, so that the mapping has its turn too.
            for _ in 0..30 {
                let start = random.usize((page - 1) * PAGE..(page + 2) * PAGE);
                let range = start..start + random.usize(1..2 * PAGE);
                let sound = range.end <= page * PAGE || range.start >= (page + 1) * PAGE;
                let (start, len) = (start as u64, range.len() as u64);
                let found = if random.bool() {
                    checked.get_scattered(start, len)
                } else {
                    checked.read(start, len, &mut buffer)
                };
                assert!(found.ok() == (sound && range.end <= body_len).then(|| &whole[BEFORE..][range]));
            }
        }
    }
}
