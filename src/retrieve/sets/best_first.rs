//! Finds a query's best few matches in long lists, and stops when no other can be among them.
//!
//! A document that is first met in some list shares at most the weight of that list and the longer
//! ones. Each list is read in the order of the best score that this allows, and ties go to the
//! earlier document. So a flood of copies, or a footer on everything, is left after its first few.

use super::list::{List, with_weight_left};
use super::long_lists::LongLists;
use super::query::{CountQuery, Sizes};
use super::{Hit, Measure};
use crate::error::Result;
use crate::index::Doc;

pub(super) struct BestFirst<'a> {
    query: CountQuery<'a>,
    best: usize,
    /// The best so far, in order.
    pub hits: Vec<Hit>,
    /// How often it may still look for a document in a list.
    probes_left: usize,
}

/// What a look at one document means for the rest of its list.
enum Look {
    Taken,
    /// It could not be among the best, whatever it shared.
    OutOfReach,
    OutOfProbes,
}

impl<'a> BestFirst<'a> {
    /// `hits` are the matches that are in some other list too.
    pub fn new(query: CountQuery<'a>, best: usize, mut hits: Vec<Hit>, probes: usize) -> Self {
        hits.sort_unstable_by(Hit::best_first);
        hits.truncate(best);
        Self { query, best, hits, probes_left: probes }
    }

    /// The hit that another must beat, once there are enough.
    pub fn last(&self) -> Option<&Hit> {
        self.hits.get(self.best.wrapping_sub(1))
    }

    /// `lists` rise in length. False if it gave up, since counting them costs less.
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

    /// Takes `doc` among the best if it belongs there. It is in one list, which with the `later` ones weighs `most`.
    ///
    /// If it was met before, it gets too low a score here, which does no harm: the bar only rises.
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

    /// Whether no document from `doc` on, of whatever size, is among the best if it shares at `most` so much.
    fn is_out_of_reach(&self, doc: Doc, most: u32) -> bool {
        self.admit(doc, most, most.max(self.query.least_size)).is_none()
    }

    /// The hit, if it would be among the best.
    fn admit(&self, doc: Doc, shared: u32, size: u32) -> Option<Hit> {
        let hit = self.query.judge(doc, shared.min(size), size)?;
        self.last().is_none_or(|last| hit.best_first(last).is_lt()).then_some(hit)
    }
}
