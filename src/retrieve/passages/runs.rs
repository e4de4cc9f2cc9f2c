//! Finds every run of `min_run` words that a query shares with a corpus.
//!
//! Every such run holds one of the query's *probes*: phrases of about half that length, which are looked up in the suffix
//! arrays. An occurrence of a rare probe is extended both ways, which gives the whole shared run at once. Only around a
//! common probe is each run looked up by itself, and then its holders are chosen as `holders` describes.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::holders::{HolderCache, Holders, Partners, ShiftedHolders};
use super::plan::Query;
use crate::analysis::run_hashes;
use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::Doc;
use crate::retrieve::phrases::{Occurrences, PhraseFinder, count};

/// If a phrase of the query has at most this many occurrences in the corpus, each is extended to a whole shared run.
/// That costs less than ranking the documents that have the phrase, as is done for commoner phrases.
const FEW_OCCURRENCES: usize = 50;
/// A *probe*, a short phrase of the query that is looked up in the suffix arrays, starts at the rarest of this many
/// adjacent words. The binary search runs over the occurrences of the probe's first word, so a rare word saves steps.
const PROBE_CHOICES: usize = 3;

/// A run of `len` words that the document `doc` has in the same order as the query.
#[derive(Debug, Clone, Copy)]
pub(super) struct SharedRun {
    pub doc: Doc,
    /// The index of the run's first word in the query, and in the document.
    pub at: [u32; 2],
    pub len: u32,
    /// Whether `doc` is the last of the many documents that have this run, in a search that pairs a query only with
    /// later documents. `doc` has no later partner, so this pair must be reported, or the run would be missed for
    /// `doc`.
    pub is_last_holder: bool,
}

impl SharedRun {
    pub fn words(&self, side: usize) -> Range<usize> {
        self.at[side] as usize..(self.at[side] + self.len) as usize
    }
}

/// A range of the query's words in which every run of `min_run` words is common, and is found in the same documents.
struct CommonStretch {
    /// The documents that have the first run of `words`, with its places in them.
    found: ShiftedHolders,
    words: Range<usize>,
    /// False if the query has had these same words at an earlier place.
    is_new: bool,
}

/// Finds the shared runs of one query after another, and holds the results for the last query. Each thread has its own.
pub(super) struct RunFinder<'a> {
    pub phrases: PhraseFinder<'a>,
    min_run: usize,
    /// The value of `--max-sources`. Text that more than `limit` documents have is *widespread*.
    limit: usize,
    cache: HolderCache,
    pub runs: Vec<SharedRun>,
    /// For each word of the query: the number of documents that have a run through that word, if that number exceeds
    /// `limit`, and otherwise 0. Of several such runs, the commonest counts.
    pub spread: Vec<u32>,
    /// For each word of the query, whether it lies in a run that more than `limit` documents have, of which `limit`
    /// have been chosen as partners. Such a word is called *served*, and needs no further partners.
    pub is_served: Vec<bool>,
    /// For each segment and *diagonal*, the offset between a word of the query and a position in the segment: the
    /// query's word up to which that diagonal has been compared. It keeps a run from being extended twice.
    diagonals: FxHashMap<(usize, u32), usize>,
    seen_runs: FxHashSet<u64>,
    /// If the query is a document of the corpus: the index of its segment, and its range of word positions there.
    /// Occurrences in that range are no matches.
    own: Option<(usize, Range<u32>)>,
    positions: Vec<u32>,
}

impl<'a> RunFinder<'a> {
    pub fn new(corpus: &'a Corpus, min_run: usize, limit: usize, cache_bytes: usize) -> Self {
        let (phrases, cache) = (PhraseFinder::new(corpus), HolderCache::new(cache_bytes));
        let (runs, spread, is_served, diagonals, seen_runs, own, positions) = Default::default();
        Self { phrases, min_run, limit, cache, runs, spread, is_served, diagonals, seen_runs, own, positions }
    }

    /// Finds the runs of `min_run` words that `query` shares with the corpus, and leaves the results in `runs`,
    /// `spread` and `is_served`. `partners` chooses among the documents that have a very common run.
    pub fn find(&mut self, query: &Query, partners: &impl Partners) -> Result<()> {
        let tokens = &query.text.tokens;
        self.phrases.set_text(tokens.iter().map(|token| token.word))?;
        self.runs.clear();
        (self.spread, self.is_served) = (vec![0; tokens.len()], vec![false; tokens.len()]);
        self.diagonals.clear();
        self.seen_runs.clear();
        // Clearing costs as much as a table is large.
        self.diagonals.shrink_to(tokens.len());
        self.seen_runs.shrink_to(tokens.len());
        let own = query.doc.map(|doc| self.phrases.corpus.positions_of(doc));
        let own =
            own.map(|(at, segment, doc)| segment.positions_of(doc, &mut self.phrases.buffers).map(|own| (at, own)));
        self.own = own.transpose()?;
        for stretch in query.text.stretches(false) {
            if stretch.len() >= self.min_run {
                self.search(stretch, query, partners)?;
            } else if stretch.len() == tokens.len() {
                self.search_whole(query, partners)?;
            }
        }
        Ok(())
    }

    /// Searches for a query that is shorter than `min_run` words. Such a query shares a passage only with the documents
    /// that have the very same words.
    fn search_whole(&mut self, query: &Query, partners: &impl Partners) -> Result<()> {
        let words = Vec::from_iter(query.text.tokens.iter().map(|token| token.word));
        let hash = run_hashes(&words, words.len()).sum();
        let found = match self.cache.get(hash) {
            Some(found) => found,
            None => {
                let holders = Rc::new(Holders::new(&self.phrases.same_texts()?, partners)?);
                let found = ShiftedHolders { holders, shift: 0 };
                if found.holders.len() > FEW_OCCURRENCES { self.cache.insert(hash, found) } else { found }
            }
        };
        self.add_holders(CommonStretch { found, words: 0..words.len(), is_new: true }, query, partners)
    }

    /// Adds to `runs` the shared runs within `stretch`, a range of the query's words of which none is ignored.
    fn search(&mut self, stretch: Range<usize>, query: &Query, partners: &impl Partners) -> Result<()> {
        let (min_run, few) = (self.min_run, FEW_OCCURRENCES.min(self.limit));
        let probe_len = (min_run / 2).max(min_run.min(4));
        let (mut found, mut hashes) = (Occurrences::new(), Vec::new());
        let mut common: Option<CommonStretch> = None;
        // The occurrences of the run just before the next run, if they were looked up and its holders are `common`.
        let mut previous = Occurrences::new();
        let mut next = stretch.start;
        while next + min_run <= stretch.end {
            let last = next + min_run - probe_len;
            let choices = next.max((last + 1).saturating_sub(PROBE_CHOICES))..=last;
            let probe = choices.rev().min_by_key(|&word| self.phrases.frequency(word)).unwrap_or(last);
            let starts = std::mem::replace(&mut next, probe + 1)..(probe + 1).min(stretch.end + 1 - min_run);
            self.phrases.find(probe..probe + probe_len, &mut found)?;
            if count(&found) <= few {
                self.extend_all(&found, probe, &stretch)?;
                continue;
            }
            if hashes.is_empty() {
                let words = Vec::from_iter(query.text.tokens[stretch.clone()].iter().map(|token| token.word));
                hashes.extend(run_hashes(&words, min_run));
            }
            for start in starts {
                let (hash, words) = (hashes[start - stretch.start], start..start + min_run);
                let before = common.as_ref().filter(|common| common.words.end + 1 == words.end);
                let holders = if let Some(known) = self.cache.get(hash) {
                    previous.clear();
                    known
                } else {
                    self.phrases.find(words.clone(), &mut found)?;
                    if count(&found) <= few {
                        self.extend_all(&found, start, &stretch)?;
                        continue;
                    }
                    let holders = match before.filter(|_| count(&previous) == count(&found)) {
                        Some(before) if self.phrases.always_goes_on(start - 1..words.end - 1, &previous)? => {
                            before.at(start)
                        }
                        _ => ShiftedHolders {
                            holders: Rc::new(Holders::new(&self.phrases.places(&found)?, partners)?),
                            shift: 0,
                        },
                    };
                    previous.clone_from(&found);
                    self.cache.insert(hash, holders)
                };
                let goes_on = before.map(|before| before.at(start)).is_some_and(|expected| {
                    Rc::ptr_eq(&expected.holders, &holders.holders) && expected.shift == holders.shift
                });
                let is_new = self.seen_runs.insert(hash);
                if let Some(common) = common.as_mut().filter(|common| goes_on && common.is_new == is_new) {
                    common.words.end = words.end;
                } else if let Some(ended) = common.replace(CommonStretch { found: holders, words, is_new }) {
                    self.add_holders(ended, query, partners)?;
                }
            }
        }
        common.map_or(Ok(()), |ended| self.add_holders(ended, query, partners))
    }

    /// Extends each occurrence in `found`, of a phrase that starts at the query's `word`, in both directions within the
    /// query's range `stretch`. Adds the results of at least `min_run` words to `runs`.
    fn extend_all(&mut self, found: &Occurrences, word: usize, stretch: &Range<usize>) -> Result<()> {
        if count(found) <= usize::from(self.own.is_some()) {
            return Ok(());
        }
        let PhraseFinder { corpus, entries, buffers, .. } = &mut self.phrases;
        for (at, ((first, segment), suffixes)) in
            corpus.positions.iter().zip(found).enumerate().filter(|(_, (_, suffixes))| !suffixes.is_empty())
        {
            self.positions.clear();
            segment.positions(suffixes.clone(), &mut self.positions, buffers)?;
            let is_own = |position: &u32| self.own.as_ref().is_some_and(|own| own.0 == at && own.1.contains(position));
            for &position in self.positions.iter().filter(|position| !is_own(position)) {
                let compared = self.diagonals.entry((at, position.wrapping_sub(word as u32))).or_default();
                if *compared > word {
                    continue;
                }
                let sides = [&entries[at][stretch.start..word], &entries[at][word..stretch.end]];
                let [before, after] = segment.agreement(position, sides, buffers)?;
                *compared = word + after;
                if before + after >= self.min_run {
                    let (doc, theirs) = segment.locate(position - before as u32, buffers)?;
                    let (at, len) = ([(word - before) as u32, theirs], (before + after) as u32);
                    self.runs.push(SharedRun { doc: first + doc, at, len, is_last_holder: false });
                }
            }
        }
        Ok(())
    }

    /// Handles `common`, a range of the query that many documents have. Chooses up to `limit` of those documents by the
    /// order of `partners`, and adds a shared run to `runs` for each. If more than `limit` documents have the range,
    /// its words are noted in `spread`, and in `is_served` if `limit` were chosen.
    fn add_holders(&mut self, common: CommonStretch, query: &Query, partners: &impl Partners) -> Result<()> {
        let CommonStretch { found: ShiftedHolders { holders, shift }, words, is_new } = common;
        let last = query.doc.filter(|_| partners.is_one_way()).and_then(|own| holders.last_after(own));
        let chosen = holders.choose(partners, query.doc, self.limit, |doc, places| {
            // Otherwise two texts that repeat themselves would cost the product of their lengths.
            let places = if is_new { places } else { &places[..1] };
            let (start, len, is_last_holder) = (words.start as u32, words.len() as u32, Some(doc) == last);
            self.runs.extend(places.iter().map(|place| SharedRun {
                doc,
                at: [start, place + shift],
                len,
                is_last_holder,
            }));
        })?;
        if holders.len() > self.limit {
            self.spread[words.clone()].iter_mut().for_each(|spread| *spread = (*spread).max(holders.len() as u32));
            self.is_served[words].iter_mut().for_each(|is_served| *is_served |= chosen == self.limit);
        }
        Ok(())
    }
}

impl CommonStretch {
    /// The documents that have the run that starts at the query's word `start`, on the assumption that they are the
    /// same as for the first run of this range.
    fn at(&self, start: usize) -> ShiftedHolders {
        ShiftedHolders {
            holders: self.found.holders.clone(),
            shift: self.found.shift + (start - self.words.start) as u32,
        }
    }
}
