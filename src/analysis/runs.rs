//! Cuts a text into *runs*, the pieces that are analysed, and cached, each by itself.
//!
//! A run is a maximal sequence of word bytes: ASCII letters and digits, the apostrophe, and all bytes outside ASCII. So
//! a run ends only at an ASCII character, across which Unicode normalisation joins nothing.
//!
//! Where symbols are words, each ASCII symbol starts a run of its own. That run goes on only if a character outside
//! ASCII follows, since a combining mark can change the symbol, as U+0338 turns `=` into `≠`.

use crate::sys::simd::{is_between, mask_where, padded_block, set_bits, word_mask};
use crate::sys::wide::{Width, vectorised, write_places};

/// The bytes that one bit mask covers.
const BLOCK: usize = 64;
/// The most runs that are handed over at once. Their edges take 4 KiB, and so stay in the first-level cache.
pub(super) const MAX_IN_A_BATCH: usize = 256;
/// An edge is the start or the end of a run, as a byte offset.
const MAX_EDGES: usize = 2 * MAX_IN_A_BATCH;

/// Finds the runs of one text after another, in batches, from bit masks of 64 bytes at a time.
pub(super) struct Runs {
    with_symbols: bool,
    /// The offset of the first byte that has not been looked at.
    next_block: usize,
    /// The first `len` are the starts and ends of the last batch, by turns. An odd `len` leaves a run open.
    edges: [usize; MAX_EDGES],
    len: usize,
}

impl Runs {
    pub fn new(with_symbols: bool) -> Self {
        Self { with_symbols, next_block: 0, edges: [0; _], len: 0 }
    }

    /// Gets ready for a new text.
    pub fn restart(&mut self) {
        (self.next_block, self.len) = (0, 0);
    }

    /// The byte offsets at which runs of word characters start and end, for up to [`MAX_IN_A_BATCH`] runs of `text`
    /// that follow those of the previous call. The batch is empty only at the end of the text.
    pub fn next_batch(&mut self, text: &str) -> &[[usize; 2]] {
        let open = self.len % 2;
        (self.edges[0], self.len) = (self.edges[(self.len - open) % MAX_EDGES], open);
        if self.with_symbols {
            vectorised(
                #[inline(always)]
                || self.find_words_and_symbols(text.as_bytes()),
            );
        } else {
            self.find_words(text.as_bytes());
        }
        self.edges[..self.len].as_chunks().0
    }

    fn find_words(&mut self, text: &[u8]) {
        (self.len, self.next_block) =
            Width::widest().word_edges(text, self.next_block, &mut self.edges, self.len, MAX_EDGES - BLOCK);
        while let Some(room) = self.edges[self.len..].first_chunk_mut()
            && let Some(rest) = text.get(self.next_block..)
        {
            let words = word_mask(rest);
            let changes = words ^ (words << 1 | self.len as u64 & 1);
            write_places(changes, self.next_block, room);
            self.len += changes.count_ones() as usize;
            self.next_block += BLOCK;
        }
    }

    #[inline(always)]
    fn find_words_and_symbols(&mut self, text: &[u8]) {
        while self.len + 2 * BLOCK <= MAX_EDGES
            && let Some(rest) = text.get(self.next_block..)
        {
            let (block, offset) = (padded_block::<BLOCK>(rest), self.next_block);
            let (symbols, beyond_ascii) = (mask_where(|at| is_symbol(block[at])), mask_where(|at| block[at] >= 0x80));
            let in_run = symbols | word_mask(&block);
            let after_run = in_run << 1 | self.len as u64 & 1;
            let after_symbol = symbols << 1 | u64::from(offset > 0 && is_symbol(text[offset - 1]));
            let starts = in_run & (!after_run | symbols | after_symbol & !beyond_ascii);
            let ends = after_run & (!in_run | starts);
            for (edges, first) in [(starts, self.len.next_multiple_of(2)), (ends, self.len | 1)] {
                set_bits(edges).enumerate().for_each(|(number, bit)| self.edges[first + 2 * number] = offset + bit);
            }
            self.len += (starts.count_ones() + ends.count_ones()) as usize;
            self.next_block += BLOCK;
        }
    }
}

/// Whether `byte` is an ASCII character that `--symbols` keeps as a word. It has no branches, so it is vectorised.
#[inline(always)]
fn is_symbol(byte: u8) -> bool {
    let is_alphanumeric = is_between(byte | 0x20, b'a', b'z') | is_between(byte, b'0', b'9');
    is_between(byte, b'!', b'~') & !(is_alphanumeric | (byte == b'"') | (byte == b'\'') | (byte | 2 == b'.'))
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn runs_equal_those_of_a_regular_expression() {
        let mut random = fastrand::Rng::with_seed(8);
        let (word, symbol) = ("[[:alnum:]'[:^ascii:]]", r#"[[:punct:]--"'.,]"#);
        let patterns = [format!("{word}+"), format!("{word}+|{symbol}([[:^ascii:]]{word}*)?")];
        let mut both = [false, true].map(|symbols| (Runs::new(symbols), Regex::new(&patterns[usize::from(symbols)])));
        for (round, longest) in [1, 1, 2, 2, 9, 9, 200, 200].repeat(50).into_iter().enumerate() {
            let mut kinds = vec![random.char(..'\u{80}')];
            kinds.extend("a é=".chars().filter(|_| random.bool()));
            let pieces = 0..random.usize(..700 / longest + 5);
            let piece = |_| kinds[random.usize(..kinds.len())].to_string().repeat(random.usize(1..=longest));
            let text: String = pieces.map(piece).collect();
            let ((runs, pattern), mut found) = (&mut both[round % 2], Vec::new());
            runs.restart();
            while let batch @ [_, ..] = runs.next_batch(&text) {
                found.extend(batch.iter().map(|&[start, end]| start..end));
            }
            assert!(found.into_iter().eq(pattern.as_ref().unwrap().find_iter(&text).map(|run| run.range())), "{text}");
        }
    }
}
