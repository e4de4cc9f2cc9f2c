//! The two sides of an alignment, and a passage while it is still in words.

use crate::record::Ranges;

pub(super) const QUERY: usize = 0;
pub(super) const MATCH: usize = 1;
pub(super) const SIDES: [usize; 2] = [QUERY, MATCH];

/// A passage, as ranges of words.
pub(super) struct Found {
    pub ranges: Ranges,
    pub is_summary: bool,
    /// Whether it has a verbatim run that makes it long enough.
    pub holds_run: bool,
    /// Present if its words do not tell the score.
    pub score: Option<f64>,
}

impl Found {
    pub fn copy(ranges: Ranges) -> Self {
        Self { ranges, is_summary: false, holds_run: false, score: None }
    }

    pub fn summary(ranges: Ranges) -> Self {
        Self { is_summary: true, ..Self::copy(ranges) }
    }
}
