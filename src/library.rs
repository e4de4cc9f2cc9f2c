//! The public interface. Whatever is here is promised for good, so there is little.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::error::{Error, Result};
use crate::index::{self, BuildOptions, Builder, OnDuplicate};
use crate::jsonl::Value;
use crate::recipe::Wishes;
use crate::record::{Document, FieldChoice, Method, NgramMaker, write_document};
use crate::search::{Boilerplate, Corpus, Finder, Hit, Measure, Scoring};
use crate::sys::{AtomicFile, Budget, Bytes};

/// Builds an index file, as `index-build` does.
pub struct IndexBuilder {
    builder: Builder,
    maker: NgramMaker,
}

impl IndexBuilder {
    /// Starts an index of word n-grams. `language` is what `normalise -l` takes, such as `"en"`.
    pub fn new(language: &str, n: u8) -> Result<Self> {
        if n == 0 {
            return Err(Error::usage("n must be at least 1"));
        }
        let recipe = Wishes { language: Some(language.parse()?), n: Some(n), ..Wishes::default() }.settle(None, "")?;
        let method = Method::new(recipe, "the index", None);
        let options =
            BuildOptions { keep_records: true, on_duplicate: OnDuplicate::Keep, budget: Budget::default(), threads: 1 };
        Ok(Self { maker: NgramMaker::new(&method), builder: Builder::new(method, options)? })
    }

    /// Adds a document. Ids need not be unique.
    pub fn add(&mut self, id: &str, text: &str) -> Result<()> {
        with_document(id, text, |document| self.builder.add_document(document, &mut self.maker))
    }

    /// Writes the index, replacing any file at `path` atomically.
    pub fn write(self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let failed = |error| Error::io(path.display(), error);
        let file = AtomicFile::create(path).map_err(failed)?;
        self.builder.write(&mut |bytes| file.file().write_all(bytes).map_err(failed))?;
        file.publish().map_err(failed)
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
    /// Maps an index into memory and holds it open. The file may be replaced, but must not be written into.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let mapped = File::open(path).and_then(|file| Ok((Bytes::map(&file)?, file)));
        let (bytes, file) = mapped.map_err(|error| Error::io(&name, error))?;
        Self::new(index::Index::open_with(&name, bytes, Some(file))?)
    }

    pub(crate) fn new(index: index::Index) -> Result<Self> {
        let method = Method::new(index.recipe(), index.name(), None);
        Ok(Self { maker: NgramMaker::new(&method), corpus: Corpus::new([index])? })
    }

    /// Every document that shares an n-gram with `text` and scores at least `threshold`, best first.
    ///
    /// Fails if the index is damaged, or was built from features or with `--stopwords`.
    pub fn query(&mut self, text: &str, measure: Measure, threshold: f64) -> Result<Vec<Match>> {
        if !(0.0..=1.0).contains(&threshold) {
            return Err(Error::usage("a threshold runs from 0 to 1"));
        }
        let finder = Finder::new(&self.corpus, Scoring { measure, threshold, min_shared: 1 }, Boilerplate::default())?;
        let mut searcher = finder.searcher();
        let found = with_document("", text, |query| searcher.search(query, &mut self.maker))?;
        found.hits.sort_unstable_by(Hit::best_first);
        let to_match = |hit: &Hit| {
            let (index, doc) = self.corpus.locate(hit.doc);
            let id = index.id(doc)?;
            let id = Value::parse(id).map_or(id.into(), Value::to_text).into_owned();
            Ok(Match {
                id,
                score: hit.score,
                shared: hit.shared,
                query_ngrams: hit.query_size,
                match_ngrams: hit.match_size,
            })
        };
        found.hits.iter().map(to_match).collect()
    }
}

fn with_document<T>(id: &str, text: &str, then: impl FnOnce(&Document) -> Result<T>) -> Result<T> {
    let mut line = Vec::new();
    write_document(&mut line, id, None, text);
    Document::reread(&line, 0, &FieldChoice::default(), then)
}
