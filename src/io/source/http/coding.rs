//! Takes HTTP's content encoding off a body, fetched or archived.

use std::io::{self, Cursor, Read};

use flate2::read::{DeflateDecoder, ZlibDecoder};

use crate::io::source::bounded;
use crate::jsonl;

/// The most encodings that one body may have on top of each other, as in curl.
const MAX_CODINGS: usize = 5;

/// The content of `body`, or `None` if that is longer than `limit`. A body that `is_cut` off gives its content so far.
pub(in crate::io::source) fn decode(
    codings: &str,
    mut body: Vec<u8>,
    is_cut: bool,
    limit: usize,
) -> io::Result<Option<Vec<u8>>> {
    for coding in codings.rsplit(',').take(MAX_CODINGS) {
        let decoder: Box<dyn Read> = match coding.trim().to_ascii_lowercase().as_str() {
            "gzip" | "x-gzip" | "zstd" => jsonl::decompressed(Cursor::new(std::mem::take(&mut body)))?,
            "deflate" if is_zlib(&body) => Box::new(ZlibDecoder::new(&body[..])),
            // Some servers leave out the zlib wrapper that the standard asks for.
            "deflate" => Box::new(DeflateDecoder::new(&body[..])),
            "br" => Box::new(brotli::Decompressor::new(&body[..], 1 << 16)),
            "compress" => return Err(io::Error::other("the body is in the compress encoding, which cannot be read")),
            // Servers put all sorts here, such as a character set, and browsers take no notice.
            _ => continue,
        };
        let mut content = Vec::new();
        match bounded::append(decoder, limit, &mut content) {
            Ok(false) => return Ok(None),
            Err(error) if !is_cut => return Err(error),
            _ => body = content,
        }
    }
    Ok(Some(body))
}

pub(in crate::io::source) fn is_zlib(bytes: &[u8]) -> bool {
    matches!(*bytes, [method, flags, ..] if method & 0x0F == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31))
}
