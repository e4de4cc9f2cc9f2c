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
    /// How close a copy it is. Passages from other programs may not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<PassageKind>,
    /// How unlikely the words that both sides have are by chance, in bits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rarity: Option<f64>,
    /// How many documents have this text, if they are too many for each to be paired with the query.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sources: Option<u32>,
    /// The passage as the query has it, if excerpts were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query_text: Option<String>,
    /// The same for the match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub match_text: Option<String>,
    /// The line of the query on which it starts, from 1, if excerpts were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query_line: Option<usize>,
    /// The same for the match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub match_line: Option<usize>,
    /// The page of the query on which it starts, from 1, if excerpts were asked for and the query has form feeds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query_page: Option<usize>,
    /// The same for the match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub match_page: Option<usize>,
}

/// How close a copy a [`Passage`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PassageKind {
    /// The same words in the same order; case, punctuation and spacing aside.
    Verbatim,
    /// The same text with words changed, added, dropped, moved or misread.
    Edited,
    /// The same content, sentence by sentence, in mostly other words.
    Reworded,
    /// Only the subject and scattered words agree. It counts in no coverage.
    Summary,
}

impl PassageKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Verbatim => "verbatim",
            Self::Edited => "edited",
            Self::Reworded => "reworded",
            Self::Summary => "summary",
        }
    }
}

impl Passage {
    pub(crate) fn new([query, matched]: Ranges, kind: PassageKind, score: f64) -> Self {
        Self {
            query_start: query.start,
            query_end: query.end,
            match_start: matched.start,
            match_end: matched.end,
            score: Some(score),
            kind: Some(kind),
            rarity: None,
            sources: None,
            query_text: None,
            match_text: None,
            query_line: None,
            match_line: None,
            query_page: None,
            match_page: None,
        }
    }

    pub(crate) fn ranges(&self) -> Ranges {
        [self.query_start..self.query_end, self.match_start..self.match_end]
    }

    pub(crate) fn is_reworded(&self) -> bool {
        self.kind == Some(PassageKind::Reworded)
    }

    pub(crate) fn is_copy(&self) -> bool {
        self.kind != Some(PassageKind::Summary)
    }
}

/// All the passages of a pair.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Alignment {
    pub passages: Vec<Passage>,
    /// For each text, the share of its counted characters that were copied.
    pub coverage: [f64; 2],
    /// For each text, the code points that count for nothing, as ordered ranges that do not overlap.
    pub ignored: [Vec<Range<usize>>; 2],
    /// For each text, the number of its other code points.
    pub counted: [usize; 2],
}

impl Alignment {
    /// `chars` are the lengths of the texts.
    pub fn new(passages: Vec<Passage>, chars: [usize; 2], ignored: [Vec<Range<usize>>; 2]) -> Self {
        let counted = [0, 1].map(|side| chars[side].saturating_sub(total_length(&ignored[side])));
        let mut alignment = Self { passages, coverage: [0.0; 2], ignored, counted };
        alignment.coverage = [0, 1].map(|side| alignment.share(total_length(&alignment.copied(side)), side));
        alignment
    }

    /// The characters of one text that lie in passages of any kind but summaries.
    pub fn copied(&self, side: usize) -> Vec<Range<usize>> {
        let copies = self.passages.iter().filter(|passage| passage.is_copy());
        without(&merged(copies.map(|passage| passage.ranges()[side].clone())), &self.ignored[side])
    }

    /// Makes the match the query. Passages have no excerpts yet.
    pub fn reverse(&mut self) {
        for Passage { query_start, query_end, match_start, match_end, .. } in &mut self.passages {
            std::mem::swap(query_start, match_start);
            std::mem::swap(query_end, match_end);
        }
        self.passages.sort_by_key(|passage| (passage.query_start, passage.match_start));
        self.coverage.reverse();
        self.ignored.reverse();
        self.counted.reverse();
    }

    /// `chars` code points as a share of the text `side`, not counting that text's ignored parts.
    pub fn share(&self, chars: usize, side: usize) -> f64 {
        chars as f64 / self.counted[side].max(1) as f64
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

/// The parts of `ranges` that lie outside `holes`. Both are ordered, and neither overlaps itself.
pub(crate) fn without(ranges: &[Range<usize>], holes: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    for &Range { mut start, end } in ranges {
        for hole in holes[holes.partition_point(|hole| hole.end <= start)..].iter().take_while(|hole| hole.start < end)
        {
            parts.extend((start < hole.start).then_some(start..hole.start));
            start = hole.end;
        }
        parts.extend((start < end).then_some(start..end));
    }
    parts
}

pub(crate) fn total_length(ranges: &[Range<usize>]) -> usize {
    ranges.iter().map(Range::len).sum()
}
