//! The heart of every search: counts shared n-grams without walking the longest lists.
//!
//! A match that must share T of a query's L n-grams has one of any L − T + 1 of them. So the
//! shortest lists name the candidates, and the others are only asked about those.

use super::{Hit, Scoring};
use crate::error::Result;
use crate::index::{Doc, PackedList};

/// Lists up to this length cost less to walk than to put aside.
const ALWAYS_WALKED: usize = 7;
/// How many steps along a list cost as much as one binary search in it.
const STEPS_PER_SEARCH: usize = 12;

/// Documents in rising order, which all have the same `weight` n-grams.
pub(super) trait List: Copy {
    fn weight(self) -> u32;
    fn len(self) -> usize;
    fn docs(self) -> impl Iterator<Item = Doc>;
    fn has(self, doc: Doc) -> bool;
}

#[derive(Clone, Copy)]
pub(super) struct WeightedList<'a> {
    pub docs: &'a [Doc],
    pub weight: u32,
}

impl List for WeightedList<'_> {
    fn weight(self) -> u32 {
        self.weight
    }

    fn len(self) -> usize {
        self.docs.len()
    }

    fn docs(self) -> impl Iterator<Item = Doc> {
        self.docs.iter().copied()
    }

    fn has(self, doc: Doc) -> bool {
        self.docs.binary_search(&doc).is_ok()
    }
}

impl List for PackedList<'_> {
    fn weight(self) -> u32 {
        1
    }

    fn len(self) -> usize {
        PackedList::len(self)
    }

    fn docs(self) -> impl Iterator<Item = Doc> {
        PackedList::docs(self)
    }

    fn has(self, doc: Doc) -> bool {
        let (mut first, mut len) = (0, self.len());
        while len > 1 {
            let half = len / 2;
            first = std::hint::select_unpredictable(self.get(first + half) <= doc, first + half, first);
            len -= half;
        }
        len == 1 && self.get(first) == doc
    }
}

fn weight_of<'a>(lists: impl Iterator<Item = &'a (impl List + 'a)>) -> u32 {
    lists.map(|list| list.weight()).sum()
}

/// What one query found.
#[derive(Debug, Default)]
pub(crate) struct Hits {
    pub hits: Vec<Hit>,
    /// How many of its n-grams a large share of all documents have.
    widespread: u32,
}

impl Hits {
    pub fn clear(&mut self) {
        self.hits.clear();
        self.widespread = 0;
    }

    /// Whether there are many hits, most of them owed to a few widespread n-grams.
    pub(super) fn looks_like_boilerplate(&self, documents: usize) -> bool {
        let owed = |hit: &&Hit| self.widespread * 2 >= hit.shared;
        self.hits.len() >= (documents / 10).clamp(10, 100)
            && self.hits.iter().filter(owed).count() * 2 > self.hits.len()
    }
}

#[derive(Clone, Copy)]
pub(super) struct CountQuery<'a> {
    pub scoring: &'a Scoring,
    pub size: u32,
    /// The fewest n-grams of any document that might match.
    pub least_size: u32,
}

struct Candidate {
    doc: Doc,
    size: u32,
    needed: u32,
}

/// One thread's counters, which are all zero between searches.
pub(super) struct OverlapCounter {
    counts: Vec<u32>,
    touched: Vec<Doc>,
    candidates: Vec<Candidate>,
}

impl OverlapCounter {
    pub fn new(documents: usize) -> Self {
        Self { counts: vec![0; documents], touched: Vec::new(), candidates: Vec::new() }
    }

    /// Adds to `found` every document that meets the threshold, given the `lists` of the query's
    /// n-grams, which it uses up. `size_of` gives a document's size, or 0 to leave it out.
    pub fn search<L: List>(
        &mut self,
        query: CountQuery,
        lists: &mut Vec<L>,
        size_of: impl Fn(Doc) -> Result<u32>,
        found: &mut Hits,
    ) -> Result<()> {
        let least_shared = query.scoring.least_shared(query.size, query.least_size);
        let Some(spare) = weight_of(lists.iter()).checked_sub(least_shared) else { return Ok(()) };
        let widespread = (self.counts.len() / 4).max(10);
        found.widespread += weight_of(lists.iter().filter(|list| list.len() >= widespread));
        self.walk_shortest(lists, spare + 1);
        let weight_left = weight_of(lists.iter());
        let sized = self.choose_candidates(query, weight_left, size_of);
        self.ask_the_rest(lists, weight_left);
        for Candidate { doc, size, .. } in self.candidates.drain(..) {
            let shared = std::mem::take(&mut self.counts[doc as usize]);
            found.hits.extend(query.scoring.judge(doc, shared, query.size, size));
        }
        sized
    }

    /// Counts the shortest lists, by their powers of two, for at least the `wanted` weight, and
    /// leaves the others.
    fn walk_shortest<L: List>(&mut self, lists: &mut Vec<L>, mut wanted: u32) {
        let class = |list: &L| (list.len() | ALWAYS_WALKED).ilog2() as usize;
        let mut class_weights = [0; usize::BITS as usize];
        lists.iter().for_each(|list| class_weights[class(list)] += list.weight());
        let mut last_class = ALWAYS_WALKED.ilog2() as usize;
        wanted = wanted.max(class_weights[last_class]);
        while wanted > class_weights[last_class] {
            wanted -= class_weights[last_class];
            last_class += 1;
        }
        let (counts, touched) = (&mut self.counts[..], &mut self.touched);
        lists.retain(|list| {
            let in_last = class(list) == last_class && wanted > 0;
            wanted = wanted.saturating_sub(u32::from(in_last) * list.weight());
            if class(list) >= last_class && !in_last {
                return true;
            }
            for doc in list.docs() {
                // Only a forged index names a document that it does not have.
                let Some(count) = counts.get_mut(doc as usize) else { continue };
                let len = touched.len();
                touched.push(doc);
                touched.truncate(len + usize::from(*count == 0));
                *count += list.weight();
            }
            false
        });
    }

    fn choose_candidates(
        &mut self,
        query: CountQuery,
        weight_left: u32,
        size_of: impl Fn(Doc) -> Result<u32>,
    ) -> Result<()> {
        let least_shared = query.scoring.least_shared(query.size, query.least_size);
        let mut outcome = Ok(());
        for doc in self.touched.drain(..) {
            let count = &mut self.counts[doc as usize];
            let most = *count + weight_left;
            let size = if most < least_shared { Ok(0) } else { size_of(doc) };
            let size = size.unwrap_or_else(|error| {
                outcome = Err(error);
                0
            });
            let needed = query.scoring.needed(query.size, size);
            if needed <= most.min(size) {
                self.candidates.push(Candidate { doc, size, needed });
            } else {
                *count = 0;
            }
        }
        outcome
    }

    /// Completes the candidates' counts, and drops each as soon as it can no longer match.
    fn ask_the_rest<L: List>(&mut self, lists: &mut [L], mut weight_left: u32) {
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
            if list.len() <= candidates.len() * STEPS_PER_SEARCH {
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
                    let alive = *count + weight_left >= candidate.needed;
                    *count *= u32::from(alive);
                    alive
                });
            }
        }
    }
}
