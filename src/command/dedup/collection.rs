//! Holds dedup's input, within the memory budget, until every document's fate is known.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::PathBuf;

use super::Keep;
use super::verdicts::{Verdicts, Writing};
use crate::error::Result;
use crate::index::{Doc, IdSet, Postings, id_key, next_doc};
use crate::jsonl::{Batch, Operand, ReadOptions, Record, Records};
use crate::record::{Content, Document, Documents, FieldChoice, Method, NgramMaker, Tally};
use crate::search::{Hit, PairSide};
use crate::sys::{self, Budget, Bytes, Spool, Stream};
use crate::{cli, parallel, progress};

/// After this many are written, the pages that held them are let go.
const DOCUMENTS_AT_A_TIME: usize = 4096;

/// The lines as they were read, each with its line feed.
pub(super) struct Collection {
    /// The input itself, if it is one plain file: its lines need no copy.
    file: Option<Bytes>,
    copies: Bytes,
    lines: Vec<Line>,
}

struct Line {
    in_file: bool,
    bytes: Range<usize>,
    position: u64,
}

/// Opens the input, and maps it too if it is one file of plain JSON lines.
pub(super) fn open(files: &[PathBuf], options: ReadOptions) -> Result<(Records, Option<Bytes>)> {
    match files {
        [path] if !sys::is_standard(path) => {
            let stream = Stream::open(path)?;
            let file = stream.regular_file().filter(|_| stream.head().starts_with(b"{"));
            let mapped = file.and_then(|(file, _)| Bytes::map(file).ok());
            Ok((Records::new(vec![Operand::Open(stream)], options, 0)?, mapped))
        }
        _ => Ok((Records::open(files, options)?, None)),
    }
}

pub(super) struct Gathered {
    pub collection: Collection,
    pub postings: Postings,
    pub sizes: Vec<u32>,
    /// The order in which documents get their chance to be kept.
    pub order: Vec<Doc>,
    pub tally: Tally,
}

#[derive(Default)]
struct Analysed {
    copies: Vec<u8>,
    hashes: Vec<u64>,
    documents: Vec<Summary>,
}

struct Summary {
    /// The place of a copy counts within the batch.
    line: Line,
    size: usize,
    /// Only for `--keep longest`.
    length: Option<usize>,
    /// Only if ids are written.
    id: Option<String>,
}

impl Batch for Analysed {}

impl Analysed {
    fn hold(&mut self, record: &Record, file_len: usize) -> Line {
        let place = |start: usize| start..start + record.line.len() + 1;
        let in_file = record.offset.map(|offset| place(offset as usize)).filter(|bytes| bytes.end <= file_len);
        let line = Line {
            in_file: in_file.is_some(),
            bytes: in_file.unwrap_or(place(self.copies.len())),
            position: record.position,
        };
        if !line.in_file {
            self.copies.extend_from_slice(record.line.as_bytes());
            self.copies.push(b'\n');
        }
        line
    }
}

pub(super) fn gather(
    (documents, file): (Documents, Option<Bytes>),
    method: &Method,
    (keep, writing): (Keep, &Writing),
    (budget, threads): (&Budget, usize),
) -> Result<Gathered> {
    let (mut copies, mut postings) = (Spool::new(budget.share(8))?, Postings::new(budget.share(2))?);
    let (mut lines, mut sizes, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
    let mut unrepeated_ids = Some(IdSet::new(budget.share(8))?);
    let file_len = file.as_ref().map_or(0, |file| file.len());
    let tally = documents.process(
        threads,
        || (NgramMaker::new(method), String::new()),
        |(maker, buffer), document, batch: &mut Analysed| {
            writing.check(document)?;
            let before = batch.hashes.len();
            maker.hashes(document, &mut batch.hashes)?;
            let size = batch.hashes.len() - before;
            let length = (keep == Keep::Longest).then(|| match (document.text(buffer), document.content) {
                ("", Content::Prepared(..)) => size,
                (text, _) => text.chars().count(),
            });
            let id = writing.names_documents().then(|| document.id().into_owned());
            let line = batch.hold(document.record, file_len);
            batch.documents.push(Summary { line, size, length, id });
            Ok(())
        },
        |batch| {
            let mut hashes = &batch.hashes[..];
            for Summary { mut line, size, length, id } in batch.documents {
                postings.add(next_doc(sizes.len())?, hashes.split_off(..size).unwrap_or_default())?;
                if let (Some(ids), Some(id)) = (&mut unrepeated_ids, id)
                    && !ids.insert(id_key(&id))?
                {
                    cli::warn(format_args!("ids are repeated; the first: {id} in record {}", line.position));
                    unrepeated_ids = None;
                }
                if !line.in_file {
                    line.bytes = copies.len() + line.bytes.start..copies.len() + line.bytes.end;
                }
                lines.push(line);
                sizes.push(size as u32);
                lengths.extend(length);
            }
            copies.append(&batch.copies)
        },
    )?;
    let mut order: Vec<Doc> = (0..sizes.len() as Doc).collect();
    if keep == Keep::Longest {
        order.sort_by_key(|&doc| Reverse(lengths[doc as usize]));
    }
    Ok(Gathered { collection: Collection { file, copies: copies.finish()?, lines }, postings, sizes, order, tally })
}

impl Collection {
    /// Gives `sink` the verdicts on all documents, in input order. `dropped` is in that order too.
    pub fn write(
        &self,
        dropped: &[(Doc, Hit)],
        (writing, fields): (&Writing, &FieldChoice),
        sink: &mut impl FnMut(&[u8], &Verdicts) -> Result<()>,
    ) -> Result<()> {
        progress::begin("writing", Some(self.lines.len() as u64));
        let mut dropped = dropped.iter().peekable();
        for docs in parallel::ranges(0..self.lines.len(), DOCUMENTS_AT_A_TIME) {
            progress::advance(docs.len());
            let (mut verdicts, mut kept) = (Verdicts::default(), Vec::new());
            for doc in docs {
                match dropped.next_if(|(next, _)| *next as usize == doc) {
                    None if writing.annotate => self.reread(doc, fields, |document| {
                        verdicts.keep(document, writing);
                        Ok(())
                    })?,
                    None => kept.push(&self.lines[doc]),
                    Some((_, hit)) if writing.names_documents() => {
                        self.explain(doc, hit, (writing, fields), &mut verdicts)?
                    }
                    Some(_) => verdicts.dropped += 1,
                }
                if verdicts.is_full() {
                    sink(&verdicts.lines, &verdicts)?;
                    verdicts = Verdicts::default();
                }
            }
            sink(&verdicts.lines, &verdicts)?;
            // Kept lines that lie end to end go out in one piece, with no copy.
            for run in kept.chunk_by(|line, next| (line.in_file, line.bytes.end) == (next.in_file, next.bytes.start)) {
                let bytes = &self.storage(run[0].in_file)[run[0].bytes.start..run[run.len() - 1].bytes.end];
                sink(bytes, &Verdicts { kept: run.len() as u64, ..Verdicts::default() })?;
            }
            self.file.iter().chain([&self.copies]).for_each(Bytes::release);
        }
        Ok(())
    }

    fn explain(
        &self,
        doc: usize,
        hit: &Hit,
        (writing, fields): (&Writing, &FieldChoice),
        verdicts: &mut Verdicts,
    ) -> Result<()> {
        self.reread(hit.doc as usize, fields, |kept| {
            let mut record = Vec::new();
            if writing.with_docs {
                kept.write_original(&mut record);
            }
            let matched = PairSide { id: &kept.id(), record: &record, fields: kept.fields() };
            self.reread(doc, fields, |document| {
                verdicts.drop(document, (matched, Some(kept.record.position)), hit, writing);
                Ok(())
            })
        })
    }

    fn storage(&self, in_file: bool) -> &[u8] {
        self.file.as_ref().filter(|_| in_file).unwrap_or(&self.copies)
    }

    fn reread(&self, doc: usize, fields: &FieldChoice, then: impl FnOnce(&Document) -> Result<()>) -> Result<()> {
        let Line { in_file, bytes, position } = &self.lines[doc];
        Document::reread(&self.storage(*in_file)[bytes.clone()], *position, fields, then)
    }
}
