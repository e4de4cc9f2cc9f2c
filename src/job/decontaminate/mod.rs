//! Drops the documents that hold an item of a benchmark.

mod evals;
mod summary;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::dedup::Outcome;
use crate::align::Offsets;
use crate::context::{Context, count};
use crate::error::Result;
use crate::input::{Input, Outbox};
use crate::leaks::{Item, Items, Leak, Scanner};
use crate::record::{Alignment, Document, LazyDocument, Pair, Passage, PassageKind, Provenance, Row, Side, Verdict};
use crate::sink::{DocumentWriter, PairWriter, Sink, VerdictSink};
pub(crate) use evals::Evals;
pub(crate) use summary::{Findings, summary_writer};

pub(crate) fn decontaminate(
    evals: &Evals,
    input: Input,
    sink: DocumentWriter,
    summary: Option<PairWriter>,
    cx: &Context,
) -> Result<()> {
    let (names, items) = evals.read(cx)?;
    let (items, annotate) = (Items::new(items)?, sink.annotate);
    warn_of_wordless(&items, cx);
    let (outcome, findings) = scan(&names, &items, input, &sink, cx)?;
    summary.map_or(Ok(()), |summary| findings.write(&names, &items.all, summary, cx))?;
    sink.finish(&[&Pair::COLUMNS[..], &["benchmark"], &Pair::COVERAGE_COLUMNS].concat(), cx)?;
    outcome.report(annotate, cx);
    Ok(())
}

pub(crate) fn warn_of_wordless(items: &Items, cx: &Context) {
    if let wordless @ 1.. = items.wordless() {
        cx.warn(format_args!(
            "{} had no word in its question, and cannot be looked for",
            count(wordless as u64, "item")
        ));
    }
}

/// Gives `sink` a verdict on every document, and does not finish it.
pub(crate) fn scan<'s>(
    names: &[String],
    items: &Items,
    input: Input,
    sink: &DocumentWriter<'s>,
    cx: &Context,
) -> Result<(Outcome, Findings)> {
    let found: Vec<_> = items.all.iter().map(|_| AtomicBool::new(false)).collect();
    let (documents, [kept, dropped]) =
        (names.iter().map(|_| AtomicU64::new(0)).collect::<Vec<_>>(), [0, 0].map(AtomicU64::new));
    let tally = input.open(cx)?.for_each_document(
        || (Scanner::new(items), String::new()),
        |(scanner, buffer), document, out: &mut Outbox<<DocumentWriter<'s> as Sink>::Batch>| {
            sink.check(document)?;
            let scanner = scanner.as_mut().map_err(|error| error.clone())?;
            let suspects = scanner.suspects(document.spaced_text(buffer));
            let text = if suspects.is_empty() { "" } else { document.text_value().text(buffer) };
            let leaks = scanner.confirm(text, &suspects);
            if leaks.is_empty() {
                kept.fetch_add(1, Relaxed);
                return sink
                    .push(&Verdict::kept(LazyDocument::Parsed(document), document.record.position), &mut out.batch);
            }
            dropped.fetch_add(1, Relaxed);
            for (at, leak) in leaks.iter().enumerate() {
                let item = &items.all[leak.item];
                found[leak.item].store(true, Relaxed);
                let is_new = leaks[..at].iter().all(|before| items.all[before.item].benchmark != item.benchmark);
                documents[item.benchmark].fetch_add(is_new.into(), Relaxed);
                with_pair((document, text), leak, item, &names[item.benchmark], |pair| {
                    let verdict = Verdict::kept(LazyDocument::Parsed(document), document.record.position);
                    match at {
                        0 => sink.push(
                            &Verdict { is_duplicate: true, reason: Some(pair), cluster: None, ..verdict },
                            &mut out.batch,
                        ),
                        _ => sink.push_reason(pair, &mut out.batch),
                    }
                })?;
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

/// The pair carries both documents, since a leak is there to be looked at.
fn with_pair(
    (document, text): (&Document, &str),
    leak: &Leak,
    item: &Item,
    benchmark: &str,
    then: impl FnOnce(&Pair) -> Result<()>,
) -> Result<()> {
    let parts = [&item.question, &item.choices.join("\n"), &item.answer].map(String::clone);
    let whole = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
    let row = Row {
        id: Some(item.id.clone()),
        title: Some(format!("{benchmark} {}", item.id.value().to_text())),
        text: whole,
        ..Row::default()
    };
    let (texts, item) = ([text, &row.text], row.document()?);
    let ranges = [0, 1].map(|side| Offsets::code_points(texts[side]).of_bytes(&leak.bytes[side]));
    let passage =
        Passage::new(ranges, if leak.score == 1.0 { PassageKind::Verbatim } else { PassageKind::Edited }, leak.score);
    let alignment = Alignment::new(vec![passage], texts.map(|text| text.chars().count()), Default::default());
    let provenance =
        Provenance { measure: Some("the share of the question that is unchanged".into()), ..Provenance::default() };
    let pair = Pair::new([Side::of(document, true), Side::of(&item, true)], Some(leak.score));
    then(&Pair { benchmark: Some(benchmark), alignment: Some(&alignment), provenance: Some(&provenance), ..pair })
}
