//! Compares every document of a collection with the others.

use rustc_hash::FxHashMap;

use super::counter::{CountQuery, OverlapCounter, WeightedList};
use super::forward::{Link, for_each_wave};
use super::lists::StoredList;
use super::pairs::SelectorBuffers;
use super::{CorpusCursor, Hits, Overlaps, PairSelector};
use crate::context::Context;
use crate::error::Result;
use crate::index::Doc;
use crate::parallel::{self, emit_if_full};
use crate::sink::PairSink;
use crate::sys::simd::prefetch;
use crate::sys::{Budget, Slab};

const QUERIES_PER_TASK: usize = 64;

/// Gives `sink` the pairs of every document in turn.
pub(crate) fn self_join(
    overlaps: &Overlaps,
    selector: &PairSelector,
    sink: &impl PairSink,
    cx: &Context,
) -> Result<()> {
    let (corpus, scoring, filter, least_size) =
        (selector.corpus, &selector.scoring, &selector.judge.filter, overlaps.least_size());
    let (sizes, documents) = (&overlaps.sizes, overlaps.sizes.len());
    let can_match = |&doc: &Doc| overlaps.shared[doc as usize] >= scoring.least_shared(sizes[doc as usize], least_size);
    let queue: Vec<Doc> = (0..documents as Doc).filter(can_match).collect();
    cx.begin("comparing", Some(queue.len() as u64));

    let pruned = filter
        .best_by_score()
        .map(|top| ListsWithoutTwins::new(overlaps, top, &cx.budget.share(4)))
        .transpose()?
        .flatten();
    let docs = pruned.as_ref().map_or(overlaps.lists.docs(), |pruned| &pruned.docs);
    let later_only = scoring.measure.is_symmetric() && !filter.is_directed();
    let linker = |StoredList { start, docs: list, weight }: StoredList| {
        let len = pruned.as_ref().map_or(list.len(), |pruned| pruned.len_of(list));
        let (pair, last) = (pruned.is_none() && len == 2, list.len() - 1);
        let ends = [list[0] as usize, list[last] as usize];
        // A link to one document points at its own number, which saves a visit to the list.
        move |place: usize| match (later_only, pair) {
            (true, _) if place + 1 == last => Link::new(ends[1], 1, weight),
            (true, _) => Link::new(start + place + 1, last - place, weight),
            (false, true) => Link::new(ends[1 - place], 1, weight),
            (false, false) => Link::new(start, len, weight),
        }
    };
    for_each_wave(overlaps, &queue, cx, linker, |wave| {
        parallel::ordered(
            cx,
            parallel::ranges(wave.turns.clone(), QUERIES_PER_TASK),
            || {
                (
                    OverlapCounter::new(documents),
                    Vec::new(),
                    Hits::default(),
                    <(CorpusCursor, SelectorBuffers)>::default(),
                )
            },
            |(counter, lists, found, (cursor, buffers)), turns, emit| {
                cx.advance(turns.len())?;
                let mut batch = Default::default();
                for turn in turns {
                    let doc = queue[turn];
                    lists.clear();
                    for links in wave.links(turn) {
                        let linked =
                            links.iter().map(|link| WeightedList { docs: &docs[link.range()], weight: link.weight });
                        lists.extend(linked.inspect(|list| prefetch(list.docs.as_ptr())));
                    }
                    found.clear();
                    let size_of = |other| Ok(if other == doc { 0 } else { sizes[other as usize] });
                    counter.search(
                        CountQuery { scoring, size: sizes[doc as usize], least_size },
                        lists,
                        size_of,
                        found,
                    )?;
                    if !found.hits.is_empty() {
                        let query = corpus.side(doc, selector.needs_documents().then_some(cursor))?;
                        selector.select(query, found, buffers, |pair| {
                            sink.push(pair, &mut batch).and_then(|()| emit_if_full(&mut batch, emit))
                        })?;
                    }
                }
                emit(batch)
            },
            |batch| corpus.check_unchanged().and_then(|()| sink.write(batch)),
        )
    })
}

/// The lists without the documents that cannot be among anyone's best few.
///
/// Twins, documents of one size in the same lists, score alike against every other, and ties go
/// to the earlier. So only the first `top` + 1 of them need be found, and a flood of copies is cheap.
struct ListsWithoutTwins {
    /// Laid out like the lists themselves, each list at its old start.
    docs: Slab<Doc>,
    findable: Vec<bool>,
}

impl ListsWithoutTwins {
    /// None if it would change nothing.
    fn new(overlaps: &Overlaps, top: usize, budget: &Budget) -> Result<Option<Self>> {
        let mut signatures = vec![0_u64; overlaps.sizes.len()];
        for list in overlaps.lists.all() {
            let mark = xxhash_rust::xxh3::xxh3_64(&list.start.to_le_bytes());
            list.docs.iter().for_each(|&doc| signatures[doc as usize] ^= mark);
        }
        let mut twins = FxHashMap::<(u64, u32), u32>::default();
        let is_early = |(&signature, &size): (&u64, &u32)| {
            let count = twins.entry((signature, size)).or_default();
            *count += 1;
            signature == 0 || *count as usize <= top.saturating_add(1)
        };
        let findable: Vec<bool> = signatures.iter().zip(&overlaps.sizes).map(is_early).collect();
        if !findable.contains(&false) {
            return Ok(None);
        }
        let mut docs = budget.slab(overlaps.lists.docs().len())?;
        for list in overlaps.lists.all() {
            let kept = list.docs.iter().filter(|&&doc| findable[doc as usize]);
            docs[list.start..].iter_mut().zip(kept).for_each(|(slot, &doc)| *slot = doc);
        }
        Ok(Some(Self { docs, findable }))
    }

    fn len_of(&self, list: &[Doc]) -> usize {
        list.iter().filter(|&&doc| self.findable[doc as usize]).count()
    }
}
