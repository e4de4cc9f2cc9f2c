//! Which documents the flags of `passages` let a query be paired with, and which of those come first.

use std::cell::RefCell;
use std::ops::Range;

use crate::corpus::{Corpus, CorpusCursor};
use crate::error::Result;
use crate::index::Doc;
use crate::record::Moment;
use crate::retrieve::filter::{FieldValues, PairFilter, PairJudge, Refusal};
use crate::retrieve::passages::{DocumentCache, Partners, Rank};

/// Set in the rank of a fellow query, so that the documents that were given as sources come first.
const FELLOW: Rank = 1 << 63;
/// The rank of a document without a date, when documents rank by date.
const UNDATED: Rank = FELLOW - 2;

/// What is the same for all queries.
pub(super) struct PairRules<'a> {
    corpus: &'a Corpus,
    judge: &'a PairJudge,
    /// With `--self`, the documents before this one are queries, and the others only sources. Otherwise 0.
    pub fellows: Doc,
    values: DocumentCache<FieldValues>,
}

impl<'a> PairRules<'a> {
    pub fn new(corpus: &'a Corpus, judge: &'a PairJudge, fellows: Doc) -> Self {
        Self { corpus, judge, fellows, values: DocumentCache::new(corpus.documents()) }
    }

    /// The part of a rank that orders a query's candidates before their shared words do.
    pub fn group_of(&self, rank: Rank) -> Rank {
        if self.judge.filter.earlier.is_some() { rank } else { rank & FELLOW }
    }

    /// The fields of a document of the corpus, if the filter looks at fields.
    pub fn values(&self, doc: Doc, cursor: &RefCell<CorpusCursor>) -> Result<Option<&FieldValues>> {
        let corpus = self.corpus;
        let read = || self.judge.values(corpus.side(doc, None)?.id, &corpus.document(doc, &mut cursor.borrow_mut())?);
        self.judge.filter.flag_with_fields().map(|_| self.values.get_or_make(doc, read)).transpose()
    }
}

/// Which documents the flags let one query be paired with.
pub(super) struct QueryPartners<'q> {
    pub rules: &'q PairRules<'q>,
    /// The query's number, if it is a document of the corpus.
    pub doc: Option<Doc>,
    pub values: Option<&'q FieldValues>,
    /// Whether the query's pairs with other documents are the mirror images of their pairs with the query.
    pub is_symmetric: bool,
    /// Whether quotations are left out, so that a document with quotations is no mirror image.
    pub skips_quoted: bool,
    pub cursor: &'q RefCell<CorpusCursor>,
}

impl QueryPartners<'_> {
    /// The flag that leaves out the pair of the query and `doc`, or with `is_reversed` the pair the other way round.
    pub fn refusal(&self, doc: Doc, is_reversed: bool) -> Result<Option<Refusal>> {
        let values = self.values.zip(self.rules.values(doc, self.cursor)?);
        Ok(values.and_then(|(ours, theirs)| {
            self.rules.judge.refusal(if is_reversed { [theirs, ours] } else { [ours, theirs] })
        }))
    }

    /// Whether one pair of the query and `doc` stands for both ways round, unless `doc` has quotations.
    pub fn may_stand_for_both(&self, doc: Doc) -> Result<bool> {
        Ok(self.is_symmetric && doc < self.rules.fellows && self.refusal(doc, true)?.is_none())
    }

    /// Whether the query is the query of a pair that stands for both ways round. Of two documents with the same date,
    /// that is the later in the input. Without dates it is the earlier.
    pub fn leads(&self, doc: Doc) -> bool {
        (self.doc > Some(doc)) == self.rules.judge.filter.earlier.is_some()
    }
}

fn rank_of_date(moment: Moment) -> Rank {
    moment.saturating_add(1 << 61).clamp(0, UNDATED as Moment - 1) as Rank
}

impl Partners for QueryPartners<'_> {
    fn rank(&self, doc: Doc) -> Result<Rank> {
        let within_group = match self.rules.judge.filter.earlier {
            Some(_) => self
                .rules
                .values(doc, self.cursor)?
                .and_then(|values| values.date)
                .map_or(UNDATED, |date| rank_of_date(date.start)),
            None => doc.into(),
        };
        Ok(within_group | if doc < self.rules.fellows { FELLOW } else { 0 })
    }

    fn ranks(&self) -> [Range<Rank>; 2] {
        let PairFilter { earlier, within, .. } = &self.rules.judge.filter;
        let given = match self.values.and_then(|values| values.date) {
            Some(date) => {
                within.map_or(0, |within| rank_of_date(date.start.saturating_sub(within)))..rank_of_date(date.end)
            }
            None if earlier.is_some() => 0..0,
            None => 0..UNDATED,
        };
        let first_fellow = self.doc.filter(|_| self.is_one_way()).map_or(given.start, |own| Rank::from(own) + 1);
        [given.clone(), FELLOW | first_fellow..FELLOW | given.end]
    }

    fn accepts(&self, doc: Doc) -> Result<bool> {
        Ok(self.refusal(doc, false)?.is_none())
    }

    fn may_align(&self, doc: Doc) -> Result<bool> {
        Ok(self.accepts(doc)? && (self.skips_quoted || self.leads(doc) || !self.may_stand_for_both(doc)?))
    }

    fn is_one_way(&self) -> bool {
        self.is_symmetric && self.rules.judge.filter.earlier.is_none()
    }
}
