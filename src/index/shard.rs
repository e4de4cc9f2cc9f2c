//! One shard of the inverted index's dictionary: a hash table from an n-gram's hash to its posting list.
//!
//! The first bits of a hash choose the shard, and the next bits choose a *cell* of the shard's directory. A cell is a
//! range of *slots*, one for each n-gram, and a slot keeps only the remaining bits of the hash (quotienting). An n-gram
//! that only one document has, as most do, keeps that document in its slot, and needs no list.

use super::Doc;
use super::checked::CheckedBytes;
use super::sort::{Posting, digit};
use crate::error::Result;

/// The number of zero bytes after a shard, so that any of its numbers can be read with one load of eight bytes.
const PADDING: u64 = 8;
/// The number of bytes that are read at first from the start of a posting list. Most lists fit into those, together
/// with their length, and so take one read.
const LIST_HEAD: u64 = 64;

/// A shard's entry in the segment's table of shards.
#[derive(Debug, Clone, Copy)]
pub(super) struct ShardInfo {
    pub start: u64,
    pub ngrams: u32,
    /// The count of all numbers in the shard's posting lists: each list's length, and its documents.
    pub list_numbers: u32,
}

impl ShardInfo {
    pub const BYTES: u64 = 16;

    pub fn to_bytes(self) -> [u8; 16] {
        (u128::from(self.start) | u128::from(self.ngrams) << 64 | u128::from(self.list_numbers) << 96).to_le_bytes()
    }

    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let all = bytes.first_chunk().map_or(0, |bytes| u128::from_le_bytes(*bytes));
        Self { start: all as u64, ngrams: (all >> 64) as u32, list_numbers: (all >> 96) as u32 }
    }
}

/// What all shards of a segment's dictionary have in common: the number of leading hash bits that choose a shard, and
/// the segment's number of documents.
#[derive(Debug, Clone, Copy)]
pub(super) struct Geometry {
    pub shard_bits: u32,
    pub documents: u32,
}

/// Where the parts of a shard lie, and how many bytes each kind of number takes. All of it is computed from the shard's
/// [`ShardInfo`].
#[derive(Debug, Clone, Copy)]
pub(super) struct ShardLayout {
    geometry: Geometry,
    cell_bits: u32,
    cell_width: u64,
    key_width: u64,
    value_width: u64,
    doc_width: u64,
    directory: u64,
    slots: u64,
    lists: u64,
    end: u64,
}

fn width_of(largest: u64) -> u64 {
    u64::from(largest.max(1).ilog2() / 8 + 1)
}

#[inline(always)]
fn low_bytes(number: u64, width: u64) -> u64 {
    number & u64::MAX >> (64 - 8 * width)
}

#[inline(always)]
fn read(bytes: &[u8], at: u64, width: u64) -> u64 {
    let word = bytes[at as usize..].first_chunk().expect("padding follows every number");
    low_bytes(u64::from_le_bytes(*word), width)
}

#[inline(always)]
fn write(bytes: &mut [u8], at: u64, width: u64, number: u64) {
    // The zeros past the number are overwritten by the next one.
    bytes[at as usize..][..8].copy_from_slice(&low_bytes(number, width).to_le_bytes());
}

impl ShardLayout {
    #[inline]
    pub fn new(geometry: Geometry, info: ShardInfo) -> Self {
        let cell_bits = info.ngrams.max(1).ilog2().saturating_sub(2);
        let cell_width = width_of(info.ngrams.into());
        let key_width = u64::from((64 - geometry.shard_bits - cell_bits).div_ceil(8));
        let value_width = width_of(u64::from(geometry.documents) + u64::from(info.list_numbers));
        // No file is this large, and a wild start cannot overflow the sums.
        let directory = info.start.min(1 << 62);
        let slots = directory + ((1 << cell_bits) + 1) * cell_width;
        let lists = slots + u64::from(info.ngrams) * (key_width + value_width);
        let doc_width = width_of(geometry.documents.into());
        let end = lists + u64::from(info.list_numbers) * doc_width + PADDING;
        Self { geometry, cell_bits, cell_width, key_width, value_width, doc_width, directory, slots, lists, end }
    }

    pub fn cells(&self) -> usize {
        1 << self.cell_bits
    }

    #[inline]
    pub fn cell_of(&self, hash: u64) -> usize {
        digit(hash, self.geometry.shard_bits, self.cell_bits)
    }

    /// The offset in the segment of the directory's entry for `cell`.
    #[inline]
    pub fn cell_place(&self, cell: usize) -> u64 {
        self.directory + cell as u64 * self.cell_width
    }

    /// The bytes of the dictionary entries (slots) of all n-grams whose hashes fall into this `cell` of the shard,
    /// followed by padding.
    #[inline(always)]
    pub fn slots<'a>(&self, file: &'a CheckedBytes, cell: usize) -> Result<&'a [u8]> {
        let bounds = file.get_scattered(self.cell_place(cell), self.cell_width + PADDING)?;
        let (first, end) = (read(bounds, 0, self.cell_width), read(bounds, self.cell_width, self.cell_width));
        let count = end.checked_sub(first).ok_or_else(|| file.damaged("a directory is out of order"))?;
        let width = self.key_width + self.value_width;
        file.get_scattered(self.slots + first * width, count * width + PADDING)
    }

    /// The posting list of the n-gram with this `hash`, or None if the shard lacks it. `slots` are the entries of the
    /// hash's cell, from [`slots`](Self::slots).
    #[inline(always)]
    pub fn find<'a>(&self, file: &'a CheckedBytes, slots: &'a [u8], hash: u64) -> Result<Option<PackedList<'a>>> {
        let wanted = low_bytes(hash, self.key_width);
        self.keyed(slots).find(|(key, _)| *key == wanted).map(|(_, value)| self.list(file, value)).transpose()
    }

    /// Calls `each` with the hash and the list of every n-gram in one cell of the shard with the number `shard`.
    pub fn for_each_in_cell<'a>(
        &self,
        file: &'a CheckedBytes,
        (shard, cell): (usize, usize),
        each: &mut impl FnMut(u64, PackedList<'a>) -> Result<()>,
    ) -> Result<()> {
        let implied_bits = self.geometry.shard_bits + self.cell_bits;
        let implied = ((shard as u64) << self.cell_bits | cell as u64).unbounded_shl(64 - implied_bits);
        self.keyed(self.slots(file, cell)?).try_for_each(|(key, value)| each(implied | key, self.list(file, value)?))
    }

    /// Goes through the dictionary entries in `slots`. For each it yields the stored low bits of the n-gram's hash, and
    /// the bytes from the entry's value on. The value is a single document, or points to a posting list.
    #[inline(always)]
    fn keyed<'a>(&self, slots: &'a [u8]) -> impl Iterator<Item = (u64, &'a [u8])> {
        let (key_width, width) = (self.key_width, self.key_width + self.value_width);
        let mut rest = slots;
        std::iter::from_fn(move || {
            let slot = Some(rest).filter(|rest| rest.len() as u64 > PADDING)?;
            rest = &slot[width as usize..];
            Some((read(slot, 0, key_width), &slot[key_width as usize..]))
        })
    }

    #[inline]
    fn list<'a>(&self, file: &'a CheckedBytes, value: &'a [u8]) -> Result<PackedList<'a>> {
        let width = self.doc_width;
        let Some(place) = read(value, 0, self.value_width).checked_sub(self.geometry.documents.into()) else {
            return Ok(PackedList { bytes: value, len: 1, width: width as u32 });
        };
        let start = self.lists + place * width;
        // Most lists are so short that one read gets them with their length.
        let head = file.get_scattered(start, self.end.saturating_sub(start).clamp(PADDING, LIST_HEAD))?;
        let len = read(head, 0, width);
        let bytes = match &head[width as usize..] {
            whole if whole.len() as u64 >= len * width + PADDING => whole,
            _ => file.get_scattered(start + width, len * width + PADDING)?,
        };
        Ok(PackedList { bytes, len: len as u32, width: width as u32 })
    }
}

/// The documents that have an n-gram, in rising order, read in place.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PackedList<'a> {
    bytes: &'a [u8],
    len: u32,
    width: u32,
}

impl PackedList<'_> {
    #[inline]
    pub fn len(self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn get(self, index: usize) -> Doc {
        read(self.bytes, index as u64 * u64::from(self.width), self.width.into()) as Doc
    }

    pub fn address(self) -> usize {
        self.bytes.as_ptr().addr()
    }

    pub fn docs(self) -> impl Iterator<Item = Doc> {
        (0..self.len()).map(move |index| self.get(index))
    }
}

/// Appends to `out` one shard of the dictionary, with its posting lists, made from the `sorted` postings. Returns the
/// shard's entry for the table of shards, whose start is an offset within `out`.
pub(super) fn encode(geometry: Geometry, sorted: &[Posting], out: &mut Vec<u8>) -> ShardInfo {
    let (mut ngrams, mut list_numbers) = (0, 0);
    let mut starts = vec![0; sorted.len() + 1];
    for (at, posting) in sorted.iter().enumerate() {
        starts[ngrams] = at;
        ngrams += usize::from(at == 0 || sorted[at - 1].hash != posting.hash);
    }
    starts[ngrams] = sorted.len();
    let groups = || starts[..=ngrams].windows(2).map(|bounds| &sorted[bounds[0]..bounds[1]]);
    groups().for_each(|group| list_numbers += if group.len() > 1 { group.len() + 1 } else { 0 });
    let info = ShardInfo { start: out.len() as u64, ngrams: ngrams as u32, list_numbers: list_numbers as u32 };
    let layout = ShardLayout::new(geometry, info);
    out.resize(layout.end as usize, 0);

    // Each part is written whole before the next, since a write runs past its number.
    let mut cell_sizes = vec![0_u32; layout.cells()];
    groups().for_each(|group| cell_sizes[layout.cell_of(group[0].hash)] += 1);
    let mut end = 0;
    for (cell, size) in cell_sizes.into_iter().enumerate() {
        end += u64::from(size);
        write(out, layout.cell_place(cell + 1), layout.cell_width, end);
    }
    let (mut at, mut next_list) = (layout.slots, u64::from(geometry.documents));
    for group in groups() {
        let listed = group.len() > 1;
        write(out, at, layout.key_width, group[0].hash);
        write(out, at + layout.key_width, layout.value_width, if listed { next_list } else { group[0].doc.into() });
        next_list += u64::from(listed) * (group.len() as u64 + 1);
        at += layout.key_width + layout.value_width;
    }
    for group in groups().filter(|group| group.len() > 1) {
        for number in [group.len() as Doc].into_iter().chain(group.iter().map(|posting| posting.doc)) {
            write(out, at, layout.doc_width, number.into());
            at += layout.doc_width;
        }
    }
    info
}
