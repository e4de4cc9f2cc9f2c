//! Reads streams that may have no end.

use std::io::{self, Read, Seek};

use crate::error::{Error, Result};
use crate::sys::Stream;

pub(super) fn too_large(limit: usize) -> Error {
    let size = if limit.is_multiple_of(1 << 20) { format!("{}M", limit >> 20) } else { format!("{limit} bytes") };
    Error::new(format!("larger than {size}; --max-record raises the limit"))
}

/// All of a stream, or `None` as soon as it proves longer than `limit`.
pub(super) fn read_all(reader: impl Read, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    Ok(append(reader, limit, &mut bytes)?.then_some(bytes))
}

/// Like `read_to_end`, but never asks for more memory than `limit`, and says whether the stream ended within it.
pub(super) fn append(mut reader: impl Read, limit: usize, bytes: &mut Vec<u8>) -> io::Result<bool> {
    while bytes.len() < limit {
        let step = bytes.len().max(64 << 10).min(limit - bytes.len());
        bytes.try_reserve_exact(step)?;
        if reader.by_ref().take(step as u64).read_to_end(bytes)? < step {
            return Ok(true);
        }
    }
    Ok(reader.read(&mut [0])? == 0)
}

pub(super) fn read_stream(mut stream: Stream, limit: usize) -> Result<Vec<u8>> {
    let unread = stream.regular_file().and_then(|(mut file, len)| len.checked_sub(file.stream_position().ok()?));
    if unread.is_some_and(|unread| unread > limit as u64) {
        return Err(too_large(limit).at(&stream.name));
    }
    let bytes = read_all(&mut stream, limit).map_err(|error| Error::io(&stream.name, error))?;
    bytes.ok_or_else(|| too_large(limit).at(&stream.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_exact() {
        for limit in [0, 5, 64 << 10, 200_000] {
            let read = |length: usize| read_all(io::repeat(7).take(length as u64), limit).unwrap();
            assert_eq!(read(limit), Some(vec![7; limit]));
            assert_eq!(read(limit + 1), None);
        }
        assert_eq!(read_all(io::repeat(0), 100).unwrap(), None);
    }
}
