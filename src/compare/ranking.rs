//! Which of a document's matches are reported, and in what order.

use std::cmp::Ordering;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct NeighbourFilter {
    pub threshold: f64,
    /// `-k`: the number of best matches that each document gets among all the others. Without it, each pair comes once.
    pub best: Option<usize>,
    /// Matches stay in input order, as bare values must if a reader is to tell them apart.
    pub input_order: bool,
}

impl NeighbourFilter {
    /// The first of the documents that `query` is compared with; itself it always leaves out.
    pub(super) fn first_other(self, query: usize) -> usize {
        if self.best.is_some() { 0 } else { query + 1 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Neighbour {
    pub other: usize,
    pub score: f64,
    /// The measure itself: the cosine again, or the distance.
    pub value: f64,
}

fn better_first(a: &Neighbour, b: &Neighbour) -> Ordering {
    b.score.total_cmp(&a.score).then(a.other.cmp(&b.other))
}

/// Collects one document's matches, which may come in any order.
pub(super) struct Ranking {
    filter: NeighbourFilter,
    matches: Vec<Neighbour>,
    /// The least that a match must be to get in.
    bar: Neighbour,
}

impl Ranking {
    pub fn new(filter: NeighbourFilter) -> Self {
        Self { filter, matches: Vec::new(), bar: Neighbour { other: usize::MAX, score: filter.threshold, value: 0.0 } }
    }

    /// No lower score can still be reported.
    pub fn floor(&self) -> f64 {
        self.bar.score
    }

    #[inline]
    pub fn offer(&mut self, found: Neighbour) {
        if better_first(&found, &self.bar).is_gt() {
            return;
        }
        self.matches.push(found);
        if let Some(best) = self.filter.best.filter(|&best| self.matches.len() / 2 >= best) {
            self.bar = *self.matches.select_nth_unstable_by(best - 1, better_first).1;
            self.matches.truncate(best);
        }
    }

    pub fn finish(mut self) -> Vec<Neighbour> {
        match self.filter.input_order {
            true => self.matches.sort_unstable_by_key(|found| found.other),
            false => self.matches.sort_unstable_by(better_first),
        }
        self.matches.truncate(self.filter.best.unwrap_or(usize::MAX));
        self.matches
    }
}
