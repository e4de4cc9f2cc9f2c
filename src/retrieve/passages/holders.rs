//! The *holders* of a run or a seed are the documents that have it. This module chooses among very many holders.
//!
//! A thread reads and ranks a long list of holders once, and remembers it. A query then takes only the first few that
//! suit it, so a footer on every page costs each query the same, however many pages there are.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::index::Doc;
use crate::retrieve::phrases::Place;

/// A document's priority as a source, the lowest first. If very many documents have one text, a query is paired only
/// with those of the lowest ranks.
pub(crate) type Rank = u64;

/// Tells which documents one query may be paired with, and in what order of preference.
pub(crate) trait Partners {
    /// The priority of `doc` as a source, the lowest first. It must be the same for every query.
    fn rank(&self, doc: Doc) -> Result<Rank>;

    /// Two ranges of ranks, in rising order, outside which [`accepts`](Self::accepts) is false for every document.
    /// Documents with other ranks need not be tried.
    fn ranks(&self) -> [Range<Rank>; 2] {
        [0..Rank::MAX, 0..0]
    }

    /// Whether the filters allow a pair of the query and `doc`.
    fn accepts(&self, doc: Doc) -> Result<bool>;

    /// False if the query's search will not align `doc`, because the filters refuse that pair or because the search for
    /// `doc` itself reports it.
    fn may_align(&self, doc: Doc) -> Result<bool> {
        self.accepts(doc)
    }

    /// Whether, among the many documents that have one text, the query is paired only with those that come after it in
    /// the corpus.
    fn is_one_way(&self) -> bool {
        false
    }
}

/// The documents that have one phrase (its *holders*), sorted by their priority as sources, each with the indexes of
/// the words at which it has the phrase.
pub(super) struct Holders {
    /// For each document that has the phrase: its rank, its number, and the end of its entries in `words`.
    docs: Vec<(Rank, Doc, usize)>,
    words: Vec<u32>,
}

impl Holders {
    /// Groups the `places` of one phrase, which must be in the order of the corpus, by document, and sorts the
    /// documents by the rank that `partners` gives them.
    pub fn new(places: &[Place], partners: &impl Partners) -> Result<Self> {
        let ranked = places.chunk_by(|a, b| a.0 == b.0).map(|own| Ok((partners.rank(own[0].0)?, own)));
        let mut ranked = ranked.collect::<Result<Vec<_>>>()?;
        ranked.sort_by_key(|holder| holder.0);
        let (mut docs, mut words) = (Vec::with_capacity(ranked.len()), Vec::with_capacity(places.len()));
        for (rank, own) in ranked {
            words.extend(own.iter().map(|place| place.1));
            docs.push((rank, own[0].0, words.len()));
        }
        Ok(Self { docs, words })
    }

    pub fn len(&self) -> usize {
        self.docs.len()
    }

    fn words_of(&self, at: usize) -> &[u32] {
        &self.words[at.checked_sub(1).map_or(0, |before| self.docs[before].2)..self.docs[at].2]
    }

    /// The last document of this list, if `own` is the last but one, and otherwise None.
    pub fn last_after(&self, own: Doc) -> Option<Doc> {
        self.docs.last_chunk().filter(|[before, _]| before.1 == own).map(|[_, last]| last.1)
    }

    /// Chooses the documents to pair with the query `own`: the first `limit` of this list that `partners` accepts,
    /// other than `own`. Calls `each` with each document and the indexes of the words at which it has the phrase, and
    /// returns the number of chosen documents.
    ///
    /// If the list has at most `limit` documents, `each` gets them all, accepted or not. If none is accepted, `each`
    /// gets one refused document, so that the search can say which filter refused it.
    pub fn choose(
        &self,
        partners: &impl Partners,
        own: Option<Doc>,
        limit: usize,
        mut each: impl FnMut(Doc, &[u32]),
    ) -> Result<usize> {
        if self.len() <= limit {
            let others = (0..self.len()).filter(|&at| Some(self.docs[at].1) != own);
            return Ok(others.map(|at| each(self.docs[at].1, self.words_of(at))).count());
        }
        let mut chosen = 0;
        for ranks in partners.ranks() {
            let [first, end] = [ranks.start, ranks.end].map(|rank| self.docs.partition_point(|holder| holder.0 < rank));
            for at in (first..end).filter(|&at| Some(self.docs[at].1) != own) {
                if chosen == limit {
                    break;
                }
                if partners.accepts(self.docs[at].1)? {
                    each(self.docs[at].1, self.words_of(at));
                    chosen += 1;
                }
            }
        }
        if let Some(at) = self.docs.iter().position(|holder| Some(holder.1) != own).filter(|_| chosen == 0) {
            each(self.docs[at].1, self.words_of(at));
        }
        Ok(chosen)
    }
}

/// The documents that have a run of words, given as the list for an earlier run that the same documents have. Each
/// occurrence of this run starts `shift` words after the place in that list. So the runs of one long footer share one
/// list.
#[derive(Clone)]
pub(super) struct ShiftedHolders {
    pub holders: Rc<Holders>,
    pub shift: u32,
}

/// One thread's cache of the documents that have a common phrase, by the hash of the phrase. The cache is emptied
/// whenever it is full.
pub(super) struct HolderCache {
    known: FxHashMap<u64, ShiftedHolders>,
    bytes: usize,
    max_bytes: usize,
}

impl HolderCache {
    /// The bytes that an entry takes besides its lists.
    const ENTRY_BYTES: usize = 64;

    pub fn new(max_bytes: usize) -> Self {
        Self { known: FxHashMap::default(), bytes: 0, max_bytes }
    }

    pub fn get(&self, hash: u64) -> Option<ShiftedHolders> {
        self.known.get(&hash).cloned()
    }

    pub fn insert(&mut self, hash: u64, found: ShiftedHolders) -> ShiftedHolders {
        if self.bytes > self.max_bytes {
            (self.known, self.bytes) = Default::default();
        }
        let lists = size_of_val(&found.holders.docs[..]) + size_of_val(&found.holders.words[..]);
        self.bytes += Self::ENTRY_BYTES + if found.shift == 0 { lists } else { 0 };
        self.known.insert(hash, found.clone());
        found
    }
}
