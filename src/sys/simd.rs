//! Byte classes, sixteen at a time. SSE2 is part of every x86-64 processor; others use the plain
//! loops, which are also what the tests compare with. The hottest scans have wider forms in `wide.rs`.

#[cfg(not(target_arch = "x86_64"))]
use plain as kernel;
#[cfg(target_arch = "x86_64")]
use sse2 as kernel;

use super::wide::{Width, vectorised};

fn is_string_stop(byte: u8) -> bool {
    byte == b'"' || byte == b'\\' || byte < 0x20
}

/// A bit for each of the first 64 bytes, set for a word byte: an ASCII letter or digit, `'`, or
/// anything not ASCII.
#[inline(always)]
pub(crate) fn word_mask(bytes: &[u8]) -> u64 {
    mask(&padded_block::<64>(bytes), kernel::word_bytes)
}

/// A bit for each byte of up to four lanes, set where it is `byte`.
#[inline(always)]
pub(crate) fn byte_mask<const N: usize>(block: &[u8; N], byte: u8) -> u64 {
    mask(block, |lane| kernel::bytes_equal(lane, byte))
}

/// The same for quotes, backslashes and control characters.
#[inline(always)]
pub(crate) fn string_stop_mask(block: &[u8; 64]) -> u64 {
    mask(block, kernel::string_stops)
}

#[inline(always)]
fn mask<const N: usize>(block: &[u8; N], of_lane: impl Fn(&[u8; 16]) -> u16) -> u64 {
    const { assert!(N.is_multiple_of(16) && N <= 64) };
    block.as_chunks().0.iter().rev().fold(0, |mask, lane| mask << 16 | u64::from(of_lane(lane)))
}

/// The place of the first quote, backslash or control character from `at` on, else the length.
#[inline(always)]
pub(crate) fn find_string_stop(bytes: &[u8], at: usize) -> usize {
    find(bytes, at, kernel::string_stops)
}

/// The same, but it passes most of the escapes `\n` and `\t`, which fill many texts.
#[inline(always)]
pub(crate) fn find_rare_string_stop(bytes: &[u8], at: usize) -> usize {
    // Most strings are names and ids, which end in their first lane.
    let is_long = bytes[at..].first_chunk().is_some_and(|lane| kernel::rare_string_stops(lane) == 0);
    find(bytes, if is_long { Width::widest().pass_string(bytes, at + 16) } else { at }, kernel::rare_string_stops)
}

#[inline(always)]
fn find(bytes: &[u8], mut at: usize, mut stops: impl FnMut(&[u8; 16]) -> u16) -> usize {
    while let Some(lane) = bytes[at..].first_chunk() {
        match stops(lane) {
            0 => at += 16,
            mask => return at + mask.trailing_zeros() as usize,
        }
    }
    bytes[at..].iter().position(|&byte| is_string_stop(byte)).map_or(bytes.len(), |i| at + i)
}

/// Appends what [`find_rare_string_stop`] passes, and says how much that is. So that no byte has
/// to move, `\n` becomes a space and a line feed, and `\t` two spaces.
#[inline(always)]
pub(crate) fn push_spaced(json: &str, out: &mut String) -> usize {
    // SAFETY: `out` gains whole characters, since a stop is ASCII, and only ASCII is replaced.
    let out = unsafe { out.as_mut_vec() };
    let stop = find_rare_string_stop(json.as_bytes(), 0);
    let (passed, spaced) = (&json.as_bytes()[..stop], |before: u8, byte: u8| match (before, byte) {
        (b'\\', b'n') => b'\n',
        (b'\\', _) | (_, b'\\') => b' ',
        _ => byte,
    });
    if let [first, rest @ ..] = passed {
        out.push(spaced(0, *first));
        out.reserve(rest.len());
        let room = out.spare_capacity_mut().iter_mut().zip(passed.iter().zip(rest));
        vectorised(|| room.for_each(|(to, (&before, &byte))| _ = to.write(spaced(before, byte))));
        // SAFETY: so many bytes have just been written.
        unsafe { out.set_len(out.len() + rest.len()) };
    }
    stop
}

/// Calls `each` with the index of every item that passes `test`, in rising order.
///
/// The answers for 64 items are first gathered in a bit mask, so the tests neither branch nor wait for each other.
#[inline(always)]
pub(crate) fn for_each_passing<T>(items: &[T], test: impl Fn(&T) -> bool, mut each: impl FnMut(usize)) {
    vectorised(
        #[inline(always)]
        || {
            for (start, some) in (0..).step_by(64).zip(items.chunks(64)) {
                let mask = some.iter().enumerate().fold(0, |mask, (at, item)| mask | u64::from(test(item)) << at);
                set_bits(mask).for_each(|bit| each(start + bit));
            }
        },
    );
}

/// The numbers of the bits that are set in `mask`, from the lowest.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// A mask with bit `at` set where `test(at)` holds, for `at` from 0 to 63. It is fast if `test` looks at bytes, has no
/// branches, and the caller is [`vectorised`].
#[inline(always)]
pub(crate) fn mask_where(test: impl Fn(usize) -> bool) -> u64 {
    let mut flags = [0; 64];
    for (at, flag) in flags.iter_mut().enumerate() {
        *flag = if test(at) { 0xff } else { 0 };
    }
    byte_mask(&flags, 0xff)
}

/// Whether `byte` lies in `low..=high`, by one comparison and without a branch, for the tests of [`mask_where`].
#[inline(always)]
pub(crate) fn is_between(byte: u8, low: u8, high: u8) -> bool {
    byte.wrapping_sub(low) <= high - low
}

/// The first `N` bytes, with zeros in place of any that are missing.
#[inline(always)]
pub(crate) fn padded_block<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; N];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    })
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
            let apostrophes = equal(lane, b'\'');
            let ascii = _mm_or_si128(_mm_or_si128(letters, within(bytes, b'0', 10)), apostrophes);
            _mm_movemask_epi8(_mm_or_si128(ascii, bytes)) as u16
        }
    }

    #[inline(always)]
    pub fn bytes_equal(lane: &[u8; 16], byte: u8) -> u16 {
        // SAFETY: these need only SSE2 and touch no memory.
        unsafe { _mm_movemask_epi8(equal(lane, byte)) as u16 }
    }

    #[inline(always)]
    pub fn string_stops(lane: &[u8; 16]) -> u16 {
        // SAFETY: these need only SSE2 and touch no memory.
        unsafe { _mm_movemask_epi8(_mm_or_si128(quotes_and_controls(lane), equal(lane, b'\\'))) as u16 }
    }

    #[inline(always)]
    pub fn rare_string_stops(lane: &[u8; 16]) -> u16 {
        // SAFETY: these need only SSE2 and touch no memory.
        unsafe {
            let before_letters = _mm_srli_si128::<1>(_mm_or_si128(equal(lane, b'n'), equal(lane, b't')));
            let escapes = _mm_andnot_si128(before_letters, equal(lane, b'\\'));
            _mm_movemask_epi8(_mm_or_si128(quotes_and_controls(lane), escapes)) as u16
        }
    }

    #[inline(always)]
    fn quotes_and_controls(lane: &[u8; 16]) -> __m128i {
        let bytes = bytemuck::cast(*lane);
        // SAFETY: these need only SSE2 and touch no memory.
        unsafe { _mm_or_si128(equal(lane, b'"'), _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(0x1f)), bytes)) }
    }

    #[inline(always)]
    fn equal(lane: &[u8; 16], byte: u8) -> __m128i {
        // SAFETY: these need only SSE2 and touch no memory.
        unsafe { _mm_cmpeq_epi8(bytemuck::cast(*lane), _mm_set1_epi8(byte as i8)) }
    }
}

#[cfg(any(test, not(target_arch = "x86_64")))]
mod plain {
    fn mask(lane: &[u8; 16], wanted: impl Fn(u8) -> bool) -> u16 {
        lane.iter().enumerate().fold(0, |mask, (i, &byte)| mask | u16::from(wanted(byte)) << i)
    }

    #[inline(always)]
    pub fn word_bytes(lane: &[u8; 16]) -> u16 {
        mask(lane, |byte| byte.is_ascii_alphanumeric() || byte == b'\'' || byte >= 0x80)
    }

    #[inline(always)]
    pub fn bytes_equal(lane: &[u8; 16], wanted: u8) -> u16 {
        mask(lane, |byte| byte == wanted)
    }

    #[inline(always)]
    pub fn string_stops(lane: &[u8; 16]) -> u16 {
        mask(lane, super::is_string_stop)
    }

    #[inline(always)]
    pub fn rare_string_stops(lane: &[u8; 16]) -> u16 {
        let common = mask(lane, |byte| byte == b'\\') & mask(lane, |byte| byte == b'n' || byte == b't') >> 1;
        string_stops(lane) & !common
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_equal_the_plain_loops_for_every_byte_in_every_place() {
        let mut random = fastrand::Rng::with_seed(6);
        let every_byte = (0..=255_u8).map(|first| std::array::from_fn(|i| first.wrapping_add(i as u8 * 7)));
        let escapes = (0..2000).map(|_| std::array::from_fn(|_| b"\\\\ntu\"a\xc3"[random.usize(..8)]));
        for lane in every_byte.chain(escapes) {
            assert_eq!(kernel::rare_string_stops(&lane), plain::rare_string_stops(&lane));
            assert_eq!(kernel::bytes_equal(&lane, b'"'), plain::bytes_equal(&lane, b'"'));
            assert_eq!(kernel::word_bytes(&lane), plain::word_bytes(&lane));
            assert_eq!(kernel::string_stops(&lane), plain::string_stops(&lane));
        }
    }
}
