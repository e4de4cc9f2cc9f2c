//! An open index: the segments of an index file, or segments that were made for one run.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use super::checked::MappedFile;
use super::envelope::{FOOTER, damaged, truncated};
use super::manifest::{MAGIC, committed_length, format_of, read_manifest};
use super::{Doc, DocumentSegment, MAX_DOCUMENTS, PositionSegment, RecordCursor};
use crate::analysis::recipe::Recipe;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::parallel::{self, Batch};
use crate::record::{Document, ResolvedRecipe};
use crate::sys::{Bytes, FileVersion, Spool, Stream};

/// The number of stored documents that one thread reads at a time.
const DOCUMENTS_A_TASK: usize = 64;

/// The segments of an index, ready to be searched. A clone shares the mapping, and the knowledge of which pages have
/// been checked.
#[derive(Clone)]
pub(crate) struct OpenIndex {
    /// The document segments, in the order of their documents. There is at least one segment.
    pub segments: Vec<Arc<DocumentSegment>>,
    /// The position segments, if the index has positions. They hold the same documents in the same order, but may be
    /// cut at other places.
    pub positions: Option<Vec<Arc<PositionSegment>>>,
    /// The log that `dedup --state` keeps of its runs. It is empty in any other index.
    pub run_log: Vec<u8>,
    pub(super) stored: Option<StoredFile>,
}

/// The file that an index was read from.
#[derive(Clone)]
pub(super) struct StoredFile {
    pub file: Arc<MappedFile>,
    pub format: u32,
    /// The number of bytes at the start of the file that belong to the index. An unfinished append may have left more.
    pub len: usize,
    pub is_header_sound: bool,
    /// The last bytes of the index, as they were when it was opened.
    footer: [u8; FOOTER],
    pub version: Option<FileVersion>,
}

impl OpenIndex {
    /// Whether a file starts as an index does. A start with one wrong byte, or with too few bytes, counts too, so that
    /// it is reported as a damaged index.
    pub fn recognises(stream: &Stream) -> bool {
        let right = stream.head().iter().zip(MAGIC).filter(|(found, expected)| found == expected).count();
        right > 0 && MAGIC.starts_with(stream.head()) || right >= MAGIC.len() - 1
    }

    /// Maps the index in `stream`, or copies it first if the stream is a pipe. With `hold_open`, the index keeps a file
    /// descriptor, which makes its first look-ups quicker.
    pub fn open(mut stream: Stream, hold_open: bool, cx: &Context) -> Result<Self> {
        let name = stream.name.clone();
        let failed = |error| Error::io(&name, error);
        if let Some((file, _)) = stream.regular_file() {
            let (version, mut bytes) = (stream.version(), Bytes::map(file).map_err(failed)?);
            // An append may have ended between the mapping and the look at the header.
            while committed_length(&bytes).is_ok_and(|(length, _)| length > bytes.len()) {
                let mapped = std::mem::replace(&mut bytes, Bytes::map(file).map_err(failed)?);
                if mapped.len() == bytes.len() {
                    break;
                }
            }
            return Self::read(&name, bytes, hold_open.then(|| file.try_clone().ok()).flatten(), version);
        }
        // A pipe cannot be mapped.
        let (mut spool, mut buffer) = (Spool::new(cx.budget.share(4))?, vec![0; 1 << 18]);
        while let count @ 1.. = stream.read(&mut buffer).map_err(failed)? {
            spool.append(&buffer[..count])?;
            cx.advance(count)?;
            if stream.head().first() != MAGIC.first() {
                break;
            }
        }
        Self::from_bytes(&name, spool.finish()?)
    }

    pub fn from_bytes(name: &str, bytes: Bytes) -> Result<Self> {
        Self::read(name, bytes, None, None)
    }

    /// Opens the index that is in `bytes`, and calls it `name` in messages. `file` and `version` are those of the file
    /// that `bytes` are mapped from, if there is one.
    fn read(name: &str, bytes: Bytes, file: Option<File>, version: Option<FileVersion>) -> Result<Self> {
        let (file, named) = (Arc::new(MappedFile { name: name.into(), bytes, file }), |error: Error| error.at(name));
        let format = format_of(&file.bytes).map_err(named)?;
        let (len, is_header_sound) =
            if format == 1 { (file.bytes.len(), true) } else { committed_length(&file.bytes).map_err(named)? };
        let bytes = file.bytes.get(..len).ok_or_else(truncated).map_err(named)?;
        let open_documents = |extent| DocumentSegment::open(&file, extent, format).map(Arc::new);
        let index = if format == 1 {
            let segment = open_documents(0..len)?;
            Self {
                run_log: segment.after_shard_table()?.to_vec(),
                segments: vec![segment],
                positions: None,
                stored: None,
            }
        } else {
            let manifest = read_manifest(bytes).map_err(named)?;
            Self {
                segments: manifest.documents.into_iter().map(open_documents).collect::<Result<_>>()?,
                positions: manifest.positions.map(|extents| PositionSegment::open_all(&file, extents)).transpose()?,
                run_log: manifest.run_log,
                stored: None,
            }
        };
        if !index.is_consistent() {
            return Err(named(damaged("its segments disagree")));
        }
        let footer = *bytes.last_chunk().expect("a footer has been read");
        Ok(Self { stored: Some(StoredFile { file, format, len, is_header_sound, footer, version }), ..index })
    }

    fn is_consistent(&self) -> bool {
        let documents: u64 = self.segments.iter().map(|segment| u64::from(segment.documents())).sum();
        let with_positions = |segments: &Vec<Arc<PositionSegment>>| {
            segments.iter().map(|segment| u64::from(segment.documents())).sum::<u64>() == documents
        };
        documents <= MAX_DOCUMENTS as u64
            && self.positions.as_ref().is_none_or(with_positions)
            && self
                .segments
                .iter()
                .all(|segment| (segment.recipe(), segment.has_records()) == (self.recipe(), self.has_records()))
    }

    /// Fails if another program has written into the file. It must be called before results go out, since each page is
    /// checked only once. An append passes, since it leaves every byte of this index in its place.
    pub fn check_unchanged(&self) -> Result<()> {
        let Some(StoredFile { file, format, len, footer, version: Some(version), .. }) = &self.stored else {
            return Ok(());
        };
        version.check_unless(|len_now| *format > 1 && len_now >= *len as u64 && file.bytes[..*len].ends_with(footer))
    }

    /// Whether the path that the index was opened by still leads to the same file, with no change since.
    #[cfg(feature = "python")]
    pub fn is_current(&self) -> bool {
        // An append rewrites the header last, perhaps within the same tick of the clock as its other writes.
        let has_same_length = |stored: &StoredFile| {
            stored.format == 1 || committed_length(&stored.file.bytes).is_ok_and(|(length, _)| length == stored.len)
        };
        self.stored.as_ref().is_some_and(|stored| {
            stored.version.as_ref().is_some_and(FileVersion::is_current) && has_same_length(stored)
        })
    }

    pub fn name(&self) -> &str {
        self.segments[0].name()
    }

    pub fn recipe(&self) -> Recipe {
        self.segments[0].recipe()
    }

    pub fn expect_recipe(&self, resolved: &ResolvedRecipe) -> Result<()> {
        match resolved.recipe == self.recipe() {
            true => Ok(()),
            false => Err(resolved.recipe.mismatch(&resolved.source, self.recipe(), self.name())),
        }
    }

    pub fn has_records(&self) -> bool {
        self.segments[0].has_records()
    }

    /// Fails if the original records, which `what` needs, were left out.
    pub fn need_records(&self, what: &str) -> Result<()> {
        self.segments[0].need_records(what)
    }

    pub fn documents(&self) -> Doc {
        self.segments.iter().map(|segment| segment.documents()).sum()
    }

    /// The number of records that were read to build the index, skipped records included. Documents that are appended
    /// without an id are numbered on from here.
    pub fn records_read(&self) -> u64 {
        self.segments.iter().map(|segment| segment.records_read()).sum()
    }

    /// Calls `work` on each of the index's first `documents` documents, with its number, on all threads. Each thread
    /// gets a state from `init`. What `work` adds to its batch goes to `sink` in the order of the documents. The index
    /// must have its records.
    pub fn for_each_document<S, B: Batch>(
        &self,
        documents: Doc,
        cx: &Context,
        init: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &Document, Doc, &mut B) -> Result<()> + Sync,
        sink: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        cx.begin("reading", Some(documents.into()));
        let mut end = 0;
        let tasks = self.segments.iter().flat_map(|segment| {
            let first = end;
            end = documents.min(end + segment.documents());
            parallel::ranges(first as usize..end as usize, DOCUMENTS_A_TASK).map(move |docs| (segment, first, docs))
        });
        parallel::ordered(
            cx,
            tasks,
            || (init(), RecordCursor::default()),
            |(state, cursor), (segment, first, docs), emit| {
                let mut batch = B::default();
                for doc in docs.map(|doc| doc as Doc) {
                    let mut document = cursor.document(segment, doc - first)?.parse()?;
                    let record = &mut document.record;
                    (record.file, record.line_number, record.position) =
                        (self.name(), (doc + 1).into(), (doc + 1).into());
                    work(state, &document, doc, &mut batch).and_then(|()| cx.advance(1))?;
                    segment.release_now_and_then(doc);
                    parallel::emit_if_full(&mut batch, emit)?;
                }
                emit(batch)
            },
            sink,
        )?;
        self.check_unchanged()
    }

    /// The format and the length of the index's file, if it was read from a file.
    pub fn format_and_bytes(&self) -> Option<(u32, usize)> {
        self.stored.as_ref().map(|stored| (stored.format, stored.len))
    }
}
