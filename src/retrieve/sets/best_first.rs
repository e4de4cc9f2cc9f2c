//! Top-k retrieval with early termination: finds a query's best few matches in long posting lists, and stops when no
//! unseen document can be among them.
//!
//! The lists are read from the shortest to the longest. A document that is first met in some list can share at most the
//! weight of that list and of all longer lists, which bounds its score, as in the MaxScore algorithm. Each list is read
//! in falling order of that bound, and ties go to the earlier document. So a flood of copies, or a footer on every
//! document, is left after its first few documents.

use super::list::{List, with_weight_left};
use super::long_lists::LongLists;
use super::query::{CountQuery, Sizes};
use super::{Hit, Measure};
use crate::error::Result;
use crate::index::Doc;

/// The state of one search for the `best` matches of a query.
pub(super) struct BestFirst<'a> {
    query: CountQuery<'a>,
    best: usize,
    /// The best hits so far, the best first.
    pub hits: Vec<Hit>,
    /// The number of times that the search may still look a document up in a list, before it gives up in favour of
    /// plain counting.
    probes_left: usize,
}

/// The outcome of examining one document of a posting list in a top-k search.
enum Look {
    /// The document has been dealt with: it was added to the best hits, or found not to belong there.
    Taken,
    /// The document could not be among the best hits even if all remaining posting lists had it.
    OutOfReach,
    /// The search has used up the number of look-ups in posting lists that it was allowed.
    OutOfProbes,
}

impl<'a> BestFirst<'a> {
    /// Starts a search for the `best` highest-scoring matches, which may look a document up in a posting list `probes`
    /// times. `hits` are the matches that the query's short lists have given already.
    pub fn new(query: CountQuery<'a>, best: usize, mut hits: Vec<Hit>, probes: usize) -> Self {
        hits.sort_unstable_by(Hit::best_first);
        hits.truncate(best);
        Self { query, best, hits, probes_left: probes }
    }

    /// The worst of the best hits, which a new hit must beat. None while there are fewer hits than wanted.
    pub fn last(&self) -> Option<&Hit> {
        self.hits.get(self.best.wrapping_sub(1))
    }

    /// Searches the query's posting `lists`, which must be sorted by rising length, and leaves the best matches in
    /// `hits`. Returns false if the search ran out of look-ups, and the caller must then count the lists in full.
    pub fn search(&mut self, lists: &[impl List], long: &mut LongLists, size_of: impl Sizes) -> Result<bool> {
        for (at, (list, left)) in with_weight_left(lists).enumerate() {
            if self.is_out_of_reach(0, left) {
                break;
            }
            let ignores_size = self.query.scoring.measure == Measure::Containment;
            let Some(by_size) = (if ignores_size { None } else { long.by_size(list, size_of)? }) else {
                for doc in list.docs().take_while(|&doc| (doc as usize) < long.documents) {
                    if self.is_out_of_reach(doc, left) {
                        break;
                    }
                    if let Look::OutOfProbes = self.look(doc, size_of(doc)?, left, &lists[at + 1..]) {
                        return Ok(false);
                    }
                }
                continue;
            };
            let mut rest = &by_size[..];
            while let Some(&(size, doc)) = rest.first() {
                rest = match self.look(doc, size, left, &lists[at + 1..]) {
                    Look::Taken => &rest[1..],
                    Look::OutOfReach if size < left => &rest[rest.partition_point(|other| other.0 == size)..],
                    Look::OutOfReach => break,
                    Look::OutOfProbes => return Ok(false),
                };
            }
        }
        Ok(true)
    }

    /// Looks `doc`, which has `size` n-grams, up in the `later` posting lists, and adds it to the best hits if it
    /// belongs there. `most` is the most n-grams that it can share: those of the list in which it was met, and of the
    /// `later` lists.
    ///
    /// A document that was met in an earlier list gets too low a score here. That does no harm, since it was scored
    /// rightly then.
    fn look(&mut self, doc: Doc, size: u32, mut most: u32, later: &[impl List]) -> Look {
        let Some(probes_left) = self.probes_left.checked_sub(1) else { return Look::OutOfProbes };
        self.probes_left = probes_left;
        let Some(mut hit) = self.admit(doc, most, size) else { return Look::OutOfReach };
        if doc < self.query.first || !(self.query.is_wanted)(doc) {
            return Look::Taken;
        }
        for list in later {
            self.probes_left = self.probes_left.saturating_sub(1);
            if !list.has(doc) {
                most -= list.weight();
                let Some(lower) = self.admit(doc, most, size) else { return Look::Taken };
                hit = lower;
            }
        }
        if self.hits.iter().all(|known| known.doc != doc) {
            self.hits.insert(self.hits.partition_point(|known| known.best_first(&hit).is_lt()), hit);
            self.hits.truncate(self.best);
        }
        self.probes_left = self.probes_left.saturating_sub(self.hits.len() / 16);
        Look::Taken
    }

    /// Whether no document from `doc` on, of any size, could be among the best while it shares at most `most` n-grams
    /// with the query.
    fn is_out_of_reach(&self, doc: Doc, most: u32) -> bool {
        self.admit(doc, most, most.max(self.query.least_size)).is_none()
    }

    /// The hit for a document that has `size` n-grams and `shared` of them in common with the query, if that hit would
    /// be among the best.
    fn admit(&self, doc: Doc, shared: u32, size: u32) -> Option<Hit> {
        let hit = self.query.judge(doc, shared.min(size), size)?;
        self.last().is_none_or(|last| hit.best_first(last).is_lt()).then_some(hit)
    }
}
