//! Carries tokens and n-grams from one version of the analysis to another, with a user's edits.
//!
//! `normalise` cannot know which index its tokens are for. So the text is analysed by both versions,
//! and each token that is still as its own version made it is replaced by the other's for that place.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::error::Result;
use crate::recipe::{Analysis, Recipe, Shape, StopWords};
use crate::text::{Analyser, StemLogs, StopList, Tokens};

pub(super) struct Converter {
    /// The records' version, then the run's.
    analysers: [Analyser; 2],
}

impl Converter {
    pub fn new(analyses: [Analysis; 2], list: Option<&StopList>, logs: &StemLogs) -> Result<Self> {
        // Without a user's stop list, its words look like tokens that were edited out, and so stay out.
        let [theirs, ours] = analyses.map(|analysis| match (analysis.stop_words, list) {
            (StopWords::Custom(_), None) => {
                Analyser::new(Analysis { stop_words: StopWords::Kept, ..analysis }, None, logs)
            }
            _ => Analyser::new(analysis, list, logs),
        });
        Ok(Self { analysers: [theirs?, ours?] })
    }

    /// The token sequences that stand for `items`, the array of a record of `recipe`. There are several
    /// if n-grams were edited out. None if both versions read `text` alike.
    pub fn convert(
        &mut self,
        text: &str,
        recipe: Recipe,
        items: impl FnOnce() -> Result<Vec<String>>,
    ) -> Result<Option<Vec<Vec<String>>>> {
        let [theirs, ours] = self.analysers.each_mut().map(|analyser| placed_tokens(analyser, text));
        if theirs.iter().map(|token| &token.0).eq(ours.iter().map(|token| &token.0)) {
            return Ok(None);
        }
        let items = items()?;
        if recipe.shape().is_some_and(|shape| is_unedited(&items, &theirs, shape))
            || theirs.is_empty() && items.is_empty()
        {
            return Ok(Some(vec![ours.into_iter().map(|token| token.0).collect()]));
        }
        let sequences = recipe.shape().map_or_else(|| vec![items.join(" ")], |shape| chains(&items, shape));
        let counterparts = counterparts(&theirs, ours);
        Ok(Some(sequences.iter().map(|sequence| translate(sequence, &theirs, &counterparts)).collect()))
    }
}

type PlacedToken = (String, Range<usize>);

fn placed_tokens(analyser: &mut Analyser, text: &str) -> Vec<PlacedToken> {
    let (mut tokens, mut places) = (Vec::new(), Vec::new());
    analyser.tokens(text, |token| tokens.push(token.to_string()));
    analyser.words(text, |word| places.extend((!word.stop).then_some(word.start..word.end)));
    tokens.into_iter().zip(places).collect()
}

/// N-grams are a set, so their order may have changed.
fn is_unedited(ngrams: &[String], tokens: &[PlacedToken], shape: Shape) -> bool {
    let (mut joined, mut expected) = (Tokens::default(), std::collections::BTreeSet::new());
    tokens.iter().for_each(|token| joined.push(token.0.as_str().into()));
    joined.for_each_ngram(shape, |ngram| _ = expected.insert(ngram.to_string()));
    expected == ngrams.iter().cloned().collect()
}

/// Joins n-grams that overlap back into the texts that they were cut from.
fn chains(ngrams: &[String], shape: Shape) -> Vec<String> {
    let mut chains: Vec<String> = Vec::new();
    for ngram in ngrams {
        let last_item = if shape.chars { ngram.char_indices().last().map(|(at, _)| at) } else { ngram.rfind(' ') };
        let (overlap, new) = ngram.split_at(last_item.unwrap_or(0));
        match chains.last_mut().filter(|chain| chain.ends_with(overlap)) {
            Some(chain) if shape.chars || !overlap.is_empty() => chain.push_str(new),
            Some(chain) => chain.extend([" ", new]),
            None => chains.push(ngram.clone()),
        }
    }
    chains
}

/// For each of their tokens, ours that stand in its place, or after it where they have none.
fn counterparts(theirs: &[PlacedToken], ours: Vec<PlacedToken>) -> Vec<Vec<String>> {
    let mut counterparts = vec![Vec::new(); theirs.len().max(1)];
    for (token, place) in ours {
        counterparts[theirs.partition_point(|other| other.1.start < place.end).saturating_sub(1)].push(token);
    }
    counterparts
}

fn translate(edited: &str, theirs: &[PlacedToken], counterparts: &[Vec<String>]) -> Vec<String> {
    let edited: Vec<&str> = edited.split(' ').filter(|token| !token.is_empty()).collect();
    let mut input = InternedInput::default();
    input.update_before(theirs.iter().map(|token| token.0.as_str()));
    input.update_after(edited.iter().copied());
    let (mut tokens, mut done) = (Vec::new(), 0);
    for hunk in Diff::compute(Algorithm::Histogram, &input).hunks() {
        tokens.extend(counterparts[done..hunk.before.start as usize].concat());
        tokens.extend(hunk.after.map(|at| edited[at as usize].to_owned()));
        done = hunk.before.end as usize;
    }
    tokens.extend(counterparts[done..theirs.len()].concat());
    tokens
}
