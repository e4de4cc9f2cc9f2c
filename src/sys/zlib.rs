//! Compressed sizes by the C zlib. Its faster ports give sizes that move a short text's distance by
//! up to 0.09.

use std::io;
use std::mem::MaybeUninit;

use libz_sys as zlib;

/// How far back a match may start.
pub(crate) const WINDOW: usize = 32_506;
/// The level of compression, which is zlib's default.
const LEVEL: i32 = 6;

/// Compresses x once for all the pairs that start with it.
#[derive(Default)]
pub(crate) struct ZlibSizer {
    x: Vec<u8>,
    after_x: Option<Deflater>,
}

impl ZlibSizer {
    /// The compressed size of `x` followed by `y`.
    pub fn size(&mut self, x: &[u8], y: &[u8]) -> io::Result<usize> {
        let after_x = match self.after_x.take().filter(|_| self.x == x) {
            Some(deflater) => deflater,
            None => {
                x.clone_into(&mut self.x);
                let mut deflater = Deflater::new()?;
                deflater.feed(x, zlib::Z_NO_FLUSH);
                deflater
            }
        };
        Ok(self.after_x.insert(after_x).copy()?.feed(y, zlib::Z_FINISH))
    }
}

/// An initialised stream. It is boxed because zlib keeps its address.
struct Deflater {
    stream: Box<MaybeUninit<zlib::z_stream>>,
    written: usize,
}

impl Deflater {
    fn new() -> io::Result<Self> {
        let size = size_of::<zlib::z_stream>() as i32;
        // SAFETY: a zeroed stream asks for zlib's own allocator.
        Self::start(0, |stream| unsafe { zlib::deflateInit_(stream, LEVEL, zlib::zlibVersion(), size) })
    }

    fn copy(&mut self) -> io::Result<Self> {
        // SAFETY: the source is initialised, and the copy is written whole.
        Self::start(self.written, |stream| unsafe { zlib::deflateCopy(stream, self.stream.as_mut_ptr()) })
    }

    fn start(written: usize, initialise: impl FnOnce(zlib::z_streamp) -> i32) -> io::Result<Self> {
        let mut stream = Box::new(MaybeUninit::zeroed());
        match initialise(stream.as_mut_ptr()) {
            zlib::Z_OK => Ok(Self { stream, written }),
            _ => Err(io::ErrorKind::OutOfMemory.into()),
        }
    }

    /// Returns how many bytes the stream has made so far. The bytes themselves are thrown away.
    fn feed(&mut self, mut input: &[u8], flush: i32) -> usize {
        let mut discard = [MaybeUninit::<u8>::uninit(); 16 << 10];
        // SAFETY: `start` has initialised the stream.
        let stream = unsafe { self.stream.assume_init_mut() };
        loop {
            let offered = input.len().min(u32::MAX as usize);
            (stream.next_in, stream.avail_in) = (input.as_ptr().cast_mut(), offered as u32);
            (stream.next_out, stream.avail_out) = (discard.as_mut_ptr().cast(), discard.len() as u32);
            // SAFETY: both buffers outlive the call, and zlib only reads the input.
            unsafe { zlib::deflate(stream, if offered == input.len() { flush } else { zlib::Z_NO_FLUSH }) };
            input = &input[offered - stream.avail_in as usize..];
            self.written += discard.len() - stream.avail_out as usize;
            if input.is_empty() && stream.avail_out > 0 {
                return self.written;
            }
        }
    }
}

impl Drop for Deflater {
    fn drop(&mut self) {
        // SAFETY: the stream is initialised, and is not used again.
        unsafe { zlib::deflateEnd(self.stream.as_mut_ptr()) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LENGTHS: [usize; 9] = [0, 1, 20, 300, 5000, 32_506, 65_274, 65_536, 140_000];
    /// What zlib 1.2.13 makes of each kind of text at each length; the slow kinds stop early.
    const SIZES: [&[usize]; 4] = [
        &[8, 9, 29, 311, 5011, 32522, 65300, 65562, 140051],
        &[8, 9, 26, 133, 1626],
        &[8, 9, 21, 108, 1413],
        &[8, 9, 17, 48, 263, 1704, 3837, 3770, 9613],
    ];

    /// Noise, four letters, or skewed letters with short or with long repeats.
    fn text(kind: usize, len: usize) -> Vec<u8> {
        let (mut state, mut text) = (len as u64, Vec::new());
        while text.len() < len {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let random = (state >> 32) as usize;
            match kind {
                0 => text.push((random >> 24) as u8),
                1 => text.push(b'a' + (random >> 30) as u8),
                _ if random.is_multiple_of(8) && !text.is_empty() => {
                    let (start, len) =
                        ((random >> 3) % text.len(), 3 + (random >> 20) % if kind == 3 { 300 } else { 12 });
                    text.extend_from_within(start..text.len().min(start + len));
                }
                _ => text.push(b'a' + (random as u32).leading_zeros() as u8),
            }
        }
        text.truncate(len);
        text
    }

    #[test]
    fn sizes_equal_the_c_librarys() {
        let (mut sizer, mut random) = (ZlibSizer::default(), fastrand::Rng::with_seed(9));
        for (kind, sizes) in SIZES.into_iter().enumerate() {
            for (len, &size) in LENGTHS.into_iter().zip(sizes) {
                let text = text(kind, len);
                let (x, y) = text.split_at(random.usize(..=len));
                assert_eq!(sizer.size(x, y).unwrap(), size, "kind {kind}, {len} bytes");
            }
        }
    }

    #[test]
    fn work_kept_from_x_suits_any_y() {
        let (mut kept, mut fresh) = (ZlibSizer::default(), ZlibSizer::default());
        for (kind, cut) in (1..4).flat_map(|kind| (0..700).step_by(31).map(move |cut| (kind, cut))) {
            let text = text(kind, 900);
            let x = &text[..cut];
            for y in [&text[cut..], x, &[], &text[cut / 2..]] {
                assert_eq!(
                    kept.size(x, y).unwrap(),
                    fresh.size(&[], &[x, y].concat()).unwrap(),
                    "kind {kind}, cut at {cut}"
                );
            }
        }
    }
}
