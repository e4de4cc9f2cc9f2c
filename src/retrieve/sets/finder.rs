//! Searches stored indexes for one query after another: looks up the posting lists of the query's n-grams in each
//! segment, and has `counter` count them.

use rustc_hash::FxHashSet;

use super::counter::OverlapCounter;
use super::pairs::SelectorBuffers;
use super::query::CountQuery;
use super::{Boilerplate, Hits, PairSelector, Scoring};
use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::{Doc, PackedList};
use crate::io::input::RecordReader;
use crate::io::sink::PairSink;
use crate::record::{Document, NgramMaker, Side};

/// What all threads share when they look queries up in a corpus.
pub(crate) struct Finder<'a> {
    corpus: &'a Corpus,
    scoring: Scoring,
    ignored: FxHashSet<u64>,
    /// For each document, the number of its n-grams that `--ignore` or `--max-df` leaves out of its size. It is empty
    /// if no n-gram is left out.
    removed: Vec<u32>,
    /// The bytes that each thread may use, for each segment, to cache other forms of long posting lists.
    counter_bytes: usize,
}

/// One thread's buffers for searching with a [`Finder`].
pub(crate) struct SetSearcher<'a> {
    finder: &'a Finder<'a>,
    counters: Vec<OverlapCounter>,
    hashes: Vec<u64>,
    lists: Vec<PackedList<'a>>,
    found: Hits,
}

impl<'a> Finder<'a> {
    /// Prepares searches of `corpus`, and works out how many n-grams the `boilerplate` takes from each document.
    /// `bytes` is the memory that each thread may use for caches that last from one query to the next.
    pub fn new(corpus: &'a Corpus, scoring: Scoring, boilerplate: Boilerplate, bytes: usize) -> Result<Self> {
        let mut ignored = boilerplate.ignored;
        if let Some(max_df) = boilerplate.max_df {
            ignored.extend(widespread(corpus, max_df.of(corpus.documents()))?);
        }
        let hashes: Vec<u64> = ignored.iter().copied().collect();
        let mut removed = vec![0; if hashes.is_empty() { 0 } else { corpus.documents() }];
        for (first, index) in corpus.segments() {
            index.look_up(&hashes, |list| {
                list.docs().filter(|&doc| doc < index.documents()).for_each(|doc| removed[(first + doc) as usize] += 1);
            })?;
        }
        let counter_bytes = bytes / corpus.segments().len().max(1);
        Ok(Self { corpus, scoring, ignored, removed, counter_bytes })
    }

    /// Searches for each document of `queries`, and writes to `sink` the pairs that `selector` lets through, in the
    /// order of the queries.
    pub fn pairs(&self, queries: RecordReader, selector: &PairSelector, sink: &impl PairSink) -> Result<()> {
        queries.for_each_document(
            || (NgramMaker::new(&self.corpus.recipe), self.searcher(), SelectorBuffers::default()),
            |(maker, searcher, buffers), query, out| match searcher.search(
                query,
                selector.judge.filter.best_by_score(),
                maker,
            )? {
                found if found.hits.is_empty() => Ok(()),
                found => selector.select(Side::of(query, selector.needs_documents()), found, buffers, |pair| {
                    sink.push(pair, &mut out.batch).and_then(|()| out.send_if_full())
                }),
            },
            |batch| self.corpus.check_unchanged().and_then(|()| sink.write(batch)),
        )?;
        Ok(())
    }

    /// Whether an n-gram counts on neither side of a score.
    pub fn ignores(&self, hash: u64) -> bool {
        self.ignored.contains(&hash)
    }

    /// Whether a document of the corpus, which has `size` n-grams, has at least `--min-shared` that are not ignored,
    /// and so could match any query at all.
    pub fn can_be_matched(&self, doc: Doc, size: u32) -> bool {
        size.saturating_sub(self.removed.get(doc as usize).copied().unwrap_or(0)) >= self.scoring.min_shared
    }

    pub fn searcher(&self) -> SetSearcher<'_> {
        let counters = self
            .corpus
            .segments()
            .map(|(_, index)| OverlapCounter::new(index.documents() as usize, self.counter_bytes))
            .collect();
        SetSearcher { finder: self, counters, hashes: Vec::new(), lists: Vec::new(), found: Hits::default() }
    }
}

impl SetSearcher<'_> {
    /// Whether the last query had at least `--min-shared` n-grams that are not ignored, and so could match anything at
    /// all.
    pub fn could_match(&self) -> bool {
        self.hashes.len() >= self.finder.scoring.min_shared as usize
    }

    /// The matches of `query`, in no order. If `best` is given, matches that are not among that number of best matches
    /// may be left out.
    pub fn search(&mut self, query: &Document, best: Option<usize>, maker: &mut NgramMaker) -> Result<&mut Hits> {
        self.search_among(query, best, maker, &|_| true)
    }

    /// Like [`search`](Self::search), but only among the documents for which `is_wanted` is true.
    pub fn search_among(
        &mut self,
        query: &Document,
        best: Option<usize>,
        maker: &mut NgramMaker,
        is_wanted: &dyn Fn(Doc) -> bool,
    ) -> Result<&mut Hits> {
        let Finder { corpus, scoring, ignored, removed, .. } = self.finder;
        let (hashes, found) = (&mut self.hashes, &mut self.found);
        hashes.clear();
        found.clear();
        maker.hashes(query, hashes)?;
        if !ignored.is_empty() {
            hashes.retain(|hash| !ignored.contains(hash));
        }
        for ((first, index), counter) in corpus.segments().zip(&mut self.counters) {
            let least_size = index.least_size().saturating_sub(ignored.len().try_into().unwrap_or(u32::MAX));
            let needed = scoring.least_shared(hashes.len() as u32, least_size) as usize;
            index.look_up_at_least(hashes, needed, &mut self.lists)?;
            let removed_from = |doc: Doc| removed.get((first + doc) as usize).copied().unwrap_or(0);
            let size_of = |doc| Ok(index.size(doc)?.saturating_sub(removed_from(doc)));
            let before = found.hits.len();
            counter.search(
                CountQuery {
                    scoring: *scoring,
                    size: hashes.len() as u32,
                    least_size,
                    best,
                    first: 0,
                    is_wanted: &|doc| is_wanted(first + doc),
                },
                &mut self.lists,
                size_of,
                found,
            )?;
            found.hits[before..].iter_mut().for_each(|hit| hit.doc += first);
        }
        Ok(found)
    }
}

/// The hashes of the n-grams that more than `most` documents of the corpus have.
fn widespread(corpus: &Corpus, most: usize) -> Result<Vec<u64>> {
    let mut hashes = Vec::new();
    for (_, index) in corpus.segments() {
        index.for_each_list(|hash, list| {
            // Some index must have more than its share of such an n-gram.
            if list.len() > most / corpus.segments().len() {
                let mut total = 0;
                corpus.segments().try_for_each(|(_, index)| index.look_up(&[hash], |list| total += list.len()))?;
                hashes.extend((total > most).then_some(hash));
            }
            Ok(())
        })?;
    }
    Ok(hashes)
}
