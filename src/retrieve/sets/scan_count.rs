//! The ScanCount algorithm: an array with a counter for each document adds up the n-grams that the document shares with
//! a query.
//!
//! Walking a list makes its documents candidates. The lists that are not walked are then searched only for the
//! candidates, each of which is dropped as soon as it can no longer reach the threshold.

use super::Hit;
use super::list::{List, weight_of};
use super::long_lists::LongLists;
use super::query::{CountQuery, Sizes};
use crate::error::Result;
use crate::index::Doc;

/// The cost of one binary search in a list, as a number of documents that could be read from the list in the same time.
pub(super) const STEPS_PER_SEARCH: usize = 12;
/// The fewest candidate documents for which it pays to test them against a dense posting list's bitmap, in place of
/// searching the list.
const MANY: usize = 8;
/// A flag in the counter of a document that was made a candidate without being met in a posting list. It keeps that
/// counter from being 0, which means no candidate.
const NOMINATED: u32 = 1 << 31;

/// A document that may still match: its number of n-grams, and the number that it must share with the query.
struct CountedCandidate {
    doc: Doc,
    size: u32,
    needed: u32,
}

/// One thread's counter for each document. All counters are zero between searches.
pub(super) struct ScanCount {
    counts: Vec<u32>,
    touched: Vec<Doc>,
    candidates: Vec<CountedCandidate>,
}

impl ScanCount {
    pub fn new(documents: usize) -> Self {
        Self { counts: vec![0; documents], touched: Vec::new(), candidates: Vec::new() }
    }

    /// Reads the posting list `list` in full: adds the number of n-grams that it stands for to the counter of each of
    /// its documents, and makes those documents candidates.
    #[inline(always)]
    pub fn walk(&mut self, list: impl List) {
        let (counts, touched) = (&mut self.counts[..], &mut self.touched);
        for doc in list.docs() {
            // Only a forged index names a document that it does not have.
            let Some(count) = counts.get_mut(doc as usize) else { continue };
            let len = touched.len();
            touched.push(doc);
            touched.truncate(len + usize::from(*count == 0));
            *count += list.weight();
        }
    }

    /// Makes `doc` a candidate without counting anything for it.
    #[inline]
    pub fn nominate(&mut self, doc: Doc) {
        if self.counts[doc as usize] == 0 {
            self.counts[doc as usize] = NOMINATED;
            self.touched.push(doc);
        }
    }

    /// Completes the candidates' counts by looking them up in `rest`, the query's posting lists that were not read in
    /// full. Adds the candidates that meet the threshold to `hits`, and clears the counters.
    pub fn finish(
        &mut self,
        query: &CountQuery,
        rest: &mut [impl List],
        long: &mut LongLists,
        size_of: impl Sizes,
        hits: &mut Vec<Hit>,
    ) -> Result<()> {
        let weight_left = weight_of(rest);
        let sized = self.choose_candidates(query, weight_left, size_of);
        let asked = self.ask_the_rest(rest, weight_left, long, size_of);
        for CountedCandidate { doc, size, .. } in self.candidates.drain(..) {
            hits.extend(query.judge(doc, std::mem::take(&mut self.counts[doc as usize]) % NOMINATED, size));
        }
        sized.and(asked)
    }

    fn choose_candidates(&mut self, query: &CountQuery, weight_left: u32, size_of: impl Sizes) -> Result<()> {
        let (least_shared, mut outcome) = (query.least_shared(), Ok(()));
        for doc in self.touched.drain(..) {
            let count = &mut self.counts[doc as usize];
            let most = *count % NOMINATED + weight_left;
            let size = if most < least_shared { Ok(0) } else { size_of(doc) };
            let size = size.unwrap_or_else(|error| {
                outcome = Err(error);
                0
            });
            let needed = query.needed(size);
            if needed <= most.min(size) && (query.is_wanted)(doc) {
                self.candidates.push(CountedCandidate { doc, size, needed });
            } else {
                *count = 0;
            }
        }
        outcome
    }

    /// Looks the candidates up in the posting `lists`, and adds to each candidate's counter the n-grams of the lists
    /// that hold it. `weight_left` is the number of n-grams that all of `lists` stand for. A candidate is dropped as
    /// soon as it can no longer match.
    fn ask_the_rest<L: List>(
        &mut self,
        lists: &mut [L],
        mut weight_left: u32,
        long: &mut LongLists,
        size_of: impl Sizes,
    ) -> Result<()> {
        let (counts, candidates) = (&mut self.counts[..], &mut self.candidates);
        // Short lists rule out the most for the least, which matters only if there are many.
        if candidates.len() > 4 {
            lists.sort_unstable_by_key(|list| list.len());
        }
        let mut work = 0;
        for list in lists {
            if candidates.is_empty() {
                break;
            }
            let weight = list.weight();
            weight_left -= weight;
            let repays_bitmap = candidates.len() >= MANY && list.len() >= long.dense_len().max(2 * candidates.len());
            if repays_bitmap && let Some(bitmap) = long.bitmap(*list, size_of)? {
                candidates.iter().for_each(|candidate| {
                    counts[candidate.doc as usize] += u32::from(bitmap.has(candidate.doc)) * weight
                });
            } else if list.len() <= candidates.len() * STEPS_PER_SEARCH {
                for doc in list.docs() {
                    counts.get_mut(doc as usize).into_iter().for_each(|count| *count += u32::from(*count > 0) * weight);
                }
            } else {
                candidates.iter().for_each(|candidate| {
                    counts[candidate.doc as usize] += u32::from(list.has(candidate.doc)) * weight
                });
            }
            work += list.len();
            if work >= candidates.len() {
                work = 0;
                candidates.retain(|candidate| {
                    let count = &mut counts[candidate.doc as usize];
                    let alive = *count % NOMINATED + weight_left >= candidate.needed;
                    *count *= u32::from(alive);
                    alive
                });
            }
        }
        Ok(())
    }
}
