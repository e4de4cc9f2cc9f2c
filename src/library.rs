//! Building and querying an index a document at a time, on the caller's thread.

use std::path::Path;

use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::{IndexWriter, OnDuplicate, OpenIndex, PositionRecipe, Sections};
use crate::job::{AnalysisSettings, Context, Output};
use crate::record::{NgramMaker, ResolvedRecipe, Row};
use crate::retrieve::sets::{Boilerplate, Finder, Hit, Measure, Scoring};
use crate::sys::Stream;

/// Builds an index file, as `index-build` does.
pub struct IndexBuilder {
    writer: IndexWriter,
}

impl IndexBuilder {
    /// Starts an index of word n-grams. `language` is what `normalise -l` takes, such as `"en"`.
    pub fn new(language: &str, n: u8) -> Result<Self> {
        let analysis =
            AnalysisSettings { language: Some(language.parse()?), ngram_size: Some(n), ..Default::default() };
        let (recipe, cx) = (analysis.resolve(None, "the index")?, Context::default().with_threads(1));
        let sections =
            Sections { positions: Some(PositionRecipe::stored_with(recipe.recipe)), ..Sections::stored(true) };
        Ok(Self { writer: IndexWriter::new(recipe, sections, OnDuplicate::Keep, &cx)? })
    }

    /// Adds a document. Ids need not be unique.
    pub fn add(&mut self, id: &str, text: &str) -> Result<()> {
        self.writer.add_document(&Row::new(id, text).document()?)
    }

    /// Writes the index, replacing any file at `path` atomically.
    pub fn write(self, path: impl AsRef<Path>) -> Result<()> {
        let output = Output::index_file(path)?;
        self.writer.write(&mut |bytes| output.write(bytes))?;
        output.finish()
    }
}

/// An open index file. Opening is cheap at any size, so each thread can have its own.
pub struct Index {
    corpus: Corpus,
    maker: NgramMaker,
}

/// An indexed document that matches a query.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Match {
    /// The document's id; a numeric one as its digits.
    pub id: String,
    /// From 0 to 1, by the measure asked for.
    pub score: f64,
    /// The distinct n-grams that both have.
    pub shared: u32,
    /// The distinct n-grams of the query.
    pub query_ngrams: u32,
    /// The distinct n-grams of this document.
    pub match_ngrams: u32,
}

impl Index {
    /// Maps an index into memory and holds it open. The file may be replaced or appended to, but must not otherwise be
    /// written into.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(OpenIndex::open(Stream::open(path.as_ref())?, true, &Context::default())?)
    }

    pub(crate) fn new(index: OpenIndex) -> Result<Self> {
        let recipe = ResolvedRecipe::new(index.recipe(), index.name(), None);
        Ok(Self { maker: NgramMaker::new(&recipe), corpus: Corpus::new(recipe, vec![(index, None)])? })
    }

    /// Every document that shares an n-gram with `text` and scores at least `threshold`, best first.
    ///
    /// Fails if the index is damaged, or was built from features or with `--stopwords`.
    pub fn query(&mut self, text: &str, measure: Measure, threshold: f64) -> Result<Vec<Match>> {
        let finder = Finder::new(&self.corpus, Scoring::new(measure, threshold, 1)?, Boilerplate::default(), 0)?;
        let mut searcher = finder.searcher();
        let found = searcher.search(&Row::new("", text).document()?, None, &mut self.maker)?;
        found.hits.sort_unstable_by(Hit::best_first);
        let to_match = |hit: &Hit| {
            Ok(Match {
                id: self.corpus.side(hit.doc, None)?.id.to_text().into_owned(),
                score: hit.score,
                shared: hit.shared,
                query_ngrams: hit.query_size,
                match_ngrams: hit.match_size,
            })
        };
        found.hits.iter().map(to_match).collect()
    }
}
