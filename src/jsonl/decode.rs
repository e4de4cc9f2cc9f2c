//! Takes compression and UTF-16 off a stream.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::GzDecoder;

/// The size of the buffer in front of a decompressor.
const BUFFER_BYTES: usize = 1 << 17;
/// The most memory, in KiB, that an xz file may ask for: the same 2 GiB as zstd's largest window.
const MAX_XZ_KIB: u32 = 2 << 20;

/// A `.warc.zst` file may start with a skippable frame of this number, which holds the dictionary of its records.
const WARC_DICTIONARY_FRAME: [u8; 4] = [0x5d, 0x2a, 0x4d, 0x18];
/// Twice the size that the WARC standard asks readers to accept.
const MAX_DICTIONARY_BYTES: u64 = 16 << 20;

type BoxedRead = Box<dyn Read + Send>;

#[derive(Clone, Copy)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Compression {
    /// That of a stream which starts with `head`.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // Parallel compressors start with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    /// What a file's name says: the extension of its content, in lower case, and its compression.
    pub fn split_name(path: &Path) -> (String, Option<Self>) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut extensions = name.split('.').skip(1).collect::<Vec<_>>();
        let compression = match extensions.last().copied() {
            Some("zstd") => Some(Self::Zstd),
            last => {
                [Self::Gzip, Self::Zstd, Self::Xz, Self::Bzip2].into_iter().find(|kind| Some(kind.extension()) == last)
            }
        };
        extensions.truncate(extensions.len() - usize::from(compression.is_some()));
        (extensions.pop().unwrap_or_default().to_owned(), compression)
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => "gz",
            Self::Zstd => "zst",
            Self::Xz => "xz",
            Self::Bzip2 => "bz2",
        }
    }
}

/// The content of `input` in UTF-8. Compression and UTF-16 are recognised by their first bytes.
pub(crate) fn decoded(input: impl Read + Send + 'static) -> io::Result<BoxedRead> {
    let (head, input) = peek(decompressed(input)?)?;
    Ok(match Encoding::for_bom(&head) {
        Some((encoding, _)) if encoding != UTF_8 => Box::new(DecodeReaderBytes::new(input)),
        _ => input,
    })
}

pub(crate) fn decompressed(input: impl Read + Send + 'static) -> io::Result<BoxedRead> {
    let (head, input) = peek(Box::new(input))?;
    let buffered = |input| BufReader::with_capacity(BUFFER_BYTES, input);
    Ok(match Compression::of(&head) {
        Some(Compression::Gzip) => {
            Box::new(Decompressed { format: "gzip", inner: GzipMembers(Some(GzDecoder::new(buffered(input)))) })
        }
        Some(Compression::Zstd) => {
            let mut input = buffered(input);
            let dictionary = if head == WARC_DICTIONARY_FRAME { read_dictionary(&mut input)? } else { Vec::new() };
            let mut inner = zstd::Decoder::with_dictionary(input, &dictionary)?;
            inner.window_log_max(if usize::BITS < 64 { 30 } else { 31 })?;
            Box::new(Decompressed { format: "zstd", inner })
        }
        Some(Compression::Xz) => {
            let inner = lzma_rust2::XzReader::new_mem_limit(buffered(input), true, MAX_XZ_KIB);
            Box::new(Decompressed { format: "xz", inner })
        }
        Some(Compression::Bzip2) => {
            Box::new(Decompressed { format: "bzip2", inner: bzip2::bufread::MultiBzDecoder::new(buffered(input)) })
        }
        None => input,
    })
}

/// Reads the frame of a dictionary, which may be compressed itself.
fn read_dictionary(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut header, mut frame, mut dictionary) = ([[0; 4]; 2], Vec::new(), Vec::new());
    input.read_exact(header.as_flattened_mut())?;
    input.take(u64::from(u32::from_le_bytes(header[1])).min(MAX_DICTIONARY_BYTES)).read_to_end(&mut frame)?;
    if !frame.starts_with(&zstd::zstd_safe::MAGICNUMBER.to_le_bytes()) {
        return Ok(frame);
    }
    zstd::Decoder::new(&frame[..])?.take(MAX_DICTIONARY_BYTES).read_to_end(&mut dictionary).map(|_| dictionary)
}

fn peek(mut input: BoxedRead) -> io::Result<(Vec<u8>, BoxedRead)> {
    let mut head = Vec::new();
    input.by_ref().take(1).read_to_end(&mut head)?;
    if head != b"{" && !head.is_empty() {
        input.by_ref().take(3).read_to_end(&mut head)?;
    }
    Ok((head.clone(), Box::new(Cursor::new(head).chain(input))))
}

/// Like flate2's `MultiGzDecoder`, but takes the zeros that tar and tape drives pad a file with.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let rest = member.get_mut().fill_buf()?;
            match rest.iter().take_while(|&&byte| byte == 0).count() {
                _ if rest.is_empty() => self.0 = None,
                0 => self.0 = self.0.take().map(|member| GzDecoder::new(member.into_inner())),
                zeros => member.get_mut().consume(zeros),
            }
        }
        Ok(0)
    }
}

/// Puts a decompressor's complaints in plain words.
struct Decompressed<R> {
    format: &'static str,
    inner: R,
}

impl<R: Read> Read for Decompressed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            io::ErrorKind::UnexpectedEof => io::Error::other(format!("the {} data is cut off", self.format)),
            _ => io::Error::other(format!("the {} data is damaged ({error})", self.format)),
        })
    }
}
