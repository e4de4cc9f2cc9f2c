//! What a search for passages is asked for.

use std::ops::Range;

use super::caches::{AlignmentCache, DocumentCache};
use crate::analysis::TokenText;
use crate::corpus::Corpus;
use crate::index::{Doc, SeedKind};

/// The settings and the shared caches of a search for passages. All threads of the search read it.
pub(crate) struct SearchPlan<'a> {
    pub corpus: &'a Corpus,
    pub seeds: SeedKind,
    pub min_run: usize,
    /// Text that more than `max_sources` documents have is paired with only `max_sources` of them.
    pub max_sources: usize,
    /// Whether only nearly verbatim copies are wanted, as for `reprints`.
    pub is_close: bool,
    pub summaries: bool,
    /// The texts of `--ignore`. Words under their n-grams are boilerplate, and are left out of every passage.
    pub ignored: Vec<String>,
    /// The value of `--max-df`: a run of `min_run` words that more documents than this have is ignored as boilerplate.
    pub max_df: Option<usize>,
    pub skip_quoted: bool,
    /// The bytes that each thread may use to cache the lists of documents that have common phrases.
    pub cache_bytes: usize,
    pub marks: DocumentCache<Marks>,
    /// A cache of the passages of pairs of texts. It is present only if the same pairs are likely to be aligned again.
    pub alignments: Option<AlignmentCache>,
}

impl<'a> SearchPlan<'a> {
    /// A plan with the default settings: it finds edited copies as well as verbatim ones, ignores nothing, and pairs a
    /// query with any number of sources.
    pub fn new(corpus: &'a Corpus, seeds: SeedKind, min_run: usize) -> Self {
        let (is_close, summaries, ignored, max_df, skip_quoted, cache_bytes, alignments) = Default::default();
        let (max_sources, marks) = (usize::MAX, DocumentCache::new(corpus.documents()));
        Self {
            corpus,
            seeds,
            min_run,
            max_sources,
            is_close,
            summaries,
            ignored,
            max_df,
            skip_quoted,
            cache_bytes,
            marks,
            alignments,
        }
    }

    /// Whether `--ignore`, `--max-df` or `--skip-quoted` is given, so that some words of a text may be ignored.
    pub fn marks_words(&self) -> bool {
        self.needs_records() || self.max_df.is_some()
    }

    /// Whether finding a text's ignored words needs its original record, as `--ignore` and `--skip-quoted` do, and not
    /// only the tokens in the index.
    pub fn needs_records(&self) -> bool {
        !self.ignored.is_empty() || self.skip_quoted
    }
}

/// A text that is searched for, with its ignored words marked.
pub(crate) struct Query<'a> {
    pub text: &'a TokenText,
    /// The query's own number, if it is a document of the corpus. It is then never reported as its own match.
    pub doc: Option<Doc>,
}

/// The text of a document that is ignored when the document is a source.
#[derive(Default)]
pub(crate) struct Marks {
    /// The ignored words, as ranges in rising order.
    pub words: Vec<Range<usize>>,
    /// The code points of the ignored words, as ranges in rising order.
    pub chars: Vec<Range<usize>>,
    /// Whether `--skip-quoted` leaves out more when the document is the query.
    pub has_quotations: bool,
}
