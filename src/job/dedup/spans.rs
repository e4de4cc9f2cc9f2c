//! Cuts out of documents the runs of words that have come before.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cutter::{CutUnit, Cutter, SourceRuns};
use super::hold::open_with_store;
use super::span_sources::{DocumentBuffer, RunDocuments, SpanSources};
use super::state::KeyMaker;
use super::{Outcome, State};
use crate::analysis::{Analyser, Offsets, StemLogs};
use crate::context::{Context, count};
use crate::corpus::CorpusCursor;
use crate::error::{Error, Result};
use crate::index::{Doc, Posting};
use crate::io::input::{Input, Outbox};
use crate::io::sink::VerdictSink;
use crate::job::AnalysisSettings;
use crate::parallel::{self, Batch};
use crate::record::{
    Alignment, Document, Pair, Passage, PassageKind, Provenance, Reason, Side, StoreBatch, Verdict, left_of, merged,
    total_length,
};
use crate::retrieve::spans::{LaterRuns, RunBatch, RunOptions, RunWriter, SEGMENT_WORDS};

/// The documents of a state that one thread reads at a time.
const DOCUMENTS_PER_TASK: usize = 256;

/// The settings of [`cut_spans`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct SpanSettings {
    /// The words in a run. The default is 50.
    pub words: usize,
    /// The smallest piece of a text that is cut. The default is a word.
    pub unit: CutUnit,
    /// A document that its cuts leave with fewer whitespace-separated words is dropped.
    pub min_words: usize,
    /// Makes each pair carry its two documents.
    pub with_docs: bool,
    /// The words that are sorted at a time. Only tests change it.
    pub(crate) segment_words: u64,
}

impl Default for SpanSettings {
    fn default() -> Self {
        Self { words: 50, unit: CutUnit::Word, min_words: 0, with_docs: false, segment_words: SEGMENT_WORDS }
    }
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
            runs.push_part(&self.words, length)
        })
    }
}

/// The keys of a state of `--spans`: the hashes of all runs of that number of words.
struct RunKeys<'a> {
    length: usize,
    logs: &'a StemLogs,
}

impl KeyMaker for RunKeys<'_> {
    type State = RunReader;

    fn label(&self) -> String {
        format!("runs of {} words", self.length)
    }

    fn state(&self) -> RunReader {
        RunReader::new(self.logs)
    }

    fn add_keys(&self, reader: &mut RunReader, document: &Document, doc: Doc, keys: &mut Vec<Posting>) -> Result<()> {
        let mut runs = RunBatch::default();
        reader.read(document, self.length, &mut runs)?;
        keys.extend(runs.hashes().map(|hash| Posting { hash, doc }));
        Ok(())
    }
}

fn refuse_staged(document: &Document) -> Result<()> {
    let advice = "--spans cuts text, which would leave these tokens stale; give it the raw documents";
    document.recipe().map_or(Ok(()), |_| Err(Error::usage(advice)))
}

/// Cuts out of each document the runs of words that have come before, as `dedup --spans` does.
///
/// `sink` gets a verdict on every document, in input order. The document of a kept verdict is what the cuts have left. A
/// document with nothing left is a duplicate of the earlier document that most of it came from.
pub fn cut_spans(settings: SpanSettings, input: Input, sink: impl VerdictSink, cx: &Context) -> Result<()> {
    cut_spans_after(settings, Earlier::Runs(&[]), input, sink, cx).map(|outcome| outcome.report(false, cx))
}

/// Like [`cut_spans`], where the runs of `earlier` text count too.
pub(crate) fn cut_spans_after(
    settings: SpanSettings,
    earlier: Earlier,
    mut input: Input,
    sink: impl VerdictSink,
    cx: &Context,
) -> Result<Outcome> {
    if settings.words == 0 {
        return Err(Error::usage("a run needs at least 1 word"));
    }
    let (cx, logs) = (&cx.within_budget(), &StemLogs::default());
    let analysis = AnalysisSettings { is_for_dedup: true, ..AnalysisSettings::default() };
    let (mut state, earlier_runs) = match earlier {
        Earlier::Runs(hashes) => (None, hashes),
        Earlier::State(path) => (Some(State::open(path, &analysis, true, &mut input, cx)?), &[][..]),
    };
    let SpanSettings { words: length, segment_words, .. } = settings;
    let options = RunOptions { length, wants_sources: sink.needs_reasons(), earlier: earlier_runs, segment_words };
    let ((documents, mut store), mut runs) = (open_with_store(input, cx)?, RunWriter::new(options, cx)?);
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
    let mut sources = Vec::new();
    if let Some(state) = &mut state {
        let keys = &RunKeys { length, logs };
        state.identify(tally.digest, keys, cx)?;
        let recipe =
            state.corpus.as_ref().map_or_else(|| analysis.resolve(None, ""), |corpus| Ok(corpus.recipe.clone()))?;
        let flags = u128::from(settings.unit as u8) << 96 | (settings.min_words as u128) << 32 | settings.words as u128;
        state.write(&recipe, (&store, |_| true), keys, flags, cx)?;
        // Of the state's documents, only those in which a run of the input came first can affect the result.
        sources = state.first_holders(&store, keys, cx)?;
    }
    let corpus = state.as_ref().and_then(|state| state.corpus.as_ref());
    let documents = RunDocuments { state: corpus.map(|corpus| (corpus, &sources[..])), input: &store };
    if state.is_some() {
        add_runs(documents, length, &mut runs, logs, cx)?;
    }
    let runs = runs.finish()?;
    let [dropped, cut, bytes] = write_documents(settings, documents, &runs, &sink, logs, cx)?;
    State::publish_with(state, sink.prepare(&[&Pair::COLUMNS[..], &Pair::COVERAGE_COLUMNS].concat(), cx)?)?;
    cx.note(format_args!("removed {} of text, with cuts in {}", count(bytes, "byte"), count(cut, "kept document")));
    Ok(Outcome { read: tally.read, kept: store.len() as u64 - dropped, duplicates: dropped })
}

/// Adds the runs of the state's documents, and then those of the input.
fn add_runs(documents: RunDocuments, length: usize, runs: &mut RunWriter, logs: &StemLogs, cx: &Context) -> Result<()> {
    cx.begin("analysing", Some((documents.first_of_input() + documents.input.len()) as u64));
    if let Some((corpus, docs)) = documents.state {
        parallel::ordered(
            cx,
            docs.chunks(DOCUMENTS_PER_TASK),
            || (RunReader::new(logs), CorpusCursor::default()),
            |(reader, cursor), docs, emit| {
                let mut batch = RunBatch::default();
                cx.advance(docs.len())?;
                docs.iter().try_for_each(|&doc| reader.read(&corpus.document(doc, cursor)?, length, &mut batch))?;
                emit(batch)
            },
            |batch| runs.add(batch),
        )?;
    }
    documents.input.for_each(
        cx,
        || RunReader::new(logs),
        |reader, document, _, batch| reader.read(&document.parse()?, length, batch),
        |batch| runs.add(batch),
    )
}

/// Gives `sink` every document of the input without its later runs. Returns the documents dropped, the kept documents
/// with cuts, and the bytes removed.
fn write_documents<S: VerdictSink>(
    settings: SpanSettings,
    documents: RunDocuments,
    runs: &LaterRuns,
    sink: &S,
    logs: &StemLogs,
    cx: &Context,
) -> Result<[u64; 3]> {
    let (store, sources) = (documents.input, SpanSources::read(runs.sources(), documents, logs, cx)?);
    let [dropped, cut, bytes] = [0; 3].map(AtomicU64::new);
    cx.begin("writing", Some(store.len() as u64));
    store.for_each(
        cx,
        || (Cutter::new(settings.unit, logs), Vec::new(), PairMaker::new(documents, &sources, settings.with_docs)),
        |(cutter, buffer, pairs), stored, at, batch: &mut S::Batch| {
            let cutter = cutter.as_mut().map_err(|error| error.clone())?;
            let (doc, kept) = ((documents.first_of_input() + at) as Doc, Verdict::kept(stored, store.position(at)));
            let later = runs.of(doc, buffer)?;
            if later.is_empty() {
                return sink.push(&kept, batch);
            }
            let (document, going) = (stored.parse()?, merged(later.iter().map(|run| run.words.clone())));
            let (text, is_emptied) = (document.text(), going[0].len() == runs.words(doc));
            let needs_cuts = !is_emptied || sink.needs_reasons();
            let cuts = if needs_cuts { cutter.cuts(&text, document.parts(), &going) } else { Vec::new() };
            let is_dropped = is_emptied || !cuts.is_empty() && leaves_too_little(&text, &cuts, settings.min_words);
            let duplicate = Verdict { is_duplicate: true, cluster: None, ..kept };
            let by_source = if sink.needs_reasons() { cutter.sources(&later, &cuts) } else { Default::default() };
            let words_from = |runs: &SourceRuns| runs.iter().map(|(_, words)| words.len()).sum::<usize>();
            let main_source =
                by_source.iter().rev().max_by_key(|(_, runs)| words_from(runs)).map(|(&source, _)| source);
            if main_source.is_some() {
                let query = CutDocument {
                    document: &document,
                    offsets: Offsets::code_points(&text),
                    chars: text.chars().count(),
                };
                for (&source, runs) in &by_source {
                    pairs.with_pair(&query, source, runs, |pair| match is_dropped && main_source == Some(source) {
                        true => sink.push(&Verdict { reason: Some(pair), ..duplicate }, batch),
                        false => sink.push_reason(pair, batch),
                    })?;
                }
            }
            if is_dropped {
                dropped.fetch_add(1, Relaxed);
                bytes.fetch_add(text.len() as u64, Relaxed);
                return if main_source.is_none() { sink.push(&duplicate, batch) } else { Ok(()) };
            }
            cut.fetch_add(u64::from(!cuts.is_empty()), Relaxed);
            bytes.fetch_add(total_length(&cuts) as u64, Relaxed);
            if cuts.is_empty() { sink.push(&kept, batch) } else { sink.push_cut(&document, &cuts, batch) }
        },
        |batch| sink.write(batch),
    )?;
    Ok([dropped, cut, bytes].map(AtomicU64::into_inner))
}

/// A document with cuts, and what the pairs with all its sources need.
struct CutDocument<'a> {
    document: &'a Document<'a>,
    offsets: Offsets<'a>,
    chars: usize,
}

/// One thread's maker of the pairs that give the reasons for cuts.
struct PairMaker<'a> {
    documents: RunDocuments<'a>,
    sources: &'a SpanSources,
    with_docs: bool,
    source_buffer: DocumentBuffer,
    places_buffer: Vec<u8>,
}

impl<'a> PairMaker<'a> {
    fn new(documents: RunDocuments<'a>, sources: &'a SpanSources, with_docs: bool) -> Self {
        Self { documents, sources, with_docs, source_buffer: DocumentBuffer::default(), places_buffer: Vec::new() }
    }

    /// Calls `then` with the pair of `query` and the document `source_doc`, in which its `runs` came first.
    fn with_pair(
        &mut self,
        query: &CutDocument,
        source_doc: Doc,
        runs: &SourceRuns,
        then: impl FnOnce(&Pair) -> Result<()>,
    ) -> Result<()> {
        let source = self.sources.get(source_doc);
        let passages = runs.iter().map(|(bytes, words)| {
            let in_source = self.sources.code_points(source, words, &mut self.places_buffer)?;
            Ok(Passage::new([query.offsets.of_bytes(bytes), in_source], PassageKind::Verbatim, 1.0))
        });
        let alignment =
            Alignment::new(passages.collect::<Result<_>>()?, [query.chars, source.chars], Default::default());
        let provenance = Provenance {
            measure: Some("coverage".into()),
            reason: Some(Reason::RepeatedSpan),
            ..Provenance::default()
        };
        let carried = self.with_docs.then(|| self.documents.get(source_doc, &mut self.source_buffer)).transpose()?;
        let matched = carried.as_ref().map_or(Side { id: source.id.value(), document: None }, |it| Side::of(it, true));
        let pair = Pair::new([Side::of(query.document, self.with_docs), matched], Some(alignment.coverage[0]));
        then(&Pair { alignment: Some(&alignment), provenance: Some(&provenance), ..pair })
    }
}

fn leaves_too_little(text: &str, cuts: &[Range<usize>], min_words: usize) -> bool {
    min_words > 0 && left_of(text, &(0..text.len()), cuts).split_whitespace().count() < min_words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::sink::{Destination, DocumentWriter, Output, PairWriter};

    /// The kept documents, and the pairs of `--dropped` if they are wanted.
    fn outputs(texts: &[String], segment_words: u64, with_reasons: bool, threads: usize) -> [Vec<u8>; 2] {
        let (mut kept, mut pairs) = (Vec::new(), Vec::new());
        let reasons = with_reasons.then(|| PairWriter::JsonLines(Output::writer(&mut pairs)));
        let sink = DocumentWriter { output: Destination::File(Output::writer(&mut kept)), annotate: false, reasons };
        let input = Input::texts((0..).map(|id: u32| id.to_string()).zip(texts.to_vec()));
        let settings = SpanSettings { words: 6, segment_words, ..SpanSettings::default() };
        cut_spans(settings, input, sink, &Context::default().with_threads(threads)).unwrap();
        [kept, pairs]
    }

    #[test]
    fn tiny_segments_give_what_one_segment_gives() {
        let (mut random, words) = (fastrand::Rng::with_seed(32), ["red", "fox", "ran", "café", "far.", "今"]);
        // Enough text for several batches, so that segments are sorted while other threads read.
        let mut text = |_| Vec::from_iter((0..random.usize(..60)).map(|_| words[random.usize(..6)])).join("      ");
        let texts: Vec<String> = (0..1500).map(&mut text).collect();
        let [kept, pairs] = outputs(&texts, SEGMENT_WORDS, true, 1);
        assert!(!pairs.is_empty() && kept.len() < texts.concat().len());
        for (segment_words, threads) in [(997, 1), (4096, 3), (30_000, 2)] {
            assert!(outputs(&texts, segment_words, true, threads) == [&*kept, &*pairs], "{segment_words}");
            assert!(outputs(&texts, segment_words, false, threads)[0] == kept, "{segment_words}");
        }
    }
}
