//! Checks candidates on their whole sets, at the query's piece, and writes the pairs.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::candidates::{Candidate, SharedSet};
use super::mail::{Inbox, Item, Outbox};
use super::piece::Place;
use super::sets::Card;
use super::{ClusterJob, Join};
use crate::error::Result;
use crate::job::Output;
use crate::job::SearchSettings;
use crate::job::dedup::identical;
use crate::record::{Pair, Side};
use crate::search::{Hit, PairJudge, Scoring};
use crate::sink::{PairSink, PairWriter, Sink};

/// A possible match, for those of one piece's queries that it has met. Each tells whether it is identical.
#[derive(Serialize, Deserialize)]
struct Offer(SharedSet, Vec<(Place, bool)>);

impl Item for Offer {
    const KIND: &str = "offers";
}

#[derive(Serialize, Deserialize)]
pub(super) struct Match {
    pub card: Card,
    /// Its `doc` means nothing here.
    pub hit: Hit,
}

impl Match {
    pub fn best_first(&self, other: &Self) -> std::cmp::Ordering {
        self.hit.best_first(&other.hit).then(self.card.place.cmp(&other.card.place))
    }
}

fn by_place(inbox: &Inbox) -> Result<FxHashMap<Place, SharedSet>> {
    Ok(inbox.all()?.into_iter().map(|set: SharedSet| (set.card.place, set)).collect())
}

pub(super) fn offer(inbox: &Inbox, out: &mut Outbox) -> Result<()> {
    let (sets, mut candidates) = (by_place(inbox)?, inbox.all::<Candidate>()?);
    candidates.sort_unstable();
    candidates.dedup();
    for some in candidates.chunk_by(|a, b| (a.matched, a.query.piece) == (b.matched, b.query.piece)) {
        let queries = some.iter().map(|candidate| (candidate.query, candidate.is_identical)).collect();
        out.send(some[0].query.piece, &Offer(sets[&some[0].matched].clone(), queries));
    }
    Ok(())
}

/// The piece's queries that have matches, in input order, with those matches, best first.
pub(super) fn matches(scoring: Scoring, inbox: &Inbox) -> Result<Vec<(Card, Vec<Match>)>> {
    let (sets, mut found) = (by_place(inbox)?, std::collections::BTreeMap::<Place, Vec<Match>>::new());
    for Offer(theirs, queries) in inbox.all()? {
        for (query, is_identical) in queries {
            let own = &sets[&query];
            let hit = match is_identical {
                true => Some(identical(0)),
                false => scoring.judge(0, count_common(&own.shared, &theirs.shared), own.size, theirs.size),
            };
            hit.inspect(|&hit| found.entry(query).or_default().push(Match { card: theirs.card.clone(), hit }));
        }
    }
    found.values_mut().for_each(|matches| matches.sort_by(Match::best_first));
    Ok(found.into_iter().map(|(query, matches)| (sets[&query].card.clone(), matches)).collect())
}

fn count_common(a: &[u64], b: &[u64]) -> u32 {
    let (mut i, mut j, mut common) = (0, 0, 0);
    while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
        (i, j, common) = (i + usize::from(x <= y), j + usize::from(y <= x), common + u32::from(x == y));
    }
    common
}

impl ClusterJob {
    pub(super) fn pairs(&self, join: &Join, settings: &SearchSettings, inbox: &Inbox, out: &mut Outbox) -> Result<()> {
        let (scoring, judge) = (join.scoring()?, PairJudge::new(settings.filter.clone()));
        let (provenance, mut lines) = (self.provenance(scoring)?.filter(|_| settings.with_docs), Vec::new());
        let (writer, mut batch) = (PairWriter::JsonLines(Output::writer(&mut lines)), Default::default());
        for (card, matches) in matches(scoring, inbox)? {
            let query = card.document(&self.census, &self.options.fields)?;
            let (own, mut room) = (judge.values(query.id_value(), &query)?, settings.best.unwrap_or(usize::MAX));
            for Match { card, hit } in matches {
                let matched = card.document(&self.census, &self.options.fields)?;
                let (theirs, ids) =
                    (judge.values(matched.id_value(), &matched)?, [query.id_value(), matched.id_value()]);
                if room > 0 && judge.allows([&own, &theirs]) && !judge.skips(ids, false) {
                    let sides = [&query, &matched].map(|document| Side::of(document, settings.with_docs));
                    writer.push(
                        &Pair { copied: judge.copied([&own, &theirs]), ..hit.pair(sides, provenance.as_ref()) },
                        &mut batch,
                    )?;
                    room -= 1;
                }
            }
        }
        writer.write(batch)?;
        drop(writer);
        out.send_lines(inbox.address, lines);
        Ok(())
    }
}
