//! Matches records whose text is in parts: each part must meet the threshold against its counterpart.
//!
//! Every part is a document of its own in the posting lists. A record searches with only one of its parts, the
//! *anchor*, which is the part with the shortest lists. Each candidate's other parts are then checked by probing their
//! lists. The lists of a system prompt that all records share are therefore never walked.

use std::ops::Range;
use std::sync::Arc;

use super::counter::OverlapCounter;
use super::list::List;
use super::query::{CountQuery, Hits, Sizes};
use super::{Hit, Scoring};
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, DocumentSegment, IndexWriter, OnDuplicate, Sections};
use crate::record::ResolvedRecipe;

/// Which record each *part* belongs to. A part is one field or message of a record's text, which `dedup` compares by
/// itself. Records and parts are both numbered from 0, in input order.
///
/// The tables stay empty while no record has several parts, since the two numbers are then the same.
#[derive(Default)]
pub(crate) struct Parts {
    records: usize,
    /// For each record, 1 more than the number of its last part.
    ends: Vec<Doc>,
    record_of: Vec<Doc>,
    /// The hash of each part's text, by which a part with too few n-grams is compared.
    keys: Vec<u64>,
}

impl Parts {
    /// Adds a record, given the hash of each part's text.
    pub fn push(&mut self, keys: &[u64]) {
        let record = self.records as Doc;
        if keys.len() > 1 && self.ends.is_empty() {
            (self.ends, self.record_of) = ((1..=record).collect(), (0..record).collect());
            self.keys = vec![0; self.records];
        }
        if keys.len() > 1 || !self.ends.is_empty() {
            self.keys.extend_from_slice(keys);
            self.record_of.resize(self.keys.len(), record);
            self.ends.push(self.keys.len() as Doc);
        }
        self.records += 1;
    }

    pub fn records(&self) -> usize {
        self.records
    }

    /// The numbers of a record's parts.
    #[inline]
    pub fn of(&self, record: Doc) -> Range<Doc> {
        let Some(&end) = self.ends.get(record as usize) else { return record..record + 1 };
        record.checked_sub(1).map_or(0, |before| self.ends[before as usize])..end
    }

    #[inline]
    pub fn record_of(&self, part: Doc) -> Doc {
        self.record_of.get(part as usize).copied().unwrap_or(part)
    }

    #[inline]
    pub(super) fn starts_record(&self, part: Doc) -> bool {
        self.of(self.record_of(part)).start == part
    }

    pub(super) fn key(&self, part: Doc) -> u64 {
        self.keys.get(part as usize).copied().unwrap_or(0)
    }
}

/// One part of the record that is the query: its number of n-grams, the hash of its text, and its posting lists.
pub(super) struct QueryPart<L> {
    pub size: u32,
    pub key: u64,
    pub lists: Vec<L>,
}

/// Fills `found` with a hit for each record whose every part (field or message) matches the corresponding part of
/// `query`. A hit's `doc` is the matched record's weakest part: the first part with the lowest score. `base` has the
/// settings of the search. Its `is_wanted` is asked about records, and its `size` is unused.
pub(super) fn search_parts<L: List>(
    query: &mut [QueryPart<L>],
    base: CountQuery,
    parts: &Parts,
    size_of: impl Sizes,
    counter: &mut OverlapCounter,
    found: &mut Hits,
) -> Result<()> {
    let (scoring, count) = (base.scoring, query.len());
    let steps = |&at: &usize| if count > 1 { query[at].lists.iter().map(|list| list.len()).sum() } else { 0_usize };
    found.clear();
    let Some(anchor) = (0..count).filter(|&at| query[at].size >= scoring.min_shared).min_by_key(steps) else {
        return Ok(());
    };
    let is_wanted = &|part: Doc| {
        let (record, anchor) = (parts.record_of(part), anchor as Doc);
        parts.of(record).len() == count && parts.of(record).start + anchor == part && (base.is_wanted)(record)
    };
    counter.search(
        CountQuery { size: query[anchor].size, is_wanted, ..base },
        &mut query[anchor].lists,
        size_of,
        found,
    )?;
    if count == 1 {
        return Ok(());
    }
    'candidates: for candidate in std::mem::take(&mut found.hits) {
        let mut weakest = candidate;
        for (own, theirs) in query.iter().zip(candidate.doc - anchor as Doc..).filter(|pair| pair.1 != candidate.doc) {
            if own.size < scoring.min_shared && own.key == parts.key(theirs) {
                continue;
            }
            let shared = own.lists.iter().filter(|list| list.has(theirs)).map(|list| list.weight()).sum();
            let Some(hit) = scoring.judge(theirs, shared, own.size, size_of(theirs)?) else { continue 'candidates };
            weakest = Hit::weaker(weakest, hit);
        }
        found.hits.push(weakest);
    }
    Ok(())
}

/// The hashes of a part's n-grams, less the boilerplate, and the hash of the part's text.
pub(crate) type PartSet = (Vec<u64>, u64);

/// Builds a [`PartIndex`].
pub(crate) struct PartIndexWriter {
    writer: IndexWriter,
    parts: Parts,
    docs: Vec<Doc>,
}

impl PartIndexWriter {
    pub fn new(recipe: &ResolvedRecipe, cx: &Context) -> Result<Self> {
        let writer = IndexWriter::new(recipe.clone(), Sections::default(), OnDuplicate::Keep, cx)?;
        Ok(Self { writer, parts: Parts::default(), docs: Vec::new() })
    }

    /// Adds the record that has the number `doc` in its corpus, given the n-grams and the text's hash of each of its
    /// parts. Records must come in rising order.
    pub fn add(&mut self, doc: Doc, sets: &[PartSet]) -> Result<()> {
        self.docs.push(doc);
        self.parts.push(&Vec::from_iter(sets.iter().map(|set| set.1)));
        sets.iter().try_for_each(|(hashes, _)| self.writer.add_set(hashes))
    }

    pub fn finish(self) -> Result<PartIndex> {
        Ok(PartIndex {
            index: self.writer.finish("the parts", false)?.index.segments.remove(0),
            parts: self.parts,
            docs: self.docs,
        })
    }
}

/// A temporary index of the separate fields or messages (parts) of those documents of a corpus that have several. It is
/// needed because a stored index knows only whole texts.
pub(crate) struct PartIndex {
    index: Arc<DocumentSegment>,
    parts: Parts,
    /// For each record of this index, its number in the corpus.
    docs: Vec<Doc>,
}

/// One thread's buffers for a [`PartIndex`].
pub(crate) struct PartSearcher(OverlapCounter, Hits);

impl PartIndex {
    /// Whether the document `doc` of the corpus has several parts, and so is in this index.
    pub fn has(&self, doc: Doc) -> bool {
        self.docs.binary_search(&doc).is_ok()
    }

    pub fn searcher(&self, cx: &Context) -> PartSearcher {
        PartSearcher(OverlapCounter::new(self.index.documents() as usize, cx.cache_bytes()), Hits::default())
    }

    /// The best match, part by part, of a record whose parts have these `sets` of n-grams. The hit names the document
    /// by its number in the corpus. None if no document meets the threshold in every part.
    pub fn best_match(
        &self,
        sets: &[PartSet],
        scoring: Scoring,
        PartSearcher(counter, found): &mut PartSearcher,
    ) -> Result<Option<Hit>> {
        let mut query = Vec::new();
        for (hashes, key) in sets {
            let mut lists = Vec::new();
            self.index.look_up(hashes, |list| lists.push(list))?;
            query.push(QueryPart { size: hashes.len() as u32, key: *key, lists });
        }
        let least_size = self.index.least_size();
        let base = CountQuery { scoring, size: 0, least_size, best: None, first: 0, is_wanted: &|_| true };
        search_parts(&mut query, base, &self.parts, |part| self.index.size(part), counter, found)?;
        let in_corpus = |hit: &Hit| Hit { doc: self.docs[self.parts.record_of(hit.doc) as usize], ..*hit };
        Ok(found.hits.iter().map(in_corpus).min_by(Hit::best_first))
    }
}
