//! The greedy verdicts of `dedup`, across a cluster. A document is dropped once one of its earlier matches is known to
//! be kept, and kept once all of them are known to be dropped. This computes the lexicographically first maximal
//! independent set of the graph of matches.
//!
//! For each match, a document sends a question to the piece of the earlier document, which answers as soon as it knows.
//! A chain of matches inside one piece is settled at once, and each link between two pieces takes one round.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::mail::{Inbox, Item, Outbox};
use super::piece::Place;
use super::sets::Card;
use super::verify::{Verified, verify};
use super::{ClusterJob, Join, Piece};
use crate::context::Context;
use crate::error::Result;
use crate::io::input;
use crate::io::sink::{Sink, VerdictSink};
use crate::job::DedupSettings;
use crate::job::dedup::{Outcome, Reasons};
use crate::record::{LazyDocument, Side, Verdict};
use crate::retrieve::sets::Hit;

/// An earlier document that a document matches.
#[derive(Serialize, Deserialize)]
struct Match {
    card: Card,
    /// The counts and the score. The hit's `doc` is unused here, since `card` names the document.
    hit: Hit,
}

/// What is known so far of a document that has earlier matches. A document without earlier matches is kept, and needs
/// no such record.
#[derive(Serialize, Deserialize)]
struct Fate {
    place: Place,
    /// The earlier matches, the best first.
    matches: Vec<Match>,
    /// The number of matches for which it is not yet known whether they are kept.
    unanswered: usize,
    /// The index in `matches` of the best match that is known to be kept.
    best_kept: Option<usize>,
}

impl Fate {
    /// Whether the document is kept, or None while that is not yet known.
    fn is_kept(&self) -> Option<bool> {
        (self.best_kept.is_some() || self.unanswered == 0).then_some(self.best_kept.is_none())
    }
}

impl Item for Fate {
    const KIND: &str = "fates";
}

/// The message in which the document `from` asks whether the earlier document `about` is kept.
#[derive(Serialize, Deserialize)]
struct Question {
    about: Place,
    from: Place,
    /// The index of `about` among the matches of `from`.
    number: usize,
}

impl Item for Question {
    const KIND: &str = "questions";
}

#[derive(Serialize, Deserialize)]
struct Answer {
    question: Question,
    is_kept: bool,
}

impl Item for Answer {
    const KIND: &str = "answers";
}

impl ClusterJob {
    /// The step at a piece that verifies its documents' candidates, and asks about every earlier match.
    pub(super) fn link(&self, join: &Join, inbox: &Inbox, out: &mut Outbox) -> Result<()> {
        let Verified { offered, queries } = verify(join.scoring()?, inbox)?;
        for (query, mut hits) in queries {
            hits.sort_unstable_by(Hit::best_first);
            let matches: Vec<_> =
                hits.into_iter().map(|hit| Match { card: offered[hit.doc as usize].clone(), hit }).collect();
            for (number, matched) in matches.iter().enumerate() {
                out.send(matched.card.place.piece, &Question { about: matched.card.place, from: query.place, number });
            }
            out.send(inbox.address, &Fate { place: query.place, unanswered: matches.len(), matches, best_kept: None });
        }
        Ok(())
    }

    /// The last step at a piece, which writes its shard without the dropped documents.
    pub(super) fn keep(
        &self,
        settings: &DedupSettings,
        piece: &Piece,
        inbox: &Inbox,
        out: &mut Outbox,
        cx: &Context,
    ) -> Result<()> {
        let (before, recipe) = (self.census.records_before(piece.number), self.census.recipe.as_deref());
        let reasons =
            Reasons::new(settings.scoring()?, recipe.map(str::parse).transpose()?, settings.identity.as_ref());
        let original =
            |mut fate: Fate| Some((before + u64::from(fate.place.record), fate.matches.swap_remove(fate.best_kept?)));
        let originals: BTreeMap<u64, Match> = inbox.all()?.into_iter().filter_map(original).collect();
        let (census, choice) = (&self.census, &self.options.fields);
        self.write_shard(piece, out, |input, sink| {
            let (documents, with_docs) = (AtomicU64::new(0), settings.with_docs);
            let tally = input.open(cx)?.for_each_document(
                || (),
                |(), document, input::Outbox { batch, .. }| {
                    sink.check(document)?;
                    documents.fetch_add(1, Relaxed);
                    let kept = Verdict::kept(LazyDocument::Parsed(document), document.record.position);
                    let Some(Match { card, hit }) = originals.get(&kept.position) else {
                        return sink.push(&kept, batch);
                    };
                    let original = sink.needs_reasons().then(|| card.document(census, choice)).transpose()?;
                    let reason = original
                        .as_ref()
                        .map(|original| reasons.pair(*hit, [document, original].map(|side| Side::of(side, with_docs))));
                    let cluster = original.as_ref().map(|original| original.record.position);
                    sink.push(&Verdict { is_duplicate: true, reason: reason.as_ref(), cluster, ..kept }, batch)
                },
                |batch| sink.write(batch),
            )?;
            sink.finish(&[], cx)?;
            let duplicates = originals.len() as u64;
            Ok(Outcome { read: tally.read, kept: documents.into_inner() - duplicates, duplicates })
        })
    }
}

/// One round at a piece: takes in the answers, and answers the questions that can be answered now. The caller must run
/// another round as long as any piece sends questions or answers.
pub(super) fn settle(inbox: &Inbox, out: &mut Outbox) -> Result<()> {
    let mut fates: BTreeMap<Place, Fate> = inbox.all()?.into_iter().map(|fate: Fate| (fate.place, fate)).collect();
    let (mut answers, mut waiting) = (inbox.all::<Answer>()?, BTreeMap::<Place, Vec<Question>>::new());
    inbox.all()?.into_iter().for_each(|question: Question| waiting.entry(question.about).or_default().push(question));
    let mut changed: Vec<Place> = waiting.keys().copied().collect();
    loop {
        for Answer { question, is_kept } in answers.drain(..) {
            let fate = fates.get_mut(&question.from).expect("only a document with a fate asks");
            fate.unanswered -= 1;
            fate.best_kept = fate.best_kept.into_iter().chain(is_kept.then_some(question.number)).min();
            changed.push(question.from);
        }
        let Some(place) = changed.pop() else { break };
        let Some(is_kept) = fates.get(&place).map_or(Some(true), Fate::is_kept) else { continue };
        for question in waiting.remove(&place).unwrap_or_default() {
            match question.from.piece {
                piece if piece == inbox.address => answers.push(Answer { question, is_kept }),
                piece => out.send(piece, &Answer { question, is_kept }),
            }
        }
    }
    waiting.values().flatten().for_each(|question| out.send(inbox.address, question));
    fates.values().for_each(|fate| out.send(inbox.address, fate));
    Ok(())
}
