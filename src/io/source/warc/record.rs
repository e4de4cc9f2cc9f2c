//! The framing of a web archive's records, and of the HTTP responses in them.
//!
//! The `warc` crate takes a file that is cut off in a header for a whole one, and reads headers of
//! any length.

use std::io::{self, BufRead};

const MAX_HEAD_BYTES: u64 = 1 << 20;

/// A first line and `Name: value` lines up to a blank one, as WARC and HTTP both have.
pub(super) struct Head {
    pub(super) first_line: String,
    fields: Vec<(String, String)>,
}

impl Head {
    /// `None` if there is nothing but blank lines, such as end a record.
    pub(super) fn read(input: impl BufRead) -> io::Result<Option<Self>> {
        let (mut input, mut head) = (input.take(MAX_HEAD_BYTES), None::<Self>);
        loop {
            let mut line = Vec::new();
            if input.read_until(b'\n', &mut line)? == 0 {
                return match head {
                    _ if input.limit() == 0 => Err(io::Error::other("a header is longer than 1 MiB")),
                    Some(_) => Err(io::Error::other("a header is cut off")),
                    None => Ok(None),
                };
            }
            match (String::from_utf8_lossy(&line).trim(), &mut head) {
                ("", None) => {}
                ("", Some(_)) => return Ok(head),
                (line, None) => head = Some(Self { first_line: line.to_owned(), fields: Vec::new() }),
                (line, Some(head)) => head
                    .fields
                    .extend(line.split_once(':').map(|(name, value)| (name.to_owned(), value.trim().to_owned()))),
            }
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Record ids stand in angle brackets, and so do the addresses that some crawlers write.
    pub(super) fn uri(&self, name: &str) -> Option<&str> {
        self.get(name).map(|uri| uri.trim_start_matches('<').trim_end_matches('>'))
    }
}

/// Joins the chunks of a body, and says whether the last was there. Some crawlers have joined them
/// already, and left the header that says "chunked".
pub(super) fn join_chunks(body: Vec<u8>) -> (Vec<u8>, bool) {
    let (mut joined, mut rest) = (Vec::new(), &body[..]);
    while let Some((size, after)) = chunk_size(rest) {
        if size == 0 {
            return (joined, true);
        }
        let (chunk, after) = after.split_at(size.min(after.len()));
        joined.extend_from_slice(chunk);
        rest = after.trim_ascii_start();
    }
    if rest.len() == body.len() { (body, true) } else { (joined, false) }
}

fn chunk_size(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let (line, after) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
    let digits = str::from_utf8(line).ok()?.split(';').next()?.trim();
    Some((usize::from_str_radix(digits, 16).ok()?, after))
}
