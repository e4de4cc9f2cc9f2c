//! Builds an index from documents and from other indexes.

use super::catalogue::{Catalogue, CatalogueEntry, IndexMetadata};
use super::envelope::{PageWriter, WriteBytes};
use super::repeats::{Identity, OnDuplicate, RepeatedIds};
use super::shard::{self, Geometry, ShardInfo};
use super::{Doc, IndexFile, Posting, Postings, RecordCursor};
use crate::context::Context;
use crate::error::Result;
use crate::input::{Outbox, RecordReader};
use crate::jsonl;
use crate::parallel::Batch;
use crate::record::{
    Document, DocumentStore, Fields, LazyDocument, NgramMaker, ResolvedRecipe, StoreBatch, StoreWriter,
};
use crate::sys::Spool;

/// Where the original records are kept.
pub(crate) enum Originals {
    Nowhere,
    InIndex,
    /// Beside an index that serves only this run. It must keep every document that it is given.
    InStore(Box<StoreWriter>),
}

pub(crate) struct IndexWriter {
    recipe: ResolvedRecipe,
    originals: Originals,
    cx: Context,
    catalogue: Catalogue,
    postings: Postings,
    repeats: RepeatedIds,
    /// See [`IndexFile::run_log`].
    pub run_log: Vec<u8>,
}

/// An index that serves only this run.
pub(crate) struct Unpublished {
    pub index: IndexFile,
    pub store: Option<DocumentStore>,
    /// Present if they were left out of the index.
    pub postings: Option<Postings>,
}

/// Documents that a worker has made ready to add. The buffers hold one part for each.
#[derive(Default)]
struct IndexBatch {
    files: Vec<String>,
    documents: Vec<AnalysedDocument>,
    postings: Vec<Posting>,
    /// Those of the last document only.
    hashes: Vec<u64>,
    ids: Vec<u8>,
    records: Vec<u8>,
    stored: StoreBatch,
    fields: Vec<Fields>,
}

struct AnalysedDocument {
    file: usize,
    line_number: u64,
    identity: Identity,
    id_len: usize,
    size: usize,
    record_len: usize,
    short: bool,
    fields: usize,
}

impl Batch for IndexBatch {}

impl IndexBatch {
    fn add(&mut self, document: &Document, maker: &mut NgramMaker, with_record: bool) -> Result<()> {
        let (ids_before, records_before) = (self.ids.len(), self.records.len());
        let hashes = &mut self.hashes;
        hashes.clear();
        let short = maker.hashes(document, hashes)?;
        self.postings.extend(Posting::all_of(self.documents.len(), hashes));
        if with_record {
            document.write_original(&mut self.records);
        }
        if self.fields.last() != Some(document.fields()) {
            self.fields.push(document.fields().clone());
        }
        if self.files.last().is_none_or(|last| last != document.record.file) {
            self.files.push(document.record.file.into());
        }
        document.id_value().write_json(&mut self.ids);
        let record = &document.record;
        let position = if document.given_id.is_some() { record.line_number } else { record.position };
        self.documents.push(AnalysedDocument {
            file: self.files.len() - 1,
            line_number: document.record.line_number,
            identity: Identity::new(document.id_value(), position..=position, || {
                hashes.iter().fold(0, |sum, &hash| hash.wrapping_add(sum))
            }),
            id_len: self.ids.len() - ids_before,
            size: hashes.len(),
            record_len: self.records.len() - records_before,
            short,
            fields: self.fields.len() - 1,
        });
        Ok(())
    }
}

impl IndexWriter {
    pub fn new(recipe: ResolvedRecipe, originals: Originals, on_duplicate: OnDuplicate, cx: &Context) -> Result<Self> {
        let (cx, budget) = (cx.within_budget(), &cx.budget);
        let metadata = IndexMetadata { recipe: recipe.recipe.to_string(), ..IndexMetadata::default() };
        Ok(Self {
            catalogue: Catalogue::new(metadata, matches!(originals, Originals::InIndex), &budget.share(8), &cx)?,
            postings: Postings::new(budget.share(2), &cx),
            repeats: RepeatedIds::new(on_duplicate, budget.share(8))?,
            run_log: Vec::new(),
            recipe,
            originals,
            cx,
        })
    }

    /// For an index whose ids need not be distinct, so that repeated ids are worth no warning.
    pub fn with_any_ids(mut self) -> Self {
        self.repeats.is_quiet = true;
        self
    }

    pub fn recipe(&self) -> &ResolvedRecipe {
        &self.recipe
    }

    pub fn documents(&self) -> usize {
        self.catalogue.metadata.documents as usize
    }

    /// The records behind all that was added, skipped ones too.
    pub fn records_read(&self) -> u64 {
        self.catalogue.metadata.records_read
    }

    pub fn add_documents(&mut self, documents: RecordReader) -> Result<()> {
        let (recipe, with_records) = (self.recipe.clone(), matches!(self.originals, Originals::InIndex));
        let with_store = matches!(self.originals, Originals::InStore(_));
        let tally = documents.for_each_document(
            || NgramMaker::new(&recipe),
            |maker, document, Outbox { batch, .. }: &mut Outbox<IndexBatch>| {
                batch.add(document, maker, with_records)?;
                if with_store {
                    batch.stored.push(document, 0);
                }
                Ok(())
            },
            |batch| self.add_batch(batch),
        )?;
        self.catalogue.metadata.records_read += tally.read;
        Ok(())
    }

    /// Adds one document on the caller's thread, with its record.
    pub fn add_document(&mut self, document: &Document, maker: &mut NgramMaker) -> Result<()> {
        let mut batch = IndexBatch::default();
        batch.add(document, maker, true)?;
        self.catalogue.metadata.records_read += 1;
        self.add_batch(batch)
    }

    /// Adds a bare set of n-grams, without an id or a record, to an index that serves only this run.
    pub fn add_set(&mut self, hashes: &[u64]) -> Result<()> {
        let (size, fields) = (hashes.len() as u32, &Fields::default());
        let doc = self.catalogue.add(&CatalogueEntry { id: b"0", size, short: false, fields, record: &[] })?;
        self.postings.extend(hashes.iter().map(|&hash| Posting { hash, doc }))
    }

    fn add_batch(&mut self, mut batch: IndexBatch) -> Result<()> {
        let (first, mut ids, mut records) = (self.documents() as Doc, &batch.ids[..], &batch.records[..]);
        let mut docs = Vec::with_capacity(batch.documents.len());
        for document in &batch.documents {
            let (id, record);
            (id, ids) = ids.split_at(document.id_len);
            (record, records) = records.split_at(document.record_len);
            let fields = &batch.fields[document.fields];
            let entry = CatalogueEntry { id, size: document.size as u32, short: document.short, fields, record };
            docs.push(self.admit(&entry, document.identity, || {
                jsonl::place(&batch.files[document.file], document.line_number)
            })?);
        }
        if docs.contains(&None) {
            batch
                .postings
                .retain_mut(|posting| docs[posting.doc as usize].map(|doc| posting.doc = doc - first).is_some());
        }
        self.postings.add(batch.postings, first)?;
        if let Originals::InStore(store) = &mut self.originals { store.add(batch.stored) } else { Ok(()) }
    }

    /// Adds another index's documents without analysing them again.
    pub fn add_index(&mut self, index: &IndexFile) -> Result<()> {
        let before = self.documents();
        self.add_start_of(index, index.documents())?;
        // The log names documents by their numbers, so it holds only where those stay the same.
        if before == 0 && self.documents() == index.documents() as usize {
            self.run_log = index.run_log()?.to_vec();
        }
        Ok(())
    }

    /// The same for the first `documents` of an index.
    pub fn add_start_of(&mut self, index: &IndexFile, documents: Doc) -> Result<()> {
        self.cx.begin("merging", Some(documents.into()));
        let (theirs, ours) = (index.recipe(), self.recipe.recipe);
        if theirs != ours && theirs.differs_at_most_in_version(ours) && index.has_records() {
            return self.add_records_of(index, documents);
        }
        index.expect_recipe(&self.recipe)?;
        let mut sums = Vec::new();
        if self.repeats.policy == OnDuplicate::Skip {
            sums.resize(index.documents() as usize, 0_u64);
            index.for_each_list(|hash, list| {
                list.docs()
                    .filter(|&doc| doc < index.documents())
                    .for_each(|doc| sums[doc as usize] = hash.wrapping_add(sums[doc as usize]));
                self.cx.check_cancelled()
            })?;
        }
        let mut cursor = RecordCursor::default();
        let mut new_docs = Vec::with_capacity(index.documents() as usize);
        for doc in 0..documents {
            let record = if matches!(self.originals, Originals::InIndex) { cursor.get(index, doc)? } else { &[] };
            let (id, size, short) = (index.id(doc)?, index.size(doc)?, index.is_short(doc)?);
            let json = id.json();
            let entry = CatalogueEntry { id: json.as_bytes(), size, short, fields: index.fields(doc)?, record };
            let identity = Identity::new(id, 1..=index.records_read(), || sums.get(doc as usize).copied().unwrap_or(0));
            new_docs.push(self.admit(&entry, identity, || index.name().to_owned())?);
            index.release_now_and_then(doc);
            self.cx.advance(1)?;
        }
        self.catalogue.metadata.records_read += index.records_read();
        index.for_each_list(|hash, list| {
            self.cx.check_cancelled()?;
            let docs = list.docs().filter_map(|doc| *new_docs.get(doc as usize)?);
            self.postings.extend(docs.map(|doc| Posting { hash, doc }))
        })?;
        index.check_unchanged()
    }

    /// For an index of another version of the analysis, whose n-grams are of no use.
    fn add_records_of(&mut self, index: &IndexFile, documents: Doc) -> Result<()> {
        let (name, version) = (index.name(), self.recipe.recipe.analysis().unwrap_or_default().version as u8);
        self.cx.note(format_args!(
            "analysing the texts of {name} again, by version {version}; \
             build it with --analysis {version} to spare that, or to keep edited tokens"
        ));
        let (mut cursor, mut maker) = (RecordCursor::default(), NgramMaker::new(&self.recipe));
        for doc in 0..documents {
            let mut document =
                LazyDocument::Indexed { json: cursor.get(index, doc)?, fields: index.fields(doc)? }.parse()?;
            (document.record.file, document.record.line_number) = (name, u64::from(doc) + 1);
            let mut batch = IndexBatch::default();
            batch.add(&document, &mut maker, true)?;
            self.add_batch(batch).and_then(|()| self.cx.advance(1))?;
        }
        self.catalogue.metadata.records_read += index.records_read();
        index.check_unchanged()
    }

    /// The document's number, unless it is skipped as a repeat.
    fn admit(&mut self, entry: &CatalogueEntry, identity: Identity, place: impl Fn() -> String) -> Result<Option<Doc>> {
        self.repeats.admit(identity, entry.id, place)?.then(|| self.catalogue.add(entry)).transpose()
    }

    pub fn write(self, out: WriteBytes) -> Result<()> {
        let Self { catalogue, postings, repeats, run_log, cx, .. } = self;
        repeats.report(&cx);
        let mut writer = PageWriter::new(out, cx.budget.share(32))?;
        let mut metadata = catalogue.write(&mut writer)?;
        (metadata.postings, metadata.shard_bits) = (postings.len() as u64, postings.shard_bits());
        let geometry = Geometry { shard_bits: metadata.shard_bits, documents: metadata.documents };
        let mut table = Spool::new(cx.budget.share(32))?;
        postings.into_shards(
            &cx,
            |sorted, (bytes, shards): &mut (Vec<u8>, Vec<_>)| shards.push(shard::encode(geometry, sorted, bytes)),
            |(bytes, shards)| {
                for shard in shards {
                    metadata.ngrams += u64::from(shard.ngrams);
                    table.append(&ShardInfo { start: writer.position() + shard.start, ..shard }.to_bytes())?;
                }
                writer.write(&bytes)
            },
        )?;
        metadata.shard_table = writer.section(table)?;
        writer.write(&run_log)?;
        writer.finish(&metadata.to_bytes())
    }

    /// The index, in memory or in a temporary file. Comparing its documents only with each other
    /// needs no dictionary, so with `postings_apart` none is built.
    pub fn finish(mut self, name: &str, postings_apart: bool) -> Result<Unpublished> {
        let none = postings_apart.then(|| Postings::new(self.cx.budget.share(2), &self.cx));
        let postings = none.map(|none| std::mem::replace(&mut self.postings, none));
        let store = match std::mem::replace(&mut self.originals, Originals::Nowhere) {
            Originals::InStore(store) => Some(store.finish()?),
            _ => None,
        };
        let mut spool = Spool::new(self.cx.budget.share(4))?;
        self.write(&mut |bytes| spool.append(bytes))?;
        Ok(Unpublished { index: IndexFile::from_bytes(name, spool.finish()?)?, store, postings })
    }
}
