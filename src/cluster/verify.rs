//! Checks candidates on their whole sets, at the query's piece, and writes the pairs.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::ClusterJob;
use super::candidates::{CandidatePair, SharedSet};
use super::messages::{Inbox, Message, SentMessages};
use super::piece::DocumentPlace;
use super::sets::DocumentStub;
use crate::error::Result;
use crate::index::Doc;
use crate::io::sink::{PairSink, PairWriter, Sink};
use crate::job::dedup::identical;
use crate::job::{Output, SearchSettings};
use crate::record::{Document, Side};
use crate::retrieve::filter::PairJudge;
use crate::retrieve::sets::{Hit, Matches, RecentValues, Scoring, Selection};

/// The ratio of lengths above which two sorted sets are intersected by binary search in the longer set, and not by
/// merging.
const LOPSIDED: usize = 12;

/// The message that carries a possible match's n-gram set to another piece of the input, with the queries in that piece
/// that it may match. Each query comes with whether its text is known to be identical to the match's.
#[derive(Serialize, Deserialize)]
struct Offer(SharedSet, Vec<(DocumentPlace, bool)>);

impl Message for Offer {
    const KIND: &str = "offers";
}

/// The verified matches of the queries in one piece of the input.
pub(super) struct Verified {
    /// The possible matches whose sets were sent to this piece, in input order. A hit's `doc` is an index into this
    /// list.
    pub offered: Vec<DocumentStub>,
    /// The queries that have hits, in input order, each with its hits.
    pub queries: Vec<(DocumentStub, Vec<Hit>)>,
}

fn by_place(inbox: &Inbox) -> Result<FxHashMap<DocumentPlace, SharedSet>> {
    Ok(inbox.all()?.into_iter().map(|set: SharedSet| (set.stub.place, set)).collect())
}

/// A step that runs once for each piece of the input. It sends the n-gram set of each of its documents to the pieces
/// that have a query which the document may match.
pub(super) fn offer(inbox: &Inbox, out: &mut SentMessages) -> Result<()> {
    let (sets, mut candidates) = (by_place(inbox)?, inbox.all::<CandidatePair>()?);
    candidates.sort_unstable();
    candidates.dedup();
    for some in candidates.chunk_by(|a, b| (a.matched, a.query.piece) == (b.matched, b.query.piece)) {
        let queries = some.iter().map(|candidate| (candidate.query, candidate.is_identical)).collect();
        out.send(some[0].query.piece, &Offer(sets[&some[0].matched].clone(), queries));
    }
    Ok(())
}

/// Scores each candidate pair whose query is in this piece of the input, by comparing the two whole sets of n-grams,
/// and keeps the pairs that meet the threshold.
pub(super) fn verify(scoring: Scoring, inbox: &Inbox) -> Result<Verified> {
    let (sets, mut offers, mut found) =
        (by_place(inbox)?, inbox.all::<Offer>()?, BTreeMap::<DocumentPlace, Vec<Hit>>::new());
    offers.sort_unstable_by_key(|offer| offer.0.stub.place);
    for (doc, Offer(theirs, queries)) in (0..).zip(&offers) {
        for &(query, is_identical) in queries {
            let own = &sets[&query];
            let hit = match is_identical {
                true => Some(identical(doc)),
                false => weakest_part(scoring, own, theirs).map(|hit| Hit { doc, ..hit }),
            };
            hit.inspect(|&hit| found.entry(query).or_default().push(hit));
        }
    }
    Ok(Verified {
        offered: offers.into_iter().map(|offer| offer.0.stub).collect(),
        queries: found.into_iter().map(|(query, hits)| (sets[&query].stub.clone(), hits)).collect(),
    })
}

/// Compares two documents field by field, or message by message. Returns the hit of the part with the lowest score, or
/// None if some part misses the threshold.
fn weakest_part(scoring: Scoring, query: &SharedSet, matched: &SharedSet) -> Option<Hit> {
    let counterparts = query.parts.iter().zip(&matched.parts).zip(0..);
    let scored = counterparts.filter(|((own, theirs), _)| own.size >= scoring.min_shared || own.key != theirs.key);
    let hits = scored
        .map(|((own, theirs), at)| scoring.judge(at, count_common(&own.shared, &theirs.shared), own.size, theirs.size));
    hits.collect::<Option<Vec<_>>>()?.into_iter().reduce(Hit::weaker)
}

fn count_common(a: &[u64], b: &[u64]) -> u32 {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if short.len() * LOPSIDED < long.len() {
        return short.iter().filter(|ngram| long.binary_search(ngram).is_ok()).count() as u32;
    }
    let (mut i, mut j, mut common) = (0, 0, 0);
    while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
        (i, j, common) = (i + usize::from(x <= y), j + usize::from(y <= x), common + u32::from(x == y));
    }
    common
}

impl Matches for Vec<Document<'_>> {
    fn side(&mut self, doc: Doc, with_document: bool) -> Result<Side<'_>> {
        Ok(Side::of(&self[doc as usize], with_document))
    }
}

impl ClusterJob {
    pub(super) fn pairs(&self, settings: &SearchSettings, inbox: &Inbox, out: &mut SentMessages) -> Result<()> {
        let (scoring, judge) = (settings.scoring()?, PairJudge::new(settings.filter()));
        let (provenance, mut lines) = (self.provenance(scoring)?.filter(|_| settings.with_docs), Vec::new());
        let selection = Selection { judge: &judge, provenance: provenance.as_ref() };
        let (writer, mut batch) = (PairWriter::JsonLines(Output::writer(&mut lines)), Default::default());
        let (Verified { offered, queries }, input_summary, choice) =
            (verify(scoring, inbox)?, &self.input_summary, &self.options.fields);
        let mut matches =
            offered.iter().map(|stub| stub.document(input_summary, choice)).collect::<Result<Vec<_>>>()?;
        let mut values = RecentValues::default();
        for (stub, mut hits) in queries {
            let query = stub.document(input_summary, choice)?;
            selection.each_pair(Side::of(&query, true), &mut hits, &mut matches, &mut values, |pair| {
                writer.push(pair, &mut batch)
            })?;
        }
        writer.write(batch)?;
        drop(writer);
        out.send_lines(inbox.address, lines);
        Ok(())
    }
}
