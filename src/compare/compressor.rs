//! How small each compressor makes a text. Only the size is kept.

use std::io::{self, Write};

use lzma_rust2::{XzOptions, XzWriter};
use zstd::zstd_safe::zstd_sys::ZSTD_EndDirective;
use zstd::zstd_safe::{CCtx, CParameter, InBuffer, OutBuffer, Strategy};

use crate::error::{Error, Result};
use crate::sys::zlib::{self, ZlibSizer};

/// The binary logarithm of zstd's window in bytes, which makes it 1 GiB.
const ZSTD_WINDOW_LOG: u32 = 30;
/// Spelt out, because a level means other settings at other sizes, and x must be compressed as xy is.
const ZSTD_SETTINGS: [CParameter; 8] = [
    CParameter::Strategy(Strategy::ZSTD_lazy),
    CParameter::WindowLog(ZSTD_WINDOW_LOG),
    CParameter::HashLog(20),
    CParameter::ChainLog(20),
    CParameter::SearchLog(3),
    CParameter::MinMatch(5),
    CParameter::TargetLength(8),
    CParameter::EnableLongDistanceMatching(true),
];
/// The level of xz, which is its default.
const XZ_PRESET: u32 = 6;
/// The least dictionary that xz allows, in bytes.
const XZ_MIN_DICTIONARY: usize = 4096;
/// The size of the buffer into which compressed bytes are written, only to be counted.
const DISCARD_BYTES: usize = 1 << 17;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Compressor {
    Zlib,
    Zstd,
    Xz,
}

impl Compressor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Zlib => "zlib",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
        }
    }

    /// How many bytes back it can find a repeat.
    pub fn window(self) -> usize {
        match self {
            Self::Zlib => zlib::WINDOW,
            Self::Zstd => 1 << ZSTD_WINDOW_LOG,
            // The encoder needs about eleven times this in memory.
            Self::Xz => 64 << 20,
        }
    }

    /// The compressor for two texts of `together` bytes: the one `wanted`, or else one that sees all
    /// of both. zlib alone may be used past its window, as other programs use it.
    pub fn choose(wanted: Option<Self>, together: usize) -> Result<Self> {
        let chosen = wanted.unwrap_or(if together <= Self::Zlib.window() { Self::Zlib } else { Self::Zstd });
        let (window, advice) = match chosen {
            _ if chosen == Self::Zlib || together <= chosen.window() => return Ok(chosen),
            Self::Xz => ("xz's window of 64 MiB", "-c zstd sees 1 GiB"),
            _ => ("the largest window, zstd's 1 GiB", "compare them with `query` or `cosine`, or in parts"),
        };
        Err(Error::new(format!("two texts of {together} bytes together are past {window}; {advice}")))
    }
}

/// One thread's compressors, each made when it is first needed and then reused.
#[derive(Default)]
pub(super) struct Sizer {
    zlib: ZlibSizer,
    zstd: Option<CCtx<'static>>,
    discard: Vec<u8>,
}

impl Sizer {
    /// The compressed size of `x` followed by `y`.
    pub fn size(&mut self, compressor: Compressor, x: &[u8], y: &[u8]) -> Result<usize> {
        let size = match compressor {
            Compressor::Zlib => self.zlib.size(x, y),
            Compressor::Zstd => self.zstd(x, y).map_err(|code| io::Error::other(zstd::zstd_safe::get_error_name(code))),
            Compressor::Xz => xz(x, y),
        };
        size.map_err(|error| Error::io(compressor.name(), error))
    }

    /// Fails with zstd's error code.
    fn zstd(&mut self, x: &[u8], y: &[u8]) -> Result<usize, usize> {
        let context = match &mut self.zstd {
            Some(context) => context,
            none => {
                let mut context = CCtx::create();
                ZSTD_SETTINGS.into_iter().try_for_each(|setting| context.set_parameter(setting).map(drop))?;
                none.insert(context)
            }
        };
        self.discard.resize(DISCARD_BYTES, 0);
        // Told the size, zstd allocates no more window than that.
        context.set_pledged_src_size(Some((x.len() + y.len()) as u64))?;
        let mut size = 0;
        for (text, last) in [(x, false), (y, true)] {
            let mut input = InBuffer::around(text);
            let step = if last { ZSTD_EndDirective::ZSTD_e_end } else { ZSTD_EndDirective::ZSTD_e_continue };
            loop {
                let mut output = OutBuffer::around(&mut self.discard[..]);
                let unwritten = context.compress_stream2(&mut output, &mut input, step)?;
                size += output.pos();
                if input.pos() == text.len() && (!last || unwritten == 0) {
                    break;
                }
            }
        }
        Ok(size)
    }
}

/// This encoder cannot be reset, so each gets a dictionary no larger than its input.
fn xz(x: &[u8], y: &[u8]) -> io::Result<usize> {
    let mut options = XzOptions::with_preset(XZ_PRESET);
    options.lzma_options.dict_size = (x.len() + y.len()).next_power_of_two().max(XZ_MIN_DICTIONARY) as u32;
    let mut writer = XzWriter::new(ByteCounter(0), options)?;
    writer.write_all(x)?;
    writer.write_all(y)?;
    Ok(writer.finish()?.0)
}

struct ByteCounter(usize);

impl Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_depends_neither_on_earlier_texts_nor_on_where_the_two_meet() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut reused = Sizer::default();
        for (compressor, longest) in [(Compressor::Zlib, 70_000), (Compressor::Zstd, 140_000), (Compressor::Xz, 5000)] {
            for round in 0..10 {
                let len = if round == 3 { longest } else { random.usize(..1500) };
                let text: Vec<u8> = (0..len).map(|_| random.u8(b'a'..b'q')).collect();
                let (x, y) = text.split_at(random.usize(..=len));
                let fresh = Sizer::default().size(compressor, &text, &[]).unwrap();
                assert_eq!(reused.size(compressor, x, y).unwrap(), fresh, "{compressor:?} on {len} bytes");
            }
        }
    }

    #[test]
    fn the_choice_changes_just_past_each_window() {
        use Compressor::{Xz, Zlib, Zstd};
        let choice = |wanted, together| Compressor::choose(wanted, together).ok();
        let automatic = [32_506, 32_507, 1 << 30, (1 << 30) + 1].map(|together| choice(None, together));
        assert_eq!(automatic, [Some(Zlib), Some(Zstd), Some(Zstd), None]);
        assert_eq!([choice(Some(Xz), 64 << 20), choice(Some(Xz), (64 << 20) + 1)], [Some(Xz), None]);
    }
}
