//! Cuts out of documents the runs of words that have come before.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Outcome;
use super::hold::open_with_store;
use crate::align::Offsets;
use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::index::Doc;
use crate::input::{Input, Outbox};
use crate::parallel::{self, Batch, emit_if_full};
use crate::record::{
    Alignment, Document, DocumentStore, Pair, Passage, PassageKind, Provenance, Side, StoreBatch, Verdict, merged,
    without,
};
use crate::reuse::{LaterRun, RunBatch, RunWriter};
use crate::sink::{DocumentWriter, Sink, VerdictSink};
use crate::text::{Analyser, StemLogs};

#[derive(Clone, Copy)]
pub(crate) struct SpanSettings {
    pub words: usize,
    pub whole_lines: bool,
    pub with_docs: bool,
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
        if document.recipe().is_some() {
            return Err(Error::usage(
                "--spans cuts text, which would leave these tokens stale; give it the raw documents",
            ));
        }
        self.words.clear();
        let analyser = self.analyser.as_mut().map_err(|error| error.clone())?;
        analyser.token_hashes(document.spaced_text(&mut self.buffer), &mut self.words);
        runs.push(&self.words, length);
        Ok(())
    }
}

/// `earlier` are the hashes of runs that came before the input, in rising order. There are no reasons with those.
pub(crate) fn cut_spans(
    settings: SpanSettings,
    earlier: &[u64],
    input: Input,
    sink: DocumentWriter,
    cx: &Context,
) -> Result<Outcome> {
    let (cx, logs) = (&cx.within_budget(), StemLogs::default());
    let analyser = || Analyser::plain(&logs);
    let ((documents, mut store), mut runs) = (open_with_store(input, cx)?, RunWriter::new(settings.words, cx));
    let file_len = store.file_len;
    let tally = documents.for_each_document(
        || RunReader::new(&logs),
        |reader, document, Outbox { batch, .. }: &mut Outbox<ReadBatch>| {
            reader.read(document, settings.words, &mut batch.0)?;
            batch.1.push(document, file_len);
            Ok(())
        },
        |batch| runs.add(batch.0).and_then(|()| store.add(batch.1)),
    )?;
    let (store, runs) = (store.finish()?, runs.finish(sink.reasons.is_some(), earlier, cx)?);

    let [kept, dropped, cut, bytes] = [0; 4].map(AtomicU64::new);
    cx.begin("writing", Some(store.len() as u64));
    parallel::ordered(
        cx,
        runs.tasks(),
        || analyser().map(|analyser| (Cutter { settings, analyser, words: Vec::new() }, Vec::new(), Vec::new())),
        |state, docs, emit| {
            let ((cutter, buffer, line), mut batch) =
                (state.as_mut().map_err(|error| error.clone())?, Default::default());
            cx.advance(docs.len())?;
            for doc in docs {
                let later = runs.of(doc, buffer)?;
                let (stored, position) = (store.get(doc as usize, buffer)?, store.position(doc as usize));
                let going = merged(later.iter().map(|run| run.words.clone()));
                let is_emptied = going.first().is_some_and(|words| words.len() == runs.words(doc));
                let document = (!later.is_empty()).then(|| stored.parse()).transpose()?;
                let text = document.as_ref().map(Document::text).unwrap_or_default();
                let cuts = if is_emptied && sink.reasons.is_none() {
                    vec![0..text.len(); 1]
                } else {
                    cutter.cuts(&text, &going)
                };
                match document.as_ref().filter(|_| !cuts.is_empty()) {
                    Some(document) => {
                        cutter.push_reasons((document, &text), &later, &cuts, &store, &sink, &mut batch)?;
                        if !is_emptied {
                            line.clear();
                            document.write_without(&cuts, line)?;
                            sink.push_cut(line, position, &mut batch);
                            cut.fetch_add(1, Relaxed);
                        }
                        bytes.fetch_add(cuts.iter().map(Range::len).sum::<usize>() as u64, Relaxed);
                    }
                    None => sink.push(&Verdict::kept(stored, position), &mut batch)?,
                }
                if is_emptied { &dropped } else { &kept }.fetch_add(1, Relaxed);
                emit_if_full(&mut batch, emit)?;
            }
            emit(batch)
        },
        |batch| sink.write(batch),
    )?;
    sink.finish(&[&Pair::COLUMNS[..], &Pair::COVERAGE_COLUMNS].concat(), cx)?;
    let (bytes, cut) = (count(bytes.into_inner(), "byte"), count(cut.into_inner(), "kept document"));
    cx.note(format_args!("removed {bytes} of text, with cuts in {cut}"));
    Ok(Outcome { read: tally.read, kept: kept.into_inner(), duplicates: dropped.into_inner() })
}

struct Cutter {
    settings: SpanSettings,
    analyser: Analyser,
    /// The bytes of each word of the last text that was cut.
    words: Vec<Range<usize>>,
}

fn bytes_of(words: &[Range<usize>], range: &Range<usize>) -> Range<usize> {
    words[range.start].start..words[range.end - 1].end
}

impl Cutter {
    /// The bytes to cut, given the words that are to go.
    fn cuts(&mut self, text: &str, going: &[Range<usize>]) -> Vec<Range<usize>> {
        self.words.clear();
        self.analyser.words(text, |word| self.words.push(word.start..word.end));
        let words = &self.words;
        let cuts = merged(going.iter().map(|range| bytes_of(words, range)));
        if !self.settings.whole_lines {
            return cuts;
        }
        let (mut lines, mut end) = (Vec::new(), 0);
        for line in text.split_inclusive('\n') {
            let start = end;
            end = start + line.len();
            let [first, after] = [start, end].map(|at| words.partition_point(|word| word.start < at));
            if first < after && without(std::slice::from_ref(&(first..after)), going).is_empty() {
                lines.push(start..end);
            }
        }
        merged(lines.into_iter())
    }

    /// A pair for each earlier document that the cuts came from.
    fn push_reasons<'s>(
        &mut self,
        (document, text): (&Document, &str),
        later: &[LaterRun],
        cuts: &[Range<usize>],
        store: &DocumentStore,
        sink: &DocumentWriter<'s>,
        batch: &mut <DocumentWriter<'s> as Sink>::Batch,
    ) -> Result<()> {
        let (mut by_source, mut covered) = (BTreeMap::<Doc, Vec<_>>::new(), 0);
        for (at, run) in later.iter().enumerate() {
            let Some((source, start)) = run.source else { return Ok(()) };
            let is_needed =
                later.get(at + 1).is_none_or(|next| next.words.start > covered) || run.words.start > covered;
            covered = if is_needed { run.words.end } else { covered };
            let own = bytes_of(&self.words, &run.words);
            if is_needed && without(std::slice::from_ref(&own), cuts) != [own.clone()] {
                by_source.entry(source).or_default().push((own, start..start + run.words.len()));
            }
        }
        let (offsets, mut buffer) = (Offsets::code_points(text), Vec::new());
        let provenance = Provenance { measure: Some("coverage".into()), ..Provenance::default() };
        for (source, runs) in by_source {
            let earlier = store.get(source as usize, &mut buffer)?.parse()?;
            let (their_text, mut their_words) = (earlier.text(), Vec::new());
            self.analyser.words(&their_text, |word| their_words.push(word.start..word.end));
            let their_offsets = Offsets::code_points(&their_text);
            let passage = |(own, theirs): &(Range<usize>, Range<usize>)| {
                Passage::new(
                    [offsets.of_bytes(own), their_offsets.of_bytes(&bytes_of(&their_words, theirs))],
                    PassageKind::Verbatim,
                    1.0,
                )
            };
            let chars = [text, &their_text].map(|text| text.chars().count());
            let alignment = Alignment::new(runs.iter().map(passage).collect(), chars, Default::default());
            let sides = [Side::of(document, self.settings.with_docs), Side::of(&earlier, self.settings.with_docs)];
            let pair = Pair {
                alignment: Some(&alignment),
                provenance: Some(&provenance),
                ..Pair::new(sides, Some(alignment.coverage[0]))
            };
            sink.push_reason(&pair, batch)?;
        }
        Ok(())
    }
}
