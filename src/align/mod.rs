//! Finds the passages that two texts share, be they verbatim, edited, reordered or condensed.
//!
//! `seeds` finds words that correspond. `regions` gathers those that lie close in both texts, and
//! `stretches` those that keep their order; `select` decides from both what was copied. `letters`
//! does the work of all four for OCR. `runs` then adds any verbatim run that is still outside.
//! Things that exist once for each text come as an array.

mod boilerplate;
mod chain;
mod cluster;
mod edges;
mod evidence;
mod extend;
mod letters;
mod offsets;
mod pair;
mod quoted;
mod ranges;
mod regions;
mod runs;
mod seeds;
mod select;
mod sets;
mod stretches;
#[cfg(test)]
mod tests;
mod tokens;
mod tuning;
mod words;

use std::borrow::Cow;
use std::ops::Range;

use crate::error::Result;
use crate::recipe::{Language, Recipe, Shape, StopWords, Version};
use crate::record::{Alignment, Passage, Ranges};
use crate::text::{Analyser, StemLogs};
use boilerplate::IgnoredNgrams;
pub(crate) use chain::{Anchor, GapCosts, chains};
pub(crate) use offsets::Offsets;
pub(crate) use pair::TokenAligner;
pub(crate) use quoted::{Quoted, block_quotes_of};
pub(crate) use runs::for_each_run;
pub(crate) use select::Wanted;
pub(crate) use sets::DisjointSets;
use tokens::Tokeniser;
pub(crate) use tokens::{Letters, Token, TokenText};
pub(crate) use tuning::{MIN_RUN, Shortest};

const QUERY: usize = 0;
const MATCH: usize = 1;
const SIDES: [usize; 2] = [QUERY, MATCH];

/// A passage, as ranges of words.
struct Found {
    ranges: Ranges,
    is_summary: bool,
    /// Whether it has a verbatim run that makes it long enough.
    holds_run: bool,
    /// Present if its words do not tell the score.
    score: Option<f64>,
}

impl Found {
    fn copy(ranges: Ranges) -> Self {
        Self { ranges, is_summary: false, holds_run: false, score: None }
    }

    fn summary(ranges: Ranges) -> Self {
        Self { is_summary: true, ..Self::copy(ranges) }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct AlignOptions {
    /// Goes before the language of a pair's recipe.
    pub language: Option<Language>,
    /// The same for the version of the analysis.
    pub version: Option<Version>,
    /// The shortest passage. By default it suits the texts.
    pub min_chars: Option<usize>,
    /// Aligns letters, not words.
    pub ocr: bool,
    /// Texts whose n-grams are boilerplate.
    pub ignored: Vec<String>,
    pub stem_logs: StemLogs,
}

/// Reads texts into tokens by one recipe, and marks their boilerplate.
pub(crate) struct TextReader {
    recipe: Option<Recipe>,
    tokeniser: Tokeniser,
    boilerplate: Option<IgnoredNgrams>,
}

impl TextReader {
    pub fn new(recipe: Option<Recipe>, options: &AlignOptions) -> Result<Self> {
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
        let tokeniser = Tokeniser::new(analysis, options.ocr, &options.stem_logs)?;
        Ok(Self { recipe, tokeniser, boilerplate: boilerplate.transpose()? })
    }

    pub fn read(&mut self, text: &str, into: &mut TokenText) -> Result<()> {
        self.tokeniser.read(text, into)?;
        into.ignore_bytes(text, &self.ignored(text));
        Ok(())
    }

    /// The analyser that has seen the whole of the last text.
    pub fn analyser(&self) -> &Analyser {
        &self.tokeniser.splitter
    }

    fn ignored(&mut self, text: &str) -> Vec<Range<usize>> {
        self.boilerplate.as_mut().map_or_else(Vec::new, |boilerplate| boilerplate.find(text))
    }
}

/// One thread's aligner for pairs of whole texts.
pub(crate) struct Aligner<'a> {
    options: Cow<'a, AlignOptions>,
    /// For each recipe met so far; nearly always there is one.
    readers: Vec<TextReader>,
    /// Pairs come grouped by query, so the last one's tokens are often of use.
    query: Option<(Option<Recipe>, String)>,
    texts: [TokenText; 2],
    aligner: TokenAligner,
    /// Whether each text of the last pair had words with look-alike letters.
    pub look_alikes: [bool; 2],
}

impl<'a> Aligner<'a> {
    const MAX_RECIPES: usize = 8;

    pub fn new(options: &'a AlignOptions) -> Self {
        Self::with(Cow::Borrowed(options))
    }

    pub fn with(options: Cow<'a, AlignOptions>) -> Self {
        let (texts, aligner) = Default::default();
        Self { options, readers: Vec::new(), query: None, texts, aligner, look_alikes: [false; 2] }
    }

    /// The passages are in the query's order. `recipe` is the one by which the pair was found.
    pub fn align(&mut self, texts: [&str; 2], recipe: Option<Recipe>) -> Result<Alignment> {
        let reader = self.reader(recipe)?;
        let known = self.query.take().filter(|last| last.0 == recipe && last.1 == texts[QUERY]);
        for side in SIDES.into_iter().skip(usize::from(known.is_some())) {
            self.readers[reader].read(texts[side], &mut self.texts[side])?;
            self.look_alikes[side] = self.readers[reader].analyser().saw_look_alikes();
        }
        self.query = known.or_else(|| Some((recipe, texts[QUERY].to_owned())));
        let texts = self.texts.each_ref();
        let passages = self.aligner.passages(
            texts,
            self.options.min_chars.map_or(Shortest::SuitsTexts, Shortest::Chars),
            Wanted::All,
        );
        Ok(Alignment::new(passages, texts.map(|text| text.chars), texts.map(TokenText::ignored)))
    }

    /// The boilerplate in `text`, as ordered byte ranges.
    pub fn ignored(&mut self, text: &str, recipe: Option<Recipe>) -> Result<Vec<Range<usize>>> {
        self.reader(recipe).map(|reader| self.readers[reader].ignored(text))
    }

    fn reader(&mut self, recipe: Option<Recipe>) -> Result<usize> {
        if let Some(index) = self.readers.iter().position(|reader| reader.recipe == recipe) {
            return Ok(index);
        }
        self.readers.truncate(Self::MAX_RECIPES - 1);
        self.readers.insert(0, TextReader::new(recipe, &self.options)?);
        Ok(0)
    }
}
