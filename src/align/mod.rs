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

use crate::error::Result;
use crate::recipe::{Analysis, Language, Recipe, Shape, StopWords, Version};
use crate::record::{Alignment, Passage, Ranges};
use crate::text::{Analyser, StemLogs};
use boilerplate::IgnoredNgrams;
pub(crate) use offsets::Offsets;
pub(crate) use sets::DisjointSets;
use tuning::Limits;
use words::TermReader;

const QUERY: usize = 0;
const MATCH: usize = 1;
const SIDES: [usize; 2] = [QUERY, MATCH];

#[derive(Debug, Clone, Default)]
pub(crate) struct AlignOptions {
    /// Goes before the language of a pair's recipe.
    pub language: Option<Language>,
    /// The same for the version of the analysis.
    pub version: Option<Version>,
    /// The shortest passage. By default it suits the texts.
    pub min_chars: Option<usize>,
    /// Texts whose n-grams are boilerplate.
    pub ignored: Vec<String>,
    pub stem_logs: StemLogs,
}

/// One thread's aligner.
pub(crate) struct Aligner<'a> {
    options: &'a AlignOptions,
    /// For each recipe met so far; nearly always there is one.
    tools: Vec<RecipeTools>,
    /// Whether each text of the last pair had words with look-alike letters.
    pub look_alikes: [bool; 2],
}

struct RecipeTools {
    recipe: Option<Recipe>,
    reader: TermReader,
    boilerplate: Option<IgnoredNgrams>,
}

impl RecipeTools {
    fn new(recipe: Option<Recipe>, options: &AlignOptions) -> Result<Self> {
        let mut analysis = recipe.and_then(Recipe::analysis).unwrap_or_default();
        analysis.language = options.language.unwrap_or(analysis.language);
        analysis.version = options.version.unwrap_or(analysis.version);
        // Pairs name a user's stop list but do not hold it.
        if matches!(analysis.stop_words, StopWords::Custom(_)) {
            analysis.stop_words = StopWords::Standard;
        }
        let Shape { n, .. } = recipe.and_then(Recipe::shape).filter(|shape| !shape.chars).unwrap_or_default();
        let boilerplate = (!options.ignored.is_empty())
            .then(|| IgnoredNgrams::new(&options.ignored, analysis, n, &options.stem_logs));
        // Stems and stop words help alignment, whatever was best for the search.
        let analysis = Analysis { no_stem: false, stop_words: StopWords::Standard, symbols: false, ..analysis };
        let reader = TermReader::new(Analyser::new(analysis, None, &options.stem_logs)?);
        Ok(Self { recipe, reader, boilerplate: boilerplate.transpose()? })
    }
}

fn ignored_in(text: &str, boilerplate: &mut Option<IgnoredNgrams>) -> Vec<Range<usize>> {
    boilerplate.as_mut().map_or_else(Vec::new, |boilerplate| boilerplate.find(text))
}

impl<'a> Aligner<'a> {
    const MAX_RECIPES: usize = 8;

    pub fn new(options: &'a AlignOptions) -> Self {
        Self { options, tools: Vec::new(), look_alikes: [false; 2] }
    }

    /// The passages are in the query's order. `recipe` is the one by which the pair was found.
    pub fn align(&mut self, texts: [&str; 2], recipe: Option<Recipe>) -> Result<Alignment> {
        let min_chars = self.options.min_chars;
        let RecipeTools { reader, boilerplate, .. } = self.tools(recipe)?;
        let words = reader.read(texts, |text| ignored_in(text, boilerplate));
        let passages = if words.iter().any(|words| words.terms.is_empty()) {
            Vec::new()
        } else {
            let limits = Limits::new(min_chars, &words);
            edges::passages(&words, &select::passages(&words, &limits), &limits)
        };
        self.look_alikes = reader.look_alikes;
        Ok(Alignment::new(passages, texts))
    }

    /// The boilerplate in `text`, as ordered byte ranges.
    pub fn ignored(&mut self, text: &str, recipe: Option<Recipe>) -> Result<Vec<Range<usize>>> {
        Ok(ignored_in(text, &mut self.tools(recipe)?.boilerplate))
    }

    fn tools(&mut self, recipe: Option<Recipe>) -> Result<&mut RecipeTools> {
        let index = match self.tools.iter().position(|tools| tools.recipe == recipe) {
            Some(index) => index,
            None => {
                self.tools.truncate(Self::MAX_RECIPES - 1);
                self.tools.insert(0, RecipeTools::new(recipe, self.options)?);
                0
            }
        };
        Ok(&mut self.tools[index])
    }
}
