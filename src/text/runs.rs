//! Finds the runs of word bytes in a text.
//!
//! A run ends only at ASCII that is no part of a word, where normalising cannot join anything, so
//! each run can be analysed, and cached, by itself. Where symbols are words, only white space ends one.

use crate::sys::simd::word_mask;

const BLOCK: usize = 64;
/// A batch ends with the block that takes it to this many edges.
const BATCH_EDGES: usize = 192;
pub(super) const MAX_IN_A_BATCH: usize = (BATCH_EDGES + BLOCK) / 2;

/// The maximal runs of word bytes, read off bit masks of 64 bytes at a time.
pub(super) struct Runs<'a> {
    text: &'a [u8],
    with_symbols: bool,
    next_block: usize,
    /// Where the runs start and end, by turns.
    edges: [usize; BATCH_EDGES + BLOCK],
    len: usize,
}

impl<'a> Runs<'a> {
    pub fn new(text: &'a str, with_symbols: bool) -> Self {
        Self { text: text.as_bytes(), with_symbols, next_block: 0, edges: [0; _], len: 0 }
    }

    /// The start and end of the next runs; none only at the end of the text.
    pub fn next_batch(&mut self) -> &[[usize; 2]] {
        let mut len = self.len % 2;
        self.edges[0] = self.edges[self.len - len];
        while len < BATCH_EDGES
            && let Some(rest) = self.text.get(self.next_block..)
        {
            let mask = if self.with_symbols { visible_mask(rest) } else { word_mask(rest) };
            let mut changes = mask ^ (mask << 1 | len as u64 & 1);
            let (room, count) = (&mut self.edges[len..len + BLOCK], changes.count_ones() as usize);
            // Writing too many costs less than a loop whose length the processor cannot foresee.
            for (done, group) in room.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                if done >= 3 && changes == 0 {
                    break;
                }
                for edge in group {
                    *edge = self.next_block + changes.trailing_zeros() as usize;
                    changes &= changes.wrapping_sub(1);
                }
            }
            len += count;
            self.next_block += BLOCK;
        }
        self.len = len;
        self.edges[..len].as_chunks().0
    }
}

#[inline(never)]
fn visible_mask(bytes: &[u8]) -> u64 {
    bytes.iter().take(BLOCK).rev().fold(0, |mask, &byte| mask << 1 | u64::from(byte > b' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_equal_a_plain_split() {
        let mut random = fastrand::Rng::with_seed(8);
        for longest in [1, 2, 9, 200].repeat(50) {
            let pieces = ["a", " "].into_iter().cycle().skip(random.usize(..2)).take(random.usize(..700));
            let text: String = pieces.map(|piece| piece.repeat(random.usize(1..=longest))).collect();
            let (mut runs, mut found) = (Runs::new(&text, random.bool()), Vec::new());
            while let batch @ [_, ..] = runs.next_batch() {
                found.extend(batch.iter().map(|&[start, end]| &text[start..end]));
            }
            assert!(found.into_iter().eq(text.split_whitespace()), "{text}");
        }
    }
}
