//! A self-join: searches a collection's posting lists with each of the collection's own documents as the query.

use super::counter::{OverlapCounter, steps_to_walk};
use super::forward::{ListLink, Wave, for_each_wave};
use super::list::WeightedList;
use super::lists::StoredList;
use super::parts::{QueryPart, search_parts};
use super::query::CountQuery;
use super::{Hits, Overlaps, Scoring};
use crate::context::Context;
use crate::error::Result;
use crate::index::Doc;
use crate::sys::simd::prefetch;

/// The number of searches that a thread takes on at a time.
pub(super) const QUERIES_PER_TASK: usize = 64;

/// What all threads of a self-join share.
pub(super) struct Join<'a> {
    overlaps: &'a Overlaps,
    scoring: Scoring,
    /// The fewest n-grams of any document that shares an n-gram with another.
    least_size: u32,
    /// The documents that search, in the order of searching: the parts of those records that share enough n-grams to
    /// have any match. An index into this queue is called a *turn*.
    pub queue: Vec<Doc>,
    /// Whether a document finds only the documents with higher numbers than its own.
    pub later_only: bool,
    /// If present, the number of best matches that each search must find. Other matches may be left out.
    pub best: Option<usize>,
}

/// One thread's buffers for the searches of a [`Join`], for the documents of one wave (the part of the forward index
/// that is in memory).
pub(super) struct JoinSearcher<'a> {
    join: &'a Join<'a>,
    wave: &'a Wave,
    counter: OverlapCounter,
    query: Vec<QueryPart<WeightedList<'a>>>,
    found: Hits,
}

impl<'a> Join<'a> {
    pub fn new(overlaps: &'a Overlaps, order: impl Iterator<Item = Doc>, scoring: Scoring) -> Self {
        let (Overlaps { shared, sizes, parts, .. }, least_size) = (overlaps, overlaps.least_size());
        let can_match = |part: Doc| shared[part as usize] >= scoring.least_shared(sizes[part as usize], least_size);
        let is_small = |part: Doc| sizes[part as usize] < scoring.min_shared;
        let hopeful = order
            .map(|record| parts.of(record))
            .filter(|own| own.clone().any(can_match) && own.clone().all(|part| can_match(part) || is_small(part)));
        Self { overlaps, scoring, least_size, queue: hopeful.flatten().collect(), later_only: false, best: None }
    }

    pub fn for_each_wave(&self, cx: &Context, each: impl FnMut(&Wave) -> Result<()>) -> Result<()> {
        cx.begin("comparing", Some(self.queue.len() as u64));
        let later_only = self.later_only;
        let linker = |StoredList { start, docs, weight }: StoredList| {
            let last = docs.len() - 1;
            let ends = [docs[0] as usize, docs[last] as usize];
            // A link to a single document points at that document's own number at the start of the array, which saves a
            // cache miss on the list.
            move |place: usize| match later_only {
                true if place + 1 == last => ListLink::new(ends[1], 1, weight),
                true => ListLink::new(start + place + 1, last - place, weight),
                false if last == 1 => ListLink::new(ends[1 - place], 1, weight),
                false => ListLink::new(start, last + 1, weight),
            }
        };
        for_each_wave(self.overlaps, &self.queue, cx, linker, each)
    }

    pub fn searcher(&'a self, wave: &'a Wave, cx: &Context) -> JoinSearcher<'a> {
        let counter = OverlapCounter::new(self.overlaps.sizes.len(), cx.cache_bytes());
        JoinSearcher { join: self, wave, counter, query: Vec::new(), found: Hits::default() }
    }
}

impl JoinSearcher<'_> {
    /// Searches for the record that starts at place `turn` in the join's queue, where a record has one place for each
    /// of its fields or messages. Returns its matches, in no order, among the records for which `is_wanted` is true.
    /// See [`search_parts`].
    pub fn search(&mut self, turn: usize, is_wanted: &dyn Fn(Doc) -> bool) -> Result<&mut Hits> {
        self.load(turn);
        self.search_loaded(turn, is_wanted)
    }

    /// Like [`search`](Self::search), but returns None without searching if that would read more than `steps_per_ngram`
    /// entries of posting lists for each of the record's n-grams.
    pub fn search_if_cheap(
        &mut self,
        turn: usize,
        steps_per_ngram: usize,
        is_wanted: &dyn Fn(Doc) -> bool,
    ) -> Result<Option<&mut Hits>> {
        self.load(turn);
        let Join { scoring, least_size, .. } = *self.join;
        let most = steps_per_ngram * self.query.iter().map(|part| part.size as usize).sum::<usize>();
        // The part that searches is that with the shortest lists.
        let all_steps = |part: &QueryPart<WeightedList>| part.lists.iter().map(|list| list.docs.len()).sum::<usize>();
        let anchor =
            self.query.iter_mut().filter(|part| part.size >= scoring.min_shared).min_by_key(|part| all_steps(part));
        let is_cheap = anchor.filter(|part| all_steps(part) > most).is_none_or(|part| {
            part.lists.sort_unstable_by_key(|list| list.docs.len());
            steps_to_walk(scoring.least_shared(part.size, least_size), &part.lists) <= most
        });
        is_cheap.then(|| self.search_loaded(turn, is_wanted)).transpose()
    }

    /// Fills `self.query` with the sizes and the posting lists of the record whose first part is at place `turn` in the
    /// join's queue.
    fn load(&mut self, turn: usize) {
        let overlaps = self.join.overlaps;
        let (parts, docs, sizes) = (&overlaps.parts, overlaps.lists.docs(), &overlaps.sizes[..]);
        let own = parts.of(parts.record_of(self.join.queue[turn]));
        self.query.resize_with(own.len(), || QueryPart { size: 0, key: 0, lists: Vec::new() });
        for ((query, part), turn) in self.query.iter_mut().zip(own.clone()).zip(turn..) {
            (query.size, query.key) = (sizes[part as usize], parts.key(part));
            query.lists.clear();
            for links in self.wave.links(turn) {
                let linked = links.iter().map(|link| WeightedList { docs: &docs[link.range()], weight: link.weight });
                query.lists.extend(linked.inspect(|list| prefetch(list.docs.as_ptr())));
            }
        }
    }

    fn search_loaded(&mut self, turn: usize, is_wanted: &dyn Fn(Doc) -> bool) -> Result<&mut Hits> {
        let Join { overlaps: Overlaps { parts, sizes, .. }, scoring, least_size, later_only, best, .. } = *self.join;
        let first = if later_only { self.join.queue[turn] + 1 } else { 0 };
        let base = CountQuery { scoring, size: 0, least_size, best, first, is_wanted };
        search_parts(
            &mut self.query,
            base,
            parts,
            |part| Ok(sizes[part as usize]),
            &mut self.counter,
            &mut self.found,
        )?;
        Ok(&mut self.found)
    }
}
