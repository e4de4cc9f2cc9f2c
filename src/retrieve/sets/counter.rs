//! Counts the n-grams that documents share with a query, without reading the query's longest posting lists.
//!
//! This is the T-occurrence problem, and the method is prefix filtering on the query's side. A match that must share T
//! of a query's L n-grams is in at least one of any L − T + 1 of its lists. So the shortest lists are *walked*, read in
//! full, to name the candidates, and the other lists are only probed for those candidates.
//!
//! Where even the shortest lists are long, as with templates, the search takes a cheaper way to the same candidates if
//! it has one: top-k retrieval (`best_first`), bitmaps (`bitmap`), or lists that are sorted by the documents' sizes.
//! Costs are estimated in *steps*, where reading one document of a list is one step.

use super::best_first::BestFirst;
use super::bitmap::{WeightedBitmap, for_each_lacking_at_most};
use super::list::{List, weight_of, with_weight_left};
use super::long_lists::{DENSE, LONG, LongLists};
use super::query::{CountQuery, Hits, Sizes};
use super::scan_count::{STEPS_PER_SEARCH, ScanCount};
use super::{Hit, Measure, Scoring};
use crate::error::Result;
use crate::index::Doc;

/// A posting list of at most this many documents is always read in full, since that costs less than to search it for
/// each candidate later.
const ALWAYS_WALKED: usize = 7;
/// For comparing costs: adding up this many bits of a bitmap takes about as long as reading one document of a posting
/// list. It is one vector of the widest kind.
const BITS_PER_STEP: usize = 512;
/// For comparing costs: setting up one bitmap takes about as long as reading this many documents of a posting list.
const STEPS_PER_BITMAP: usize = 24;
/// The bitmaps that are read for every document stand for this multiple of the number of n-grams that a match may lack.
/// More bitmaps rule more documents out. On the templates of `scripts/bench/growth.py`, this factor leaves a document
/// in about one tile of 50.
const BITMAP_WEIGHT_FACTOR: f32 = 2.5;

/// Finds the documents that share enough n-grams with a query. It holds buffers and caches, so each thread has its own.
pub(super) struct OverlapCounter {
    counts: ScanCount,
    long: LongLists,
}

impl OverlapCounter {
    /// A counter for a collection of `documents` documents. Its caches take about `bytes`, besides four bytes for each
    /// document.
    pub fn new(documents: usize, bytes: usize) -> Self {
        Self { counts: ScanCount::new(documents), long: LongLists::new(documents, bytes) }
    }

    /// Adds to `found` every document that meets the query's threshold. `lists` are the posting lists of the query's
    /// n-grams, and their content is unspecified afterwards.
    pub fn search<L: List>(
        &mut self,
        mut query: CountQuery,
        lists: &mut Vec<L>,
        size_of: impl Sizes,
        found: &mut Hits,
    ) -> Result<()> {
        let Some(mut prefix) = WalkedLists::of(lists, &query) else { return Ok(()) };
        let widespread = (self.long.documents / 4).max(10);
        found.widespread += lists.iter().filter(|list| list.len() >= widespread).map(|list| list.weight()).sum::<u32>();
        if prefix.last_class >= class(LONG) {
            lists.sort_unstable_by_key(|list| list.len());
            if let Some(best) = query.best {
                if self.search_best_first(&mut query, best, lists, size_of, found)? {
                    return Ok(());
                }
                prefix = WalkedLists::of(lists, &query).unwrap_or(prefix);
            }
            if self.walk_by_bitmaps(&query, lists, size_of)? || self.walk_by_size(&query, lists, size_of)? {
                return self.counts.finish(&query, lists, &mut self.long, size_of, &mut found.hits);
            }
        }
        lists.retain(|&list| {
            let is_walked = prefix.takes(list);
            if is_walked {
                self.counts.walk(list);
            }
            !is_walked
        });
        self.counts.finish(&query, lists, &mut self.long, size_of, &mut found.hits)
    }

    /// Tries a top-k search for the `best` highest-scoring matches, adds them to `found`, and returns true. If that
    /// search grows costlier than counting, it returns false, having raised the threshold of `query` to the lowest
    /// score among the best hits so far.
    fn search_best_first<L: List>(
        &mut self,
        query: &mut CountQuery,
        best: usize,
        lists: &mut [L],
        size_of: impl Sizes,
        found: &mut Hits,
    ) -> Result<bool> {
        let steps = self
            .bitmap_plan(query, lists)
            .map_or_else(|| steps_to_walk(query.least_shared(), lists), |plan| plan.steps);
        let (short, long) = lists.split_at_mut(lists.partition_point(|list| list.len() < LONG));
        let mut hits = Vec::<Hit>::new();
        short.iter().for_each(|&list| self.counts.walk(list));
        self.counts.finish(query, long, &mut self.long, size_of, &mut hits)?;
        let probes = steps / STEPS_PER_SEARCH + 4 * best.min(LONG) * long.len();
        let mut search = BestFirst::new(*query, best, hits, probes);
        let is_done = search.search(long, &mut self.long, size_of)?;
        if let Some(last) = search.last() {
            query.scoring = Scoring { threshold: last.score, ..query.scoring };
            found.is_cut_short = true;
        }
        found.hits.extend(search.hits.into_iter().filter(|_| is_done));
        Ok(is_done)
    }

    /// Plans to count the long ones among the posting `lists`, which are sorted by rising length, as bitmaps. None if
    /// reading them as lists would cost less.
    fn bitmap_plan(&self, query: &CountQuery, lists: &[impl List]) -> Option<BitmapPlan> {
        let documents = self.long.documents - query.first as usize;
        let sparse = lists.partition_point(|list| list.len() < LONG.max(documents / DENSE));
        let (dense, weight) = (&lists[sparse..], weight_of(&lists[sparse..]));
        let wanted = ((weight.checked_sub(query.least_shared())? + 1) as f32 * BITMAP_WEIGHT_FACTOR) as u32;
        let used = with_weight_left(dense).take_while(|(_, left)| weight - left < wanted).count();
        let steps = used * (documents / BITS_PER_STEP + STEPS_PER_BITMAP);
        (steps < steps_to_walk(query.least_shared(), dense)).then_some(BitmapPlan { sparse, used, steps })
    }

    /// Finds the candidates by reading the short posting lists in full, and adding up the long lists as bitmaps. The
    /// short lists are removed from `lists`. Returns false, and does nothing, if bitmaps would cost more or are not
    /// made yet.
    fn walk_by_bitmaps<L: List>(
        &mut self,
        query: &CountQuery,
        lists: &mut Vec<L>,
        size_of: impl Sizes,
    ) -> Result<bool> {
        let Some(BitmapPlan { sparse, used, .. }) = self.bitmap_plan(query, lists) else { return Ok(false) };
        // As many again serve to rule out the few documents that are left.
        let mut bitmaps = Vec::<WeightedBitmap>::with_capacity(2 * used);
        for &list in lists[sparse..].iter().take(2 * used) {
            bitmaps.extend(self.long.bitmap(list, size_of)?.map(|bitmap| (bitmap, list.weight())));
        }
        // Some lists may not have been met often enough yet, but a match must be in one of those that are summed.
        let Some(summed) = bitmaps.get(..used) else { return Ok(false) };
        let weight = weight_of(&lists[sparse..]);
        let others = weight - summed.iter().map(|(_, weight)| weight).sum::<u32>();
        if others >= query.least_shared() {
            return Ok(false);
        }
        let least_size = summed.iter().map(|(bitmap, _)| bitmap.least_size).min().unwrap_or(0).max(query.least_size);
        let least_shared = CountQuery { least_size, ..*query }.least_shared();
        lists.drain(..sparse).for_each(|list| self.counts.walk(list));
        if let Some(spare) = weight.checked_sub(least_shared) {
            for_each_lacking_at_most(spare, &bitmaps, used, query.first, &mut |doc| self.counts.nominate(doc));
        }
        Ok(true)
    }

    /// Finds the candidates if the measure is `reverse`, and returns false for any other measure. Under `reverse` one
    /// shared n-gram can make a match, but only of a small document. A document that is first met in some posting list
    /// shares at most the n-grams of that list and of the longer lists, so only the smallest documents of each long
    /// list are read.
    fn walk_by_size<L: List>(&mut self, query: &CountQuery, lists: &mut Vec<L>, size_of: impl Sizes) -> Result<bool> {
        if query.scoring.measure != Measure::Reverse {
            return Ok(false);
        }
        let by_size = |&list: &L| if list.len() < LONG { Ok(None) } else { self.long.by_size(list, size_of) };
        let sorted: Vec<_> = lists.iter().map(by_size).collect::<Result<_>>()?;
        let mut is_sorted = sorted.iter().map(Option::is_some);
        lists.extract_if(.., |_| is_sorted.next() == Some(false)).for_each(|list| self.counts.walk(list));
        for ((_, left), docs) in with_weight_left(lists).zip(sorted.iter().flatten()) {
            let small = docs.iter().take_while(|&&(size, _)| query.needed(size) <= left);
            small.filter(|&&(_, doc): &&(_, Doc)| doc >= query.first).for_each(|&(_, doc)| self.counts.nominate(doc));
        }
        Ok(true)
    }
}

/// How a query's posting lists, sorted by rising length, are divided between those that are read as lists and those
/// that are added up as bitmaps.
struct BitmapPlan {
    /// The number of the shortest posting lists, which are read in full as lists.
    sparse: usize,
    /// The number of posting lists after the first `sparse` that are added up as bitmaps.
    used: usize,
    /// The estimated time for the bitmaps, as the number of documents that could be read from posting lists in that
    /// time.
    steps: usize,
}

/// The number of documents that must be read from the posting `lists`, the shortest first, to meet every document that
/// shares `least_shared` n-grams with the query. `lists` must be sorted by rising length.
pub(super) fn steps_to_walk(least_shared: u32, lists: &[impl List]) -> usize {
    with_weight_left(lists).take_while(|(_, left)| *left >= least_shared).map(|(list, _)| list.len()).sum()
}

/// The length class of a posting list of `len` documents: the binary logarithm of `len`, rounded down. All lists up to
/// [`ALWAYS_WALKED`] are in one class.
fn class(len: usize) -> usize {
    (len | ALWAYS_WALKED).ilog2() as usize
}

/// Chooses which of a query's posting lists are read in full to find the candidates; the others are only searched for
/// those candidates. It takes the shortest lists, without sorting them: all lists below some [length class](class), and
/// enough lists of that class. Every match is in at least one of the chosen lists.
struct WalkedLists {
    last_class: usize,
    /// The number of n-grams for which posting lists of the length class `last_class` must still be chosen.
    wanted: u32,
}

impl WalkedLists {
    /// Chooses among the posting `lists` of `query`. None if the lists together stand for too few n-grams for any
    /// document to match.
    fn of(lists: &[impl List], query: &CountQuery) -> Option<Self> {
        let mut class_weights = [0; usize::BITS as usize];
        lists.iter().for_each(|list| class_weights[class(list.len())] += list.weight());
        let (spare, mut last_class) = (weight_of(lists).checked_sub(query.least_shared())?, class(0));
        let mut wanted = (spare + 1).max(class_weights[last_class]);
        while wanted > class_weights[last_class] {
            wanted -= class_weights[last_class];
            last_class += 1;
        }
        Some(Self { last_class, wanted })
    }

    /// Whether the posting list `list` is among the query's shortest, and so is to be read in full to find candidates.
    /// A list that is not taken is only searched for those candidates later. The method counts what it takes, so it
    /// must be called exactly once for each of the query's lists.
    #[inline(always)]
    fn takes(&mut self, list: impl List) -> bool {
        let in_last = class(list.len()) == self.last_class && self.wanted > 0;
        self.wanted = self.wanted.saturating_sub(u32::from(in_last) * list.weight());
        class(list.len()) < self.last_class || in_last
    }
}

#[cfg(test)]
mod tests {
    use super::super::list::WeightedList;
    use super::*;

    /// Templates, floods, a footer and rare n-grams, as lists with their weights.
    fn random_lists(documents: Doc, random: &mut fastrand::Rng) -> Vec<(Vec<Doc>, u32)> {
        let (mut lists, heaviest) = (Vec::new(), random.u32(1..6));
        let originals: Vec<u64> =
            (0..documents).map(|_| if random.bool() { random.u64(..3) } else { random.u64(..) }).collect();
        for _ in 0..random.usize(1..9) {
            let (values, salt) = ([1, 2, 3, 6, 12, 200][random.usize(..6)], random.u64(..));
            // Some documents have none of a slot's values, and so sizes differ.
            let choices = values + random.u64(..2);
            let mut slot: Vec<_> = (0..values).map(|_| (Vec::new(), random.u32(1..=heaviest))).collect();
            for (original, doc) in originals.iter().zip(0..) {
                let value = fastrand::Rng::with_seed(original ^ salt).u64(..choices);
                slot.get_mut(value as usize).into_iter().for_each(|list| list.0.push(doc));
            }
            lists.extend(slot);
        }
        lists
    }

    #[test]
    fn every_way_finds_what_counting_all_lists_does() {
        let mut random = fastrand::Rng::with_seed(13);
        for round in 0..160 {
            let documents = random.u32(150..1300);
            let lists = random_lists(documents, &mut random);
            let weights_with = |has: &dyn Fn(&[Doc]) -> bool| {
                let mut sums = vec![0; documents as usize];
                for (docs, weight) in lists.iter().filter(|list| has(&list.0)) {
                    docs.iter().for_each(|&doc| sums[doc as usize] += weight);
                }
                sums
            };
            let sizes = weights_with(&|_| true);
            let measure = [Measure::Containment, Measure::Reverse, Measure::Jaccard, Measure::Cosine][round % 4];
            let scoring = Scoring::new(measure, f64::from(random.u8(..=10)) / 10.0, random.u32(1..3)).unwrap();
            let (best, later_only) = (random.bool().then(|| random.usize(1..7)), random.u8(..3) == 0);
            let mut counter = OverlapCounter::new(sizes.len(), if random.u8(..8) == 0 { 9000 } else { 1 << 30 });
            for doc in (0..documents).step_by(sizes.len() / 30) {
                let (first, size) = (if later_only { doc + 1 } else { 0 }, sizes[doc as usize]);
                let has_query = |docs: &[Doc]| docs.binary_search(&doc).is_ok();
                let (shared, is_wanted) = (weights_with(&has_query), |other| other != doc && other % 50 != 7);
                let judge = |other: Doc| scoring.judge(other, shared[other as usize], size, sizes[other as usize]);
                let expected = (first..documents).filter(|&other| is_wanted(other)).filter_map(judge).collect();

                let least_size = sizes.iter().copied().filter(|&size| size > 0).min().unwrap_or(0);
                let query = CountQuery { scoring, size, least_size, best, first, is_wanted: &is_wanted };
                let own = lists.iter().filter(|list| has_query(&list.0)).map(|(docs, weight)| WeightedList {
                    docs: &docs[docs.partition_point(|&other| other < first)..],
                    weight: *weight,
                });
                let mut found = Hits::default();
                counter.search(query, &mut own.collect(), |other| Ok(sizes[other as usize]), &mut found).unwrap();
                let [found, expected] = [found.hits, expected].map(|mut hits: Vec<Hit>| {
                    hits.sort_by(Hit::best_first);
                    hits.truncate(best.unwrap_or(usize::MAX));
                    hits
                });
                assert!(found == expected, "round {round}, document {doc}");
            }
        }
    }
}
