//! Aligns two texts that have been read into tokens: runs the steps that the parent module lists, and gives each
//! passage its final edges and score.

use super::ranges::length;
use super::rarity::TermRarity;
use super::tuning::Limits;
use super::words::TermNumbers;
use super::{FoundPassage, Shortest, TokenText, Wanted, WordPassage, edges, letters, runs, select};
use crate::error::Result;

/// Aligns one pair of token sequences after another. It holds buffers, so each thread has its own.
#[derive(Default)]
pub(crate) struct TokenAligner(TermNumbers);

impl TokenAligner {
    /// The passages that the two `texts` share, in no order. Texts that carry their letters are aligned letter by
    /// letter, for OCR.
    pub fn passages(
        &mut self,
        mut texts: [&TokenText; 2],
        shortest: Shortest,
        wanted: Wanted,
        rarity: &mut dyn TermRarity,
    ) -> Result<Vec<WordPassage>> {
        if texts.iter().any(|text| text.tokens.is_empty()) {
            return Ok(Vec::new());
        }
        if !matches!(shortest, Shortest::Chars(_)) && texts[0].has_same_words(texts[1]) {
            return Ok(vec![WordPassage::verbatim(texts.map(|text| 0..text.tokens.len()), texts[0], rarity)?]);
        }
        // The two texts are put in a canonical order, so that the result does not depend on which was given first.
        let [ours, theirs] = texts.map(|text| text.tokens.iter().map(|token| (token.word as u32, token.flags)));
        let query = usize::from(ours.len().cmp(&theirs.len()).then_with(|| ours.cmp(theirs)).is_gt());
        texts.rotate_left(query);

        let words = self.0.read(texts);
        let limits = Limits::new(shortest, &words);
        let by_letters = !texts[0].letters.is_empty();
        let (found, seeds) = if by_letters {
            letters::passages(texts)
        } else {
            select::passages(&words, query, &limits, wanted, rarity)?
        };
        let mut kept = Vec::new();
        for found in found {
            let ranges = edges::with_equal_words(&words, &found.ranges);
            if found.holds_run || limits.admits(&words, &ranges) {
                let mut parts = edges::without_ignored(&words, &ranges, &seeds);
                if found.is_summary() {
                    let longest = parts.into_iter().max_by_key(length);
                    parts = Vec::from_iter(longest.filter(|part| limits.admits(&words, part)));
                }
                kept.extend(parts.into_iter().map(|ranges| FoundPassage { ranges, ..found }));
            }
        }
        if runs::may_share_run(&words, limits.min_run) {
            runs::cover(texts.map(|text| &text.tokens[..]), limits.min_run, &mut kept);
        }

        let long_enough = kept.iter().filter(|found| limits.admits_run(&words, &found.ranges));
        let passages = long_enough.map(|found| edges::scored(&words, found, rarity));
        passages.map(|passage| if query == 1 { passage.map(WordPassage::reversed) } else { passage }).collect()
    }
}
