//! Places in a text, as bytes, code points or UTF-16 units.

use std::ops::Range;

/// Converts between a text's byte offsets and offsets in another unit, in any order.
pub(crate) struct Offsets<'a> {
    bytes: &'a [u8],
    /// The units that the character which starts with a byte takes; none for its other bytes.
    units: fn(u8) -> usize,
    /// The units before each block. Empty for ASCII, where all offsets agree.
    before_block: Vec<usize>,
}

impl<'a> Offsets<'a> {
    /// The number of bytes of text for which one running count is stored. An offset inside a block is counted from the
    /// block's start.
    const BLOCK: usize = 64;

    pub fn code_points(text: &'a str) -> Self {
        Self::new(text, |byte| usize::from(byte & 0xc0 != 0x80))
    }

    pub fn utf16(text: &'a str) -> Self {
        Self::new(text, |byte| usize::from(byte & 0xc0 != 0x80) + usize::from(byte >= 0xf0))
    }

    fn new(text: &'a str, units: fn(u8) -> usize) -> Self {
        let mut before_block = Vec::new();
        if !text.is_ascii() {
            let mut total = 0;
            before_block.push(0);
            for block in text.as_bytes().chunks(Self::BLOCK) {
                total += if block.is_ascii() { block.len() } else { block.iter().copied().map(units).sum() };
                before_block.push(total);
            }
        }
        Self { bytes: text.as_bytes(), units, before_block }
    }

    pub fn of_bytes(&self, range: &Range<usize>) -> Range<usize> {
        let convert = |byte: usize| {
            let Some(before) = self.before_block.get(byte / Self::BLOCK) else { return byte };
            before + self.bytes[byte - byte % Self::BLOCK..byte].iter().copied().map(self.units).sum::<usize>()
        };
        convert(range.start)..convert(range.end)
    }

    /// Offsets past the end give the end.
    pub fn to_bytes(&self, range: &Range<usize>) -> Range<usize> {
        let convert = |offset: usize| {
            let Some(block) = self.before_block.partition_point(|&before| before <= offset).checked_sub(1) else {
                return offset.min(self.bytes.len());
            };
            let mut passed = self.before_block[block];
            let found = (block * Self::BLOCK..self.bytes.len()).find(|&at| {
                passed += (self.units)(self.bytes[at]);
                passed > offset
            });
            found.unwrap_or(self.bytes.len())
        };
        convert(range.start)..convert(range.end)
    }
}
