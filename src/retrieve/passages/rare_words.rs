//! Looks a query's rarest words up, to find rewordings, which may not keep any three words in a row.
//!
//! Each stretch of the query may read a fixed number of places, and spends them on its rarest words. So the cost of a
//! query does not grow with the corpus.

use std::ops::Range;

use super::plan::Query;
use super::seeds::{SeedHit, add_hits};
use crate::analysis::Token;
use crate::error::Result;
use crate::retrieve::phrases::{Occurrences, PhraseFinder};

/// The length, in words, of the stretches into which the query is cut: about a paragraph.
const STRETCH_WORDS: usize = 128;
/// The budget of a stretch: it may read `PLACES_A_WORD` places in the corpus for each of its words.
const PLACES_A_WORD: usize = 4;
/// The limit of a rare word: it has at most `words of the corpus / RARE_ONE_IN` occurrences.
const RARE_ONE_IN: usize = 4096;
/// The weight of the hit of a rare word. It is about that of a seed with 32 places, the commonest of the rare seeds.
const WEIGHT: f32 = 0.5;

/// Adds a hit for each place of the query's rarest words. Words that are `served` have enough partners already.
pub(super) fn add_rare_words(
    query: &Query,
    phrases: &mut PhraseFinder,
    served: &[bool],
    hits: &mut Vec<SeedHit>,
) -> Result<()> {
    let (tokens, mut found) = (&query.text.tokens, Occurrences::new());
    let own = usize::from(query.doc.is_some());
    let frequencies = own + 1..(phrases.corpus.words() as usize / RARE_ONE_IN).max(own + 2) + 1;
    for first in (0..tokens.len()).step_by(STRETCH_WORDS) {
        let stretch = first..tokens.len().min(first + STRETCH_WORDS);
        for word in rarest_words(tokens, stretch, &frequencies, phrases, served) {
            phrases.find(word..word + 1, &mut found)?;
            add_hits(&phrases.places(&found)?, query.doc, word as u32, WEIGHT, usize::MAX, hits);
        }
    }
    Ok(())
}

/// The place of each word that a `stretch` of `tokens` looks up.
fn rarest_words(
    tokens: &[Token],
    stretch: Range<usize>,
    frequencies: &Range<usize>,
    phrases: &PhraseFinder,
    served: &[bool],
) -> Vec<usize> {
    // A single character of a script without spaces is no word, and there the seeds are short enough.
    let is_wanted =
        |&at: &usize| tokens[at].flags & (Token::STOP | Token::IGNORED | Token::UNSPACED) == 0 && !served[at];
    let words = stretch.clone().filter(is_wanted).map(|at| (phrases.frequency(at), at));
    let mut words: Vec<_> = words.filter(|(frequency, _)| frequencies.contains(frequency)).collect();
    words.sort_unstable_by_key(|&(frequency, at)| (frequency, tokens[at].word, at));
    words.dedup_by_key(|&mut (_, at)| tokens[at].word);
    let mut places = 0;
    words.retain(|(frequency, _)| {
        places += frequency;
        places <= PLACES_A_WORD * stretch.len()
    });
    words.into_iter().map(|(_, at)| at).collect()
}
