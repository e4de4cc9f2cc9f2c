//! A run of postings, scattered into buckets by one byte of their hashes.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::Doc;
use super::sort::{Posting, digit};
use crate::error::Result;
use crate::sys::simd::prefetch;
use crate::sys::{Budget, Slab};

pub(super) const BUCKET_BITS: u32 = 8;
pub(super) const BUCKETS: usize = 1 << BUCKET_BITS;

/// Where a run of the external sort, a batch of postings that is grouped into buckets, is to be kept: in memory, or in
/// a temporary file.
pub(super) enum RunPlace {
    Memory,
    /// In this file from this byte offset on. The budget is only for the message if writing fails.
    File(Arc<File>, u64, Budget),
}

/// A run of the external sort: some postings, grouped into [`BUCKETS`] buckets by one byte of their hashes.
pub(super) struct PostingRun {
    /// The index of each bucket's first posting, and at the end the number of all postings.
    starts: Vec<usize>,
    storage: RunStorage,
}

enum RunStorage {
    Memory(Slab<Posting>),
    File(Arc<File>, u64),
}

impl PostingRun {
    /// Scatters `batches` into buckets by the byte of each hash that follows its first `skip` bits. Each batch comes
    /// with the number that is added to its documents.
    pub fn new(batches: &[(Vec<Posting>, Doc)], skip: u32, place: RunPlace) -> Result<Self> {
        let (mut next, bucket) = ([0; BUCKETS], |hash| digit(hash, skip, BUCKET_BITS) % BUCKETS);
        batches.iter().for_each(|(batch, _)| batch.iter().for_each(|posting| next[bucket(posting.hash)] += 1));
        let mut len = 0;
        next.iter_mut().for_each(|next| len += std::mem::replace(next, len));
        let (starts, mut slab) = ([&next[..], &[len]].concat(), Slab::zeroed(len)?);
        let postings = &mut slab[..];
        for (batch, first) in batches {
            for &Posting { hash, doc } in batch {
                let next = &mut next[bucket(hash)];
                postings[*next] = Posting { hash, doc: first + doc };
                *next += 1;
                // There are too many buckets for the processor to follow.
                prefetch(postings.as_ptr().wrapping_add(*next + 6));
            }
        }
        let RunPlace::File(file, offset, budget) = place else {
            return Ok(Self { starts, storage: RunStorage::Memory(slab) });
        };
        file.write_all_at(cast_slice(&slab), offset).map_err(|error| budget.failed(error))?;
        Ok(Self { starts, storage: RunStorage::File(file, offset) })
    }

    pub fn len_of(&self, bucket: usize) -> usize {
        self.starts[bucket + 1] - self.starts[bucket]
    }

    /// Appends the postings of these `buckets` to `out`. Within a bucket they keep the order in which they were added.
    pub fn read(&self, buckets: Range<usize>, out: &mut Vec<Posting>, budget: &Budget) -> Result<()> {
        let (range, before) = (self.starts[buckets.start]..self.starts[buckets.end], out.len());
        match &self.storage {
            RunStorage::Memory(postings) => out.extend_from_slice(&postings[range]),
            RunStorage::File(file, offset) => {
                out.resize(before + range.len(), Posting::zeroed());
                let start = offset + (range.start * size_of::<Posting>()) as u64;
                file.read_exact_at(cast_slice_mut(&mut out[before..]), start).map_err(|error| budget.failed(error))?;
            }
        }
        Ok(())
    }
}
