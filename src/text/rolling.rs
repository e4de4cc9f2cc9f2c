//! Hashes every run of a fixed number of words, at a constant cost for each.

/// The base of the polynomial: an odd number with well-mixed bits.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The hash of every run of `length` words, in text order. It is a polynomial, which rolls from one run to the next.
#[inline]
pub(crate) fn run_hashes(words: &[u64], length: usize) -> impl Iterator<Item = u64> {
    let (first, last) = words.split_at(words.len().min(length - 1));
    let oldest = BASE.wrapping_pow(length as u32 - 1);
    let mut hash = first.iter().fold(0_u64, |hash, &word| hash.wrapping_mul(BASE).wrapping_add(word));
    words.iter().zip(last).map(move |(first, &last)| {
        let whole = hash.wrapping_mul(BASE).wrapping_add(last);
        hash = whole.wrapping_sub(first.wrapping_mul(oldest));
        whole
    })
}
