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

/// A document's priority as a source. Among the many holders of one text, those with the lowest ranks are paired with a
/// query.
pub(crate) type Rank = u64;

/// Tells which documents one query may be paired with, and in what order of preference.
pub(crate) trait Partners {
    /// A document's rank, which must be the same for every query.
    fn rank(&self, doc: Doc) -> Result<Rank>;

    /// Two ranges of ranks, in rising order. No document with a rank outside both is accepted, so such holders need not
    /// be tried.
    fn ranks(&self) -> [Range<Rank>; 2] {
        [0..Rank::MAX, 0..0]
    }

    /// Whether the filters allow a pair of the query and `doc`.
    fn accepts(&self, doc: Doc) -> Result<bool>;

    /// False if the query's search will not align `doc`: it is not accepted, or its own search gives their pair.
    fn may_align(&self, doc: Doc) -> Result<bool> {
        self.accepts(doc)
    }

    /// Whether, of the many holders of a text, the query is paired only with those that come after it in the corpus.
    fn is_one_way(&self) -> bool {
        false
    }
}

/// The holders of one run or seed, by rank, each with the words at which it has that run or seed.
pub(super) struct Holders {
    /// Each holder's rank and number, and the end of its words within `words`.
    docs: Vec<(Rank, Doc, usize)>,
    words: Vec<u32>,
}

impl Holders {
    /// `places` are in the order of the corpus.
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

    /// The holder with the highest rank, if `own` is the holder just before that one.
    pub fn last_after(&self, own: Doc) -> Option<Doc> {
        self.docs.last_chunk().filter(|[before, _]| before.1 == own).map(|[_, last]| last.1)
    }

    /// Calls `each` with the first `limit` holders that `partners` accepts, `own` aside, and their words. Returns their
    /// number. If none is accepted, `each` gets one refused holder, so that the search can say what refused it. If
    /// there are at most `limit` holders, `each` gets them all, accepted or not.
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

/// The holders of a run, as the list of an earlier run that has the same holders. Each occurrence of this run starts
/// `shift` words after the place in the list.
#[derive(Clone)]
pub(super) struct ShiftedHolders {
    pub holders: Rc<Holders>,
    pub shift: u32,
}

/// The holders that one thread has read, by the hash of their run or seed. The cache is emptied whenever it is full.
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
