//! Finds the runs of word bytes in a text.
//!
//! A run ends only at ASCII that is no part of a word, where normalising cannot join anything, so
//! each run can be analysed, and cached, by itself.

use std::ops::Range;

use crate::sys::simd::{is_word_byte, word_mask};

/// The maximal runs of word bytes, read off bit masks of 64 bytes at a time.
pub(super) struct Runs<'a> {
    text: &'a [u8],
    block: usize,
    next_block: usize,
    starts: u64,
    ends: u64,
}

impl<'a> Runs<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), block: 0, next_block: 0, starts: 0, ends: 0 }
    }
}

impl Iterator for Runs<'_> {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        while self.ends == 0 {
            self.block = self.next_block;
            let rest = self.text.get(self.block..)?;
            let mask = word_mask(rest);
            if mask == u64::MAX {
                self.next_block += rest.iter().take_while(|&&byte| is_word_byte(byte)).count();
                return Some(self.block..self.next_block);
            }
            (self.starts, self.ends) = (mask & !(mask << 1), !mask & (mask << 1));
            // The next block starts with the run that this one cuts off.
            self.next_block += 64 - mask.leading_ones() as usize;
        }
        let run = self.block + self.starts.trailing_zeros() as usize..self.block + self.ends.trailing_zeros() as usize;
        self.starts &= self.starts - 1;
        self.ends &= self.ends - 1;
        Some(run)
    }
}
