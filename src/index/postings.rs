//! An external radix sort for postings: gathers them within a memory budget, and gives them back sorted, one *shard* at
//! a time. A shard holds the hashes that start with the same bits.
//!
//! The postings are cut into *runs*. Any thread scatters a run into 256 buckets by the first byte of the hashes, and
//! runs go to temporary files once memory is full. A bucket that is too large to sort in memory goes through the same
//! process again, by the next byte. The shards depend only on the number of postings, so the result is the same under
//! any budget.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use super::Doc;
use super::run::{BUCKET_BITS, BUCKETS, PostingRun, RunPlace};
use super::sort::{Posting, SinglesFilter, Sorter, digit};
use crate::context::Context;
use crate::error::Result;
use crate::parallel::{self, Delegated};
use crate::sys::Budget;

/// The number of postings that are gathered before they are scattered into buckets as one *run* of the external sort:
/// two huge pages of them. In a large collection later runs are longer, so that there are few runs.
const RUN_POSTINGS: usize = (4 << 20) / size_of::<Posting>();
/// The most temporary files that the sort spreads its postings over. Several are used because a file system lets only
/// one thread at a time write to one file.
const MAX_FILES: usize = 8;
/// The greatest mean number of postings in a shard, the postings whose hashes start with the same bits. At 192 KiB, a
/// shard is sorted inside the second-level cache.
const SHARD_POSTINGS: usize = 1 << 14;
/// If a bucket of the radix sort holds up to 2 to this power shards, it is sorted whole, which is quicker than to
/// separate its shards first.
const MAX_BITS_SORTED_TOGETHER: u32 = 2;
/// The memory that a thread needs to sort a bucket, as a multiple of the bucket's size. Sorting holds the bucket twice,
/// and several results wait for their turn.
const COPIES_WHILE_SORTING: usize = 6;

/// Postings that are being gathered, to be sorted by hash.
pub(crate) struct Postings {
    budget: Budget,
    threads: usize,
    /// The number of leading bits that all hashes here have in common. It is above 0 only while a bucket that was too
    /// large is sorted by itself.
    skip: u32,
    len: usize,
    needs_singles: bool,
    /// The batches that have been added and not yet scattered into buckets. Each comes with the number that must be
    /// added to its documents' numbers.
    open: Vec<(Vec<Posting>, Doc)>,
    open_len: usize,
    scattering: Delegated<PostingRun>,
    runs: Vec<PostingRun>,
    bytes_in_memory: usize,
    /// The temporary files, each with its length in bytes.
    files: Vec<(Arc<File>, u64)>,
}

impl Postings {
    pub fn new(budget: Budget, cx: &Context) -> Self {
        let (threads, scattering) = (cx.threads, Delegated::new(1, cx));
        let (open, runs, files) = Default::default();
        Self {
            budget,
            threads,
            skip: 0,
            len: 0,
            needs_singles: true,
            open,
            open_len: 0,
            scattering,
            runs,
            bytes_in_memory: 0,
            files,
        }
    }

    /// Adds a batch of postings whose documents are numbered from 0; `first` is added to each of those numbers. The
    /// postings of any one n-gram must come in the order of their documents. Another thread does the work, so the call
    /// itself is cheap.
    pub fn add(&mut self, batch: Vec<Posting>, first: Doc) -> Result<()> {
        let most = (self.budget.bytes / size_of::<Posting>() / 8 / self.threads).clamp(BUCKETS, 1 << 28);
        if self.open_len + batch.len() > RUN_POSTINGS.max(self.len / 256).min(most) {
            self.close_run()?;
        }
        (self.len, self.open_len) = (self.len + batch.len(), self.open_len + batch.len());
        self.open.extend((!batch.is_empty()).then_some((batch, first)));
        Ok(())
    }

    /// Like [`add`](Self::add), for a caller that has only a few postings at a time.
    pub fn extend(&mut self, postings: impl Iterator<Item = Posting>) -> Result<()> {
        for posting in postings {
            match self.open.last_mut() {
                Some((batch, 0)) if batch.len() < batch.capacity() => {
                    batch.push(posting);
                    (self.len, self.open_len) = (self.len + 1, self.open_len + 1);
                }
                _ => {
                    let mut batch = Vec::with_capacity(BUCKETS);
                    batch.push(posting);
                    self.add(batch, 0)?;
                }
            }
        }
        Ok(())
    }

    /// Allows the sort to leave out a posting if no other posting's hash starts with the same 32 bits. A self-join has
    /// no use for such postings.
    pub fn without_singles(self) -> Self {
        Self { needs_singles: false, ..self }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The number of leading bits of a hash that choose its shard, so that a shard has at most [`SHARD_POSTINGS`]
    /// postings on average.
    pub fn shard_bits(&self) -> u32 {
        self.len().div_ceil(SHARD_POSTINGS).next_power_of_two().ilog2()
    }

    /// Calls `work`, on any thread, with every shard, sorted by hash and then by document. Gives the results of `work`
    /// to `sink` in the order of the hashes.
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
        self.close_run()?;
        self.scattering.finish(keep_in(&mut self.runs))?;
        // A task is one shard of several buckets, or one bucket of several shards.
        let task_bits = shard_bits.min(self.skip + BUCKET_BITS);
        let (task_buckets, part_bits) = (BUCKETS >> (task_bits - self.skip), shard_bits - task_bits);
        let spare = Budget { bytes: self.budget.bytes - self.bytes_in_memory, ..self.budget.clone() };
        let most = (self.budget.bytes / size_of::<Posting>() / cx.threads / COPIES_WHILE_SORTING).min(1 << 28);
        let len_of = |bucket| self.runs.iter().map(|run| run.len_of(bucket)).sum::<usize>();
        let too_large: Vec<_> = (0..BUCKETS).filter(|&bucket| part_bits > 0 && len_of(bucket) > most).collect();
        let sort_task = |(loaded, parts, shards, singles): &mut (Vec<_>, Sorter, Sorter, SinglesFilter),
                         buckets: Range<usize>| {
            loaded.clear();
            self.runs.iter().try_for_each(|run| run.read(buckets.clone(), loaded, &self.budget))?;
            let mut result = U::default();
            if part_bits <= MAX_BITS_SORTED_TOGETHER {
                let mut rest = shards.sort(self.wanted(loaded, task_bits, singles), task_bits);
                for part in 0..1 << part_bits {
                    let len = rest.partition_point(|posting| digit(posting.hash, task_bits, part_bits) == part);
                    work(rest.split_off(..len).unwrap_or_default(), &mut result);
                }
            } else {
                parts.partition(loaded, task_bits, part_bits).for_each(|part| {
                    work(shards.sort(self.wanted(part, shard_bits, singles), shard_bits), &mut result)
                });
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
                let mut finer =
                    Self { skip: task_bits, needs_singles: self.needs_singles, ..Self::new(spare.clone(), cx) };
                for run in &self.runs {
                    let mut batch = Vec::new();
                    run.read(end..end + 1, &mut batch, &self.budget).and_then(|()| finer.add(batch, 0))?;
                }
                finer.sort(shard_bits, cx, work, sink)?;
            }
            start = end + 1;
        }
        Ok(())
    }

    fn wanted<'a>(&self, postings: &'a [Posting], skip: u32, singles: &'a mut SinglesFilter) -> &'a [Posting] {
        if self.needs_singles { postings } else { singles.apply(postings, skip) }
    }

    fn close_run(&mut self) -> Result<()> {
        let bytes = std::mem::take(&mut self.open_len) * size_of::<Posting>();
        if bytes == 0 {
            return Ok(());
        }
        // The rest of the budget is for runs under way, and then for sorting.
        let place = if self.bytes_in_memory + bytes <= self.budget.bytes / 4 * 3 {
            self.bytes_in_memory += bytes;
            RunPlace::Memory
        } else {
            if self.files.len() < self.threads.min(MAX_FILES) {
                self.files.push((Arc::new(self.budget.temp_file()?), 0));
            } else {
                self.files.rotate_left(1);
            }
            let (file, len) = self.files.last_mut().expect("one was just added, if there was none");
            RunPlace::File(file.clone(), std::mem::replace(len, *len + bytes as u64), self.budget.clone())
        };
        let (batches, skip) = (std::mem::take(&mut self.open), self.skip);
        self.scattering.add(move || PostingRun::new(&batches, skip, place), keep_in(&mut self.runs))
    }
}

fn keep_in(runs: &mut Vec<PostingRun>) -> impl FnMut(PostingRun) -> Result<()> {
    |run| {
        runs.push(run);
        Ok(())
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
            let cx = Context::default().with_threads(threads);
            let mut postings = Postings::new(Budget { bytes, ..Budget::default() }, &cx);
            for (at, some) in all.chunks(700).enumerate() {
                let first = some[0].doc;
                let batch = some.iter().map(|&Posting { hash, doc }| Posting { hash, doc: doc - first }).collect();
                if at % 3 == 0 { postings.extend(some.iter().copied()) } else { postings.add(batch, first) }.unwrap();
            }
            let mut shards: Vec<Vec<Posting>> = Vec::new();
            let mut sink = |sorted: Vec<_>| {
                shards.extend(sorted);
                Ok(())
            };
            postings.sort(shard_bits, &cx, &|shard, out: &mut Vec<_>| out.push(shard.to_vec()), &mut sink).unwrap();
            assert_eq!(shards.len(), 1 << shard_bits);
            assert!(
                shards.iter().enumerate().all(|(at, shard)| shard.iter().all(|p| digit(p.hash, 0, shard_bits) == at))
            );
            assert!(shards.concat() == expected);
        }
    }

    #[test]
    fn only_singles_are_left_out() {
        let mut random = fastrand::Rng::with_seed(16);
        let spread = |number: u64| number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut all: Vec<_> = (0..40_000).map(|doc| Posting { hash: spread(random.u64(..200_000)), doc }).collect();
        let (cx, mut left) = (Context::default(), Vec::new());
        let mut postings = Postings::new(Budget::default(), &cx).without_singles();
        postings.add(all.clone(), 0).unwrap();
        let sink = |sorted: Vec<Posting>| {
            left.extend(sorted);
            Ok(())
        };
        postings.into_shards(&cx, |shard, out: &mut Vec<_>| out.extend_from_slice(shard), sink).unwrap();
        all.sort_by_key(|posting| posting.hash);
        let groups = |sorted: &[Posting]| -> Vec<Vec<Posting>> {
            sorted.chunk_by(|a, b| a.hash == b.hash).filter(|group| group.len() > 1).map(Vec::from).collect()
        };
        assert!(left.len() < all.len() / 2 && groups(&left) == groups(&all));
    }
}
