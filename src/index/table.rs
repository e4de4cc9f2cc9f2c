//! A table from hashes to numbers, sorted by hash, in which a hash may have any number of entries.
//!
//! The first bits of a hash choose a cell of the directory, and an entry holds only the remaining bits, with its number.
//! Since entries are sorted, the hashes that share a prefix are one range of entries, which is counted without reading it.

use std::ops::Range;

use bytemuck::cast_slice;
use serde::{Deserialize, Serialize};

use super::checked::{CheckedBytes, PageBuffer};
use super::envelope::PageWriter;
use super::packed::{PackedArray, PackedWriter, bits_for, partition_point};
use super::sort::digit;
use super::{Posting, Postings};
use crate::context::Context;
use crate::error::Result;
use crate::sys::Spool;

/// The binary logarithm of the least mean number of entries in one cell of the directory. A cell has 8 to 16 entries on
/// average, so a look-up mostly reads one or two cache lines of entries.
const ENTRIES_A_CELL_LOG: u32 = 3;
/// The most leading bits of a hash that choose its cell in the directory. So all hashes that share a longer prefix lie
/// in one cell.
const MAX_CELL_BITS: u32 = 30;
/// A cell with at most this many entries is scanned, and a larger cell is searched by halves.
const SCANNED: u64 = 48;
/// The number of hashes by which prefetching runs ahead of a look-up, first for the directory and then for the entries.
const AHEAD: usize = 8;

/// A table from hashes to numbers, as it is stored: where it lies in its segment, and how wide its numbers are. The
/// order of these fields is part of the format.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct HashTable {
    /// How many leading bits of a hash are kept.
    hash_bits: u8,
    cell_bits: u8,
    value_bits: u8,
    entries: PackedArray,
    directory: PackedArray,
}

/// One thread's buffers for the directory and the entries of a [`HashTable`].
#[derive(Default)]
pub(crate) struct TableBuffers(PageBuffer, PageBuffer);

impl HashTable {
    /// Sorts `postings` and writes them as a table from each posting's hash to its `doc`. The hashes must be zero after
    /// their first `hash_bits` bits, and every `doc` below `values`.
    pub fn write(postings: Postings, hash_bits: u8, values: u64, out: &mut PageWriter, cx: &Context) -> Result<Self> {
        let len = postings.len() as u64;
        let cell_bits = len.max(1).ilog2().saturating_sub(ENTRIES_A_CELL_LOG).min(MAX_CELL_BITS) as u8;
        let mut table =
            Self { hash_bits, cell_bits, value_bits: bits_for(values.saturating_sub(1)), ..Self::default() };
        let mut entries = PackedWriter::new(hash_bits - cell_bits + table.value_bits, out);
        let (mut starts, mut cells, mut written) = (Spool::new(cx.budget.share(32))?, 0, 0_u64);
        postings.into_shards(
            cx,
            |shard, sorted: &mut Vec<Posting>| sorted.extend_from_slice(shard),
            |sorted| {
                let mut new_starts = Vec::new();
                for Posting { hash, doc: value } in sorted {
                    while cells <= table.cell_of(hash) {
                        new_starts.push(written);
                        cells += 1;
                    }
                    entries.push(u128::from(table.key_of(hash)) << table.value_bits | u128::from(value))?;
                    written += 1;
                }
                starts.append(cast_slice(&new_starts))
            },
        )?;
        table.entries = entries.finish()?;
        let starts = starts.finish()?;
        let starts = starts.as_chunks().0.iter().map(|&start| u64::from_ne_bytes(start));
        table.directory = PackedArray::write(starts.chain((cells..=1 << cell_bits).map(|_| len)), len, out)?;
        Ok(table)
    }

    /// Whether the table can be read without overflow. Opening a segment checks this.
    pub fn is_plausible(&self) -> bool {
        (32..=64).contains(&self.hash_bits)
            && u32::from(self.cell_bits) <= MAX_CELL_BITS
            && self.value_bits <= 32
            && self.entries.is_plausible()
            && self.directory.is_plausible()
    }

    #[inline(always)]
    fn cell_of(&self, hash: u64) -> u64 {
        digit(hash, 0, self.cell_bits.into()) as u64
    }

    /// The bits of `hash` that an entry of the table stores: those after the bits that choose its cell, up to
    /// `hash_bits` in all.
    #[inline(always)]
    fn key_of(&self, hash: u64) -> u64 {
        hash << self.cell_bits >> (64 - self.hash_bits + self.cell_bits)
    }

    /// The range of the table's entries whose hashes have the same first `prefix_bits` bits as `hash`. `prefix_bits`
    /// must be at least 32.
    #[inline]
    pub fn find(
        &self,
        file: &CheckedBytes,
        hash: u64,
        prefix_bits: u8,
        buffers: &mut TableBuffers,
    ) -> Result<Range<u64>> {
        let cell = self.directory.span(file, self.cell_of(hash), &mut buffers.0)?;
        self.find_among(file, cell, hash, prefix_bits, buffers)
    }

    /// Like [`find`](Self::find), but searches only the entries in `cell`. Those are the entries of the hash's cell, or
    /// of a shorter prefix of the hash.
    #[inline]
    pub fn find_among(
        &self,
        file: &CheckedBytes,
        cell: Range<u64>,
        hash: u64,
        prefix_bits: u8,
        buffers: &mut TableBuffers,
    ) -> Result<Range<u64>> {
        let dropped = self.hash_bits.saturating_sub(prefix_bits);
        let (wanted, shift) = (self.key_of(hash) >> dropped, self.value_bits + dropped);
        if cell.end - cell.start <= SCANNED {
            let (entries, mut found) =
                (self.entries.slice(file, cell.clone(), &mut buffers.1)?, cell.start..cell.start);
            for key in (0..entries.len).map(|at| (entries.get_wide(at) >> shift) as u64) {
                found = found.start + u64::from(key < wanted)..found.end + u64::from(key <= wanted);
            }
            return Ok(found);
        }
        let mut key = |at| Ok((self.entries.slice(file, at..at + 1, &mut buffers.1)?.get_wide(0) >> shift) as u64);
        // A cell is mostly large because of one hash, whose entries then reach nearly to both ends of the cell.
        let [low, high] = [cell.start + SCANNED / 2, cell.end - SCANNED / 2];
        let lower = if key(low)? < wanted { low..cell.end } else { cell.start..low };
        let first = partition_point(lower, |at| key(at).map(|key| key < wanted))?;
        let upper = if key(high)? <= wanted { high.max(first)..cell.end } else { first..high };
        Ok(first..partition_point(upper, |at| key(at).map(|key| key <= wanted))?)
    }

    /// [`find`](Self::find) for many hashes, so that their cache misses overlap. `each` gets the index of a hash in
    /// `hashes`, and that hash's entries.
    pub fn find_all(
        &self,
        file: &CheckedBytes,
        hashes: &[u64],
        prefix_bits: u8,
        buffers: &mut TableBuffers,
        mut each: impl FnMut(usize, Range<u64>),
    ) -> Result<()> {
        for (at, &hash) in hashes.iter().enumerate() {
            if let Some(&later) = hashes.get(at + 2 * AHEAD) {
                self.directory.prefetch(file, self.cell_of(later));
            }
            if let Some(&next) = hashes.get(at + AHEAD).filter(|_| file.is_mapped()) {
                let cell = self.directory.span(file, self.cell_of(next), &mut buffers.0)?;
                [cell.start, cell.end].into_iter().for_each(|entry| self.entries.prefetch(file, entry));
            }
            each(at, self.find(file, hash, prefix_bits, buffers)?);
        }
        Ok(())
    }

    /// The numbers that the table holds in the range `entries`. Those of one hash come in the order in which they were
    /// added.
    #[inline]
    pub fn values<'a>(
        &self,
        file: &'a CheckedBytes,
        entries: Range<u64>,
        buffers: &'a mut TableBuffers,
    ) -> Result<impl Iterator<Item = u32> + use<'a>> {
        let (entries, mask) = (self.entries.slice(file, entries, &mut buffers.1)?, !(u64::MAX << self.value_bits));
        Ok((0..entries.len).map(move |at| (entries.get_wide(at) as u64 & mask) as u32))
    }

    /// Checks that the entries are in order, and that their numbers are below `values`.
    pub fn verify(&self, file: &CheckedBytes, values: u64, cx: &Context) -> Result<()> {
        let mut last = 0;
        self.for_each(file, |hash, value| {
            match std::mem::replace(&mut last, hash) <= hash && u64::from(value) < values {
                true => cx.check_cancelled(),
                false => Err(file.damaged("a table is out of order")),
            }
        })
    }

    /// Calls `each` with the hash and the number of every entry, in the order of the hashes.
    pub fn for_each(&self, file: &CheckedBytes, mut each: impl FnMut(u64, u32) -> Result<()>) -> Result<()> {
        let (TableBuffers(directory, entries), mask) = (&mut TableBuffers::default(), !(u64::MAX << self.value_bits));
        for cell in 0..1_u64 << self.cell_bits {
            let entries = self.entries.slice(file, self.directory.span(file, cell, directory)?, entries)?;
            for entry in (0..entries.len).map(|at| entries.get_wide(at)) {
                let key = ((entry >> self.value_bits) as u64) << (64 - self.hash_bits);
                each(cell.unbounded_shl(64 - u32::from(self.cell_bits)) | key, (entry as u64 & mask) as u32)?;
            }
            if cell % (1 << 18) == 0 {
                file.release();
            }
        }
        Ok(())
    }
}
