//! Builds an index from documents and from other indexes: one document segment, and its position segments.

use std::sync::Arc;

use super::batch::{AnalysisPlan, DocumentAnalyser, IndexBatch};
use super::catalogue::{Catalogue, CatalogueEntry, SegmentMetadata, SegmentTables};
use super::checked::MappedFile;
use super::envelope::{PageWriter, WriteBytes};
use super::manifest::{FORMAT, FileWriter, Manifest};
use super::positions::PositionWriter;
use super::repeats::{DocumentIdentity, OnDuplicate, RepeatedIds};
use super::reposition::add_positions;
use super::shard::{self, Geometry, ShardInfo};
use super::table::HashTable;
use super::{Doc, DocumentSegment, OpenIndex, PositionRecipe, Posting, Postings, RecordCursor};
use crate::context::Context;
use crate::error::Result;
use crate::io::input::{Outbox, RecordReader};
use crate::jsonl;
use crate::record::{Document, DocumentStore, Fields, ResolvedRecipe, StoreWriter};
use crate::sys::Spool;

/// Where the original records are kept.
#[derive(Default)]
pub(crate) enum Originals {
    #[default]
    Nowhere,
    InIndex,
    /// In a temporary store beside an index that serves only this run. The store is numbered as the input is, so the
    /// index must not skip any document.
    InStore(Box<StoreWriter>),
}

/// What an index is to hold besides its documents' ids.
#[derive(Default)]
pub(crate) struct Sections {
    pub ngrams: bool,
    pub originals: Originals,
    pub positions: Option<PositionRecipe>,
    /// Whether to store a table of the ids' hashes, by which a later append finds repeated ids.
    pub id_table: bool,
    /// For a state of `dedup`: the label that says what the keys given to [`IndexWriter::add_keys`] are hashes of. None
    /// if the index has no keys.
    pub keys: Option<String>,
}

impl Sections {
    /// The sections of an index file, positions and keys aside.
    pub fn stored(with_records: bool) -> Self {
        let originals = if with_records { Originals::InIndex } else { Originals::Nowhere };
        Self { ngrams: true, originals, id_table: true, ..Self::default() }
    }
}

pub(crate) struct IndexWriter {
    plan: AnalysisPlan,
    /// Analyses the documents that are added one at a time, on the caller's thread.
    analyser: DocumentAnalyser,
    segment: SegmentWriter,
    positions: Option<PositionWriter>,
    store: Option<Box<StoreWriter>>,
    repeats: RepeatedIds,
    /// The log that `dedup --state` keeps of its runs, which is written into the manifest. It is empty in any other
    /// index.
    pub run_log: Vec<u8>,
}

/// The parts of the document segment, until it is written.
struct SegmentWriter {
    cx: Context,
    catalogue: Catalogue,
    postings: Postings,
    ids: Option<Postings>,
    keys: Option<(String, Postings)>,
    lacks_part_ngrams: bool,
}

/// A finished index that serves only this run, or is still to be appended to a file.
pub(crate) struct Unpublished {
    pub index: OpenIndex,
    pub store: Option<DocumentStore>,
    /// The postings of the n-grams, if the caller asked for them in place of a dictionary, as a self-join does.
    pub postings: Option<Postings>,
}

impl IndexWriter {
    pub fn new(recipe: ResolvedRecipe, sections: Sections, on_duplicate: OnDuplicate, cx: &Context) -> Result<Self> {
        let (Sections { ngrams, originals, positions, id_table, keys }, cx) = (sections, cx.within_budget());
        let (record, budget) = (matches!(originals, Originals::InIndex), &cx.budget);
        let store = if let Originals::InStore(store) = originals { Some(store) } else { None };
        let metadata = SegmentMetadata { recipe: recipe.recipe.to_string(), ..SegmentMetadata::default() };
        let segment = SegmentWriter {
            catalogue: Catalogue::new(metadata, record, &budget.share(8), &cx)?,
            postings: Postings::new(budget.share(if positions.is_some() || keys.is_some() { 4 } else { 2 }), &cx),
            ids: id_table.then(|| Postings::new(budget.share(32), &cx)),
            keys: keys.map(|label| (label, Postings::new(budget.share(4), &cx))),
            lacks_part_ngrams: false,
            cx: cx.clone(),
        };
        let plan = AnalysisPlan { recipe, ngrams, positions, record, stored: store.is_some() };
        Ok(Self {
            analyser: DocumentAnalyser::new(&plan),
            positions: positions.map(|recipe| PositionWriter::new(recipe, &cx)).transpose()?,
            repeats: RepeatedIds::new(on_duplicate, budget.share(8))?,
            run_log: Vec::new(),
            plan,
            segment,
            store,
        })
    }

    /// Turns off the warnings about repeated ids, for an index whose ids need not be distinct.
    pub fn with_any_ids(mut self) -> Self {
        self.repeats.is_quiet = true;
        self
    }

    /// Makes this writer continue `index`, to which its documents are to be appended. The ids in `index` then count as
    /// having come before, and its `dedup --state` log is carried over.
    pub fn following(mut self, index: &OpenIndex) -> Self {
        (self.repeats.earlier, self.run_log) = (index.segments.clone(), index.run_log.clone());
        self
    }

    pub fn recipe(&self) -> &ResolvedRecipe {
        &self.plan.recipe
    }

    pub fn documents(&self) -> usize {
        self.segment.catalogue.metadata.documents as usize
    }

    /// The number of records that were read for all documents added so far, skipped records included.
    pub fn records_read(&self) -> u64 {
        self.segment.catalogue.metadata.records_read
    }

    pub fn add_documents(&mut self, documents: RecordReader) -> Result<()> {
        let plan = self.plan.clone();
        let tally = documents.for_each_document(
            || DocumentAnalyser::new(&plan),
            |analyser, document, out: &mut Outbox<IndexBatch>| analyser.add(document, &mut out.batch),
            |batch| self.add_batch(batch),
        )?;
        self.segment.catalogue.metadata.records_read += tally.read;
        Ok(())
    }

    /// Adds one document on the caller's thread.
    pub fn add_document(&mut self, document: &Document) -> Result<()> {
        let mut batch = IndexBatch::default();
        self.analyser.add(document, &mut batch)?;
        self.segment.catalogue.metadata.records_read += 1;
        self.add_batch(batch)
    }

    /// Adds a bare set of n-grams, without an id or a record, to an index that serves only this run.
    pub fn add_set(&mut self, hashes: &[u64]) -> Result<()> {
        let (size, fields) = (hashes.len() as u32, &Fields::default());
        let doc = self.segment.catalogue.add(&CatalogueEntry { id: b"0", size, short: false, fields, record: &[] })?;
        self.segment.postings.extend(hashes.iter().map(|&hash| Posting { hash, doc }))
    }

    /// For a state of `dedup`: adds `keys`, each the hash of a text, a `--key` value or a run of words, with the
    /// document that has it. The index's [`Sections::keys`] must be set. A look-up gives the document with which a key
    /// was added first.
    pub fn add_keys(&mut self, keys: Vec<Posting>) -> Result<()> {
        self.segment.keys.as_mut().expect("the index was given a label for its keys").1.add(keys, 0)
    }

    fn add_batch(&mut self, mut batch: IndexBatch) -> Result<()> {
        let (first, mut ids, mut records) = (self.documents() as Doc, &batch.ids[..], &batch.records[..]);
        let mut docs = Vec::with_capacity(batch.documents.len());
        for (at, document) in batch.documents.iter().enumerate() {
            let (id, record);
            (id, ids) = ids.split_at(document.id_len);
            (record, records) = records.split_at(document.record_len);
            let fields = &batch.fields[document.fields];
            let entry = CatalogueEntry { id, size: document.size as u32, short: document.short, fields, record };
            let place = || jsonl::place(&batch.files[document.file], document.line_number);
            docs.push(self.admit(&entry, document.identity, place)?);
            if let Some(positions) = self.positions.as_mut().filter(|_| docs[at].is_some()) {
                positions.add(&batch.texts[at])?;
            }
        }
        if docs.contains(&None) {
            batch
                .postings
                .retain_mut(|posting| docs[posting.doc as usize].map(|doc| posting.doc = doc - first).is_some());
        }
        self.segment.lacks_part_ngrams |= batch.lacks_part_ngrams;
        self.segment.postings.add(batch.postings, first)?;
        self.store.as_mut().map_or(Ok(()), |store| store.add(batch.stored))
    }

    /// Adds a document's entry, and returns the document's number. Returns None if the document is skipped for a
    /// repeated id.
    fn admit(
        &mut self,
        entry: &CatalogueEntry,
        identity: DocumentIdentity,
        place: impl Fn() -> String,
    ) -> Result<Option<Doc>> {
        if !self.repeats.admit(identity, entry.id, place)? {
            return Ok(None);
        }
        let doc = self.segment.catalogue.add(entry)?;
        let entries = identity.stored_hashes().map(|hash| Posting { hash, doc });
        self.segment.ids.as_mut().map_or(Ok(()), |ids| ids.extend(entries)).map(|()| Some(doc))
    }

    /// Adds another index's documents. They are analysed again only if the index has an older version of this writer's
    /// analysis, which the caller must have allowed.
    pub fn add_index(&mut self, index: &OpenIndex) -> Result<()> {
        let is_first = self.documents() == 0 && self.repeats.earlier.is_empty();
        self.add_start_of(index, index.documents())?;
        // The log names documents by their numbers, so it holds only where those stay the same.
        if is_first && self.documents() == index.documents() as usize {
            self.run_log.clone_from(&index.run_log);
        }
        Ok(())
    }

    /// Like [`add_index`](Self::add_index), for only the first `documents` documents of `index`.
    pub fn add_start_of(&mut self, index: &OpenIndex, documents: Doc) -> Result<()> {
        let (plan, cx) = (self.plan.clone(), self.segment.cx.clone());
        if index.recipe() != plan.recipe.recipe {
            self.segment.catalogue.metadata.records_read += index.records_read();
            let add =
                |analyser: &mut DocumentAnalyser, document: &Document, _, batch: &mut _| analyser.add(document, batch);
            return index.for_each_document(
                documents,
                &cx,
                || DocumentAnalyser::new(&plan),
                add,
                |batch| self.add_batch(batch),
            );
        }
        cx.begin("merging", Some(documents.into()));
        let mut is_added = Vec::new();
        for segment in &index.segments {
            let wanted = segment.documents().min(documents - is_added.len() as Doc);
            is_added.extend(self.add_segment(segment, wanted, index.records_read())?.iter().map(Option::is_some));
        }
        if let Some(positions) = &mut self.positions {
            add_positions(positions, index, &is_added, &plan.recipe, &cx)?;
        }
        index.check_unchanged()
    }

    /// Copies the first `documents` documents of `segment`, with their n-grams and keys but not their word positions.
    /// Returns each document's new number, or None if it was skipped for a repeated id. A numeric id up to
    /// `last_position` may have been given by retold for the document's position, and is judged by content too.
    pub(super) fn add_segment(
        &mut self,
        segment: &DocumentSegment,
        documents: Doc,
        last_position: u64,
    ) -> Result<Vec<Option<Doc>>> {
        let (cx, mut cursor) = (self.segment.cx.clone(), RecordCursor::default());
        let (mut contents, mut new_docs) = (Vec::new(), Vec::with_capacity(documents as usize));
        for doc in 0..documents {
            let record = if self.plan.record { cursor.get(segment, doc)? } else { &[] };
            let (id, size, short) = (segment.id(doc)?, segment.size(doc)?, segment.is_short(doc)?);
            if id.is_number() && contents.is_empty() {
                contents = hash_sums(segment, &cx)?;
            }
            let json = id.json();
            let entry = CatalogueEntry { id: json.as_bytes(), size, short, fields: segment.fields(doc)?, record };
            let identity = DocumentIdentity::new(id, 1..=last_position, || contents[doc as usize]);
            new_docs.push(self.admit(&entry, identity, || segment.name().to_owned())?);
            segment.release_now_and_then(doc);
            cx.advance(1)?;
        }
        let SegmentWriter { catalogue, postings, keys, lacks_part_ngrams, .. } = &mut self.segment;
        catalogue.metadata.records_read += segment.records_read();
        *lacks_part_ngrams |= segment.lacks_part_ngrams();
        let renumbered = |hash, doc: Doc| Some(Posting { hash, doc: (*new_docs.get(doc as usize)?)? });
        segment.for_each_list(|hash, list| {
            cx.check_cancelled().and_then(|()| postings.extend(list.docs().filter_map(|doc| renumbered(hash, doc))))
        })?;
        if let (Some((label, keys)), Some((their_label, table))) = (keys, &segment.tables.keys)
            && label == their_label
        {
            table.for_each(segment.file(), |hash, doc| keys.extend(renumbered(hash, doc).into_iter()))?;
        }
        Ok(new_docs)
    }

    /// Writes an index file.
    pub fn write(mut self, out: WriteBytes) -> Result<()> {
        self.repeats.report(&self.segment.cx);
        self.positions.iter_mut().try_for_each(PositionWriter::close_last)?;
        let mut file = FileWriter::new(out)?;
        let documents = vec![file.add(|out| self.segment.write(out))?];
        let positions = self.positions.map(|positions| positions.write(&mut file)).transpose()?;
        file.finish(Manifest { documents, positions, run_log: self.run_log, digest: 0 }).map(drop)
    }

    /// Finishes an index that stays in memory or in temporary files, and is called `name` in messages. With
    /// `postings_apart`, no dictionary is built and the postings are returned instead, since comparing the documents
    /// only with each other needs no dictionary.
    pub fn finish(mut self, name: &str, postings_apart: bool) -> Result<Unpublished> {
        let cx = self.segment.cx.clone();
        self.repeats.report(&cx);
        self.positions.iter_mut().try_for_each(PositionWriter::close_last)?;
        let positions = self.positions.map(|positions| positions.into_segments(name)).transpose()?;
        let none = postings_apart.then(|| Postings::new(cx.budget.share(2), &cx));
        let postings = none.map(|none| std::mem::replace(&mut self.segment.postings, none));
        let mut spool = Spool::new(cx.budget.share(4))?;
        self.segment.write(&mut |bytes| spool.append(bytes))?;
        let file = Arc::new(MappedFile { name: name.into(), bytes: spool.finish()?, file: None });
        let segments = vec![Arc::new(DocumentSegment::open(&file, 0..file.bytes.len(), FORMAT)?)];
        let index = OpenIndex { segments, positions, run_log: self.run_log, stored: None };
        Ok(Unpublished { index, store: self.store.map(|store| store.finish()).transpose()?, postings })
    }
}

impl SegmentWriter {
    fn write(self, out: WriteBytes) -> Result<()> {
        let Self { catalogue, postings, ids, keys, lacks_part_ngrams, cx } = self;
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
        let mut table_of = |entries| HashTable::write(entries, 64, metadata.documents.into(), &mut writer, &cx);
        let ids = ids.map(&mut table_of).transpose()?;
        let keys = keys.map(|(label, keys)| table_of(keys).map(|table| (label, table))).transpose()?;
        writer.finish(&(metadata, SegmentTables { ids, keys, lacks_part_ngrams }))
    }
}

/// For each document of `segment`, the sum of its n-grams' hashes.
fn hash_sums(segment: &DocumentSegment, cx: &Context) -> Result<Vec<u64>> {
    let mut sums = vec![0_u64; segment.documents() as usize];
    segment.for_each_list(|hash, list| {
        let docs = list.docs().filter(|&doc| doc < segment.documents());
        docs.for_each(|doc| sums[doc as usize] = hash.wrapping_add(sums[doc as usize]));
        cx.check_cancelled()
    })?;
    Ok(sums)
}
