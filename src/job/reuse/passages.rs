//! Finds the passages that queries share with a collection.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::ReuseSettings;
use super::originals::Cursor;
use super::results::{Batch, Found, PassageOutput, Results};
use super::texts::{Loader, Texts};
use crate::context::{Context, count};
use crate::error::Result;
use crate::index::Doc;
use crate::input::Input;
use crate::parallel;
use crate::record::{Alignment, Passage};
use crate::reuse::{Partners, Searcher, Seeds};
use crate::search::{PairFilter, PairJudge, Refusal};
use crate::sink::{PairWriter, Sink};

/// A run in this many documents makes enough pairs to warn of.
const WIDESPREAD: usize = 200;

pub(crate) struct PassageSettings {
    pub reuse: ReuseSettings,
    pub filter: PairFilter,
    pub output: PassageOutput,
    pub skip_quoted: bool,
}

/// What all threads of the search share.
struct Search<'a> {
    texts: &'a Texts,
    partners: Partners,
    /// With `--self`, the documents before this one are queries, and the others only sources. Otherwise 0.
    fellows: Doc,
    /// Whether one pair may stand for both ways round, where both are allowed and give the same passages.
    may_give_once: bool,
    judge: &'a PairJudge,
    output: PassageOutput,
    pairs: AtomicU64,
}

/// Without `queries`, the documents of the collection's first operand are compared with each other, and with those of
/// its other operands. A table has a row for each passage.
pub(crate) fn passages(
    settings: PassageSettings,
    collection: Input,
    queries: Option<Input>,
    sink: PairWriter,
    cx: &Context,
) -> Result<()> {
    let PassageSettings { reuse, filter, mut output, skip_quoted } = settings;
    output.excerpts |= sink.is_table() && !output.totals;
    let (cx, judge, min_run, is_self) = (&cx.within_budget(), PairJudge::new(filter), reuse.min_run, queries.is_none());
    let (may_suggest_ocr, keep_records) = (!reuse.ocr, output.with_docs || output.excerpts);
    let texts = Loader { keep_records, skip_quoted, judge: Some(&judge) }.load(reuse, collection, queries, cx)?;
    let may_give_once = !output.totals && judge.filter.best.is_none();
    let (partners, queries) = match is_self {
        false => (Partners::Collection(texts.collection), texts.collection..texts.store.layout.documents() as Doc),
        true if may_give_once && !skip_quoted && judge.filter.earlier.is_none() => {
            (Partners::Later, 0..texts.first_operand)
        }
        true => (Partners::Others, 0..texts.first_operand),
    };
    let seeds = Seeds::find(&texts.store, min_run, partners, cx)?;
    if let (documents @ WIDESPREAD.., doc, word) = seeds.commonest {
        cx.warn(format_args!(
            "{documents} documents share the run at word {} of document {}, so there will be many pairs; if it is \
             boilerplate, leave it out with --max-df 100 or --ignore FILE; reprints groups such texts",
            word + 1,
            texts.originals.id(doc).json()
        ));
    }

    let (fellows, results) =
        (if is_self { texts.first_operand } else { 0 }, Results::new(&texts, &judge, output, &sink));
    let search = Search { texts: &texts, partners, fellows, may_give_once, judge: &judge, output, pairs: 0.into() };
    cx.begin("aligning", Some(queries.len() as u64));
    parallel::ordered(
        cx,
        texts.store.layout.tasks(queries),
        || (Searcher::new(&texts.store, &seeds), <[Cursor; 2]>::default()),
        |(searcher, cursors), queries, emit| {
            let mut batch = Batch::default();
            for query in queries {
                results.push(query, search.matches(query, searcher, cx)?, cursors, &mut batch, emit)?;
                cx.advance(1)?;
            }
            emit(batch)
        },
        |batch| texts.originals.check_unchanged().and_then(|()| sink.write(batch)),
    )?;

    let pairs = search.pairs.into_inner();
    judge.report(pairs > 0, cx);
    if pairs == 0 {
        let ocr = if may_suggest_ocr { ", and --ocr allows for misread letters" } else { "" };
        let place = if skip_quoted { " outside what --skip-quoted leaves out" } else { "" };
        cx.note(judge.why_empty().unwrap_or_else(|| {
            format!("found no passage of {min_run} words or more{place}; a lower --min-run asks for less{ocr}")
        }));
    }
    cx.verbose(format_args!("found {}", count(pairs, "pair")));
    let columns = results.columns();
    sink.finish(&columns, cx)
}

impl Search<'_> {
    /// The best first.
    fn matches(&self, query: Doc, searcher: &mut Searcher, cx: &Context) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for candidate in searcher.candidates(query)? {
            cx.check_cancelled()?;
            let docs = [query, candidate.doc];
            if let Some(refusal) = self.refusal(docs) {
                // A search that ends without a pair names the filter, but only if that filter has cost it a passage.
                let may_be_named = self.pairs.load(Relaxed) == 0 && !self.judge.has_noted(refusal);
                if may_be_named && self.is_wanted(&searcher.passages(query, &candidate)?) {
                    self.judge.note(refusal);
                }
                continue;
            }
            let both_ways = self.stands_for_both(docs);
            // Of two documents with the same date, the later in the input is the query. Without dates it is the earlier.
            if !both_ways || (query > candidate.doc) == self.judge.filter.earlier.is_some() {
                found.extend(self.judged(docs, searcher.passages(query, &candidate)?, both_ways));
            }
        }
        found.sort_by(|a, b| b.alignment.coverage[0].total_cmp(&a.alignment.coverage[0]));
        found.truncate(self.judge.filter.best.unwrap_or(usize::MAX));
        self.pairs.fetch_add(found.len() as u64, Relaxed);
        Ok(found)
    }

    fn refusal(&self, docs: [Doc; 2]) -> Option<Refusal> {
        let values = &self.texts.values;
        self.judge.refusal([values.get(docs[0] as usize)?, &values[docs[1] as usize]])
    }

    /// Whether the pair of these documents is the mirror image of the pair in which the match is the query.
    fn stands_for_both(&self, [query, matched]: [Doc; 2]) -> bool {
        let has_no_quotations = |doc| self.texts.store.outline(doc).ignored_as_query.is_none();
        matched < self.fellows
            && (self.partners == Partners::Later
                || self.may_give_once
                    && has_no_quotations(query)
                    && has_no_quotations(matched)
                    && self.refusal([matched, query]).is_none())
    }

    fn is_wanted(&self, passages: &[Passage]) -> bool {
        passages.iter().any(|passage| passage.is_copy() || self.output.summaries)
    }

    /// The pair of these documents, if its passages meet what the flags ask.
    fn judged(&self, mut docs: [Doc; 2], mut passages: Vec<Passage>, both_ways: bool) -> Option<Found> {
        let (Texts { store, originals, .. }, PassageOutput { threshold, min_score, .. }) = (self.texts, self.output);
        let require = |holds: bool, refusal| {
            holds.then_some(()).or_else(|| {
                self.judge.note(refusal);
                None
            })
        };
        self.is_wanted(&passages).then_some(())?;
        passages.retain(|passage| passage.score >= Some(min_score));
        require(self.is_wanted(&passages), Refusal::MinScore)?;
        let outlines = docs.map(|doc| store.outline(doc));
        if self.judge.skips(docs.map(|doc| originals.id(doc)), outlines[0].chars != outlines[1].chars) {
            return None;
        }
        let ignored = [0, 1].map(|side| outlines[side].ignored_when(side == 0).to_vec());
        let mut alignment = Alignment::new(passages, outlines.map(|text| text.chars), ignored);
        // The two come once, so the threshold must not hang on which of them is the query.
        if both_ways && alignment.coverage[0] < threshold {
            docs.reverse();
            alignment.reverse();
        }
        require(alignment.coverage[0] >= threshold, Refusal::Threshold)?;
        Some(Found { docs, alignment, both_ways, is_given: docs[1] >= self.fellows })
    }
}
