//! The Parquet library decompresses a page whole, whatever its size, and aborts if it cannot.

use std::fs::File;
use std::io::{BufRead, BufReader};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

/// A file that refuses to be read from the header of a page that is too large.
pub(super) struct LimitedPages {
    pub(super) file: File,
    pub(super) max_page: usize,
}

impl Length for LimitedPages {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for LimitedPages {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = self.file.get_read(start)?;
        match page_size(reader.fill_buf()?) {
            Some(size) if size > self.max_page as u64 => Err(ParquetError::NeedMoreData(size as usize)),
            _ => Ok(reader),
        }
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.file.get_bytes(start, length)
    }
}

/// A page's header starts with its type and its decompressed size, in Thrift's compact protocol:
/// each a byte that says "the next field, an i32", and a zigzag varint.
fn page_size(header: &[u8]) -> Option<u64> {
    let [0x15, _, 0x15, size @ ..] = header else { return None };
    let last = size.iter().take(5).position(|byte| byte & 0x80 == 0)?;
    Some(size[..=last].iter().rev().fold(0, |zigzag, byte| zigzag << 7 | u64::from(byte & 0x7F)) >> 1)
}
