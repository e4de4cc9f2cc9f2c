//! Takes a document from whatever stage it is at to its n-grams.

use super::{Content, Document};
use crate::error::{Error, ErrorKind, Result};
use crate::jsonl::Value;
use crate::recipe::{Recipe, Shape};
use crate::sys::PaddedStr;
use crate::text::{Analyser, Distinct, StemLogs, StopList, Tokens, chain_in_place, hash_joined, hash_text};

/// A text buffer larger than this is not kept for the next document.
const KEPT_BYTES: usize = 4 << 20;

/// A run's recipe, with what it takes to follow it.
#[derive(Debug, Clone)]
pub(crate) struct ResolvedRecipe {
    pub recipe: Recipe,
    /// Where the recipe came from, for messages.
    pub source: String,
    pub stop_list: Option<StopList>,
    stem_logs: StemLogs,
}

impl ResolvedRecipe {
    pub fn new(recipe: Recipe, source: &str, stop_list: Option<StopList>) -> Self {
        Self { recipe, source: source.to_owned(), stop_list, stem_logs: StemLogs::default() }
    }

    pub fn with_source(self, source: &str) -> Self {
        Self { source: source.to_owned(), ..self }
    }

    pub fn analyser(&self) -> Result<Analyser> {
        let Self { recipe, source, stop_list, stem_logs } = self;
        let analysis = recipe.analysis().ok_or_else(|| {
            let advice = "give it its own \"ngrams\" and no text";
            Error::new(format!("recipes differ: \"{recipe}\" for {source}, but this record is text; {advice}"))
                .with_kind(ErrorKind::RecipeMismatch)
        })?;
        Analyser::new(analysis, stop_list.as_ref(), stem_logs)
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
}

impl NgramMaker {
    pub fn new(resolved: &ResolvedRecipe) -> Self {
        let resolved = resolved.clone();
        Self { resolved, analyser: None, text: String::new(), tokens: Tokens::default(), distinct: Distinct::default() }
    }

    /// Appends the hashes of the document's distinct n-grams, and says whether it has too few
    /// tokens for a whole one.
    pub fn hashes(&mut self, document: &Document, hashes: &mut Vec<u64>) -> Result<bool> {
        let start = hashes.len();
        let shape = self.resolved.recipe.shape();
        let short = match (document.content, shape) {
            (Content::Text, Some(Shape { n, chars: false })) => {
                analyser(&mut self.analyser, &self.resolved)?
                    .token_hashes(document.text_value().spaced_text(&mut self.text), hashes);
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
        let recipe = self.resolved.recipe;
        self.tokens.clear();
        match document.content {
            Content::Prepared(theirs, ngrams) if theirs == recipe => return items(ngrams, "ngrams", each),
            Content::Prepared(Recipe::Tokens(theirs), tokens) if Some(theirs) == recipe.analysis() => {
                items(tokens, "tokens", |token| {
                    // An edited token may be empty or hold spaces.
                    token.split_at_spaces(|part| {
                        if !part.is_empty() {
                            self.tokens.push(part);
                        }
                    });
                })?;
            }
            Content::Prepared(theirs, _) => return Err(recipe.mismatch(&self.resolved.source, theirs, "this record")),
            Content::Text => {
                let text = document.text_value().spaced_text(&mut self.text);
                if !text.is_empty() {
                    analyser(&mut self.analyser, &self.resolved)?.tokens(text, |token| self.tokens.push(token));
                }
            }
        }
        self.tokens.for_each_ngram(recipe.shape().unwrap_or_default(), each);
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
