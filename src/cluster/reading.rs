//! The first step, which reads every piece, and the summary of the whole input that is made from its reports.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::leaks::Benchmarks;
use super::messages::{Inbox, Message, SentMessages};
use super::{ClusterJob, InputPiece, InputRole, Work};
use crate::context::{Context, Level};
use crate::error::{Error, Result};
use crate::io::input::{self, Tally};
use crate::io::sink::PairWriter;
use crate::job::dedup::Outcome;

/// The most distinct warnings that are passed on to the user. Each of thousands of pieces may have a warning.
const MAX_WARNINGS: usize = 10;

/// What reading one piece has found: its counts of records, and the facts that all pieces must agree on.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reading {
    pub tally: Tally,
    pub documents: u64,
    /// The recipe of the piece's n-grams. It is absent if the piece has no documents, or the job uses no n-grams.
    pub recipe: Option<String>,
    pub has_dates: bool,
}

/// The message in which a piece of the input tells the driver what its first reading has found.
#[derive(Serialize, Deserialize)]
struct PieceReport {
    piece: u32,
    /// What the reading has found, or the message for a bad record. The error travels as a value, since Spark would run
    /// a failed task again in vain.
    reading: Result<Reading, String>,
    warnings: Vec<String>,
}

impl Message for PieceReport {
    const KIND: &str = "report";
}

/// The facts about the whole input that later steps need. The driver makes them from the pieces' reports.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct InputSummary {
    /// For each piece, the number of records in the earlier pieces of the same input.
    records_before: Vec<u64>,
    /// The number of documents in the collection.
    pub(super) documents: u64,
    pub(super) recipe: Option<String>,
    /// Whether the values that `--keep` goes by are dates.
    pub(super) are_dates: bool,
    pub(super) benchmarks: Option<Benchmarks>,
}

impl InputSummary {
    pub(super) fn records_before(&self, piece: u32) -> u64 {
        self.records_before.get(piece as usize).copied().unwrap_or(0)
    }
}

impl ClusterJob {
    pub(super) fn read(&self, piece: &InputPiece, out: &mut SentMessages, cx: &Context) -> Result<()> {
        let warnings = Arc::new(Mutex::new(Vec::new()));
        let heard = warnings.clone();
        let cx = &cx.clone().with_listener(move |level, message| {
            heard.lock().extend((level == Level::Warning).then(|| message.to_owned()))
        });
        let reading = match &self.work {
            Work::Join(join) => self.read_sets(join, piece, out, cx),
            Work::Spans(settings) => self.read_runs(*settings, piece, out, cx),
            Work::Leaks(_) => self.input(piece).open(cx).and_then(|documents| {
                let tally =
                    documents.for_each_document(|| (), |(), _, _: &mut input::Outbox<Vec<()>>| Ok(()), |_| Ok(()))?;
                Ok(Reading { tally, ..Reading::default() })
            }),
        };
        let (reading, warnings) = (reading.map_err(|error| error.to_string()), std::mem::take(&mut *warnings.lock()));
        out.send(0, &PieceReport { piece: piece.number, reading, warnings });
        Ok(())
    }

    /// Sums up the reports of all pieces, which `inbox` holds. It fails, or warns, as the command would have while
    /// reading the same input.
    pub fn summarise_input(&self, inbox: &Inbox, cx: &Context) -> Result<InputSummary> {
        let (mut reports, mut input_summary, mut warnings) =
            (inbox.all::<PieceReport>()?, InputSummary::default(), Vec::new());
        reports.sort_by_key(|report| report.piece);
        let mut reports = reports.into_iter();
        for input in self.roles.chunk_by(|a, b| a == b) {
            let mut tally = Tally::default();
            for report in reports.by_ref().take(input.len()) {
                let reading = report.reading.map_err(Error::new)?;
                input_summary.records_before.push(tally.read);
                tally.add(reading.tally);
                input_summary.documents += if input[0] == InputRole::Collection { reading.documents } else { 0 };
                input_summary.are_dates |= reading.has_dates && input[0] == InputRole::Collection;
                match (&input_summary.recipe, reading.recipe) {
                    (Some(first), Some(other)) if *first != other => {
                        let advice = "give the flags with which the records were analysed";
                        return Err(Error::new(format!("recipes differ: \"{first}\" and \"{other}\"; {advice}")));
                    }
                    (_, recipe) => input_summary.recipe = input_summary.recipe.or(recipe),
                }
                for warning in report.warnings {
                    if warnings.len() < MAX_WARNINGS && !warnings.contains(&warning) {
                        cx.warn(&warning);
                        warnings.push(warning);
                    }
                }
            }
            tally.check_any_good()?.report("record", &self.options.fields, cx)?;
        }
        match &self.work {
            Work::Join(super::JoinJob::Pairs(_)) if input_summary.documents == 0 => {
                return Err(Error::new("no documents to search"));
            }
            Work::Leaks(evals) => input_summary.benchmarks = Some(Benchmarks::read(evals, cx)?),
            _ => {}
        }
        Ok(input_summary)
    }

    /// The driver's last step: adds up the pieces' counts of kept and dropped documents, and tells the user. For
    /// `decontaminate` it also writes the table of `--summary` to `summary`.
    pub fn conclude(&self, inbox: &Inbox, summary: Option<PairWriter>, cx: &Context) -> Result<()> {
        if let Some((benchmarks, writer)) = self.input_summary.benchmarks.as_ref().zip(summary) {
            benchmarks.summarise(inbox, writer, cx)?;
        }
        let add = |all: Outcome, some: Outcome| Outcome {
            read: all.read + some.read,
            kept: all.kept + some.kept,
            duplicates: all.duplicates + some.duplicates,
        };
        inbox.all()?.into_iter().fold(Outcome::default(), add).report(self.annotate, cx);
        Ok(())
    }
}
