//! The hottest scans again, for vectors that only some processors have. They are chosen at run time.

use std::sync::LazyLock;

/// Vectors that this processor has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Width(VectorLevel);

#[derive(Debug, Clone, Copy, PartialEq)]
enum VectorLevel {
    Base,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Width {
    #[inline]
    pub fn widest() -> Self {
        static WIDEST: LazyLock<Width> = LazyLock::new(|| Width::supported()[0]);
        *WIDEST
    }

    /// The vector instruction sets that this processor supports, the widest first.
    pub fn supported() -> Vec<Self> {
        let all = [
            #[cfg(target_arch = "x86_64")]
            (x86::has_avx512(), VectorLevel::Avx512),
            #[cfg(target_arch = "x86_64")]
            (x86::has_avx2(), VectorLevel::Avx2),
            (true, VectorLevel::Base),
        ];
        all.into_iter().filter_map(|(supported, level)| supported.then_some(Self(level))).collect()
    }

    /// Runs `work` as compiled for these vectors. Only what is inlined into it gains.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        // SAFETY, here and below: a `Width` is only made once the processor is known to have its features.
        match self.0 {
            VectorLevel::Base => work(),
            #[cfg(target_arch = "x86_64")]
            VectorLevel::Avx2 => unsafe { x86::with_avx2(work) },
            #[cfg(target_arch = "x86_64")]
            VectorLevel::Avx512 => unsafe { x86::with_avx512(work) },
        }
    }

    /// A place from `at` on that is not after the first stop of [`find_rare_string_stop`](super::simd::find_rare_string_stop).
    #[inline]
    pub(super) fn pass_string(self, _bytes: &[u8], at: usize) -> usize {
        match self.0 {
            VectorLevel::Base => at,
            #[cfg(target_arch = "x86_64")]
            _ => unsafe { x86::pass_string(_bytes, at) },
        }
    }

    /// Appends to `edges[..len]` the places in `text` where runs of word bytes start and end, a block of 64 bytes at
    /// a time from `at`, until there are `wanted` or no whole block is left. It gives the new `len` and `at`.
    /// Without wide vectors it appends nothing, and leaves every block to the caller's own loop.
    #[inline]
    pub fn word_edges(self, text: &[u8], at: usize, edges: &mut [usize], len: usize, wanted: usize) -> (usize, usize) {
        let scan = EdgeScan { text, at, edges, len, wanted };
        match self.0 {
            VectorLevel::Base => (scan.len, scan.at),
            #[cfg(target_arch = "x86_64")]
            VectorLevel::Avx2 => unsafe { x86::word_edges_avx2(scan) },
            #[cfg(target_arch = "x86_64")]
            VectorLevel::Avx512 => unsafe { x86::word_edges_avx512(scan) },
        }
    }
}

/// Runs a loop that the compiler turns into vectors with the widest that there are.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    Width::widest().run(work)
}

struct EdgeScan<'a> {
    text: &'a [u8],
    at: usize,
    edges: &'a mut [usize],
    len: usize,
    wanted: usize,
}

impl EdgeScan<'_> {
    #[inline(always)]
    fn run(self, mask_of: impl Fn(&[u8; 64]) -> u64, write: impl Fn(u64, usize, &mut [usize; 64])) -> (usize, usize) {
        let Self { text, mut at, edges, mut len, wanted } = self;
        let mut in_word = len as u64 & 1;
        while len < wanted
            && let Some(block) = text.get(at..).and_then(<[u8]>::first_chunk)
            && let Some(room) = edges[len..].first_chunk_mut()
        {
            let mask = mask_of(block);
            let changes = mask ^ (mask << 1 | in_word);
            write(changes, at, room);
            (len, at, in_word) = (len + changes.count_ones() as usize, at + 64, mask >> 63);
        }
        (len, at)
    }
}

/// Writes the place of each bit, counted from `start`, and perhaps some numbers of no use after those.
#[inline(always)]
pub(crate) fn write_places(mut bits: u64, start: usize, room: &mut [usize; 64]) {
    // Writing too many costs less than a loop whose length the processor cannot foresee.
    for (done, group) in room.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        if done >= 3 && bits == 0 {
            break;
        }
        for place in group {
            *place = start + bits.trailing_zeros() as usize;
            bits &= bits.wrapping_sub(1);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{EdgeScan, write_places};

    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt")
    }

    /// The first processors with AVX-512, which lack VBMI2, slow down when it is used.
    pub fn has_avx512() -> bool {
        has_avx2()
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vbmi2")
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[target_feature(enable = "avx512bw,avx512dq,bmi1,popcnt")]
    pub fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[target_feature(enable = "avx2,bmi1")]
    pub fn pass_string(bytes: &[u8], mut at: usize) -> usize {
        let equal = |lane, byte: u8| _mm256_cmpeq_epi8(lane, _mm256_set1_epi8(byte as i8));
        let stops = |window: &[u8]| {
            let [lane, next] = [&window[..32], &window[1..33]].map(bytemuck::pod_read_unaligned::<__m256i>);
            let controls = _mm256_cmpeq_epi8(_mm256_min_epu8(lane, _mm256_set1_epi8(0x1f)), lane);
            let escapes =
                _mm256_andnot_si256(_mm256_or_si256(equal(next, b'n'), equal(next, b't')), equal(lane, b'\\'));
            u64::from(
                _mm256_movemask_epi8(_mm256_or_si256(_mm256_or_si256(controls, equal(lane, b'"')), escapes)) as u32
            )
        };
        while let Some(window) = bytes[at..].first_chunk::<65>() {
            match stops(window) | stops(&window[32..]) << 32 {
                0 => at += 64,
                mask => return at + mask.trailing_zeros() as usize,
            }
        }
        at
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    pub fn word_edges_avx2(scan: EdgeScan) -> (usize, usize) {
        // Moves the range to the bottom of the signed bytes, where one comparison finds it.
        let within = |bytes, first: u8, count: i8| {
            let moved = _mm256_add_epi8(bytes, _mm256_set1_epi8(0x80_u8.wrapping_sub(first) as i8));
            _mm256_cmpgt_epi8(_mm256_set1_epi8(i8::MIN + count), moved)
        };
        let words = |bytes: __m256i| {
            let letters = within(_mm256_or_si256(bytes, _mm256_set1_epi8(0x20)), b'a', 26);
            let others = _mm256_or_si256(within(bytes, b'0', 10), within(bytes, b'\'', 1));
            u64::from(_mm256_movemask_epi8(_mm256_or_si256(_mm256_or_si256(letters, others), bytes)) as u32)
        };
        let mask_of = |block: &[u8; 64]| {
            let [low, high] = cast(*block);
            words(low) | words(high) << 32
        };
        scan.run(mask_of, write_places)
    }

    #[target_feature(enable = "avx512bw,avx512vbmi2,bmi1,popcnt")]
    pub fn word_edges_avx512(scan: EdgeScan) -> (usize, usize) {
        let within = |bytes, first: u8, count: i8| {
            _mm512_cmplt_epu8_mask(_mm512_sub_epi8(bytes, _mm512_set1_epi8(first as i8)), _mm512_set1_epi8(count))
        };
        let mask_of = |block: &[u8; 64]| {
            let bytes = cast(*block);
            let letters = within(_mm512_or_si512(bytes, _mm512_set1_epi8(0x20)), b'a', 26);
            letters | within(bytes, b'0', 10) | within(bytes, b'\'', 1) | _mm512_movepi8_mask(bytes)
        };
        let all_places: __m512i = cast(std::array::from_fn::<u8, 64, _>(|place| place as u8));
        scan.run(mask_of, |bits, start, room| {
            let mut places = _mm512_maskz_compress_epi8(bits, all_places);
            for (done, group) in room.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                if done == 4 && bits.count_ones() <= 32 {
                    break;
                }
                let widened = _mm512_cvtepu8_epi64(_mm512_castsi512_si128(places));
                *group = cast(_mm512_add_epi64(widened, _mm512_set1_epi64(start as i64)));
                places = _mm512_alignr_epi64::<1>(places, places);
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_finds_the_edges_that_a_plain_loop_does() {
        let mut random = fastrand::Rng::with_seed(14);
        for round in 0..300 {
            let bytes: Vec<u8> = (0..random.usize(2..9)).map(|_| random.u8(..)).chain([round as u8, b' ']).collect();
            let text: Vec<u8> = (0..192).map(|_| bytes[random.usize(..bytes.len())]).collect();
            let is_word = |at: usize| {
                text.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'\'' | 0x80..))
            };
            let expected: Vec<_> = (0..192).filter(|&at| is_word(at) != is_word(at.wrapping_sub(1))).collect();
            for width in Width::supported().into_iter().filter(|&width| width != Width(VectorLevel::Base)) {
                let mut edges = [0; 256];
                let (len, at) = width.word_edges(&text, 0, &mut edges, 0, 192);
                assert_eq!((&edges[..len], at), (&expected[..], 192), "{width:?}");
            }
        }
    }

    #[test]
    fn no_width_passes_a_stop() {
        let mut random = fastrand::Rng::with_seed(15);
        for stop in ["\"", "\\\\n", "\\u", "\\\"", "\t", "\u{1f}", "\0"].repeat(60) {
            let plain: String =
                (0..random.usize(..150)).map(|_| ["\\n", "\\t", "n", " ", "é"][random.usize(..5)]).collect();
            let text = format!("{plain}{stop}{}", " ".repeat(65));
            for width in Width::supported() {
                let expected = if width == Width(VectorLevel::Base) { 0 } else { plain.len() };
                assert_eq!(width.pass_string(text.as_bytes(), 0), expected, "{text:?}");
            }
        }
    }
}
