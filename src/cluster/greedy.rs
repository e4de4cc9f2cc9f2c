//! The greedy verdicts of `dedup`, across a cluster. A document is dropped once one of its earlier matches is known to
//! be kept, and kept once all of them are known to be dropped. This computes the lexicographically first maximal
//! independent set of the graph of matches.
//!
//! For each match, a document sends a question to the piece of the earlier document, which answers as soon as it knows.
//! A chain of matches inside one piece is settled at once, and each link between two pieces takes one round.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use super::messages::{Inbox, Message, SentMessages};
use super::piece::DocumentPlace;
use super::sets::DocumentStub;
use super::verify::{Verified, verify};
use super::{ClusterJob, InputPiece, JoinJob};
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
struct EarlierMatch {
    stub: DocumentStub,
    /// The counts and the score. The hit's `doc` is unused here, since `stub` names the document.
    hit: Hit,
}

/// What is known so far of a document that has earlier matches. A document without earlier matches is kept, and needs
/// no such record.
#[derive(Serialize, Deserialize)]
struct OpenVerdict {
    place: DocumentPlace,
    /// The earlier matches, the best first.
    matches: Vec<EarlierMatch>,
    /// The number of matches for which it is not yet known whether they are kept.
    unanswered: usize,
    /// The index in `matches` of the best match that is known to be kept.
    best_kept: Option<usize>,
}

impl OpenVerdict {
    /// Whether the document is kept, or None while that is not yet known.
    fn is_kept(&self) -> Option<bool> {
        (self.best_kept.is_some() || self.unanswered == 0).then_some(self.best_kept.is_none())
    }
}

impl Message for OpenVerdict {
    const KIND: &str = "fates";
}

/// The message in which the document `from` asks whether the earlier document `about` is kept.
#[derive(Serialize, Deserialize)]
struct VerdictQuestion {
    about: DocumentPlace,
    from: DocumentPlace,
    /// The index of `about` among the matches of `from`.
    number: usize,
}

impl Message for VerdictQuestion {
    const KIND: &str = "questions";
}

#[derive(Serialize, Deserialize)]
struct VerdictAnswer {
    question: VerdictQuestion,
    is_kept: bool,
}

impl Message for VerdictAnswer {
    const KIND: &str = "answers";
}

impl ClusterJob {
    /// A step of `dedup` that runs once for each piece of the input. It compares each document's n-grams with those of
    /// its candidates, and for every earlier document that matches, asks that document's piece whether it is kept.
    pub(super) fn link(&self, join: &JoinJob, inbox: &Inbox, out: &mut SentMessages) -> Result<()> {
        let Verified { offered, queries } = verify(join.scoring()?, inbox)?;
        for (query, mut hits) in queries {
            hits.sort_unstable_by(Hit::best_first);
            let matches: Vec<_> =
                hits.into_iter().map(|hit| EarlierMatch { stub: offered[hit.doc as usize].clone(), hit }).collect();
            for (number, matched) in matches.iter().enumerate() {
                out.send(
                    matched.stub.place.piece,
                    &VerdictQuestion { about: matched.stub.place, from: query.place, number },
                );
            }
            out.send(
                inbox.address,
                &OpenVerdict { place: query.place, unanswered: matches.len(), matches, best_kept: None },
            );
        }
        Ok(())
    }

    /// The last step of `dedup`, which runs once for each piece of the input, and writes that piece's output file
    /// without the dropped documents.
    pub(super) fn keep(
        &self,
        settings: &DedupSettings,
        piece: &InputPiece,
        inbox: &Inbox,
        out: &mut SentMessages,
        cx: &Context,
    ) -> Result<()> {
        let (before, recipe) = (self.input_summary.records_before(piece.number), self.input_summary.recipe.as_deref());
        let reasons =
            Reasons::new(settings.scoring()?, recipe.map(str::parse).transpose()?, settings.identity.as_ref());
        let original = |mut verdict: OpenVerdict| {
            Some((before + u64::from(verdict.place.record), verdict.matches.swap_remove(verdict.best_kept?)))
        };
        let originals: BTreeMap<u64, EarlierMatch> = inbox.all()?.into_iter().filter_map(original).collect();
        let (input_summary, choice) = (&self.input_summary, &self.options.fields);
        self.write_shard(piece, out, |input, sink| {
            let (documents, with_docs) = (AtomicU64::new(0), settings.with_docs);
            let tally = input.open(cx)?.for_each_document(
                || (),
                |(), document, input::Outbox { batch, .. }| {
                    sink.check(document)?;
                    documents.fetch_add(1, Relaxed);
                    let kept = Verdict::kept(LazyDocument::Parsed(document), document.record.position);
                    let Some(EarlierMatch { stub, hit }) = originals.get(&kept.position) else {
                        return sink.push(&kept, batch);
                    };
                    let original = sink.needs_reasons().then(|| stub.document(input_summary, choice)).transpose()?;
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

/// Decides, for one piece of the input, as many of `dedup`'s verdicts as the answers in `inbox` allow. Each answer
/// tells whether an earlier document is kept. The step then answers other pieces' questions on whether this piece's
/// documents are kept, as far as that is known. The caller must repeat the step as long as any piece sends questions or
/// answers.
pub(super) fn settle(inbox: &Inbox, out: &mut SentMessages) -> Result<()> {
    let mut verdicts: BTreeMap<DocumentPlace, OpenVerdict> =
        inbox.all()?.into_iter().map(|verdict: OpenVerdict| (verdict.place, verdict)).collect();
    let (mut answers, mut waiting) =
        (inbox.all::<VerdictAnswer>()?, BTreeMap::<DocumentPlace, Vec<VerdictQuestion>>::new());
    inbox
        .all()?
        .into_iter()
        .for_each(|question: VerdictQuestion| waiting.entry(question.about).or_default().push(question));
    let mut changed: Vec<DocumentPlace> = waiting.keys().copied().collect();
    loop {
        for VerdictAnswer { question, is_kept } in answers.drain(..) {
            let verdict = verdicts.get_mut(&question.from).expect("only a document with a fate asks");
            verdict.unanswered -= 1;
            verdict.best_kept = verdict.best_kept.into_iter().chain(is_kept.then_some(question.number)).min();
            changed.push(question.from);
        }
        let Some(place) = changed.pop() else { break };
        let Some(is_kept) = verdicts.get(&place).map_or(Some(true), OpenVerdict::is_kept) else { continue };
        for question in waiting.remove(&place).unwrap_or_default() {
            match question.from.piece {
                piece if piece == inbox.address => answers.push(VerdictAnswer { question, is_kept }),
                piece => out.send(piece, &VerdictAnswer { question, is_kept }),
            }
        }
    }
    waiting.values().flatten().for_each(|question| out.send(inbox.address, question));
    verdicts.values().for_each(|verdict| out.send(inbox.address, verdict));
    Ok(())
}
