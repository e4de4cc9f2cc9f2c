//! Hashes runs of words, given the words' hashes. No stored format depends on these values.

/// The base of the polynomial: an odd number with well-mixed bits.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// The hash of a run, given the hash of the run without its last `word`. The hash of no words is 0.
#[inline(always)]
pub(crate) fn extended_run_hash(hash: u64, word: u64) -> u64 {
    hash.wrapping_mul(BASE).wrapping_add(word)
}

/// The hash of one run, which equals what [`run_hashes`] gives for the same words.
#[inline(always)]
pub(crate) fn run_hash(words: &[u64]) -> u64 {
    words.iter().copied().fold(0, extended_run_hash)
}

/// The hash of every run of `length` words, in text order. The hash is a rolling polynomial (Rabin-Karp), so a
/// run's hash follows from the previous run's hash in constant time.
#[inline]
pub(crate) fn run_hashes(words: &[u64], length: usize) -> impl Iterator<Item = u64> {
    let (first, last) = words.split_at(words.len().min(length - 1));
    let oldest = BASE.wrapping_pow(length as u32 - 1);
    let mut hash = run_hash(first);
    words.iter().zip(last).map(move |(first, &last)| {
        let whole = extended_run_hash(hash, last);
        hash = whole.wrapping_sub(first.wrapping_mul(oldest));
        whole
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rolled_hashes_equal_those_of_each_run_alone() {
        let mut random = fastrand::Rng::with_seed(9);
        let words: Vec<u64> = (0..20).map(|_| random.u64(..)).collect();
        for length in 1..=21 {
            assert!(run_hashes(&words, length).eq(words.windows(length).map(run_hash)), "{length}");
        }
    }
}
