//! Decides for every document whether it repeats one that is kept, or one in an index.

mod hold;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use self::hold::{HeldInput, hold};
use super::collection::{Loader, read_boilerplate, warn_of_short_documents};
use super::{AnalysisSettings, Context, Input, Pair, Verdict};
use crate::error::{Error, Result};
use crate::index::Doc;
use crate::input::Outbox;
use crate::parallel::emit_if_full;
use crate::record::{LazyDocument, NgramMaker, Side};
use crate::search::{CorpusCursor, Finder, Hit, MaxDf, Measure, Overlaps, Scoring, drop_duplicates};
use crate::sink::VerdictSink;

/// The settings of [`dedup`].
#[non_exhaustive]
pub struct DedupSettings {
    /// How text becomes n-grams.
    pub analysis: AnalysisSettings,
    /// How a pair is scored. [`Measure::Reverse`] needs `against`.
    pub measure: Measure,
    /// The lowest score that makes a duplicate, from 0 to 1.
    pub threshold: f64,
    /// Which of several copies to keep.
    pub keep: Keep,
    /// Indexes or documents. What matches them is a duplicate, and the input is not compared with itself.
    pub against: Option<Input>,
    /// Documents whose n-grams count on neither side of a score.
    pub ignore: Option<Input>,
    pub(crate) max_df: Option<MaxDf>,
    pub(crate) min_shared: u32,
    pub(crate) with_docs: bool,
    /// Whether the closing note calls duplicates marked, and not dropped.
    pub(crate) annotate: bool,
}

/// Which of several copies to keep.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Keep {
    /// The first in the input.
    First,
    /// The one with the most characters of text, and of those the first.
    Longest,
}

impl Default for DedupSettings {
    fn default() -> Self {
        Self {
            analysis: AnalysisSettings::default(),
            measure: Measure::Jaccard,
            threshold: 0.8,
            keep: Keep::First,
            against: None,
            ignore: None,
            max_df: None,
            min_shared: 1,
            with_docs: false,
            annotate: false,
        }
    }
}

/// How many records were read, and what became of those that were documents.
struct Outcome {
    read: u64,
    kept: u64,
    duplicates: u64,
}

/// Gives `sink` a verdict on every document, in input order, as `dedup` decides them.
pub fn dedup(mut settings: DedupSettings, input: Input, sink: impl VerdictSink, cx: &Context) -> Result<()> {
    let scoring = Scoring::new(settings.measure, settings.threshold, settings.min_shared)?;
    let fate = if settings.annotate { "marked" } else { "dropped" };
    let Outcome { read, kept, duplicates } = match settings.against.take() {
        Some(against) => against_indexes(settings, scoring, against, input, &sink, cx)?,
        None if scoring.measure == Measure::Reverse => {
            return Err(Error::usage(
                "--measure reverse needs --against; to drop what is inside a kept document, use containment",
            ));
        }
        None => among_themselves(settings, scoring, input, &sink, &cx.within_budget())?,
    };
    sink.finish([Pair::COLUMNS, Pair::NGRAM_COLUMNS].as_flattened(), cx)?;
    cx.note(format_args!("read {read} = kept {kept} + {fate} {duplicates} + skipped {}", read - kept - duplicates));
    Ok(())
}

fn against_indexes<S: VerdictSink>(
    DedupSettings { analysis, ignore, max_df, with_docs, .. }: DedupSettings,
    scoring: Scoring,
    against: Input,
    input: Input,
    sink: &S,
    cx: &Context,
) -> Result<Outcome> {
    let loader = Loader { analysis: &analysis, keep_documents: with_docs, self_join: false, allow_empty: false };
    let (corpus, _) = loader.load(against, cx)?;
    if with_docs {
        corpus.need_documents("--with-docs")?;
    }
    warn_of_short_documents(&corpus, scoring.measure, cx);
    let finder =
        Finder::new(&corpus, scoring, read_boilerplate(ignore, max_df, &corpus.recipe, corpus.documents(), cx)?)?;
    let (provenance, [kept, duplicates]) = (scoring.provenance(corpus.recipe.recipe), [0, 0].map(AtomicU64::new));
    let tally = input.open(cx)?.for_each_document(
        || (NgramMaker::new(&corpus.recipe), finder.searcher(), CorpusCursor::default()),
        |(maker, searcher, cursor), document, out: &mut Outbox<S::Batch>| {
            sink.check(document)?;
            let verdict = Verdict::kept(LazyDocument::Parsed(document), document.record.position);
            let Some(hit) = searcher.search(document, maker)?.hits.iter().copied().min_by(Hit::best_first) else {
                kept.fetch_add(1, Relaxed);
                return sink.push(&verdict, &mut out.batch);
            };
            duplicates.fetch_add(1, Relaxed);
            let sides = [Side::of(document, with_docs), corpus.side(hit.doc, with_docs.then_some(cursor))?];
            let reason = hit.pair(sides, Some(&provenance));
            sink.push(&Verdict { is_duplicate: true, reason: Some(&reason), cluster: None, ..verdict }, &mut out.batch)
        },
        |batch| corpus.check_unchanged().and_then(|()| sink.write(batch)),
    )?;
    corpus.recipe.report(cx);
    Ok(Outcome { read: tally.read, kept: kept.into_inner(), duplicates: duplicates.into_inner() })
}

fn among_themselves(
    settings: DedupSettings,
    scoring: Scoring,
    input: Input,
    sink: &impl VerdictSink,
    cx: &Context,
) -> Result<Outcome> {
    let HeldInput { recipe, store, postings, sizes, lengths, read } = hold(&settings, input, sink, cx)?;
    let mut order: Vec<Doc> = (0..sizes.len() as Doc).collect();
    if settings.keep == Keep::Longest {
        order.sort_by_key(|&doc| Reverse(lengths[doc as usize]));
    }
    let documents = sizes.len() as u64;
    let boilerplate = read_boilerplate(settings.ignore, settings.max_df, &recipe, sizes.len(), cx)?;
    let dropped = drop_duplicates(&Overlaps::new(postings, sizes, &boilerplate, cx)?, order.into_iter(), &scoring, cx)?;

    cx.begin("writing", Some(documents));
    let (provenance, mut hits, mut docs) = (scoring.provenance(recipe.recipe), dropped.iter().peekable(), 0..);
    let (mut batch, mut buffer) = (Default::default(), Vec::new());
    store.for_each(|document, position| {
        let (doc, verdict) = (docs.next(), Verdict::kept(document, position));
        match hits.next_if(|(next, _)| Some(*next) == doc) {
            None => sink.push(&verdict, &mut batch)?,
            Some((_, hit)) if sink.needs_reasons() => {
                let both = [document.parse()?, store.get(hit.doc as usize, &mut buffer)?.parse()?];
                let reason =
                    hit.pair(both.each_ref().map(|document| Side::of(document, settings.with_docs)), Some(&provenance));
                let (document, cluster) = (LazyDocument::Parsed(&both[0]), Some(both[1].record.position));
                sink.push(
                    &Verdict { document, position, is_duplicate: true, reason: Some(&reason), cluster },
                    &mut batch,
                )?;
            }
            Some(_) => sink.push(&Verdict { is_duplicate: true, cluster: None, ..verdict }, &mut batch)?,
        }
        emit_if_full(&mut batch, &mut |batch| sink.write(batch)).and_then(|()| cx.advance(1))
    })?;
    sink.write(batch)?;
    recipe.report(cx);
    Ok(Outcome { read, kept: documents - dropped.len() as u64, duplicates: dropped.len() as u64 })
}
