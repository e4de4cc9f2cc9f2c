//! Takes compression and UTF-16 off a stream.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, Encoding, UTF_8};

const BUFFER_BYTES: usize = 1 << 17;

type Reader = Box<dyn Read + Send>;

/// The content of `input` in UTF-8. gzip, zstd and UTF-16 are recognised by their first bytes.
pub(crate) fn decoded(input: impl Read + Send + 'static) -> io::Result<Reader> {
    let (head, input) = peek(Box::new(input))?;
    let buffered = |input| BufReader::with_capacity(BUFFER_BYTES, input);
    let (head, input) = match head[..] {
        [0x1f, 0x8b, ..] => {
            let inner = flate2::bufread::MultiGzDecoder::new(buffered(input));
            peek(Box::new(Decompressed { format: "gzip", inner }))?
        }
        // Parallel compressors start with a skippable frame.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut inner = zstd::Decoder::with_buffer(buffered(input))?;
            inner.window_log_max(if usize::BITS < 64 { 30 } else { 31 })?;
            peek(Box::new(Decompressed { format: "zstd", inner }))?
        }
        _ => (head, input),
    };
    Ok(match Encoding::for_bom(&head) {
        Some((encoding, _)) if encoding != UTF_8 => Box::new(Transcoded {
            input: buffered(input),
            decoder: Some(encoding.new_decoder()),
            ready: Cursor::default(),
        }),
        _ => input,
    })
}

fn peek(mut input: Reader) -> io::Result<(Vec<u8>, Reader)> {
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

struct Transcoded {
    input: BufReader<Reader>,
    /// Gone once the input has ended.
    decoder: Option<Decoder>,
    ready: Cursor<Vec<u8>>,
}

impl Read for Transcoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let bytes = self.input.fill_buf()?;
            let ended = bytes.is_empty();
            let mut text = String::with_capacity(bytes.len() * 2 + 16);
            let (_, used, _) = decoder.decode_to_string(bytes, &mut text, ended);
            self.input.consume(used);
            self.ready = Cursor::new(text.into_bytes());
            self.decoder.take_if(|_| ended);
        }
        self.ready.read(buffer)
    }
}
