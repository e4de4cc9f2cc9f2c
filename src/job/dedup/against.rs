//! Finds documents that repeat one in an index.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::identity::Reasons;
use super::known::Known;
use super::{DedupSettings, Outcome};
use crate::context::Context;
use crate::corpus::CorpusCursor;
use crate::error::Result;
use crate::io::input::{Input, Outbox};
use crate::io::sink::VerdictSink;
use crate::job::collection::{Collection, Loader, Searched, read_boilerplate, warn_of_short_documents};
use crate::record::{LazyDocument, Side, Verdict};
use crate::retrieve::sets::{Measure, Scoring};

pub(super) fn indexes<S: VerdictSink>(
    DedupSettings { analysis, ignore, max_df, with_docs, .. }: DedupSettings,
    scoring: Scoring,
    against: Input,
    input: Input,
    sink: &S,
    cx: &Context,
) -> Result<Outcome> {
    // Texts in parts, and texts with too few n-grams, are compared by the documents themselves.
    let loader = Loader { searched: Searched::Sets(&analysis), keep_documents: true, allow_empty: false };
    let (corpus, _) = loader.load(Collection::open(against, cx)?, cx)?;
    if with_docs {
        corpus.need_documents("--with-docs")?;
    }
    warn_of_short_documents(&corpus, scoring.measure, cx);
    let known = Known::new(
        &corpus,
        scoring,
        read_boilerplate(ignore, max_df, &corpus.recipe, corpus.documents(), cx)?,
        None,
        cx,
    )?;
    let (reasons, [kept, duplicates]) =
        (Reasons::new(scoring, Some(corpus.recipe.recipe), None), [0, 0].map(AtomicU64::new));
    let tally = input.open(cx)?.for_each_document(
        || (known.searcher(), CorpusCursor::default()),
        |(searcher, cursor), document, out: &mut Outbox<S::Batch>| {
            sink.check(document)?;
            let verdict = Verdict::kept(LazyDocument::Parsed(document), document.record.position);
            let Some(hit) = searcher.best_match(document)? else {
                kept.fetch_add(1, Relaxed);
                return sink.push(&verdict, &mut out.batch);
            };
            duplicates.fetch_add(1, Relaxed);
            let sides = [Side::of(document, with_docs), corpus.side(hit.doc, with_docs.then_some(cursor))?];
            let reason = reasons.pair(hit, sides);
            sink.push(&Verdict { is_duplicate: true, reason: Some(&reason), cluster: None, ..verdict }, &mut out.batch)
        },
        |batch| corpus.check_unchanged().and_then(|()| sink.write(batch)),
    )?;
    corpus.recipe.report(cx);
    if scoring.measure != Measure::Reverse {
        cx.note("this compares whole documents; to find benchmark items inside longer ones, use decontaminate");
    }
    Ok(Outcome { read: tally.read, kept: kept.into_inner(), duplicates: duplicates.into_inner() })
}
