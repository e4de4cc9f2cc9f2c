//! The two ends of an index file: the header, which says where the file ends, and the manifest, which lists its segments.
//!
//! A file is first written in one pass, so its header cannot know the file's length, and says 0. An append writes after
//! the manifest, and only then records the new length in the header. Whatever lies beyond that length is no part of the
//! index. The header has the length twice, in different disk sectors, so that one sound copy is always left.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::envelope::{SEGMENT_END, WriteBytes, damaged, decoded, number_at, read_footer, truncated, with_footer};
use crate::error::{Error, Result};

/// The first eight bytes of every index file. No UTF-8 text starts with the byte 0x89.
pub(crate) const MAGIC: &[u8; 8] = b"\x89RETOLD\n";
/// The version of the index format that this build writes.
pub(crate) const FORMAT: u32 = 2;
/// The last eight bytes of a file of format 2, after its manifest.
const FILE_END: &[u8; 8] = b"\nDLOTER\x8a";
/// The number of bytes at the start of a file that name its format.
const PREAMBLE: usize = 16;
/// The offsets in the header of the two copies of the file's length. They lie in different disk sectors.
pub(super) const SLOTS: [usize; 2] = [16, 512];
const SLOT_BYTES: usize = 16;
/// The length of the header, in bytes.
pub(super) const HEADER: usize = SLOTS[1] + SLOT_BYTES;

/// The list of an index's segments, as it is stored. The order of these fields is part of the format.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// The byte range of each document segment within the file, in the order of the documents.
    pub documents: Vec<Range<usize>>,
    /// The byte range of each position segment, if the index has positions.
    pub positions: Option<Vec<Range<usize>>>,
    pub run_log: Vec<u8>,
    /// A hash of the segments that were written with this manifest. It makes the footers of different files differ.
    pub digest: u64,
}

/// The 16 bytes in which the header records the index's `length` in bytes: that length, and its checksum.
pub(super) fn slot(length: usize) -> [u8; SLOT_BYTES] {
    let length = (length as u64).to_le_bytes();
    (u128::from(u64::from_le_bytes(length)) | u128::from(xxh3_64(&length)) << 64).to_le_bytes()
}

fn header(lengths: [usize; 2]) -> Vec<u8> {
    let mut header = [&MAGIC[..], &FORMAT.to_le_bytes(), &(!FORMAT).to_le_bytes()].concat();
    header.resize(HEADER, 0);
    SLOTS.into_iter().zip(lengths).for_each(|(at, length)| header[at..at + SLOT_BYTES].copy_from_slice(&slot(length)));
    header
}

/// The version of the format of the index that starts with `bytes`. It fails if the bytes are no index, or one of a
/// newer format.
pub(super) fn format_of(bytes: &[u8]) -> Result<u32> {
    if bytes.is_empty() {
        return Err(Error::bad_index("this is an empty file, not an index; did its build fail?"));
    }
    if !bytes.starts_with(MAGIC) {
        return Err(match () {
            () if MAGIC.starts_with(bytes) => truncated(),
            () if bytes.ends_with(FILE_END) || bytes.ends_with(SEGMENT_END) => damaged("its start is wrong"),
            () => Error::bad_index("this is not an index; index-build makes one"),
        });
    }
    let versions = bytes.get(..PREAMBLE).map(|preamble| number_at(preamble, MAGIC.len())).ok_or_else(truncated)?;
    match versions as u32 {
        format if format != !(versions >> 32) as u32 || format == 0 => Err(damaged("its header is wrong")),
        format @ ..=FORMAT => Ok(format),
        newer => Err(Error::bad_index(format!(
            "the index is too new: it has format {newer}, and this retold reads up to {FORMAT}; upgrade retold"
        ))),
    }
}

/// The length of an index of format 2 as its header records it, and whether the whole header is sound. `bytes` are all
/// that the file held a moment ago.
pub(super) fn committed_length(bytes: &[u8]) -> Result<(usize, bool)> {
    // An append may be writing the header, so it is read once.
    let found: [u8; HEADER] = *bytes.first_chunk().ok_or_else(truncated)?;
    let lengths = SLOTS.map(|at| number_at(&found, at) as usize);
    let sound = SLOTS.into_iter().zip(lengths).filter(|&(at, length)| found[at..at + SLOT_BYTES] == slot(length));
    let length = sound.map(|(_, length)| length).max().ok_or_else(|| damaged("its header is wrong"))?;
    Ok((if length == 0 { bytes.len() } else { length }, found == *header(lengths)))
}

/// The manifest at the end of `bytes`, which are a whole index of format 2.
pub(super) fn read_manifest(bytes: &[u8]) -> Result<Manifest> {
    let (start, place) = read_footer(bytes, FILE_END)?;
    let manifest = decoded::<Manifest>(&bytes[place.clone()]).filter(|_| start == place.start as u64);
    manifest.filter(|manifest| !manifest.documents.is_empty()).ok_or_else(|| damaged("its manifest is wrong"))
}

/// Writes segments one after another, and then their manifest.
pub(super) struct FileWriter<'a> {
    out: WriteBytes<'a>,
    position: usize,
    digest: Xxh3,
}

impl<'a> FileWriter<'a> {
    /// Starts a new file.
    pub fn new(out: WriteBytes<'a>) -> Result<Self> {
        out(&header([0; 2])).map(|()| Self::after(HEADER, out))
    }

    /// Goes on after the first `position` bytes of a file.
    pub fn after(position: usize, out: WriteBytes<'a>) -> Self {
        Self { out, position, digest: Xxh3::new() }
    }

    /// Lets `write` append a segment to the file, and returns the byte range that the segment takes.
    pub fn add(&mut self, write: impl FnOnce(WriteBytes) -> Result<()>) -> Result<Range<usize>> {
        let start = self.position;
        write(&mut |bytes| {
            self.position += bytes.len();
            self.digest.update(bytes);
            (self.out)(bytes)
        })?;
        Ok(start..self.position)
    }

    /// Writes the `manifest` and the file's footer, and returns the length of the file in bytes.
    pub fn finish(self, manifest: Manifest) -> Result<usize> {
        let end = with_footer(&Manifest { digest: self.digest.digest(), ..manifest }, self.position as u64, FILE_END);
        (self.out)(&end).map(|()| self.position + end.len())
    }
}
