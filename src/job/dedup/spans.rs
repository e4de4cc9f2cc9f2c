//! Cuts out of documents the runs of words that have come before.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cutter::{CutUnit, Cutter};
use super::hold::open_with_store;
use super::{Outcome, State};
use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::index::Doc;
use crate::input::{Input, Outbox};
use crate::job::AnalysisSettings;
use crate::parallel::{self, Batch};
use crate::record::{Document, DocumentStore, Pair, StoreBatch, Verdict, left_of, merged, total_length};
use crate::reuse::{LaterRuns, RunBatch, RunWriter};
use crate::search::{Corpus, CorpusCursor};
use crate::sink::{DocumentWriter, Sink, VerdictSink};
use crate::text::{Analyser, StemLogs};

/// The documents of a state that one thread reads at a time.
const DOCUMENTS_PER_TASK: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct SpanSettings {
    pub words: usize,
    pub unit: CutUnit,
    /// A document that is left with fewer whitespace-separated words is dropped.
    pub min_words: usize,
    pub with_docs: bool,
}

/// The text that came before the input.
#[derive(Clone, Copy)]
pub(crate) enum Earlier<'a> {
    /// The hashes of its runs, in rising order. There are no reasons with these.
    Runs(&'a [u64]),
    /// The path of a state, which holds the documents of earlier runs as they were before any cut.
    State(&'a Path),
}

#[derive(Default)]
struct ReadBatch(RunBatch, StoreBatch);

impl Batch for ReadBatch {}

/// Gives the runs of documents' words.
pub(crate) struct RunReader {
    analyser: Result<Analyser>,
    buffer: String,
    words: Vec<u64>,
}

impl RunReader {
    pub fn new(logs: &StemLogs) -> Self {
        Self { analyser: Analyser::plain(logs), buffer: String::new(), words: Vec::new() }
    }

    pub fn read(&mut self, document: &Document, length: usize, runs: &mut RunBatch) -> Result<()> {
        refuse_staged(document)?;
        let analyser = self.analyser.as_mut().map_err(|error| error.clone())?;
        runs.start_document();
        document.for_each_part(|part| {
            self.words.clear();
            analyser.token_hashes(part.spaced_text(&mut self.buffer), &mut self.words);
            runs.push_part(&self.words, length);
            Ok(())
        })
    }
}

fn refuse_staged(document: &Document) -> Result<()> {
    let advice = "--spans cuts text, which would leave these tokens stale; give it the raw documents";
    document.recipe().map_or(Ok(()), |_| Err(Error::usage(advice)))
}

pub(crate) fn cut_spans(
    settings: SpanSettings,
    earlier: Earlier,
    mut input: Input,
    sink: DocumentWriter,
    cx: &Context,
) -> Result<Outcome> {
    let (cx, logs) = (&cx.within_budget(), &StemLogs::default());
    let analysis = AnalysisSettings { is_for_dedup: true, ..AnalysisSettings::default() };
    let (mut state, earlier_runs) = match earlier {
        Earlier::Runs(hashes) => (None, hashes),
        Earlier::State(path) => (Some(State::open(path, &analysis, true, &mut input, cx)?), &[][..]),
    };
    let ((documents, mut store), mut runs) = (open_with_store(input, cx)?, RunWriter::new(settings.words, cx));
    // A state's runs come before those of the input, and which of them count is known only once the input is read.
    let (file_len, reads_runs_now) = (store.file_len, state.is_none());
    let tally = documents.for_each_document(
        || RunReader::new(logs),
        |reader, document, Outbox { batch, .. }: &mut Outbox<ReadBatch>| {
            if reads_runs_now { reader.read(document, settings.words, &mut batch.0) } else { refuse_staged(document) }?;
            batch.1.push(document, file_len);
            Ok(())
        },
        |batch| runs.add(batch.0).and_then(|()| store.add(batch.1)),
    )?;
    let store = store.finish()?;
    if let Some(state) = &mut state {
        state.identify(tally.digest, cx)?;
        let recipe =
            state.corpus.as_ref().map_or_else(|| analysis.resolve(None, ""), |corpus| Ok(corpus.recipe.clone()))?;
        let flags = u128::from(settings.unit as u8) << 96 | (settings.min_words as u128) << 32 | settings.words as u128;
        state.write(&recipe, &store, |_| true, flags, cx)?;
        add_runs(state.corpus.as_ref(), &store, settings.words, &mut runs, logs, cx)?;
    }
    let runs = runs.finish(sink.reasons.is_some(), earlier_runs, cx)?;
    let corpus = state.as_ref().and_then(|state| state.corpus.as_ref());
    let [dropped, cut, bytes] = write_documents(settings, corpus, &store, &runs, &sink, logs, cx)?;
    State::publish_with(state, sink.prepare(&[&Pair::COLUMNS[..], &Pair::COVERAGE_COLUMNS].concat(), cx)?)?;
    cx.note(format_args!("removed {} of text, with cuts in {}", count(bytes, "byte"), count(cut, "kept document")));
    Ok(Outcome { read: tally.read, kept: store.len() as u64 - dropped, duplicates: dropped })
}

/// Adds the runs of the state's documents, and then those of the input.
fn add_runs(
    corpus: Option<&Corpus>,
    store: &DocumentStore,
    length: usize,
    runs: &mut RunWriter,
    logs: &StemLogs,
    cx: &Context,
) -> Result<()> {
    cx.begin("analysing", Some((store.len() + corpus.map_or(0, Corpus::documents)) as u64));
    if let Some(corpus) = corpus {
        parallel::ordered(
            cx,
            parallel::ranges(0..corpus.documents(), DOCUMENTS_PER_TASK),
            || (RunReader::new(logs), CorpusCursor::default()),
            |(reader, cursor), mut docs, emit| {
                let mut batch = RunBatch::default();
                cx.advance(docs.len())?;
                docs.try_for_each(|doc| reader.read(&corpus.document(doc as Doc, cursor)?, length, &mut batch))?;
                emit(batch)
            },
            |batch| runs.add(batch),
        )?;
    }
    store.for_each(
        cx,
        || RunReader::new(logs),
        |reader, document, _, batch| reader.read(&document.parse()?, length, batch),
        |batch| runs.add(batch),
    )
}

/// Gives `sink` every document of `store` without its later runs. In `runs`, the documents of `corpus` come first.
/// Returns the documents dropped, the kept documents with cuts, and the bytes removed.
fn write_documents<'s>(
    settings: SpanSettings,
    corpus: Option<&Corpus>,
    store: &DocumentStore,
    runs: &LaterRuns,
    sink: &DocumentWriter<'s>,
    logs: &StemLogs,
    cx: &Context,
) -> Result<[u64; 3]> {
    let (before, [dropped, cut, bytes]) = (corpus.map_or(0, Corpus::documents), [0; 3].map(AtomicU64::new));
    cx.begin("writing", Some(store.len() as u64));
    store.for_each(
        cx,
        || (Cutter::new(settings.unit, logs), Vec::new(), CorpusCursor::default()),
        |(cutter, buffer, cursor), stored, doc, batch: &mut <DocumentWriter<'s> as Sink>::Batch| {
            let (cutter, kept) =
                (cutter.as_mut().map_err(|error| error.clone())?, Verdict::kept(stored, store.position(doc)));
            let later = runs.of((before + doc) as Doc, buffer)?;
            if later.is_empty() {
                return sink.push(&kept, batch);
            }
            let (document, going) = (stored.parse()?, merged(later.iter().map(|run| run.words.clone())));
            let (text, is_emptied) = (document.text(), going[0].len() == runs.words((before + doc) as Doc));
            let needs_cuts = !is_emptied || sink.reasons.is_some();
            let cuts = if needs_cuts { cutter.cuts(&text, document.parts(), &going) } else { Vec::new() };
            for (source, runs) in if needs_cuts { cutter.sources(&later, &cuts) } else { Default::default() } {
                let earlier = match corpus.filter(|_| (source as usize) < before) {
                    Some(corpus) => corpus.document(source, cursor)?,
                    None => store.get(source as usize - before, buffer)?.parse()?,
                };
                cutter.with_pair((&document, &text), (&earlier, &runs), settings.with_docs, |pair| {
                    sink.push_reason(pair, batch)
                })?;
            }
            if is_emptied || !cuts.is_empty() && leaves_too_little(&text, &cuts, settings.min_words) {
                dropped.fetch_add(1, Relaxed);
                bytes.fetch_add(text.len() as u64, Relaxed);
                return Ok(());
            }
            cut.fetch_add(u64::from(!cuts.is_empty()), Relaxed);
            bytes.fetch_add(total_length(&cuts) as u64, Relaxed);
            if cuts.is_empty() { sink.push(&kept, batch) } else { sink.push_cut(&document, &cuts, batch) }
        },
        |batch| sink.write(batch),
    )?;
    Ok([dropped, cut, bytes].map(AtomicU64::into_inner))
}

fn leaves_too_little(text: &str, cuts: &[Range<usize>], min_words: usize) -> bool {
    min_words > 0 && left_of(text, &(0..text.len()), cuts).split_whitespace().count() < min_words
}
