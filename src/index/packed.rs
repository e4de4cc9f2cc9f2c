//! Arrays of numbers that take only as many bits as the largest of them needs.
//!
//! Number `i` of an array starts at bit `i * bits`, counting from the lowest bit of the first byte.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::checked::{CheckedBytes, PageBuffer};
use super::envelope::PageWriter;
use crate::error::Result;

/// The number of zero bytes after an array, so that any of its numbers can be read with one load of sixteen bytes.
const PADDING: u64 = 16;
/// The widest number, in bits: sixteen bytes, less the bits by which a number may start inside a byte.
const MAX_BITS: u8 = 120;
/// The number of bytes that a [`PackedWriter`] buffers before it writes them to the segment.
const FLUSH_BYTES: usize = 1 << 16;

/// The number of bits that is needed to write `largest`.
pub(super) fn bits_for(largest: u64) -> u8 {
    (u64::BITS - largest.leading_zeros()) as u8
}

/// An array of `len` numbers of `bits` bits each, which starts at the byte offset `start` in its segment. The order of
/// these fields is part of the format.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct PackedArray {
    start: u64,
    pub len: u64,
    bits: u8,
}

impl PackedArray {
    /// Writes `numbers`, of which none is above `largest`.
    pub fn write(numbers: impl Iterator<Item = u64>, largest: u64, out: &mut PageWriter) -> Result<Self> {
        let mut writer = PackedWriter::new(bits_for(largest), out);
        numbers.into_iter().try_for_each(|number| writer.push(number.into()))?;
        writer.finish()
    }

    /// Whether the array can be read without overflow. Opening a segment checks this.
    pub fn is_plausible(&self) -> bool {
        self.bits <= MAX_BITS && self.len < 1 << 48 && self.start < 1 << 60
    }

    #[inline(always)]
    pub fn get(&self, file: &CheckedBytes, index: u64, buffer: &mut PageBuffer) -> Result<u64> {
        Ok(self.slice(file, index..index.saturating_add(1), buffer)?.get(0))
    }

    /// The range from the number at `index` to the number after it. It serves arrays of offsets, which hold where each
    /// item starts and then where the last item ends.
    #[inline(always)]
    pub fn span(&self, file: &CheckedBytes, index: u64, buffer: &mut PageBuffer) -> Result<Range<u64>> {
        let bounds = self.slice(file, index..index.saturating_add(2), buffer)?;
        Ok(bounds.get(0)..bounds.get(1).max(bounds.get(0)))
    }

    #[inline(always)]
    pub fn slice<'a>(
        &self,
        file: &'a CheckedBytes,
        range: Range<u64>,
        buffer: &'a mut PageBuffer,
    ) -> Result<PackedSlice<'a>> {
        if range.start > range.end || range.end > self.len {
            return Err(file.damaged("a number lies outside its array"));
        }
        let [first, end] = [range.start, range.end].map(|index| index * u64::from(self.bits));
        let bytes = file.read(self.start + first / 8, end / 8 - first / 8 + PADDING, buffer)?;
        let (first_bit, len) = (first as usize % 8, (range.end - range.start) as usize);
        Ok(PackedSlice { bytes, first_bit, bits: self.bits.into(), len })
    }

    #[inline(always)]
    pub fn prefetch(&self, file: &CheckedBytes, index: u64) {
        file.prefetch(self.start.wrapping_add(index.wrapping_mul(self.bits.into()) / 8));
    }
}

/// Consecutive numbers of a [`PackedArray`].
#[derive(Clone, Copy)]
pub(super) struct PackedSlice<'a> {
    bytes: &'a [u8],
    first_bit: usize,
    bits: usize,
    pub len: usize,
}

impl PackedSlice<'_> {
    /// The number at `index`, for an array whose numbers have at most 56 bits.
    #[inline(always)]
    pub fn get(&self, index: usize) -> u64 {
        let bit = self.first_bit + index * self.bits;
        let bytes = self.bytes[bit / 8..].first_chunk().expect("padding follows every number");
        u64::from_le_bytes(*bytes) >> (bit % 8) & !u64::MAX.unbounded_shl(self.bits as u32)
    }

    #[inline(always)]
    pub fn get_wide(&self, index: usize) -> u128 {
        let bit = self.first_bit + index * self.bits;
        let bytes = self.bytes[bit / 8..].first_chunk().expect("padding follows every number");
        u128::from_le_bytes(*bytes) >> (bit % 8) & !(u128::MAX << self.bits)
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = u64> {
        (0..self.len).map(move |index| self.get(index))
    }
}

pub(super) struct PackedWriter<'w, 'o> {
    out: &'w mut PageWriter<'o>,
    array: PackedArray,
    bytes: Vec<u8>,
    /// The bits that do not yet fill eight bytes, and their number.
    open: u128,
    open_bits: u32,
}

impl<'w, 'o> PackedWriter<'w, 'o> {
    pub fn new(bits: u8, out: &'w mut PageWriter<'o>) -> Self {
        let array = PackedArray { start: out.position(), len: 0, bits };
        Self { out, array, bytes: Vec::with_capacity(FLUSH_BYTES + 16), open: 0, open_bits: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, number: u128) -> Result<()> {
        let bits = u32::from(self.array.bits);
        self.push_bits(number as u64, bits.min(64));
        if bits > 64 {
            self.push_bits((number >> 64) as u64, bits - 64);
        }
        self.array.len += 1;
        if self.bytes.len() >= FLUSH_BYTES {
            self.out.write(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    #[inline(always)]
    fn push_bits(&mut self, number: u64, bits: u32) {
        self.open |= u128::from(number) << self.open_bits;
        self.open_bits += bits;
        if self.open_bits >= 64 {
            self.bytes.extend((self.open as u64).to_le_bytes());
            (self.open, self.open_bits) = (self.open >> 64, self.open_bits - 64);
        }
    }

    pub fn finish(mut self) -> Result<PackedArray> {
        self.bytes.extend(&self.open.to_le_bytes()[..self.open_bits.div_ceil(8) as usize]);
        self.bytes.extend([0; PADDING as usize]);
        self.out.write(&self.bytes).map(|()| self.array)
    }
}

/// The first index in `range` for which `is_before` is false, by binary search.
#[inline(always)]
pub(super) fn partition_point(
    Range { mut start, mut end }: Range<u64>,
    mut is_before: impl FnMut(u64) -> Result<bool>,
) -> Result<u64> {
    while start < end {
        let middle = start.midpoint(end);
        (start, end) = if is_before(middle)? { (middle + 1, end) } else { (start, middle) };
    }
    Ok(start)
}
