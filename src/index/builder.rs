//! Builds an index from documents and from other indexes.

use super::catalogue::{Catalogue, Entry, Metadata};
use super::envelope::{Out, Writer};
use super::record_writer::{Backlog, Packer};
use super::shard::{self, Geometry};
use super::{Doc, IdSet, Index, Posting, Postings, RecordReader, id_key};
use crate::error::{Error, Result};
use crate::jsonl::Batch;
use crate::progress;
use crate::record::{Document, Documents, Fields, Method, NgramMaker, Tally};
use crate::sys::{Budget, Spool};

/// What to do with a document whose id has come before.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) enum OnDuplicate {
    #[default]
    Keep,
    Skip,
    Error,
}

#[derive(Debug, Clone)]
pub(crate) struct BuildOptions {
    pub keep_records: bool,
    pub on_duplicate: OnDuplicate,
    pub budget: Budget,
    pub threads: usize,
}

/// The documents whose id had come before.
#[derive(Debug, Default)]
pub(crate) struct Repeats {
    pub count: u64,
    /// Its id and place.
    pub first: Option<String>,
}

pub(crate) struct Builder {
    method: Method,
    options: BuildOptions,
    catalogue: Catalogue,
    postings: Postings,
    ids: IdSet,
    repeats: Repeats,
}

/// Documents that a worker has made ready to add. The buffers hold one part for each.
#[derive(Default)]
struct Analysed {
    file: String,
    documents: Vec<Summary>,
    hashes: Vec<u64>,
    ids: String,
    records: Vec<u8>,
    fields: Vec<Fields>,
}

struct Summary {
    line_number: u64,
    id_key: u128,
    id_len: usize,
    size: usize,
    record_len: usize,
    short: bool,
    fields: usize,
}

impl Batch for Analysed {}

impl Analysed {
    fn add(&mut self, document: &Document, maker: &mut NgramMaker, keep_records: bool) -> Result<()> {
        let (hashes_before, records_before) = (self.hashes.len(), self.records.len());
        let short = maker.hashes(document, &mut self.hashes)?;
        if keep_records {
            document.write_original(&mut self.records);
        }
        if self.fields.last() != Some(document.fields()) {
            self.fields.push(document.fields().clone());
            document.record.file.clone_into(&mut self.file);
        }
        let id = document.id();
        self.ids.push_str(&id);
        self.documents.push(Summary {
            line_number: document.record.line_number,
            id_key: id_key(&id),
            id_len: id.len(),
            size: self.hashes.len() - hashes_before,
            record_len: self.records.len() - records_before,
            short,
            fields: self.fields.len() - 1,
        });
        Ok(())
    }
}

impl Builder {
    pub fn new(method: Method, mut options: BuildOptions) -> Result<Self> {
        let budget = &options.budget;
        options.threads = budget.threads(options.threads);
        let metadata = Metadata { recipe: method.recipe.to_string(), ..Metadata::default() };
        Ok(Self {
            catalogue: Catalogue::new(metadata, options.keep_records, &budget.share(8), options.threads)?,
            postings: Postings::new(budget.share(2))?,
            ids: IdSet::new(budget.share(8))?,
            repeats: Repeats::default(),
            method,
            options,
        })
    }

    pub fn documents(&self) -> usize {
        self.catalogue.metadata.documents as usize
    }

    /// The records behind all that was added, skipped ones too.
    pub fn records_read(&self) -> u64 {
        self.catalogue.metadata.records_read
    }

    pub fn repeats(&self) -> &Repeats {
        &self.repeats
    }

    pub fn add_documents(&mut self, documents: Documents) -> Result<Tally> {
        let (method, keep_records) = (self.method.clone(), self.options.keep_records);
        let backlog = self.catalogue.backlog();
        let tally = documents.process(
            self.options.threads,
            || (NgramMaker::new(&method), backlog.as_ref().map(Backlog::packer)),
            |(maker, packer), document, batch: &mut Analysed| {
                packer.iter_mut().filter(|_| batch.documents.is_empty()).for_each(Packer::pack_all);
                batch.add(document, maker, keep_records)
            },
            |batch| self.add_analysed(&batch),
        )?;
        self.catalogue.metadata.records_read += tally.records.read;
        Ok(tally)
    }

    /// Adds one document on the caller's thread.
    pub fn add_document(&mut self, document: &Document, maker: &mut NgramMaker) -> Result<()> {
        let mut batch = Analysed::default();
        batch.add(document, maker, self.options.keep_records)?;
        self.catalogue.metadata.records_read += 1;
        self.add_analysed(&batch)
    }

    fn add_analysed(&mut self, batch: &Analysed) -> Result<()> {
        let (mut hashes, mut ids, mut records) = (&batch.hashes[..], &batch.ids[..], &batch.records[..]);
        for summary in &batch.documents {
            let (own_hashes, id, record);
            (own_hashes, hashes) = hashes.split_at(summary.size);
            (id, ids) = ids.split_at(summary.id_len);
            (record, records) = records.split_at(summary.record_len);
            let fields = &batch.fields[summary.fields];
            let entry = Entry { id, size: summary.size as u32, short: summary.short, fields, record };
            if let Some(doc) =
                self.admit(&entry, summary.id_key, || format!("{}:{}", batch.file, summary.line_number))?
            {
                self.postings.add(doc, own_hashes)?;
            }
        }
        Ok(())
    }

    /// Adds another index's documents without analysing them again.
    pub fn add_index(&mut self, index: &Index) -> Result<()> {
        index.expect_recipe(&self.method)?;
        progress::begin("merging", Some(index.documents().into()));
        let mut reader = RecordReader::default();
        let mut new_docs = Vec::with_capacity(index.documents() as usize);
        for doc in 0..index.documents() {
            let record = if self.options.keep_records { reader.get(index, doc)? } else { &[] };
            let (id, size, short) = (index.id(doc)?, index.size(doc)?, index.is_short(doc)?);
            let entry = Entry { id, size, short, fields: index.fields(doc)?, record };
            new_docs.push(self.admit(&entry, id_key(id), || index.name().to_owned())?);
            index.release_now_and_then(doc);
            progress::advance(1);
        }
        self.catalogue.metadata.records_read += index.records_read();
        index.for_each_list(|hash, list| {
            let docs = list.docs().filter_map(|doc| *new_docs.get(doc as usize)?);
            self.postings.extend(docs.map(|doc| Posting { hash, doc }))
        })
    }

    /// The document's number, unless it is skipped as a repeat.
    fn admit(&mut self, entry: &Entry, id_key: u128, place: impl Fn() -> String) -> Result<Option<Doc>> {
        if !self.ids.insert(id_key)? {
            self.repeats.count += 1;
            self.repeats.first.get_or_insert_with(|| format!("{} in {}", entry.id, place()));
            match self.options.on_duplicate {
                OnDuplicate::Keep => {}
                OnDuplicate::Skip => return Ok(None),
                OnDuplicate::Error => {
                    return Err(Error::new(format!("the id {} is repeated", entry.id)).context(place()));
                }
            }
        }
        self.catalogue.add(entry).map(Some)
    }

    pub fn write(self, out: Out) -> Result<()> {
        drop(self.ids);
        write_index(self.catalogue, self.postings, &self.options, out)
    }

    /// The index, in memory or in a temporary file.
    pub fn into_index(self, name: &str) -> Result<Index> {
        let mut spool = Spool::new(self.options.budget.share(4))?;
        self.write(&mut |bytes| spool.append(bytes))?;
        Index::open(name, spool.finish()?)
    }

    /// An index of the documents alone, and their postings apart: all that comparing them with
    /// each other needs.
    pub fn into_parts(mut self, name: &str) -> Result<(Index, Postings)> {
        let postings = std::mem::replace(&mut self.postings, Postings::new(self.options.budget.share(2))?);
        Ok((self.into_index(name)?, postings))
    }
}

fn write_index(catalogue: Catalogue, postings: Postings, options: &BuildOptions, out: Out) -> Result<()> {
    let mut writer = Writer::new(out, options.budget.share(32))?;
    let mut metadata = catalogue.write(&mut writer)?;
    (metadata.postings, metadata.shard_bits) = (postings.len() as u64, postings.shard_bits());
    let geometry = Geometry { shard_bits: metadata.shard_bits, documents: metadata.documents };
    let mut table = Spool::new(options.budget.share(32))?;
    postings.into_shards(
        options.threads,
        |sorted, (bytes, entries): &mut (Vec<u8>, Vec<_>)| entries.push(shard::encode(geometry, sorted, bytes)),
        |(bytes, entries)| {
            for entry in entries {
                metadata.ngrams += u64::from(entry.ngrams);
                table.append(&shard::Entry { start: writer.position() + entry.start, ..entry }.to_bytes())?;
            }
            writer.write(&bytes)
        },
    )?;
    metadata.shard_table = writer.section(table)?;
    writer.finish(&metadata.to_bytes())
}
