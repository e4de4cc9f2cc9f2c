//! What one search asks for, and what it finds.

use super::{Hit, Scoring};
use crate::error::Result;
use crate::index::Doc;

#[derive(Clone, Copy)]
pub(super) struct CountQuery<'a> {
    pub scoring: Scoring,
    pub size: u32,
    /// The fewest n-grams of any document that might match.
    pub least_size: u32,
    /// Matches after the best so many may be left out.
    pub best: Option<usize>,
    /// Its lists start at this document or later.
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

/// Gives a document's number of n-grams, the same for every query.
pub(super) trait Sizes: Fn(Doc) -> Result<u32> + Copy {}

impl<F: Fn(Doc) -> Result<u32> + Copy> Sizes for F {}

/// What one query found.
#[derive(Debug, Default)]
pub(crate) struct Hits {
    pub hits: Vec<Hit>,
    /// How many of its n-grams a large share of all documents have.
    pub(super) widespread: u32,
    /// Whether a long list of matches was left after its best few.
    pub(super) is_cut_short: bool,
}

impl Hits {
    pub fn clear(&mut self) {
        self.hits.clear();
        (self.widespread, self.is_cut_short) = (0, false);
    }

    /// Whether there are many hits, most of them owed to a few widespread n-grams.
    pub(super) fn looks_like_boilerplate(&self, documents: usize) -> bool {
        let owed = |hit: &&Hit| self.widespread * 2 >= hit.shared;
        (self.is_cut_short || self.hits.len() >= (documents / 10).clamp(10, 100))
            && self.hits.iter().filter(owed).count() * 2 > self.hits.len()
    }
}
