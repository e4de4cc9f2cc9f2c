//! From what a user asked for, and what an index or a record has settled, to a run's recipe.

use std::io::Read;
use std::path::PathBuf;

use crate::analysis::StopList;
use crate::analysis::recipe::{Analysis, Language, Recipe, Shape, StopWords};
use crate::error::{Error, Result};
use crate::io::input::RecordReader;
use crate::jsonl;
use crate::record::ResolvedRecipe;
use crate::sys::{self, Stream};

/// How text becomes n-grams. What is not set comes from the index or the records, or else is the
/// job's default: English word 3-grams, or for [`dedup`](super::dedup) 5-grams of plain words and operators. A setting that disagrees with them is an error.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct AnalysisSettings {
    /// The language for stems and stop words.
    pub language: Option<Language>,
    /// Words in an n-gram.
    pub ngram_size: Option<u8>,
    /// Keeps operators and other symbols as tokens, for code and mathematics.
    pub symbols: bool,
    /// Whether arithmetic and comparison signs are words.
    pub operators: Option<bool>,
    /// Reads early modern spellings, such as "vnto" and "sonne", as the same words as the modern ones.
    pub old_spelling: bool,
    /// Whether the defaults are those of `dedup`, which must not take unlike texts for the same.
    pub(crate) is_for_dedup: bool,
    pub(crate) no_stem: bool,
    pub(crate) keep_stopwords: bool,
    pub(crate) stopwords: Option<PathBuf>,
    pub(crate) dehyphenate: bool,
    pub(crate) chars: bool,
}

/// The words in an n-gram of `dedup`, as in the usual MinHash recipes for training data.
const DEDUP_NGRAM_SIZE: u8 = 5;

impl AnalysisSettings {
    /// What applies where neither these settings nor an index or a record say otherwise.
    fn defaults(&self) -> (Analysis, Shape) {
        let (analysis, shape) = (Analysis::default(), Shape::default());
        if !self.is_for_dedup {
            return (analysis, shape);
        }
        (Analysis { language: Language::NONE, operators: true, ..analysis }, Shape { n: DEDUP_NGRAM_SIZE, ..shape })
    }

    /// The recipe of a run. What `source` has `settled` stands, and the settings must agree with it.
    pub(crate) fn resolve(&self, settled: Option<Recipe>, source: &str) -> Result<ResolvedRecipe> {
        let (usual, usual_shape) = self.defaults();
        let base = settled.and_then(Recipe::analysis).unwrap_or(usual);
        let language = self.language.unwrap_or(base.language);
        let stop_list = self.read_stop_list()?;
        let stop_words = match &stop_list {
            Some(list) => StopWords::Custom(list.digest(language)),
            None if self.keep_stopwords => StopWords::Kept,
            None => base.stop_words,
        };
        let (no_stem, dehyphenate) = (self.no_stem || base.no_stem, self.dehyphenate || base.dehyphenate);
        let (version, symbols) = (base.version, self.symbols || base.symbols);
        let operators = self.operators.unwrap_or(base.operators);
        let old_spelling = self.old_spelling || base.old_spelling;
        let analysis =
            Analysis { version, language, no_stem, stop_words, dehyphenate, symbols, operators, old_spelling }
                .canonical();
        let shape = settled.and_then(Recipe::shape).unwrap_or(usual_shape);
        let wanted =
            Recipe::Ngrams(analysis, Shape { n: self.ngram_size.unwrap_or(shape.n), chars: self.chars || shape.chars });
        let recipe = match settled {
            _ if self.ngram_size == Some(0) => return Err(Error::usage("n must be at least 1")),
            None => wanted,
            Some(Recipe::Tokens(theirs)) if theirs == analysis => wanted,
            Some(Recipe::Features) if wanted == Recipe::Ngrams(usual, shape) => Recipe::Features,
            Some(settled) if settled == wanted => wanted,
            Some(settled) => return Err(settled.mismatch(source, wanted, "the flags")),
        };
        Ok(ResolvedRecipe::new(recipe, source, stop_list))
    }

    /// The recipe of a run whose first document settles it.
    pub(crate) fn resolve_for(&self, documents: &mut RecordReader) -> Result<ResolvedRecipe> {
        self.resolve(documents.first_recipe()?, "the first record")
    }

    pub(super) fn read_stop_list(&self) -> Result<Option<StopList>> {
        let Some(path) = &self.stopwords else { return Ok(None) };
        let mut text = String::new();
        jsonl::decoded(Stream::open(path)?)
            .and_then(|mut input| input.read_to_string(&mut text))
            .map_err(|error| Error::io(sys::display_name(path), error))?;
        Ok(Some(StopList::parse(&text)))
    }
}
