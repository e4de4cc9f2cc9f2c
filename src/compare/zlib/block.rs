//! Counts the symbols of a deflate block, and the bits that they would take (RFC 1951, 3.2).

use super::huffman::code_lengths;

const MOST_SYMBOLS: usize = (1 << 14) - 1;
/// Literals, the end of the block, and lengths share one alphabet.
const LETTERS: usize = 286;
const END_OF_BLOCK: usize = 256;
const DISTANCES: usize = 30;
const LONGEST_CODE: usize = 15;
const HEADER_BITS: usize = 3;

/// The alphabet in which a block's code lengths are written has these three after the lengths.
const REPEAT: usize = 16;
const FEW_ZEROS: usize = 17;
const MANY_ZEROS: usize = 18;
const LENGTH_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// The open block, and the size of those before it.
#[derive(Clone)]
pub(super) struct Block {
    letters: [u16; LETTERS],
    distances: [u16; DISTANCES],
    symbols: usize,
    /// The bits that follow length and distance codes.
    extra_bits: usize,
    /// The text that the symbols stand for.
    bytes: usize,
    /// Where that text starts in the buffer: below zero if it has slid out, and cannot be stored.
    start: isize,
    bits_before: usize,
}

impl Default for Block {
    fn default() -> Self {
        let (letters, distances) = ([0; LETTERS], [0; DISTANCES]);
        Self { letters, distances, symbols: 0, extra_bits: 0, bytes: 0, start: 0, bits_before: 0 }
    }
}

impl Block {
    #[inline(always)]
    pub fn literal(&mut self, byte: u8) {
        self.letters[usize::from(byte)] += 1;
        self.symbols += 1;
        self.bytes += 1;
    }

    #[inline(always)]
    pub fn copy(&mut self, len: usize, distance: usize) {
        let (len_code, len_bits) = if len == super::LONGEST { (28, 0) } else { code(len - super::SHORTEST, 2) };
        let (distance_code, distance_bits) = code(distance - 1, 1);
        self.letters[END_OF_BLOCK + 1 + len_code] += 1;
        self.distances[distance_code] += 1;
        self.extra_bits += len_bits + distance_bits;
        self.symbols += 1;
        self.bytes += len;
    }

    /// The buffer has dropped its first `bytes`.
    pub fn forget(&mut self, bytes: usize) {
        self.start -= bytes as isize;
    }

    #[inline(always)]
    pub fn close_if_full(&mut self) {
        if self.symbols == MOST_SYMBOLS {
            *self = Self { start: self.start + self.bytes as isize, bits_before: self.close(), ..Self::default() };
        }
    }

    /// The bytes of all blocks.
    pub fn finish(mut self) -> usize {
        self.close().div_ceil(8)
    }

    /// The bits up to this block's end, with the block in the shortest of its three forms.
    #[inline(never)]
    fn close(&mut self) -> usize {
        self.letters[END_OF_BLOCK] = 1;
        let (letters, distances) =
            (code_lengths(&self.letters, LONGEST_CODE), code_lengths(&self.distances, LONGEST_CODE));
        let own_codes = cost(&self.letters, &letters) + cost(&self.distances, &distances);
        let dynamic = HEADER_BITS + table_bits([&letters, &distances]) + own_codes + self.extra_bits;
        let fixed_codes = cost(&self.letters, &FIXED_LETTERS) + cost(&self.distances, &[5; DISTANCES]);
        let fixed = HEADER_BITS + fixed_codes + self.extra_bits;
        // The forms are compared in whole bytes, and the simpler wins a tie.
        let coded = if fixed.div_ceil(8) <= dynamic.div_ceil(8) { fixed } else { dynamic };
        let stored_bytes = self.bytes + 4;
        if self.start >= 0 && stored_bytes <= coded.div_ceil(8) {
            return (self.bits_before + HEADER_BITS).next_multiple_of(8) + 8 * stored_bytes;
        }
        self.bits_before + coded
    }
}

static FIXED_LETTERS: [u8; LETTERS] = {
    let (mut lengths, mut letter) = ([8; LETTERS], 144);
    while letter < 280 {
        lengths[letter] = if letter < END_OF_BLOCK { 9 } else { 7 };
        letter += 1;
    }
    lengths
};

/// A value's code holds its size and the `kept` bits after its highest; the rest are extra bits.
#[inline(always)]
fn code(value: usize, kept: u32) -> (usize, usize) {
    let extra = ((value | 1 << kept).ilog2() - kept) as usize;
    ((extra << kept) + (value >> extra), extra)
}

fn cost<const N: usize>(counts: &[u16; N], lengths: &[u8; N]) -> usize {
    counts.iter().zip(lengths).map(|(&count, &len)| u32::from(count) * u32::from(len)).sum::<u32>() as usize
}

/// The bits that it takes to write down two alphabets' code lengths.
fn table_bits(alphabets: [&[u8]; 2]) -> usize {
    let mut counts = [0_u16; LENGTH_ORDER.len()];
    for lengths in alphabets {
        let used = lengths.iter().rposition(|&len| len > 0).map_or(0, |last| last + 1);
        for run in lengths[..used].chunk_by(|a, b| a == b) {
            let len = usize::from(run[0]);
            // A length other than zero is written once before it can be repeated.
            let (once, most) = if len == 0 { (0, 138) } else { (1, 6) };
            let mut left = run.len() - once;
            while left >= 3 {
                let taken = left.min(most);
                counts[if len > 0 {
                    REPEAT
                } else if taken <= 10 {
                    FEW_ZEROS
                } else {
                    MANY_ZEROS
                }] += 1;
                left -= taken;
            }
            counts[len] += (once + left) as u16;
        }
    }
    let lengths = code_lengths(&counts, 7);
    let listed = LENGTH_ORDER.iter().rposition(|&symbol| lengths[symbol] > 0).map_or(0, |last| last + 1).max(4);
    let extra_bits = 2 * counts[REPEAT] + 3 * counts[FEW_ZEROS] + 7 * counts[MANY_ZEROS];
    5 + 5 + 4 + 3 * listed + cost(&counts, &lengths) + usize::from(extra_bits)
}
