//! Finds the passages that queries share with a collection.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::ReuseSettings;
use super::originals::Cursor;
use super::texts::{Loader, Texts};
use crate::align::Offsets;
use crate::context::{Context, count};
use crate::error::Result;
use crate::index::Doc;
use crate::input::Input;
use crate::parallel::{self, Emit, emit_if_full};
use crate::record::{Alignment, Document, Pair, Passage, Provenance, Side, Total, apportion};
use crate::reuse::{Partners, Searcher, Seeds};
use crate::search::{PairFilter, PairJudge};
use crate::sink::{PairSink, PairWriter, Sink};

/// A run in this many documents makes enough pairs to warn of.
const WIDESPREAD: usize = 200;

pub(crate) struct PassageSettings {
    pub reuse: ReuseSettings,
    pub filter: PairFilter,
    pub output: PassageOutput,
    pub skip_quoted: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct PassageOutput {
    /// The least coverage of the query.
    pub threshold: f64,
    /// The least score of a passage.
    pub min_score: f64,
    pub with_docs: bool,
    pub excerpts: bool,
    /// A record for each query, in place of its pairs.
    pub totals: bool,
}

type Batch<'a> = <PairWriter<'a> as Sink>::Batch;

/// A query and a match, and what they share.
struct Found {
    docs: [Doc; 2],
    alignment: Alignment,
}

/// What all threads of the search share.
struct Search<'a, 'o> {
    texts: &'a Texts,
    partners: Partners,
    judge: &'a PairJudge,
    output: PassageOutput,
    provenance: Provenance,
    sink: &'a PairWriter<'o>,
}

/// Without `queries`, the collection's documents are compared with each other. A table has a row for each passage.
pub(crate) fn passages(
    settings: PassageSettings,
    collection: Input,
    queries: Option<Input>,
    sink: PairWriter,
    cx: &Context,
) -> Result<()> {
    let PassageSettings { reuse, filter, mut output, skip_quoted } = settings;
    output.excerpts |= sink.is_table();
    let (cx, judge, min_run, is_self) = (&cx.within_budget(), PairJudge::new(filter), reuse.min_run, queries.is_none());
    let (may_suggest_ocr, keep_records) = (!reuse.ocr, !output.totals && (output.with_docs || output.excerpts));
    let texts = Loader { keep_records, skip_quoted, judge: Some(&judge) }.load(reuse, collection, queries, cx)?;
    let (partners, first_query) = match is_self {
        false => (Partners::Collection(texts.collection), texts.collection),
        true if output.totals || judge.filter.is_directed() => (Partners::Others, 0),
        true => (Partners::Later, 0),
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

    let provenance = Provenance {
        both_ways: partners == Partners::Later,
        ..Provenance::new(Some(texts.recipe), "coverage", output.threshold)
    };
    let (search, pairs) =
        (Search { texts: &texts, partners, judge: &judge, output, provenance, sink: &sink }, AtomicU64::new(0));
    let queries = first_query..texts.store.layout.documents() as Doc;
    cx.begin("aligning", Some(queries.len() as u64));
    parallel::ordered(
        cx,
        texts.store.layout.tasks(queries),
        || (Searcher::new(&texts.store, &seeds), <[Cursor; 2]>::default()),
        |(searcher, cursors), queries, emit| {
            let mut batch = Batch::default();
            for query in queries {
                let found = search.matches(query, searcher, cx)?;
                pairs.fetch_add(found.len() as u64, Relaxed);
                if output.totals {
                    search.push_total(query, found, &mut batch)?;
                } else {
                    search.push_pairs(query, found, cursors, &mut batch, emit)?;
                }
                cx.advance(1)?;
            }
            emit(batch)
        },
        |batch| texts.originals.check_unchanged().and_then(|()| sink.write(batch)),
    )?;

    let pairs = pairs.into_inner();
    judge.report(pairs > 0, cx);
    if pairs == 0 {
        let ocr = if may_suggest_ocr { ", and --ocr allows for misread letters" } else { "" };
        let lower = if output.threshold > 0.0 || output.min_score > 0.0 { "-m, --min-score or " } else { "" };
        cx.note(format_args!(
            "found no passage of {min_run} words or more; a lower {lower}--min-run asks for less{ocr}"
        ));
    }
    cx.verbose(format_args!("found {}", count(pairs, "pair")));
    let of_pairs = [&Pair::COLUMNS[..], &Pair::PASSAGE_COLUMNS, &judge.columns(), &Pair::COVERAGE_COLUMNS].concat();
    sink.finish(if output.totals { &Total::COLUMNS } else { &of_pairs }, cx)
}

impl Search<'_, '_> {
    /// The best first.
    fn matches(&self, query: Doc, searcher: &mut Searcher, cx: &Context) -> Result<Vec<Found>> {
        let (Texts { store, originals, values, .. }, mut found) = (self.texts, Vec::new());
        for candidate in searcher.candidates(query)? {
            cx.check_cancelled()?;
            let mut docs = [query, candidate.doc];
            if !values.is_empty() && !self.judge.allows(docs.map(|doc| &values[doc as usize])) {
                continue;
            }
            let mut passages = searcher.passages(query, &candidate)?;
            passages.retain(|passage| passage.score >= Some(self.output.min_score));
            let outlines = docs.map(|doc| store.outline(doc));
            let is_unlike = outlines[0].chars != outlines[1].chars;
            if passages.is_empty() || self.judge.skips(docs.map(|doc| originals.id(doc)), is_unlike) {
                continue;
            }
            let mut alignment =
                Alignment::new(passages, outlines.map(|text| text.chars), outlines.map(|text| text.ignored.clone()));
            // Each two come once, so the threshold must not hang on which of them is earlier.
            if self.partners == Partners::Later && alignment.coverage[0] < self.output.threshold {
                docs.reverse();
                alignment.reverse();
            }
            if alignment.coverage[0] >= self.output.threshold {
                found.push(Found { docs, alignment });
            }
        }
        found.sort_by(|a, b| b.alignment.coverage[0].total_cmp(&a.alignment.coverage[0]));
        found.truncate(self.judge.filter.best.unwrap_or(usize::MAX));
        Ok(found)
    }

    fn push_total(&self, query: Doc, mut found: Vec<Found>, batch: &mut Batch) -> Result<()> {
        // Ties go by id, as they do in the report.
        found.sort_by_cached_key(|found| self.texts.originals.id(found.docs[1]).to_text());
        let shares = apportion(&found.iter().map(|found| found.alignment.copied(0)).collect::<Vec<_>>());
        let share = |chars: usize| found.first().map_or(0.0, |found| found.alignment.share(chars, 0));
        let id = |doc| self.texts.originals.id(doc);
        let sources: Vec<_> = shares.iter().map(|&(source, chars)| (id(found[source].docs[1]), share(chars))).collect();
        let (coverage, is_row) = (share(shares.iter().map(|share| share.1).sum()), self.sink.is_table());
        let rows = if is_row { sources.len().max(1) } else { 1 };
        (0..rows).try_for_each(|row| {
            self.sink.push_fields(&Total { query: id(query), coverage, sources: &sources[row..], is_row }, batch)
        })
    }

    fn push_pairs(
        &self,
        query: Doc,
        found: Vec<Found>,
        [own_cursor, cursor]: &mut [Cursor; 2],
        batch: &mut Batch,
        emit: Emit<Batch>,
    ) -> Result<()> {
        let (Texts { originals, values, .. }, PassageOutput { with_docs, excerpts, .. }) = (self.texts, self.output);
        let needs_records = !found.is_empty() && (with_docs || excerpts);
        let own = needs_records.then(|| originals.get(query, own_cursor)).transpose()?;
        for Found { docs, mut alignment } in found {
            let is_reversed = docs[0] != query;
            let other = needs_records.then(|| originals.get(docs[usize::from(!is_reversed)], cursor)).transpose()?;
            let mut documents = [own.as_ref(), other.as_ref()];
            documents.rotate_left(is_reversed.into());
            if let (true, [Some(query), Some(matched)]) = (excerpts, documents) {
                add_excerpts(&mut alignment.passages, [query, matched]);
            }
            let sides = [0, 1].map(|side| Side {
                id: originals.id(docs[side]),
                document: documents[side].and_then(|document| Side::of(document, with_docs).document),
            });
            let pair = Pair {
                alignment: Some(&alignment),
                copied: (!values.is_empty())
                    .then(|| self.judge.copied(docs.map(|doc| &values[doc as usize])))
                    .flatten(),
                provenance: Some(&self.provenance),
                ..Pair::new(sides, Some(alignment.coverage[0]))
            };
            if self.sink.is_table() {
                alignment
                    .passages
                    .iter()
                    .try_for_each(|row| self.sink.push(&Pair { row: Some(row), ..pair }, batch))?;
            } else {
                self.sink.push(&pair, batch)?;
            }
            emit_if_full(batch, emit)?;
        }
        Ok(())
    }
}

fn add_excerpts(passages: &mut [Passage], documents: [&Document; 2]) {
    let texts = documents.map(Document::text);
    let offsets = texts.each_ref().map(|text| Offsets::code_points(text));
    for passage in passages {
        let excerpt = |side: usize| Some(texts[side][offsets[side].to_bytes(&passage.ranges()[side])].to_owned());
        (passage.query_text, passage.match_text) = (excerpt(0), excerpt(1));
    }
}
