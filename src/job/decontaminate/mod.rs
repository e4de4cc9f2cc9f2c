//! Drops the documents that hold an item of a benchmark.

mod evals;
mod layout;
mod leaves;
mod summary;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::dedup::Outcome;
use crate::analysis::Offsets;
use crate::context::Context;
use crate::error::Result;
use crate::io::input::{Input, Outbox};
use crate::io::sink::{PairWriter, VerdictSink};
use crate::record::{Alignment, Document, LazyDocument, Pair, Passage, PassageKind, Provenance, Row, Side, Verdict};
use crate::retrieve::leaks::{Item, Items, Leak, LeakedPart, Scanner};
pub use evals::DecontaminateSettings;
pub(crate) use evals::NamedBenchmark;
pub(crate) use summary::Findings;

/// Gives `sink` a verdict on every document, in input order, as `decontaminate` decides them.
///
/// A document that holds an item of a benchmark is a duplicate. Its pair has the best such item as the match, carries
/// both, and names the [`benchmark`](Pair::benchmark).
pub fn decontaminate(
    settings: DecontaminateSettings,
    input: Input,
    sink: impl VerdictSink,
    cx: &Context,
) -> Result<()> {
    decontaminate_with_summary(&settings, Vec::new(), input, sink, None, cx)
}

/// Like [`decontaminate`], and writes to `summary` how much of each benchmark was found. `in_memory` has further
/// benchmarks, each with its name.
pub(crate) fn decontaminate_with_summary(
    settings: &DecontaminateSettings,
    in_memory: Vec<NamedBenchmark>,
    input: Input,
    sink: impl VerdictSink,
    summary: Option<PairWriter>,
    cx: &Context,
) -> Result<()> {
    let (names, items) = settings.read_benchmarks(in_memory, cx)?;
    let (outcome, findings) = scan(&names, &items, input, (&sink, settings.with_docs), cx)?;
    let summary = summary.map(|summary| findings.write(&names, &items.all, summary, cx)).transpose()?;
    let documents = sink.prepare(&[&Pair::COLUMNS[..], &["benchmark"], &Pair::COVERAGE_COLUMNS].concat(), cx)?;
    summary.unwrap_or_default().and(documents).publish()?;
    outcome.report(settings.annotate, cx);
    Ok(())
}

/// Gives `sink` a verdict on every document, and does not finish it.
pub(crate) fn scan<S: VerdictSink>(
    names: &[String],
    items: &Items,
    input: Input,
    (sink, with_docs): (&S, bool),
    cx: &Context,
) -> Result<(Outcome, Findings)> {
    let found: Vec<_> = items.all.iter().map(|_| AtomicBool::new(false)).collect();
    let (documents, [kept, dropped]) =
        (names.iter().map(|_| AtomicU64::new(0)).collect::<Vec<_>>(), [0, 0].map(AtomicU64::new));
    let tally = input.open(cx)?.for_each_document(
        || (Scanner::new(items), String::new()),
        |(scanner, buffer), document, out: &mut Outbox<S::Batch>| {
            sink.check(document)?;
            let scanner = scanner.as_mut().map_err(|error| error.clone())?;
            let has_suspects = scanner.finds_suspects(document.spaced_text(buffer));
            let text = if has_suspects { document.text_value().text(buffer) } else { "" };
            let leaks = scanner.confirm(text, sink.needs_reasons())?;
            if leaks.is_empty() {
                kept.fetch_add(1, Relaxed);
                return sink
                    .push(&Verdict::kept(LazyDocument::Parsed(document), document.record.position), &mut out.batch);
            }
            dropped.fetch_add(1, Relaxed);
            leaks.iter().for_each(|leak| found[leak.item].store(true, Relaxed));
            let benchmarks = BTreeSet::from_iter(leaks.iter().map(|leak| items.all[leak.item].benchmark));
            benchmarks.into_iter().for_each(|benchmark| _ = documents[benchmark].fetch_add(1, Relaxed));
            let verdict = Verdict::kept(LazyDocument::Parsed(document), document.record.position);
            let verdict = Verdict { is_duplicate: true, cluster: None, ..verdict };
            if !sink.needs_reasons() {
                return sink.push(&verdict, &mut out.batch);
            }
            let leaked = LeakedDocument { document, offsets: Offsets::code_points(text), chars: text.chars().count() };
            for (at, leak) in leaks.iter().enumerate() {
                let item = &items.all[leak.item];
                leaked.with_pair(leak, item, &names[item.benchmark], |pair| match at {
                    0 => sink.push(&Verdict { reason: Some(pair), ..verdict }, &mut out.batch),
                    _ => sink.push_reason(&Pair { omits_query_doc: !with_docs, ..*pair }, &mut out.batch),
                })?;
                out.send_if_full()?;
            }
            Ok(())
        },
        |batch| sink.write(batch),
    )?;
    let findings = Findings {
        found: (0..found.len()).filter(|&item| found[item].load(Relaxed)).collect(),
        documents: documents.into_iter().map(AtomicU64::into_inner).collect(),
    };
    Ok((Outcome { read: tally.read, kept: kept.into_inner(), duplicates: dropped.into_inner() }, findings))
}

/// A document with leaks, and what the pairs of all of them need.
struct LeakedDocument<'a> {
    document: &'a Document<'a>,
    offsets: Offsets<'a>,
    chars: usize,
}

impl LeakedDocument<'_> {
    /// The pair carries both documents, since a leak is there to be looked at.
    fn with_pair(
        &self,
        leak: &Leak,
        item: &Item,
        benchmark: &str,
        then: impl FnOnce(&Pair) -> Result<()>,
    ) -> Result<()> {
        let title = Some(format!("{benchmark} {}", item.id.value().to_text()));
        let row = Row { id: Some(item.id.clone()), title, text: item.text().text, ..Row::default() };
        let in_item = Offsets::code_points(&row.text);
        let passage = |LeakedPart { bytes, score, kind }: &LeakedPart| {
            let ranges = [self.offsets.of_bytes(&bytes[0]), in_item.of_bytes(&bytes[1])];
            Passage::new(ranges, *kind, if *kind == PassageKind::Verbatim { 1.0 } else { *score })
        };
        let mut passages: Vec<_> = leak.parts.iter().map(passage).collect();
        passages.sort_by_key(|passage| passage.query_start);
        let alignment = Alignment::new(passages, [self.chars, row.text.chars().count()], Default::default());
        let measure = Some(match leak.parts[0].kind {
            PassageKind::Reworded => "the share of the question's names, numbers and rare words that is kept".into(),
            _ => "the share of the question or the answer that is unchanged".into(),
        });
        let (provenance, item) =
            (Provenance { measure, reason: Some(leak.reason), ..Provenance::default() }, row.document()?);
        let pair = Pair::new([Side::of(self.document, true), Side::of(&item, true)], Some(leak.score()));
        then(&Pair { benchmark: Some(benchmark), alignment: Some(&alignment), provenance: Some(&provenance), ..pair })
    }
}
