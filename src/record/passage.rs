//! The stretches of text that two documents share.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A stretch of each text: the query's, then the match's.
pub(crate) type Ranges = [Range<usize>; 2];

/// A stretch of text that two documents share. Offsets count code points in the untouched texts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Passage {
    /// Its first character in the query.
    pub query_start: usize,
    /// The character after its last.
    pub query_end: usize,
    /// Its first character in the match.
    pub match_start: usize,
    /// The character after its last.
    pub match_end: usize,
    /// The share of its words and word pairs that the other side has too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

impl Passage {
    pub(crate) fn ranges(&self) -> Ranges {
        [self.query_start..self.query_end, self.match_start..self.match_end]
    }
}

/// All the passages of a pair.
#[derive(Debug, Clone)]
pub(crate) struct Alignment {
    pub passages: Vec<Passage>,
    /// For each text, the share of its characters that lie in at least one passage.
    pub coverage: [f64; 2],
}

impl Alignment {
    pub fn new(passages: Vec<Passage>, texts: [&str; 2]) -> Self {
        let coverage = [0, 1].map(|side| {
            let covered = merged(passages.iter().map(|passage| passage.ranges()[side].clone()));
            covered.iter().map(Range::len).sum::<usize>() as f64 / texts[side].chars().count().max(1) as f64
        });
        Self { passages, coverage }
    }

    /// The score of a pair that has no other: how much of either text is in the other.
    pub fn score(&self) -> f64 {
        self.coverage[0].max(self.coverage[1])
    }
}

/// The same places as `ranges`, ordered, with those that touch made one.
pub(crate) fn merged(ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = ranges.collect();
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        last.end = if touches { last.end.max(next.end) } else { last.end };
        touches
    });
    ranges
}
