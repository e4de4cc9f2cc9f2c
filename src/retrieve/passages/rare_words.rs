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

/// The query is cut into parts of this many words, about a paragraph, and each part looks up its own rarest words.
const STRETCH_WORDS: usize = 128;
/// The budget for looking up rare words: a part of the query may read this many occurrences in the corpus for each of
/// its own words.
const PLACES_A_WORD: usize = 4;
/// A word is rare enough to be looked up by itself if the corpus has it at most once in this many words.
const RARE_ONE_IN: usize = 4096;
/// What an occurrence of a single rare word adds to the score of a chain of hits. That is about the weight of a
/// three-word seed with 32 places in the corpus.
const WEIGHT: f32 = 0.5;

/// Looks up the query's rarest words, and adds each of their occurrences in the corpus to `hits`. `served` marks the
/// words to skip: those of widespread text that is paired with enough documents already.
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

/// The indexes of the words in the range `stretch` of `tokens` that are to be looked up: the rarest distinct content
/// words whose frequency in the corpus lies in `frequencies`, as many as [`PLACES_A_WORD`] allows. Words that are
/// marked in `served` are skipped.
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
