//! The numbers of the two sides of an alignment, and a passage while its edges still count words.

use super::ranges::length;
use crate::record::{PassageKind, Ranges};

pub(super) const QUERY: usize = 0;
pub(super) const MATCH: usize = 1;
pub(super) const SIDES: [usize; 2] = [QUERY, MATCH];

/// The fewest words of a copy that stays a passage of its own beside reworded text. A shorter copy becomes part of the
/// reworded passage.
const LONG_COPY_WORDS: usize = 40;
/// A copy of which more than this share of the words is edited (its [`FoundPassage::looseness`]) becomes part of a
/// reworded passage beside it. A closer copy stays a passage of its own.
const CLOSE_COPY_LOOSENESS: f32 = 0.35;

/// A passage, as ranges of words.
pub(super) struct FoundPassage {
    pub ranges: Ranges,
    /// How the passage was derived. A copy is always `Edited` at this stage, and becomes `Verbatim` when it is scored,
    /// if its words turn out to be the same in both texts.
    pub kind: PassageKind,
    /// The share of the passage's words that do not correspond in order, from 0 to 1.
    pub looseness: f32,
    /// The number of the passage's words that were found as a copy, and not as a rewording.
    pub copied_words: usize,
    /// Whether the passage has `--min-run` identical words in a row, or nearly so. Such a passage is reported even if
    /// it has fewer code points than a passage usually needs.
    pub holds_run: bool,
    /// The score of a passage that was aligned by letters. Other passages are scored later, from their words.
    pub score: Option<f64>,
}

impl FoundPassage {
    pub fn copy(ranges: Ranges) -> Self {
        let copied_words = length(&ranges);
        Self { ranges, kind: PassageKind::Edited, looseness: 0.0, copied_words, holds_run: false, score: None }
    }

    pub fn summary(ranges: Ranges) -> Self {
        Self { kind: PassageKind::Summary, ..Self::copy(ranges) }
    }

    pub fn is_summary(&self) -> bool {
        self.kind == PassageKind::Summary
    }

    /// Whether this passage may be merged into a reworded passage beside it: true if it is itself reworded, short or
    /// heavily edited.
    pub fn may_join_rewording(&self) -> bool {
        self.kind == PassageKind::Reworded
            || length(&self.ranges) < LONG_COPY_WORDS
            || self.looseness > CLOSE_COPY_LOOSENESS
    }
}
