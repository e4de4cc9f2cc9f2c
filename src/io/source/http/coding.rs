//! Takes HTTP's content encoding off a body, fetched or archived.

use std::io::{self, Cursor, Read};

use flate2::read::{DeflateDecoder, ZlibDecoder};

use crate::io::source::bounded;
use crate::jsonl;

/// The content of `body`, or `None` if that is longer than `limit`.
pub(in crate::io::source) fn decode(coding: &str, body: Vec<u8>, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let decoder: Box<dyn Read> = match coding.trim().to_ascii_lowercase().as_str() {
        "gzip" | "x-gzip" | "zstd" => jsonl::decompressed(Cursor::new(body))?,
        "deflate" if is_zlib(&body) => Box::new(ZlibDecoder::new(&body[..])),
        // Some servers leave out the zlib wrapper that the standard asks for.
        "deflate" => Box::new(DeflateDecoder::new(&body[..])),
        "br" => Box::new(brotli::Decompressor::new(&body[..], 1 << 16)),
        "compress" => return Err(io::Error::other("the body is in the compress encoding, which cannot be read")),
        // Servers put all sorts here, such as a character set, and browsers take no notice.
        _ => return Ok(Some(body).filter(|body| body.len() <= limit)),
    };
    bounded::read_all(decoder, limit)
}

pub(in crate::io::source) fn is_zlib(bytes: &[u8]) -> bool {
    matches!(*bytes, [method, flags, ..] if method & 0x0F == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31))
}
