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
    /// Whether only close copies are wanted, as for reprints.
    pub is_close: bool,
    pub summaries: bool,
    /// Texts whose n-grams are boilerplate.
    pub ignored: Vec<String>,
    /// A run that more than this many documents have is boilerplate.
    pub max_df: Option<usize>,
    pub skip_quoted: bool,
    /// The bytes that each thread may use to cache the holders of common runs and seeds.
    pub cache_bytes: usize,
    pub marks: DocumentCache<Marks>,
    /// Present if the same alignments are likely to be asked for again.
    pub alignments: Option<AlignmentCache>,
}

impl<'a> SearchPlan<'a> {
    /// A plan that finds every copy, however loose, from every source.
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

    /// Whether any word of any text can be ignored.
    pub fn marks_words(&self) -> bool {
        self.needs_records() || self.max_df.is_some()
    }

    /// Whether texts are marked from their records, and not from their tokens alone.
    pub fn needs_records(&self) -> bool {
        !self.ignored.is_empty() || self.skip_quoted
    }
}

/// A text that is searched for, with its ignored words marked.
pub(crate) struct Query<'a> {
    pub text: &'a TokenText,
    /// Present if the text is a document of the corpus, which is then no match of itself.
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
