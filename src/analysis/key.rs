//! Sixteen bytes that stand for a run of word bytes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

/// The run's own bytes if they fit, else 128 bits of their hash.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RunKey([u64; 2]);

impl RunKey {
    /// The key of an empty slot. No run of word characters has it, since none holds a zero byte.
    pub const NONE: Self = Self([0; 2]);

    /// With `ignore_case`, `The` and `the` mostly have the same key.
    #[inline(always)]
    pub fn new(text: &[u8], run: Range<usize>, ignore_case: bool) -> Self {
        static MASKS: [RunKey; 17] = {
            let mut masks = [RunKey::NONE; 17];
            let mut len = 1;
            while len <= 16 {
                masks[len] = RunKey::of_number(u128::MAX >> (128 - 8 * len));
                len += 1;
            }
            masks
        };
        let (Some(bytes), Some(Self(mask))) = (text[run.start..].first_chunk(), MASKS.get(run.end - run.start)) else {
            return Self::of_number(unusual(&text[run]));
        };
        // Digits and the apostrophe have the case bit set already.
        let case_bits = u64::from_le_bytes([if ignore_case { 0x20 } else { 0 }; 8]);
        let Self(bytes) = Self::of_number(u128::from_le_bytes(*bytes));
        Self([0, 1].map(|half| (bytes[half] | !bytes[half] >> 2 & case_bits) & mask[half]))
    }

    /// Whether two keys differ, computed without a branch.
    #[inline(always)]
    pub fn differs(self, other: Self) -> bool {
        (self.0[0] ^ other.0[0]) | (self.0[1] ^ other.0[1]) != 0
    }

    /// A hash of the key whose high bits are evenly spread.
    #[inline(always)]
    pub fn mixed(self) -> u64 {
        (self.0[0] ^ self.0[1].rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[inline(always)]
    const fn of_number(number: u128) -> Self {
        Self([number as u64, (number >> 64) as u64])
    }
}

#[inline(never)]
fn unusual(run: &[u8]) -> u128 {
    if run.len() > 16 {
        return xxhash_rust::xxh3::xxh3_128(run) | 1;
    }
    let mut bytes = [0; 16];
    bytes[..run.len()].copy_from_slice(run);
    u128::from_le_bytes(bytes)
}
