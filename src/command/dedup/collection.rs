//! Holds dedup's input, within the memory budget, until every document's fate is known.

use std::cmp::Reverse;
use std::ops::Range;

use super::Keep;
use super::verdicts::{Verdicts, Writing};
use crate::error::Result;
use crate::index::{Doc, IdSet, Postings, id_key, next_doc};
use crate::jsonl::Batch;
use crate::record::{Content, Document, Documents, FieldChoice, Method, NgramMaker, Tally};
use crate::search::{Hit, PairSide};
use crate::sys::{Budget, Bytes, Spool};
use crate::{cli, parallel, progress};

const BYTES_PER_JOB: usize = 1 << 18;

/// The lines as they were read, each with its line feed.
pub(super) struct Collection {
    lines: Bytes,
    /// One more than there are lines.
    starts: Vec<usize>,
    positions: Vec<u64>,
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
    lines: Vec<u8>,
    hashes: Vec<u64>,
    documents: Vec<Summary>,
}

struct Summary {
    line_len: usize,
    position: u64,
    size: usize,
    /// Only for `--keep longest`.
    length: Option<usize>,
    /// Only if ids are written.
    id: Option<String>,
}

impl Batch for Analysed {}

pub(super) fn gather(
    documents: Documents,
    method: &Method,
    (keep, writing): (Keep, &Writing),
    (budget, threads): (&Budget, usize),
) -> Result<Gathered> {
    let (mut lines, mut postings) = (Spool::new(budget.share(8))?, Postings::new(budget.share(2))?);
    let (mut starts, mut positions, mut sizes, mut lengths) = (vec![0], Vec::new(), Vec::new(), Vec::new());
    let mut unrepeated_ids = Some(IdSet::new(budget.share(8))?);
    let tally = documents.process(
        threads,
        || (NgramMaker::new(method), String::new()),
        |(maker, buffer), document, batch: &mut Analysed| {
            writing.check(document)?;
            let (line, before) = (document.record.line, batch.hashes.len());
            maker.hashes(document, &mut batch.hashes)?;
            let size = batch.hashes.len() - before;
            let length = (keep == Keep::Longest).then(|| match (document.text(buffer), document.content) {
                ("", Content::Prepared(..)) => size,
                (text, _) => text.chars().count(),
            });
            let id = writing.names_documents().then(|| document.id().into_owned());
            batch.lines.extend_from_slice(line.as_bytes());
            batch.lines.push(b'\n');
            batch.documents.push(Summary {
                line_len: line.len() + 1,
                position: document.record.position,
                size,
                length,
                id,
            });
            Ok(())
        },
        |batch| {
            let mut hashes = &batch.hashes[..];
            for summary in batch.documents {
                postings.add(next_doc(sizes.len())?, hashes.split_off(..summary.size).unwrap_or_default())?;
                starts.push(starts[sizes.len()] + summary.line_len);
                positions.push(summary.position);
                sizes.push(summary.size as u32);
                lengths.extend(summary.length);
                if let (Some(ids), Some(id)) = (&mut unrepeated_ids, summary.id)
                    && !ids.insert(id_key(&id))?
                {
                    cli::warn(format_args!("ids are repeated; the first: {id} in record {}", summary.position));
                    unrepeated_ids = None;
                }
            }
            lines.append(&batch.lines)
        },
    )?;
    let mut order: Vec<Doc> = (0..sizes.len() as Doc).collect();
    if keep == Keep::Longest {
        order.sort_by_key(|&doc| Reverse(lengths[doc as usize]));
    }
    Ok(Gathered { collection: Collection { lines: lines.finish()?, starts, positions }, postings, sizes, order, tally })
}

impl Collection {
    /// Gives `sink` the verdicts on all documents, in input order. `dropped` is in that order too.
    pub fn write(
        &self,
        dropped: &[(Doc, Hit)],
        (writing, fields): (&Writing, &FieldChoice),
        threads: usize,
        sink: impl FnMut(Verdicts) -> Result<()>,
    ) -> Result<()> {
        let documents = self.positions.len();
        progress::begin("writing", Some(documents as u64));
        let work = |(): &mut (), docs: Range<usize>, emit: parallel::Emit<Verdicts>| {
            progress::advance(docs.len());
            let mut verdicts = Verdicts::default();
            let mut dropped =
                dropped[dropped.partition_point(|(doc, _)| (*doc as usize) < docs.start)..].iter().peekable();
            for doc in docs {
                match dropped.next_if(|(next, _)| *next as usize == doc) {
                    None if writing.annotate => self.reread(doc, fields, |document| {
                        verdicts.keep(document, writing);
                        Ok(())
                    })?,
                    None => {
                        verdicts.lines.extend_from_slice(self.line(doc));
                        verdicts.kept += 1;
                    }
                    Some((_, hit)) if writing.names_documents() => {
                        self.explain(doc, hit, (writing, fields), &mut verdicts)?
                    }
                    Some(_) => verdicts.dropped += 1,
                }
                if verdicts.is_full() {
                    emit(std::mem::take(&mut verdicts))?;
                }
            }
            self.lines.release();
            emit(verdicts)
        };
        let per_job = documents * BYTES_PER_JOB / self.lines.len().max(1);
        parallel::ordered(threads, parallel::ranges(0..documents, per_job), || (), work, sink)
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

    fn line(&self, doc: usize) -> &[u8] {
        &self.lines[self.starts[doc]..self.starts[doc + 1]]
    }

    fn reread(&self, doc: usize, fields: &FieldChoice, then: impl FnOnce(&Document) -> Result<()>) -> Result<()> {
        Document::reread(self.line(doc), self.positions[doc], fields, then)
    }
}
