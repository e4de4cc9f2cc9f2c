//! Finds the runs of word bytes in a text.
//!
//! A run ends only at ASCII that is no part of a word, where normalising cannot join anything, so
//! each run can be analysed, and cached, by itself. Where symbols are words, only white space ends one.

use crate::sys::simd::word_mask;
use crate::sys::wide::{Width, write_places};

const BLOCK: usize = 64;
/// A batch ends with the block that takes it to this many edges.
const BATCH_EDGES: usize = 448;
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

    /// Starts on another text, which spares clearing a new buffer.
    pub fn restart(&mut self, text: &'a str) {
        (self.text, self.next_block, self.len) = (text.as_bytes(), 0, 0);
    }

    /// The start and end of the next runs; none only at the end of the text.
    pub fn next_batch(&mut self) -> &[[usize; 2]] {
        let mut len = self.len % 2;
        self.edges[0] = self.edges[self.len - len];
        if !self.with_symbols {
            (len, self.next_block) =
                Width::widest().word_edges(self.text, self.next_block, &mut self.edges, len, BATCH_EDGES);
        }
        while len < BATCH_EDGES
            && let Some(room) = self.edges[len..].first_chunk_mut()
            && let Some(rest) = self.text.get(self.next_block..)
        {
            let mask = if self.with_symbols { visible_mask(rest) } else { word_mask(rest) };
            let changes = mask ^ (mask << 1 | len as u64 & 1);
            write_places(changes, self.next_block, room);
            len += changes.count_ones() as usize;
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
