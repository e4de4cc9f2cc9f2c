//! Gathers postings within a memory budget, and gives them back sorted, a shard at a time.
//!
//! Postings go into 256 buckets by their hash's first byte, and to a temporary file when memory is
//! full. A bucket too large to sort goes through the same again by the next byte. Shards depend
//! only on the number of postings, so the result is the same under any budget.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use bytemuck::Zeroable;

use super::Doc;
use super::sort::{Posting, Sorter, digit};
use crate::context::Context;
use crate::error::Result;
use crate::parallel;
use crate::sys::simd::prefetch;
use crate::sys::{Budget, Slab};

const BUCKET_BITS: u32 = 8;
const BUCKETS: usize = 1 << BUCKET_BITS;
/// Small enough for every bucket's open block to stay in the cache.
const BLOCK: usize = 64;
const SEGMENT_BLOCKS: usize = 1 << 13;
/// Few enough postings to sort inside the cache.
const SHARD_POSTINGS: usize = 1 << 14;
/// Up to four shards are quicker to sort as one than to separate first.
const MAX_BITS_SORTED_TOGETHER: u32 = 2;
/// Sorting holds a bucket twice, and several results wait for their turn.
const COPIES_WHILE_SORTING: usize = 6;

type PostingBlock = [Posting; BLOCK];

#[derive(Default, Clone)]
struct Bucket {
    /// Byte ranges of the temporary file.
    spilled: Vec<Range<u64>>,
    blocks: Vec<u32>,
    /// Postings in both of those.
    closed: usize,
}

pub(crate) struct Postings {
    budget: Budget,
    /// The leading bits that all hashes here share.
    skip: u32,
    open: Slab<PostingBlock>,
    open_len: [u8; BUCKETS],
    buckets: Vec<Bucket>,
    segments: Vec<Slab<PostingBlock>>,
    blocks: usize,
    file: Option<File>,
    file_len: u64,
}

impl Postings {
    pub fn new(budget: Budget) -> Result<Self> {
        let (open, buckets) = (Slab::zeroed(BUCKETS)?, vec![Bucket::default(); BUCKETS]);
        Ok(Self {
            budget,
            skip: 0,
            open,
            open_len: [0; BUCKETS],
            buckets,
            segments: Vec::new(),
            blocks: 0,
            file: None,
            file_len: 0,
        })
    }

    /// Adds a document's distinct n-grams.
    pub fn add(&mut self, doc: Doc, hashes: &[u64]) -> Result<()> {
        self.extend(hashes.iter().map(|&hash| Posting { hash, doc }))
    }

    /// The postings of any one n-gram must come in the order of their documents.
    #[inline]
    pub fn extend(&mut self, mut postings: impl Iterator<Item = Posting>) -> Result<()> {
        loop {
            let (open, skip) = (&mut self.open[..BUCKETS], self.skip);
            let full = postings.find_map(|posting| {
                let bucket = digit(posting.hash, skip, BUCKET_BITS);
                let len = &mut self.open_len[bucket];
                open[bucket][usize::from(*len) % BLOCK] = posting;
                *len += 1;
                (usize::from(*len) == BLOCK).then_some(bucket)
            });
            let Some(bucket) = full else { return Ok(()) };
            self.close_block(bucket)?;
        }
    }

    pub fn len(&self) -> usize {
        self.len_of(0..BUCKETS)
    }

    /// How many leading bits of a hash choose its shard.
    pub fn shard_bits(&self) -> u32 {
        self.len().div_ceil(SHARD_POSTINGS).next_power_of_two().ilog2()
    }

    /// Gives `work` every shard, sorted by hash and then document, and `sink` its results in order.
    pub fn into_shards<U: Default + Send>(
        self,
        cx: &Context,
        work: impl Fn(&[Posting], &mut U) + Sync,
        mut sink: impl FnMut(U) -> Result<()> + Send,
    ) -> Result<()> {
        cx.begin("sorting", Some(self.len() as u64));
        let shard_bits = self.shard_bits();
        self.sort(shard_bits, cx, &work, &mut sink)
    }

    fn sort<U: Default + Send>(
        mut self,
        shard_bits: u32,
        cx: &Context,
        work: &(impl Fn(&[Posting], &mut U) + Sync),
        sink: &mut (impl FnMut(U) -> Result<()> + Send),
    ) -> Result<()> {
        // A task is one shard of several buckets, or one bucket of several shards.
        let task_bits = shard_bits.min(self.skip + BUCKET_BITS);
        let (task_buckets, part_bits) = (BUCKETS >> (task_bits - self.skip), shard_bits - task_bits);
        let most = (self.budget.bytes / size_of::<Posting>() / cx.threads / COPIES_WHILE_SORTING).min(1 << 28);
        let too_large: Vec<_> = (0..BUCKETS).filter(|&at| part_bits > 0 && self.len_of(at..at + 1) > most).collect();
        if self.file.is_some()
            || !too_large.is_empty() && self.blocks * size_of::<PostingBlock>() > self.budget.bytes / 2
        {
            self.spill()?;
            self.segments.clear();
        }
        let sort_task = |(loaded, parts, shards): &mut (Vec<_>, Sorter, Sorter), buckets: Range<usize>| {
            loaded.clear();
            for bucket in buckets {
                self.read(bucket, |postings| {
                    loaded.extend_from_slice(postings);
                    Ok(())
                })?;
            }
            let mut result = U::default();
            if part_bits <= MAX_BITS_SORTED_TOGETHER {
                let mut rest = shards.sort(loaded, task_bits);
                for part in 0..1 << part_bits {
                    let len = rest.partition_point(|posting| digit(posting.hash, task_bits, part_bits) == part);
                    work(rest.split_off(..len).unwrap_or_default(), &mut result);
                }
            } else {
                parts
                    .partition(loaded, task_bits, part_bits)
                    .for_each(|part| work(shards.sort(part, shard_bits), &mut result));
            }
            cx.advance(loaded.len()).map(|()| result)
        };
        let mut start = 0;
        for end in too_large.into_iter().chain([BUCKETS]) {
            let tasks = parallel::ranges(start..end, task_buckets);
            parallel::ordered(
                cx,
                tasks,
                Default::default,
                |state, task, emit| emit(sort_task(state, task)?),
                &mut *sink,
            )?;
            if end < BUCKETS {
                let mut finer = Self { skip: task_bits, ..Self::new(self.budget.share(2))? };
                self.read(end, |postings| finer.extend(postings.iter().copied()))?;
                finer.sort(shard_bits, cx, work, sink)?;
            }
            start = end + 1;
        }
        Ok(())
    }

    fn len_of(&self, buckets: Range<usize>) -> usize {
        buckets.map(|at| self.buckets[at].closed + usize::from(self.open_len[at])).sum()
    }

    fn block(&self, number: u32) -> &PostingBlock {
        &self.segments[number as usize / SEGMENT_BLOCKS][number as usize % SEGMENT_BLOCKS]
    }

    fn close_block(&mut self, bucket: usize) -> Result<()> {
        if self.blocks >= (self.budget.bytes / size_of::<PostingBlock>()).min(u32::MAX as usize) {
            self.spill()?;
        }
        if self.blocks / SEGMENT_BLOCKS == self.segments.len() {
            self.segments.push(Slab::zeroed(SEGMENT_BLOCKS)?);
        }
        self.segments[self.blocks / SEGMENT_BLOCKS][self.blocks % SEGMENT_BLOCKS] = self.open[bucket];
        self.buckets[bucket].blocks.push(self.blocks as u32);
        self.buckets[bucket].closed += BLOCK;
        self.open_len[bucket] = 0;
        self.blocks += 1;
        Ok(())
    }

    fn spill(&mut self) -> Result<()> {
        let file = self.file.take().map_or_else(|| self.budget.temp_file(), Ok)?;
        let mut writer = BufWriter::with_capacity(1 << 18, &file);
        for bucket in 0..BUCKETS {
            let blocks = std::mem::take(&mut self.buckets[bucket].blocks);
            for &number in &blocks {
                writer.write_all(bytemuck::bytes_of(self.block(number))).map_err(|error| self.budget.failed(error))?;
            }
            let start = self.file_len;
            self.file_len += (blocks.len() * size_of::<PostingBlock>()) as u64;
            self.buckets[bucket].spilled.extend((!blocks.is_empty()).then_some(start..self.file_len));
        }
        writer.flush().map_err(|error| self.budget.failed(error))?;
        drop(writer);
        (self.file, self.blocks) = (Some(file), 0);
        Ok(())
    }

    /// Gives out a bucket's postings in the order in which they came.
    fn read(&self, at: usize, mut each: impl FnMut(&[Posting]) -> Result<()>) -> Result<()> {
        const PIECE: usize = 256 * BLOCK;
        let bucket = &self.buckets[at];
        if let Some(file) = &self.file {
            let mut buffer = vec![Posting::zeroed(); PIECE];
            let buffer: &mut [u8] = bytemuck::cast_slice_mut(&mut buffer);
            for range in &bucket.spilled {
                for start in range.clone().step_by(buffer.len()) {
                    let len = buffer.len().min((range.end - start) as usize);
                    file.read_exact_at(&mut buffer[..len], start).map_err(|error| self.budget.failed(error))?;
                    each(bytemuck::cast_slice(&buffer[..len]))?;
                }
            }
        }
        for (place, &number) in bucket.blocks.iter().enumerate() {
            if let Some(&later) = bucket.blocks.get(place + 2) {
                bytemuck::bytes_of(self.block(later)).chunks(64).for_each(|line| prefetch(line.as_ptr()));
            }
            each(self.block(number))?;
        }
        each(&self.open[at][..self.open_len[at].into()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_equal_a_stable_sort_under_any_budget() {
        let mut random = fastrand::Rng::with_seed(4);
        // Among them two hashes that crowd one cell, and the ends of the range.
        let common = [0, 1, u64::MAX];
        let mut hash = || if random.u8(..20) == 0 { common[random.usize(..3)] } else { random.u64(..) };
        let all: Vec<_> = (0..40_000).map(|doc| Posting { hash: hash(), doc }).collect();
        let mut expected = all.clone();
        expected.sort_by_key(|posting| posting.hash);
        for (bytes, shard_bits, threads) in
            [(1 << 30, 0, 1), (1 << 30, 10, 3), (20_000, 3, 2), (40_000, 10, 2), (1 << 30, 11, 1)]
        {
            let mut postings = Postings::new(Budget { bytes, ..Budget::default() }).unwrap();
            postings.extend(all.iter().copied()).unwrap();
            let mut shards: Vec<Vec<Posting>> = Vec::new();
            let mut sink = |sorted: Vec<_>| {
                shards.extend(sorted);
                Ok(())
            };
            let cx = Context::default().with_threads(threads);
            postings.sort(shard_bits, &cx, &|shard, out: &mut Vec<_>| out.push(shard.to_vec()), &mut sink).unwrap();
            assert_eq!(shards.len(), 1 << shard_bits);
            assert!(
                shards.iter().enumerate().all(|(at, shard)| shard.iter().all(|p| digit(p.hash, 0, shard_bits) == at))
            );
            assert!(shards.concat() == expected);
        }
    }
}
