//! What one search asks for, and what it finds.

use super::{Hit, Scoring};
use crate::error::Result;
use crate::index::Doc;

/// The settings of one search in posting lists.
#[derive(Clone, Copy)]
pub(super) struct CountQuery<'a> {
    pub scoring: Scoring,
    /// The number of the query's distinct n-grams.
    pub size: u32,
    /// The fewest n-grams of any document that might match.
    pub least_size: u32,
    /// If present, the number of best matches that must be found. Other matches may be left out.
    pub best: Option<usize>,
    /// The lowest document number in any of the query's lists. Documents before it are not searched.
    pub first: Doc,
    pub is_wanted: &'a dyn Fn(Doc) -> bool,
}

impl CountQuery<'_> {
    pub fn least_shared(&self) -> u32 {
        self.scoring.least_shared(self.size, self.least_size)
    }

    #[inline]
    pub fn needed(&self, match_size: u32) -> u32 {
        self.scoring.needed(self.size, match_size)
    }

    pub fn judge(&self, doc: Doc, shared: u32, match_size: u32) -> Option<Hit> {
        self.scoring.judge(doc, shared, self.size, match_size)
    }
}

/// A function from a document to its number of n-grams. It must give the same numbers for every query, since they are
/// cached.
pub(super) trait Sizes: Fn(Doc) -> Result<u32> + Copy {}

impl<F: Fn(Doc) -> Result<u32> + Copy> Sizes for F {}

/// What one query found.
#[derive(Debug, Default)]
pub(crate) struct Hits {
    pub hits: Vec<Hit>,
    /// The number of the query's n-grams that a quarter or more of all documents have.
    pub(super) widespread: u32,
    /// Whether the search stopped after the best few matches, so that there may be many more.
    pub(super) is_cut_short: bool,
}

impl Hits {
    pub fn clear(&mut self) {
        self.hits.clear();
        (self.widespread, self.is_cut_short) = (0, false);
    }

    /// Whether the query has many hits in a collection of `documents` documents, and most of those hits are owed to
    /// widespread n-grams, such as a footer's.
    pub(super) fn looks_like_boilerplate(&self, documents: usize) -> bool {
        let owed = |hit: &&Hit| self.widespread * 2 >= hit.shared;
        (self.is_cut_short || self.hits.len() >= (documents / 10).clamp(10, 100))
            && self.hits.iter().filter(owed).count() * 2 > self.hits.len()
    }
}
