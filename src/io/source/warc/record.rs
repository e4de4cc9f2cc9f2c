//! The head of a web archive's record, or of the HTTP response in it.
//!
//! The `warc` crate takes a file that is cut off in a header for a whole one, and reads headers of
//! any length.

use std::io::{self, BufRead};

/// The most bytes that are read as a block of headers.
const MAX_HEAD_BYTES: u64 = 1 << 20;

/// A first line and `Name: value` lines up to a blank one, as WARC and HTTP both have.
pub(super) struct Head {
    pub(super) first_line: String,
    fields: Vec<(String, String)>,
}

impl Head {
    /// `None` if there is nothing but blank lines, such as end a record.
    pub(super) fn read(input: impl BufRead) -> io::Result<Option<Self>> {
        // httparse is lenient only with a response, and takes only the first line of HTTP/1.
        let (mut input, mut first_line, mut response) =
            (input.take(MAX_HEAD_BYTES), vec![], b"HTTP/1.1 200 OK\n".to_vec());
        while input.read_until(b'\n', &mut first_line)? > 0 && first_line.trim_ascii().is_empty() {
            first_line.clear();
        }
        while !response.ends_with(b"\n\n")
            && !response.ends_with(b"\n\r\n")
            && input.read_until(b'\n', &mut response)? > 0
        {}
        let mut fields = vec![httparse::EMPTY_HEADER; memchr::memchr_iter(b'\n', &response).count()];
        let mut parsed = httparse::Response::new(&mut fields);
        let status = httparse::ParserConfig::default()
            .allow_obsolete_multiline_headers_in_responses(true)
            .allow_spaces_after_header_name_in_responses(true)
            .ignore_invalid_headers_in_responses(true)
            .parse_response(&mut parsed, &response);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
        match status.map_err(io::Error::other)? {
            httparse::Status::Complete(_) => {
                let fields = parsed.headers.iter().map(|field| (field.name.to_owned(), text(field.value)));
                Ok(Some(Self { first_line: text(&first_line), fields: fields.collect() }))
            }
            _ if input.limit() == 0 => Err(io::Error::other("a header is longer than 1 MiB")),
            _ if first_line.trim_ascii().is_empty() => Ok(None),
            _ => Err(io::Error::other("a header is cut off")),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// Record ids stand in angle brackets, and so do the addresses that some crawlers write.
    pub(super) fn uri(&self, name: &str) -> Option<&str> {
        self.get(name).map(|uri| uri.trim_start_matches('<').trim_end_matches('>'))
    }

    pub(super) fn status(&self) -> Option<u16> {
        self.first_line.split_whitespace().nth(1)?.parse().ok()
    }
}
