//! Remembers where each run came first, for the segments of `--spans` that are already sorted.

use bytemuck::cast_slice;

use crate::index::Posting;
use crate::sys::Bytes;

/// The runs of words that came before the segment (the range of up to 2³² words) that is being read, each with the
/// place where it came first.
pub(super) struct FirstPlaces<'a> {
    /// The hashes of the runs of words in the documents of earlier runs of the command, from `--state`, in rising
    /// order. Their places are unknown.
    outside: &'a [u64],
    /// For each finished segment: the number of its first word in the whole input, and the runs that came first in it,
    /// as postings of a hash and a word's number within the segment, sorted by hash.
    segments: Vec<(u64, Bytes)>,
}

impl<'a> FirstPlaces<'a> {
    pub fn new(outside: &'a [u64]) -> Self {
        Self { outside, segments: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.outside.is_empty() && self.segments.is_empty()
    }

    pub fn add_segment(&mut self, first_word: u64, postings: Bytes) {
        self.segments.extend((!postings.is_empty()).then_some((first_word, postings)));
    }

    /// A cursor that looks up the hashes of runs in rising order, starting at the hash `least`.
    pub fn cursor(&self, least: u64) -> FirstPlaceCursor<'_> {
        let segments = self.segments.iter().map(|(first_word, bytes)| {
            let postings: &[Posting] = cast_slice(bytes);
            (*first_word, &postings[postings.partition_point(|run| run.hash < least)..])
        });
        let outside = &self.outside[self.outside.partition_point(|&hash| hash < least)..];
        FirstPlaceCursor { outside, segments: segments.collect() }
    }
}

/// Looks up hashes in rising order, so that each table is read once from its start to its end.
pub(super) struct FirstPlaceCursor<'a> {
    outside: &'a [u64],
    segments: Vec<(u64, &'a [Posting])>,
}

impl FirstPlaceCursor<'_> {
    /// The number, in the whole input, of the word at which the run with this `hash` came first. It is 0 for a run that
    /// is known only from `--state`, and None for a run that has not come before. Hashes must be asked for in rising
    /// order.
    #[inline]
    pub fn find(&mut self, hash: u64) -> Option<u64> {
        if seek(&mut self.outside, hash, |&hash| hash).is_some() {
            return Some(0);
        }
        self.segments.iter_mut().find_map(|(first_word, postings)| {
            seek(postings, hash, |run| run.hash).map(|run| *first_word + u64::from(run.doc))
        })
    }
}

/// Drops the items of `sorted` that come before `hash`, and gives the item that has it.
#[inline]
fn seek<'a, T>(sorted: &mut &'a [T], hash: u64, hash_of: impl Fn(&T) -> u64) -> Option<&'a T> {
    *sorted = &sorted[sorted.iter().take_while(|item| hash_of(item) < hash).count()..];
    sorted.first().filter(|item| hash_of(item) == hash)
}
