//! Holds a run's documents for later, within the memory budget.

use std::fs::File;
use std::ops::Range;

use super::copies::{Copies, CopyWriter};
use super::{Document, FieldChoice, LazyDocument};
use crate::context::Context;
use crate::error::Result;
use crate::parallel::{self, Batch, Emit, emit_if_full};
use crate::sys::{FileVersion, Stream, Unmapped};

/// How much a pass in input order reads at once.
const READ_BYTES: usize = 1 << 18;

struct StoredDocument {
    /// Whether `bytes` are in the input file, and not among the copies.
    in_file: bool,
    bytes: Range<usize>,
    position: u64,
}

/// Documents that a worker has packed.
#[derive(Default)]
pub(crate) struct StoreBatch {
    copies: Vec<u8>,
    documents: Vec<StoredDocument>,
}

impl StoreBatch {
    /// For a document of which only the position will be asked.
    pub fn push_position(&mut self, position: u64) {
        self.documents.push(StoredDocument { in_file: false, bytes: self.copies.len()..self.copies.len(), position });
    }

    /// `file_len` is that of [`StoreWriter::file_len`].
    pub fn push(&mut self, document: &Document, file_len: usize) {
        let record = &document.record;
        let line = record.offset.zip(record.line).map(|(start, line)| start as usize..start as usize + line.len() + 1);
        let (line, start) = (line.filter(|line| line.end <= file_len), self.copies.len());
        let in_file = line.is_some();
        if !in_file {
            document.pack(&mut self.copies);
        }
        let bytes = line.unwrap_or(start..self.copies.len());
        self.documents.push(StoredDocument { in_file, bytes, position: record.position });
    }
}

pub(crate) struct StoreWriter {
    file: Option<(File, FileVersion)>,
    /// 0 unless lines can be left in the input file.
    pub file_len: usize,
    copies: CopyWriter,
    documents: Vec<StoredDocument>,
    choice: FieldChoice,
}

impl StoreWriter {
    /// If the whole input is one plain `file` of JSON lines, they are read from it again and not copied.
    pub fn new(file: Option<&Stream>, choice: &FieldChoice, cx: &Context) -> Self {
        let reopened = file.filter(|stream| stream.head().starts_with(b"{")).and_then(|stream| {
            let (file, len) = stream.regular_file()?;
            Some(((file.try_clone().ok()?, stream.version()?), len as usize))
        });
        let (file, file_len) = reopened.unzip();
        let (copies, choice) = (CopyWriter::new(cx.budget.share(8), cx), choice.clone());
        Self { file, file_len: file_len.unwrap_or(0), copies, documents: Vec::new(), choice }
    }

    pub fn add(&mut self, batch: StoreBatch) -> Result<()> {
        self.documents.extend(batch.documents.into_iter().map(|document| {
            let shift = if document.in_file { 0 } else { self.copies.len() };
            StoredDocument { bytes: document.bytes.start + shift..document.bytes.end + shift, ..document }
        }));
        self.copies.append(batch.copies)
    }

    pub fn finish(self) -> Result<DocumentStore> {
        let file = self.file.map(|(file, version)| (Unmapped::File(file, "the input".into()), version));
        Ok(DocumentStore { file, copies: self.copies.finish()?, documents: self.documents, choice: self.choice })
    }
}

/// Documents by their number, from 0.
pub(crate) struct DocumentStore {
    file: Option<(Unmapped, FileVersion)>,
    copies: Copies,
    documents: Vec<StoredDocument>,
    choice: FieldChoice,
}

impl DocumentStore {
    pub fn get<'a>(&'a self, doc: usize, buffer: &'a mut Vec<u8>) -> Result<LazyDocument<'a>> {
        let stored = &self.documents[doc];
        Ok(self.document(stored, self.read(stored.in_file, stored.bytes.clone(), buffer)?))
    }

    pub fn len(&self) -> usize {
        self.documents.len()
    }

    pub fn position(&self, doc: usize) -> u64 {
        self.documents[doc].position
    }

    /// All documents in input order, in stretches that are read at once.
    pub fn stretches(&self) -> impl Iterator<Item = Range<usize>> + Send {
        let mut end = 0;
        std::iter::from_fn(move || {
            let (start, (first, later)) = (end, self.documents[end..].split_first()?);
            let is_near = |next: &&StoredDocument| {
                next.in_file == first.in_file && next.bytes.end - first.bytes.start <= READ_BYTES
            };
            end += 1 + later.iter().take_while(is_near).count();
            Some(start..end)
        })
    }

    /// Calls `work` on every document and its number, with a state for each thread from `init`, and gives the batches
    /// to `sink` in input order.
    pub fn for_each<S, B: Batch>(
        &self,
        cx: &Context,
        init: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, LazyDocument, usize, &mut B) -> Result<()> + Sync,
        sink: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let work_on_stretch = |(state, lines): &mut (S, Vec<u8>), docs: Range<usize>, emit: Emit<B>| {
            cx.advance(docs.len())?;
            let mut batch = B::default();
            for (document, doc) in self.read_stretch(docs.clone(), lines)?.zip(docs) {
                work(state, document, doc, &mut batch).and_then(|()| emit_if_full(&mut batch, emit))?;
            }
            emit(batch)
        };
        parallel::ordered(cx, self.stretches(), || (init(), Vec::new()), work_on_stretch, sink)
    }

    /// The documents of one of the [`stretches`](Self::stretches).
    pub fn read_stretch<'a>(
        &'a self,
        docs: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<impl Iterator<Item = LazyDocument<'a>>> {
        let (first, last) = (&self.documents[docs.start], &self.documents[docs.end - 1]);
        let (start, bytes) = (first.bytes.start, self.read(first.in_file, first.bytes.start..last.bytes.end, buffer)?);
        let own_bytes = move |stored: &StoredDocument| &bytes[stored.bytes.start - start..stored.bytes.end - start];
        Ok(self.documents[docs].iter().map(move |stored| self.document(stored, own_bytes(stored))))
    }

    fn read<'a>(&'a self, in_file: bool, range: Range<usize>, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let Some((file, version)) = self.file.as_ref().filter(|_| in_file) else {
            return self.copies.read(range, buffer);
        };
        let bytes = file.read(range, buffer);
        version.check().and(bytes)
    }

    fn document<'a>(&'a self, stored: &StoredDocument, bytes: &'a [u8]) -> LazyDocument<'a> {
        LazyDocument::Packed { bytes, position: stored.position, choice: &self.choice }
    }
}
