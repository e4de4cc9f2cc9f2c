//! Hashes short ASCII words many at a time, for an analysis that only changes their case.
//!
//! XXH3 has one formula for inputs of 1 to 3 bytes, one for 4 to 8, and one for 9 to 16. A branch between them would be
//! mispredicted for every other word, so all three are computed for every word, in vectors, and one is chosen. The
//! result equals [`hash_text`](super::hash_text) of the word in lower case, and costs less than a look-up in the cache.

use super::runs::MAX_IN_A_BATCH;
use crate::sys::wide::vectorised;

/// The most bytes of a word that is hashed in vectors: two 64-bit lanes.
const MAX_BYTES: usize = 16;
/// Multiplying a byte by this repeats it in all eight bytes of a number.
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// The first 56 bytes of XXH3's default secret, as little-endian words.
const SECRET: [u64; 7] = [
    0xbe4b_a423_396c_feb8,
    0x1cad_21f7_2c81_017c,
    0xdb97_9083_e96d_d4de,
    0x1f67_b3b7_a4a4_4072,
    0x78e5_c0cc_4ee6_79cb,
    0x2172_ffcc_7dd0_5a82,
    0x8e24_43f7_7446_08b8,
];

/// Stands for the hash of a run that is not a short ASCII word. A word whose hash is this number is hashed again.
pub(super) const NOT_HASHED: u64 = 0;

/// A buffer for one batch of runs: the 16 bytes from the start of each, as two little-endian words.
pub(super) struct ShortWordHasher([[u64; 2]; MAX_IN_A_BATCH]);

impl ShortWordHasher {
    pub fn new() -> Self {
        Self([[0; 2]; _])
    }

    /// Appends the hash of each of the `runs` of `text`, or [`NOT_HASHED`]. A run holds only word bytes,
    /// unless it starts with a symbol.
    #[inline]
    pub fn hash(&mut self, text: &[u8], runs: &[[usize; 2]], hashes: &mut Vec<u64>) {
        for (&[start, _], bytes) in runs.iter().zip(&mut self.0) {
            // Too near the end of the text, a run is made to look unusual.
            let window = text.get(start..start + MAX_BYTES).unwrap_or(&[0xff; MAX_BYTES]);
            *bytes = bytemuck::pod_read_unaligned::<[u64; 2]>(window).map(u64::from_le);
        }
        let before = hashes.len();
        hashes.resize(before + runs.len(), NOT_HASHED);
        let (hashes, windows) = (&mut hashes[before..][..runs.len()], &self.0[..runs.len()]);
        vectorised(
            #[inline(always)]
            || {
                for at in 0..runs.len() {
                    hashes[at] = hash_word(windows[at], (runs[at][1] - runs[at][0]) as u64);
                }
            },
        );
    }
}

#[inline(always)]
fn hash_word([first, second]: [u64; 2], length: u64) -> u64 {
    let select = std::hint::select_unpredictable::<u64>;
    // The last 8 bytes of a word that has more. Each shift is in two steps, since a shift by 64 is not allowed.
    let passed = length.wrapping_sub(9).wrapping_mul(8) % 64;
    let last = select(length > 8, first >> passed >> 8 | second << (56 - (passed & 56)), first);
    // Of the word bytes, only the apostrophe lacks both bit 4 and bit 6.
    let unusual = |bytes: u64| (bytes | !(bytes << 1 | bytes << 3)) & (0x80 * EACH_BYTE);
    let beyond_end = select(length < 8, 8_u64.wrapping_sub(length).wrapping_mul(8), 0);
    let is_plain = ((unusual(first) | unusual(last)) << (beyond_end % 64) == 0) & (length <= MAX_BYTES as u64);
    // Any ASCII run of one byte is a word, a symbol included, unless it is the apostrophe.
    let is_plain = is_plain | (length == 1) & (first & 0x80 == 0) & (first & 0xff != u64::from(b'\''));
    // Digits have the case bit set already, and a symbol must not get it.
    let is_letter = (first & 0xff | 0x20).wrapping_sub(u64::from(b'a')) < 26;
    let [first, last] =
        [first | select(is_letter, 0x20 * EACH_BYTE, 0x20 * EACH_BYTE - 0x20), last | (0x20 * EACH_BYTE)];
    let from_byte = |at: u64| first >> (at.wrapping_mul(8) % 64);

    let bytes = (first & 0xff) << 16 | (from_byte(length / 2) & 0xff) << 24 | from_byte(length.wrapping_sub(1)) & 0xff;
    let mut short = (bytes | length << 8) ^ ((SECRET[0] ^ SECRET[0] >> 32) & 0xffff_ffff);
    short = (short ^ short >> 33).wrapping_mul(0xc2b2_ae3d_27d4_eb4f);
    short = (short ^ short >> 29).wrapping_mul(0x1656_67b1_9e37_79f9);
    short ^= short >> 32;

    let mut middle = (from_byte(length.wrapping_sub(4)) & 0xffff_ffff | first << 32) ^ SECRET[1] ^ SECRET[2];
    middle = (middle ^ middle.rotate_left(49) ^ middle.rotate_left(24)).wrapping_mul(0x9fb2_1c65_1e98_df25);
    middle = (middle ^ (middle >> 35).wrapping_add(length)).wrapping_mul(0x9fb2_1c65_1e98_df25);
    middle ^= middle >> 28;

    let [low, high] = [first ^ SECRET[3] ^ SECRET[4], last ^ SECRET[5] ^ SECRET[6]];
    let mut long = length.wrapping_add(low.swap_bytes()).wrapping_add(high).wrapping_add(folded_product(low, high));
    long = (long ^ long >> 37).wrapping_mul(0x1656_6791_9e37_79f9);
    long ^= long >> 32;

    select(is_plain, select(length <= 3, short, select(length <= 8, middle, long)), NOT_HASHED)
}

/// The two halves of the 128-bit product, joined by exclusive or. Vectors multiply only 32 bits in full.
#[inline(always)]
fn folded_product(a: u64, b: u64) -> u64 {
    /// The mask of a number's lower 32 bits.
    const LOW: u64 = 0xffff_ffff;
    let (low_low, high_low) = ((a & LOW) * (b & LOW), (a >> 32) * (b & LOW));
    let cross = (low_low >> 32) + (high_low & LOW) + (a & LOW) * (b >> 32);
    ((high_low >> 32) + (cross >> 32) + (a >> 32) * (b >> 32)) ^ (cross << 32 | low_low & LOW)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::hash_text;

    #[test]
    fn a_word_has_the_hash_of_its_lower_case_and_any_other_run_has_none() {
        let (mut random, mut hasher, mut hashes) = (fastrand::Rng::with_seed(2), ShortWordHasher::new(), Vec::new());
        for length in (1..=20).cycle().take(4_000) {
            let letter = |_| if random.u8(..40) == 0 { ['\'', 'é'][random.usize(..2)] } else { random.alphanumeric() };
            let word: String = (0..length).map(letter).collect();
            hasher.hash(format!(" {word}.é'{}", " ".repeat(16)).as_bytes(), &[[1, 1 + word.len()]], &mut hashes);
            let is_plain = word.len() <= MAX_BYTES && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
            assert_eq!(
                hashes.pop().unwrap(),
                if is_plain { hash_text(&word.to_ascii_lowercase()) } else { NOT_HASHED },
                "{word}"
            );
        }
    }
}
