//! Aligns two whole texts, which it reads into tokens itself.

use std::borrow::Cow;
use std::ops::Range;

use super::boilerplate::IgnoredNgrams;
use super::{QUERY, SIDES, Shortest, TermCounts, TokenAligner, Wanted, WordPassage};
use crate::analysis::recipe::{Analysis, Language, Recipe, Shape, StopWords};
use crate::analysis::{StemLogs, TokenText, Tokeniser};
use crate::error::Result;
use crate::record::Alignment;

#[derive(Debug, Clone, Default)]
pub(crate) struct AlignOptions {
    /// The language for stems and stop words. It overrides the language of the search that found the pair.
    pub language: Option<Language>,
    /// Whether to fold early modern spellings (`--old-spelling`), even if the search that found the pair did not.
    pub old_spelling: bool,
    /// The least length of a passage, in code points. None means the default, which is lower for short texts.
    pub min_chars: Option<usize>,
    /// Whether to align letter by letter (`--ocr`), and not word by word.
    pub ocr: bool,
    /// The texts of `--ignore`. Words under their n-grams are boilerplate, and are left out of every passage.
    pub ignored: Vec<String>,
    pub stem_logs: StemLogs,
}

impl AlignOptions {
    /// The analysis by which the texts of a pair are read, given the `recipe` of the search that found the pair.
    pub fn analysis(&self, recipe: Option<Recipe>) -> Analysis {
        let mut analysis = recipe.and_then(Recipe::analysis).unwrap_or_default();
        analysis.language = self.language.unwrap_or(analysis.language);
        analysis.old_spelling |= self.old_spelling;
        // Pairs name a user's stop list but do not hold it.
        if matches!(analysis.stop_words, StopWords::Custom(_)) {
            analysis.stop_words = StopWords::Standard;
        }
        analysis
    }
}

/// Splits texts into tokens by one recipe (language, stemming and n-gram size), and marks the words that `--ignore`
/// covers.
struct TextReader {
    recipe: Option<Recipe>,
    tokeniser: Tokeniser,
    boilerplate: Option<IgnoredNgrams>,
}

impl TextReader {
    pub fn new(recipe: Option<Recipe>, options: &AlignOptions) -> Result<Self> {
        let analysis = options.analysis(recipe);
        let Shape { n, .. } = recipe.and_then(Recipe::shape).filter(|shape| !shape.chars).unwrap_or_default();
        let boilerplate = (!options.ignored.is_empty())
            .then(|| IgnoredNgrams::new(&options.ignored, analysis, n, &options.stem_logs));
        let tokeniser = Tokeniser::new(analysis, options.ocr, &options.stem_logs)?;
        Ok(Self { recipe, tokeniser, boilerplate: boilerplate.transpose()? })
    }

    pub fn read(&mut self, text: &str, into: &mut TokenText) -> Result<()> {
        self.tokeniser.read(text, into)?;
        into.words_in(text, &self.ignored(text)).into_iter().for_each(|words| into.ignore(words));
        Ok(())
    }

    fn ignored(&mut self, text: &str) -> Vec<Range<usize>> {
        self.boilerplate.as_mut().map_or_else(Vec::new, |boilerplate| boilerplate.find(text))
    }
}

/// Tokenises two whole texts and finds their shared passages. It holds buffers, so each thread has its own `Aligner`.
pub(crate) struct Aligner<'a> {
    options: Cow<'a, AlignOptions>,
    /// A tokeniser for each recipe (language, stemming and n-gram size) that the pairs have had. Nearly always there is
    /// only one recipe.
    readers: Vec<TextReader>,
    /// The recipe and the text of the last query, whose tokens are still in `texts`. Pairs come grouped by query, so
    /// those tokens can often be used again.
    query: Option<(Option<Recipe>, String)>,
    texts: [TokenText; 2],
    aligner: TokenAligner,
    /// Whether each text of the last pair had words with look-alike letters.
    pub look_alikes: [bool; 2],
}

impl<'a> Aligner<'a> {
    /// The most recipes (language, stemming and n-gram size) for which a [`TextReader`] is cached at once. Each reader
    /// holds some megabytes.
    const MAX_RECIPES: usize = 8;

    pub fn new(options: &'a AlignOptions) -> Self {
        Self::with(Cow::Borrowed(options))
    }

    pub fn with(options: Cow<'a, AlignOptions>) -> Self {
        let (texts, aligner) = Default::default();
        Self { options, readers: Vec::new(), query: None, texts, aligner, look_alikes: [false; 2] }
    }

    /// Finds the passages that `texts`, a query and its match, share, in the query's order. `recipe` is that of the
    /// search that found the pair, and gives the language; with None the default analysis applies.
    pub fn align(&mut self, texts: [&str; 2], recipe: Option<Recipe>) -> Result<Alignment> {
        let reader = self.reader(recipe)?;
        let known = self.query.take().filter(|last| last.0 == recipe && last.1 == texts[QUERY]);
        for side in SIDES.into_iter().skip(usize::from(known.is_some())) {
            self.readers[reader].read(texts[side], &mut self.texts[side])?;
            self.look_alikes[side] = self.readers[reader].tokeniser.splitter.saw_look_alikes();
        }
        self.query = known.or_else(|| Some((recipe, texts[QUERY].to_owned())));
        let texts = self.texts.each_ref();
        let mut counts = TermCounts::default();
        texts.iter().for_each(|text| counts.add(text));
        let passages = self.aligner.passages(
            texts,
            self.options.min_chars.map_or(Shortest::SuitsTexts, Shortest::Chars),
            Wanted::All,
            &mut &counts,
        )?;
        Ok(Alignment::new(
            WordPassage::place_all(passages, texts),
            texts.map(|text| text.chars),
            texts.map(TokenText::ignored),
        ))
    }

    /// The byte ranges of `text` that `--ignore` covers, in rising order. `recipe` is that of the search that found the
    /// text, and gives the language and the n-gram size; with None the defaults apply.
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
