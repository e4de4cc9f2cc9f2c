//! Takes compression and UTF-16 off a stream.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytes;

const BUFFER_BYTES: usize = 1 << 17;

type BoxedRead = Box<dyn Read + Send>;

/// The content of `input` in UTF-8. gzip, zstd and UTF-16 are recognised by their first bytes.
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
    Ok(match head[..] {
        [0x1f, 0x8b, ..] => {
            Box::new(Decompressed { format: "gzip", inner: flate2::bufread::MultiGzDecoder::new(buffered(input)) })
        }
        // Parallel compressors start with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut inner = zstd::Decoder::with_buffer(buffered(input))?;
            inner.window_log_max(if usize::BITS < 64 { 30 } else { 31 })?;
            Box::new(Decompressed { format: "zstd", inner })
        }
        _ => input,
    })
}

fn peek(mut input: BoxedRead) -> io::Result<(Vec<u8>, BoxedRead)> {
    let mut head = Vec::new();
    input.by_ref().take(1).read_to_end(&mut head)?;
    if head != b"{" && !head.is_empty() {
        input.by_ref().take(3).read_to_end(&mut head)?;
    }
    Ok((head.clone(), Box::new(Cursor::new(head).chain(input))))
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
