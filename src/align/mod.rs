//! Finds the passages that two texts share, be they verbatim, edited, reordered or condensed.
//!
//! `seeds` finds words that correspond, `cluster` gathers those that lie close in both texts,
//! `evidence` gives each cluster its edges and its weight, and `select` decides which to keep.
//! Things that exist once for each text come as an array: the query's, then the match's.

mod boilerplate;
mod cluster;
mod edges;
mod evidence;
mod offsets;
mod seeds;
mod select;
mod sets;
#[cfg(test)]
mod tests;
mod tuning;
mod words;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::recipe::{Analysis, Language, Recipe, Shape, StopWords};
use crate::text::{Analyser, StemLogs};
use boilerplate::Boilerplate;
pub(crate) use offsets::{Offsets, merged};
pub(crate) use sets::DisjointSets;
use tuning::Limits;
use words::Reader;

const QUERY: usize = 0;
const MATCH: usize = 1;
const SIDES: [usize; 2] = [QUERY, MATCH];

/// A stretch of each text.
pub(crate) type Ranges = [Range<usize>; 2];

/// Offsets count code points in the untouched texts, end exclusive.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Passage {
    pub query_start: usize,
    pub query_end: usize,
    pub match_start: usize,
    pub match_end: usize,
    /// The share of its words and word pairs that the other side has too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

impl Passage {
    pub fn ranges(&self) -> Ranges {
        [self.query_start..self.query_end, self.match_start..self.match_end]
    }
}

/// For each text, the share of its characters that lie in at least one passage.
pub(crate) fn coverage(passages: &[Passage], texts: [&str; 2]) -> [f64; 2] {
    SIDES.map(|side| {
        let covered = merged(passages.iter().map(|passage| passage.ranges()[side].clone()));
        covered.iter().map(Range::len).sum::<usize>() as f64 / texts[side].chars().count().max(1) as f64
    })
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    /// Goes before the language of a pair's recipe.
    pub language: Option<Language>,
    /// The shortest passage. By default it suits the texts.
    pub min_chars: Option<usize>,
    /// Texts whose n-grams are boilerplate.
    pub ignored: Vec<String>,
    pub stem_logs: StemLogs,
}

/// One thread's aligner.
pub(crate) struct Aligner<'a> {
    options: &'a Options,
    /// For each recipe met so far; nearly always there is one.
    tools: Vec<Tools>,
}

struct Tools {
    recipe: Option<Recipe>,
    reader: Reader,
    boilerplate: Option<Boilerplate>,
}

impl Tools {
    fn new(recipe: Option<Recipe>, options: &Options) -> Result<Self> {
        let mut analysis = recipe.and_then(Recipe::analysis).unwrap_or_default();
        analysis.language = options.language.unwrap_or(analysis.language);
        // Pairs name a user's stop list but do not hold it.
        if matches!(analysis.stop_words, StopWords::Custom(_)) {
            analysis.stop_words = StopWords::Standard;
        }
        let Shape { n, .. } = recipe.and_then(Recipe::shape).filter(|shape| !shape.chars).unwrap_or_default();
        let boilerplate =
            (!options.ignored.is_empty()).then(|| Boilerplate::new(&options.ignored, analysis, n, &options.stem_logs));
        // Stems and stop words help alignment, whatever was best for the search.
        let analysis = Analysis { no_stem: false, stop_words: StopWords::Standard, ..analysis };
        let reader = Reader::new(Analyser::new(analysis, None, &options.stem_logs)?);
        Ok(Self { recipe, reader, boilerplate: boilerplate.transpose()? })
    }
}

fn ignored_in(text: &str, boilerplate: &mut Option<Boilerplate>) -> Vec<Range<usize>> {
    boilerplate.as_mut().map_or_else(Vec::new, |boilerplate| boilerplate.find(text))
}

impl<'a> Aligner<'a> {
    const MAX_RECIPES: usize = 8;

    pub fn new(options: &'a Options) -> Self {
        Self { options, tools: Vec::new() }
    }

    /// The passages, in the query's order. `recipe` is the one by which the pair was found.
    pub fn align(&mut self, texts: [&str; 2], recipe: Option<Recipe>) -> Result<Vec<Passage>> {
        let min_chars = self.options.min_chars;
        let Tools { reader, boilerplate, .. } = self.tools(recipe)?;
        let words = reader.read(texts, |text| ignored_in(text, boilerplate));
        if words.iter().any(|words| words.terms.is_empty()) {
            return Ok(Vec::new());
        }
        let limits = Limits::new(min_chars, &words);
        Ok(edges::passages(&words, &select::passages(&words, &limits), &limits))
    }

    /// The boilerplate in `text`, as ordered byte ranges.
    pub fn ignored(&mut self, text: &str, recipe: Option<Recipe>) -> Result<Vec<Range<usize>>> {
        Ok(ignored_in(text, &mut self.tools(recipe)?.boilerplate))
    }

    fn tools(&mut self, recipe: Option<Recipe>) -> Result<&mut Tools> {
        let index = match self.tools.iter().position(|tools| tools.recipe == recipe) {
            Some(index) => index,
            None => {
                self.tools.truncate(Self::MAX_RECIPES - 1);
                self.tools.insert(0, Tools::new(recipe, self.options)?);
                0
            }
        };
        Ok(&mut self.tools[index])
    }
}
