//! Takes a document from whatever stage it is at to its n-grams.

use std::ops::Range;

use super::{Content, Document, ResolvedRecipe};
use crate::analysis::recipe::{Recipe, Shape};
use crate::analysis::{Analyser, Distinct, Tokens, chain_in_place, hash_joined, hash_text};
use crate::error::Result;
use crate::jsonl::Value;
use crate::sys::PaddedStr;

/// A text buffer larger than this is not kept for the next document.
const KEPT_BYTES: usize = 4 << 20;

/// The distinct n-grams of each part of a document. A document without parts has one set.
#[derive(Default)]
pub(crate) struct PartSets {
    hashes: Vec<u64>,
    /// For each part, its range in `hashes` and the hash of its text.
    parts: Vec<(Range<usize>, u64)>,
}

impl PartSets {
    /// One empty set, for a document that is compared by a key.
    pub fn without_ngrams() -> Self {
        Self { hashes: Vec::new(), parts: vec![(0..0, 0)] }
    }

    /// Each part's n-grams, and the hash of its text, which is 0 if the document has no parts.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u64], u64)> {
        self.parts.iter().map(|(range, key)| (&self.hashes[range.clone()], *key))
    }

    /// The n-grams of all parts together.
    pub fn ngrams(&self) -> usize {
        self.hashes.len()
    }
}

/// Makes documents' n-grams. Each thread has its own.
pub(crate) struct NgramMaker {
    resolved: ResolvedRecipe,
    /// Made when raw text first turns up, since only that needs a user's stop list.
    analyser: Option<Analyser>,
    text: String,
    tokens: Tokens,
    distinct: Distinct,
    /// Whether the recipe is shown each text, for what it tells the user about the input.
    observes: bool,
}

impl NgramMaker {
    pub fn new(resolved: &ResolvedRecipe) -> Self {
        let resolved = resolved.clone();
        Self {
            resolved,
            analyser: None,
            text: String::new(),
            tokens: Tokens::default(),
            distinct: Distinct::default(),
            observes: true,
        }
    }

    /// For documents that this run has analysed before, and that must not be counted twice.
    pub fn for_second_reading(resolved: &ResolvedRecipe) -> Self {
        Self { observes: false, ..Self::new(resolved) }
    }

    /// Appends the hashes of the document's distinct n-grams, and says whether it has too few
    /// tokens for a whole one.
    pub fn hashes(&mut self, document: &Document, hashes: &mut Vec<u64>) -> Result<bool> {
        let start = hashes.len();
        let shape = self.resolved.recipe.shape();
        let short = match (document.content, shape) {
            (Content::Text, Some(Shape { n, chars: false })) => {
                let analyser = analyser(&mut self.analyser, &self.resolved)?;
                let text = document.spaced_text(&mut self.text);
                analyser.token_hashes(text, hashes);
                if self.observes {
                    self.resolved.observe(document, text, analyser);
                }
                let short = hashes.len() - start < n.into();
                chain_in_place(hashes, start, n.into());
                short
            }
            _ => {
                let words = shape.is_some_and(|shape| !shape.chars);
                let length = |ngram: &str| if words { ngram.split(' ').count() } else { ngram.chars().count() };
                let mut longest = 0;
                let made = self.for_each(document, |ngram| {
                    longest = if longest == 0 { length(&ngram) } else { longest };
                    hashes.push(hash(ngram, shape));
                });
                made.inspect_err(|_| hashes.truncate(start))?;
                longest < shape.map_or(1, |shape| shape.n.into())
            }
        };
        if self.text.capacity() > KEPT_BYTES {
            (self.text, self.tokens) = Default::default();
        }
        self.distinct.retain(hashes, start);
        Ok(short)
    }

    /// Fills `sets` with the n-grams of each part. A staged document's tokens run across its parts, so its parts are
    /// analysed from their text.
    pub fn part_sets(&mut self, document: &Document, sets: &mut PartSets) -> Result<()> {
        let (PartSets { hashes, parts }, has_parts) = (sets, !document.parts().is_empty());
        if has_parts && document.recipe().is_some() {
            // This checks that the record has the run's recipe.
            self.for_each(document, |_| ())?;
        }
        hashes.clear();
        parts.clear();
        document.for_each_part(|part| {
            let (start, key) = (hashes.len(), if has_parts { hash_text(&part.text()) } else { 0 });
            self.hashes(part, hashes).map(|_| parts.push((start..hashes.len(), key)))
        })
    }

    /// The document's n-gram that has the hash `wanted`.
    pub fn text_of(&mut self, document: &Document, wanted: u64) -> Result<Option<String>> {
        let (shape, mut text) = (self.resolved.recipe.shape(), None);
        self.for_each(document, |ngram| {
            text = text.take().or_else(|| (hash(ngram, shape) == wanted).then(|| ngram.to_string()))
        })?;
        Ok(text)
    }

    /// Calls `each` with the document's n-grams, in text order and with repeats.
    pub fn for_each(&mut self, document: &Document, each: impl FnMut(PaddedStr)) -> Result<()> {
        let (recipe, shape) = (self.resolved.recipe, self.resolved.recipe.shape().unwrap_or_default());
        self.tokens.clear();
        let Content::Prepared(theirs, array) = document.content else {
            let text = document.spaced_text(&mut self.text);
            if !text.is_empty() {
                let analyser = analyser(&mut self.analyser, &self.resolved)?;
                analyser.tokens(text, |token| self.tokens.push(token));
                if self.observes {
                    self.resolved.observe(document, text, analyser);
                }
            }
            self.tokens.for_each_ngram(shape, each);
            return Ok(());
        };
        let continued = if let Recipe::Tokens(analysis) = theirs { Recipe::Ngrams(analysis, shape) } else { theirs };
        if continued != recipe {
            return Err(recipe.mismatch(&self.resolved.source, theirs, "this record"));
        }
        if continued == theirs {
            return items(array, "ngrams", each);
        }
        items(array, "tokens", |token| {
            // An edited token may be empty or hold spaces.
            token.split_at_spaces(|part| {
                if !part.is_empty() {
                    self.tokens.push(part);
                }
            });
        })?;
        self.tokens.for_each_ngram(shape, each);
        Ok(())
    }
}

#[inline]
fn hash(ngram: PaddedStr, shape: Option<Shape>) -> u64 {
    if shape.is_some_and(|shape| !shape.chars) { hash_joined(ngram) } else { hash_text(&ngram) }
}

fn items(array: Value, name: &str, each: impl FnMut(PaddedStr)) -> Result<()> {
    array.for_each_text(each).map_err(|error| error.at(format_args!("\"{name}\"")))
}

fn analyser<'a>(analyser: &'a mut Option<Analyser>, resolved: &ResolvedRecipe) -> Result<&'a mut Analyser> {
    match analyser {
        Some(analyser) => Ok(analyser),
        none => Ok(none.insert(resolved.analyser()?)),
    }
}
