//! Byte classes, sixteen at a time. SSE2 is part of every x86-64 processor; others use the plain
//! loops, which are also what the tests compare with.

#[cfg(not(target_arch = "x86_64"))]
use plain as kernel;
#[cfg(target_arch = "x86_64")]
use sse2 as kernel;

/// Whether a byte can be part of a word: an ASCII letter or digit, `'`, or anything not ASCII.
pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'\'' || byte >= 0x80
}

fn is_string_stop(byte: u8) -> bool {
    byte == b'"' || byte == b'\\' || byte < 0x20
}

/// A bit for each of the first 64 bytes, set where [`is_word_byte`] holds.
#[inline(always)]
pub(crate) fn word_mask(bytes: &[u8]) -> u64 {
    let mask_of = |block: &[u8; 64]| {
        let lanes = block.as_chunks().0.iter().rev();
        lanes.fold(0, |mask, lane| mask << 16 | u64::from(kernel::word_bytes(lane)))
    };
    if let Some(block) = bytes.first_chunk() {
        return mask_of(block);
    }
    let mut padded = [0; 64];
    padded[..bytes.len()].copy_from_slice(bytes);
    mask_of(&padded)
}

/// The place of the first quote, backslash or control character from `at` on, else the length.
#[inline(always)]
pub(crate) fn find_string_stop(bytes: &[u8], mut at: usize) -> usize {
    while let Some(lane) = bytes[at..].first_chunk() {
        match kernel::string_stops(lane) {
            0 => at += 16,
            mask => return at + mask.trailing_zeros() as usize,
        }
    }
    bytes[at..].iter().position(|&byte| is_string_stop(byte)).map_or(bytes.len(), |i| at + i)
}

/// Asks for the memory at `item` ahead of its use.
#[inline(always)]
pub(crate) fn prefetch<T>(_item: *const T) {
    // SAFETY: a prefetch reads nothing and cannot fault, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_item.cast());
    }
}

#[cfg(target_arch = "x86_64")]
mod sse2 {
    use std::arch::x86_64::*;

    #[inline(always)]
    pub fn word_bytes(lane: &[u8; 16]) -> u16 {
        // SAFETY: these need only SSE2 and touch no memory.
        unsafe {
            let bytes: __m128i = bytemuck::cast(*lane);
            // Moves the range to the bottom of the signed bytes, where one comparison finds it.
            let within = |bytes, first: u8, count: i8| {
                let moved = _mm_add_epi8(bytes, _mm_set1_epi8(0x80_u8.wrapping_sub(first) as i8));
                _mm_cmplt_epi8(moved, _mm_set1_epi8(i8::MIN + count))
            };
            let letters = within(_mm_or_si128(bytes, _mm_set1_epi8(0x20)), b'a', 26);
            let apostrophes = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b'\'' as i8));
            let ascii = _mm_or_si128(_mm_or_si128(letters, within(bytes, b'0', 10)), apostrophes);
            _mm_movemask_epi8(_mm_or_si128(ascii, bytes)) as u16
        }
    }

    #[inline(always)]
    pub fn string_stops(lane: &[u8; 16]) -> u16 {
        // SAFETY: these need only SSE2 and touch no memory.
        unsafe {
            let bytes: __m128i = bytemuck::cast(*lane);
            let quotes = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b'"' as i8));
            let backslashes = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b'\\' as i8));
            let controls = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(0x1f)), bytes);
            _mm_movemask_epi8(_mm_or_si128(_mm_or_si128(quotes, backslashes), controls)) as u16
        }
    }
}

#[cfg(any(test, not(target_arch = "x86_64")))]
mod plain {
    fn mask(lane: &[u8; 16], wanted: impl Fn(u8) -> bool) -> u16 {
        lane.iter().enumerate().fold(0, |mask, (i, &byte)| mask | u16::from(wanted(byte)) << i)
    }

    #[inline(always)]
    pub fn word_bytes(lane: &[u8; 16]) -> u16 {
        mask(lane, super::is_word_byte)
    }

    #[inline(always)]
    pub fn string_stops(lane: &[u8; 16]) -> u16 {
        mask(lane, super::is_string_stop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_equal_the_plain_loops_for_every_byte_in_every_place() {
        for first in 0..=255_u8 {
            let lane = std::array::from_fn(|i| first.wrapping_add(i as u8 * 7));
            assert_eq!(kernel::word_bytes(&lane), plain::word_bytes(&lane));
            assert_eq!(kernel::string_stops(&lane), plain::string_stops(&lane));
        }
    }
}
