//! Keeps what a pair of `--spans` says about its source, so that a source is analysed once however many documents are
//! cut from it.

use std::ops::Range;

use bytemuck::{bytes_of, pod_read_unaligned};

use crate::analysis::{Analyser, StemLogs};
use crate::context::Context;
use crate::corpus::{Corpus, CorpusCursor};
use crate::error::Result;
use crate::index::Doc;
use crate::parallel::{self, Batch, emit_if_full};
use crate::record::{Cell, Document, DocumentStore};
use crate::sys::{Spool, Unmapped};

/// The sources that one thread analyses at a time: enough to make the cost of a task negligible.
const SOURCES_PER_TASK: usize = 64;

/// The code points at which a word starts and ends.
type WordPlace = [usize; 2];

/// The documents of a run by their number: the chosen documents of a state, and then those of the input.
#[derive(Clone, Copy)]
pub(super) struct RunDocuments<'a> {
    pub state: Option<(&'a Corpus, &'a [Doc])>,
    pub input: &'a DocumentStore,
}

/// One thread's room for a document that it reads from [`RunDocuments`].
#[derive(Default)]
pub(super) struct DocumentBuffer(CorpusCursor, Vec<u8>);

impl<'a> RunDocuments<'a> {
    /// The number of the input's first document.
    pub fn first_of_input(self) -> usize {
        self.state.map_or(0, |(_, docs)| docs.len())
    }

    pub fn get(self, doc: Doc, DocumentBuffer(cursor, bytes): &'a mut DocumentBuffer) -> Result<Document<'a>> {
        match self.state.filter(|_| (doc as usize) < self.first_of_input()) {
            Some((state, docs)) => state.document(docs[doc as usize], cursor),
            None => self.input.get(doc as usize - self.first_of_input(), bytes)?.parse(),
        }
    }
}

/// A document in which some run came first.
pub(super) struct SpanSource {
    doc: Doc,
    pub id: Cell,
    /// The length of its text in code points.
    pub chars: usize,
    /// The byte at which its [`WordPlace`]s start.
    places_start: usize,
}

#[derive(Default)]
struct SourceBatch {
    sources: Vec<SpanSource>,
    places: Vec<u8>,
}

impl Batch for SourceBatch {
    fn is_full(&self) -> bool {
        self.places.is_full()
    }
}

pub(super) struct SpanSources {
    /// In the order of their documents.
    all: Vec<SpanSource>,
    places: Unmapped,
}

impl SpanSources {
    /// Analyses the documents `docs`, which are in rising order.
    pub fn read(docs: &[Doc], documents: RunDocuments, logs: &StemLogs, cx: &Context) -> Result<Self> {
        let (mut all, mut places) = (Vec::new(), Spool::new(cx.budget.share(4))?);
        cx.begin("analysing", Some(docs.len() as u64));
        parallel::ordered(
            cx,
            docs.chunks(SOURCES_PER_TASK),
            || (Analyser::plain(logs), DocumentBuffer::default()),
            |(analyser, buffer), docs, emit| {
                let (analyser, mut batch) = (analyser.as_mut().map_err(|error| error.clone())?, SourceBatch::default());
                for &doc in docs {
                    let document = documents.get(doc, buffer)?;
                    let (text, id) = (document.text(), document.id_value().into());
                    let mut cursor = CodePointCursor::new(&text);
                    batch.sources.push(SpanSource {
                        doc,
                        id,
                        chars: text.chars().count(),
                        places_start: batch.places.len(),
                    });
                    analyser.words(&text, |word| {
                        let place: WordPlace = [cursor.move_to(word.start), cursor.move_to(word.end)];
                        batch.places.extend_from_slice(bytes_of(&place));
                    });
                    emit_if_full(&mut batch, emit)?;
                }
                cx.advance(docs.len()).and_then(|()| emit(batch))
            },
            |batch: SourceBatch| {
                let shifted =
                    |source: SpanSource| SpanSource { places_start: source.places_start + places.len(), ..source };
                all.extend(batch.sources.into_iter().map(shifted));
                places.append(&batch.places)
            },
        )?;
        Ok(Self { all, places: places.finish_unmapped()? })
    }

    /// `doc` must be among the documents that were read.
    pub fn get(&self, doc: Doc) -> &SpanSource {
        &self.all[self.all.partition_point(|source| source.doc < doc)]
    }

    /// The code points of some `words` of a source.
    pub fn code_points(&self, source: &SpanSource, words: &Range<usize>, buffer: &mut Vec<u8>) -> Result<Range<usize>> {
        let [start, end] = [words.start, words.end].map(|word| source.places_start + word * size_of::<WordPlace>());
        let places = self.places.read(start..end, buffer)?;
        let place = |at: usize| pod_read_unaligned::<WordPlace>(&places[at..][..size_of::<WordPlace>()]);
        Ok(place(0)[0]..place(places.len() - size_of::<WordPlace>())[1])
    }
}

/// Turns byte offsets into code points, at a cost in proportion to the distance from the last offset.
struct CodePointCursor<'a> {
    /// None for ASCII, where the two agree.
    bytes: Option<&'a [u8]>,
    byte: usize,
    code_point: usize,
}

impl<'a> CodePointCursor<'a> {
    fn new(text: &'a str) -> Self {
        Self { bytes: (!text.is_ascii()).then_some(text.as_bytes()), byte: 0, code_point: 0 }
    }

    /// The number of code points before `byte`. Words from one character, as in `½`, make the cursor go back.
    #[inline]
    fn move_to(&mut self, byte: usize) -> usize {
        let Some(bytes) = self.bytes else { return byte };
        let passed = &bytes[self.byte.min(byte)..self.byte.max(byte)];
        let count = passed.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        self.code_point = if byte < self.byte { self.code_point - count } else { self.code_point + count };
        self.byte = byte;
        self.code_point
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cursor_counts_code_points_in_both_directions() {
        for text in ["plain", "a ½ é今😀 b"] {
            let (mut cursor, places) = (CodePointCursor::new(text), Vec::from_iter(text.char_indices().enumerate()));
            for &(code_point, (byte, _)) in places.iter().chain(places.iter().rev().step_by(2)) {
                assert_eq!(cursor.move_to(byte), code_point);
            }
        }
    }
}
