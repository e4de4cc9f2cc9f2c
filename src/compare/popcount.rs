//! Counts the bits that one vector shares with each of many.
//!
//! The many lie in blocks of eight, word by word, so that each lane of a register belongs to one
//! vector and no sum has to cross lanes.

/// The number of documents that are counted side by side: one 64-bit word of each fills a cache line.
pub(super) const LANES: usize = 8;

/// The same word of eight vectors: one cache line.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct CacheLine(pub [u64; LANES]);

pub(super) type Counts = [u32; LANES];

/// A way to count that this processor supports.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Kernel {
    pub name: &'static str,
    run: unsafe fn(&[u64], &[CacheLine], &mut [Counts]),
}

impl Kernel {
    const SCALAR: Self = Self { name: "scalar", run: scalar };

    pub fn fastest() -> Self {
        Self::supported()[0]
    }

    /// The popcount kernels that this processor supports, the fastest first.
    pub(super) fn supported() -> Vec<Self> {
        let all = [
            #[cfg(target_arch = "x86_64")]
            (is_x86_feature_detected!("avx512vpopcntdq"), Self { name: "AVX-512 VPOPCNTDQ", run: x86::avx512 }),
            #[cfg(target_arch = "x86_64")]
            (is_x86_feature_detected!("avx2"), Self { name: "AVX2", run: x86::avx2 }),
            #[cfg(target_arch = "x86_64")]
            (is_x86_feature_detected!("popcnt"), Self { name: "POPCNT", run: x86::popcnt }),
            #[cfg(target_arch = "aarch64")]
            (std::arch::is_aarch64_feature_detected!("neon"), Self { name: "NEON", run: arm::neon }),
            (true, Self::SCALAR),
        ];
        all.into_iter().filter_map(|(supported, kernel)| supported.then_some(kernel)).collect()
    }

    /// Fills an item of `counts` for each block, which has as many lines as `query` has words.
    pub(super) fn shared_bits(self, query: &[u64], blocks: &[CacheLine], counts: &mut [Counts]) {
        debug_assert_eq!(blocks.len(), query.len() * counts.len());
        // SAFETY: a kernel needs only its processor features, and `supported` has found them.
        unsafe { (self.run)(query, blocks, counts) }
    }
}

#[inline(always)]
fn scalar(query: &[u64], blocks: &[CacheLine], counts: &mut [Counts]) {
    for (block, counts) in blocks.chunks_exact(query.len()).zip(counts) {
        let mut sums = [0; LANES];
        for (word, line) in query.iter().zip(block) {
            for (sum, other) in sums.iter_mut().zip(line.0) {
                *sum += (word & other).count_ones();
            }
        }
        *counts = sums;
    }
}

/// A byte gains at most 8 from a word, so it holds the sum of this many.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const WORDS_PER_BYTE_SUM: usize = 31;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{CacheLine, Counts, WORDS_PER_BYTE_SUM};

    #[target_feature(enable = "popcnt")]
    pub fn popcnt(query: &[u64], blocks: &[CacheLine], counts: &mut [Counts]) {
        super::scalar(query, blocks, counts);
    }

    /// Looks each half byte's count up in a register.
    #[target_feature(enable = "avx2")]
    pub fn avx2(query: &[u64], blocks: &[CacheLine], counts: &mut [Counts]) {
        let table = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
        let (nibbles, zero) = (_mm256_set1_epi8(0x0f), _mm256_setzero_si256());
        for (block, counts) in blocks.chunks_exact(query.len()).zip(counts) {
            let mut sums = [zero; 2];
            for (words, lines) in query.chunks(WORDS_PER_BYTE_SUM).zip(block.chunks(WORDS_PER_BYTE_SUM)) {
                let mut byte_sums = [zero; 2];
                for (&word, &line) in words.iter().zip(lines) {
                    let word = _mm256_set1_epi64x(word as i64);
                    let (low, high) =
                        (_mm256_and_si256(word, nibbles), _mm256_and_si256(_mm256_srli_epi64::<4>(word), nibbles));
                    // SAFETY: both types are 64 bytes of plain integers.
                    let halves = unsafe { transmute::<CacheLine, [__m256i; 2]>(line) };
                    for (sum, half) in byte_sums.iter_mut().zip(halves) {
                        let low = _mm256_shuffle_epi8(table, _mm256_and_si256(half, low));
                        let high = _mm256_shuffle_epi8(table, _mm256_and_si256(_mm256_srli_epi64::<4>(half), high));
                        *sum = _mm256_add_epi8(*sum, _mm256_add_epi8(low, high));
                    }
                }
                for (sum, bytes) in sums.iter_mut().zip(byte_sums) {
                    *sum = _mm256_add_epi64(*sum, _mm256_sad_epu8(bytes, zero));
                }
            }
            let interleaved = _mm256_or_si256(sums[0], _mm256_slli_epi64::<32>(sums[1]));
            let in_order = _mm256_permutevar8x32_epi32(interleaved, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
            // SAFETY: both types are 32 bytes of plain integers.
            *counts = unsafe { transmute::<__m256i, Counts>(in_order) };
        }
    }

    #[target_feature(enable = "avx512vpopcntdq")]
    pub fn avx512(query: &[u64], blocks: &[CacheLine], counts: &mut [Counts]) {
        for (block, counts) in blocks.chunks_exact(query.len()).zip(counts) {
            let mut sums = _mm512_setzero_si512();
            for (&word, &line) in query.iter().zip(block) {
                // SAFETY: both types are 64 bytes of plain integers.
                let line = unsafe { transmute::<CacheLine, __m512i>(line) };
                let shared = _mm512_and_si512(line, _mm512_set1_epi64(word as i64));
                sums = _mm512_add_epi64(sums, _mm512_popcnt_epi64(shared));
            }
            // SAFETY: both types are 32 bytes of plain integers.
            *counts = unsafe { transmute::<__m256i, Counts>(_mm512_cvtepi64_epi32(sums)) };
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;
    use std::mem::transmute;

    use super::{CacheLine, Counts, WORDS_PER_BYTE_SUM};

    #[target_feature(enable = "neon")]
    pub fn neon(query: &[u64], blocks: &[CacheLine], counts: &mut [Counts]) {
        for (block, counts) in blocks.chunks_exact(query.len()).zip(counts) {
            let mut sums = [vdupq_n_u32(0); 4];
            for (words, lines) in query.chunks(WORDS_PER_BYTE_SUM).zip(block.chunks(WORDS_PER_BYTE_SUM)) {
                let mut byte_sums = [vdupq_n_u8(0); 4];
                for (&word, &line) in words.iter().zip(lines) {
                    let word = vreinterpretq_u8_u64(vdupq_n_u64(word));
                    // SAFETY: both types are 64 bytes of plain integers.
                    let quarters = unsafe { transmute::<CacheLine, [uint8x16_t; 4]>(line) };
                    for (sum, quarter) in byte_sums.iter_mut().zip(quarters) {
                        *sum = vaddq_u8(*sum, vcntq_u8(vandq_u8(quarter, word)));
                    }
                }
                for (sum, bytes) in sums.iter_mut().zip(byte_sums) {
                    *sum = vpadalq_u16(*sum, vpaddlq_u8(bytes));
                }
            }
            let in_order = [vpaddq_u32(sums[0], sums[1]), vpaddq_u32(sums[2], sums[3])];
            // SAFETY: both types are 32 bytes of plain integers.
            *counts = unsafe { transmute::<[uint32x4_t; 2], Counts>(in_order) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_equals_the_scalar_one_at_any_length() {
        let mut random = fastrand::Rng::with_seed(4);
        for words in (1..=70).chain([128, 1025, 9000]) {
            for fill in 0..3 {
                // Full words overflow a narrow sum soonest.
                let mut word = || [random.u64(..) & random.u64(..), random.u64(..), u64::MAX][fill];
                let query: Vec<u64> = (0..words).map(|_| word()).collect();
                let blocks: Vec<CacheLine> =
                    (0..words * 2).map(|_| CacheLine(std::array::from_fn(|_| word()))).collect();
                let count = |kernel: Kernel| {
                    let mut counts = [[7; LANES]; 2];
                    kernel.shared_bits(&query, &blocks, &mut counts);
                    counts
                };
                let expected = count(Kernel::SCALAR);
                let both = |bit: &usize| (query[bit / 64] & blocks[words + bit / 64].0[5]) >> (bit % 64) & 1 == 1;
                assert_eq!(expected[1][5] as usize, (0..words * 64).filter(both).count());
                for kernel in Kernel::supported() {
                    assert_eq!(count(kernel), expected, "{} on {words} words", kernel.name);
                }
            }
        }
    }
}
