//! Analyses dedup's input, and holds it within the memory budget until every verdict is known.

use xxhash_rust::xxh3::xxh3_64;

use super::DedupSettings;
use super::order::Merit;
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, IdSet, Posting, Postings, id_key, next_doc};
use crate::io::input::{Input, Operand, Outbox, RecordReader, Tally};
use crate::parallel::Batch;
use crate::record::{Cell, Document, DocumentStore, NgramMaker, PartSets, ResolvedRecipe, StoreBatch, StoreWriter};
use crate::retrieve::sets::{Parts, Scoring, push_prefix};
use crate::sys::{self, Stream};

pub(super) struct HeldInput {
    pub store: DocumentStore,
    pub parts: Parts,
    /// The n-grams of each part, or only its prefix, and the number of all of them.
    pub postings: Postings,
    pub sizes: Vec<u32>,
    /// With prefixes: a hash of each part's n-grams.
    pub digests: Vec<u64>,
    /// Empty unless the settings have a rule for which copy to keep.
    pub merits: Vec<Merit>,
    /// Empty unless the settings have an identity.
    pub keys: Vec<Option<u128>>,
    pub tally: Tally,
}

#[derive(Default)]
struct HeldBatch {
    stored: StoreBatch,
    postings: Vec<Posting>,
    /// The number of parts of each document, and the size and the hash of each part.
    part_counts: Vec<usize>,
    sizes: Vec<u32>,
    part_keys: Vec<u64>,
    digests: Vec<u64>,
    merits: Vec<Merit>,
    keys: Vec<Option<u128>>,
    /// The documents' ids, each with its position in the input. Empty unless the output needs ids.
    ids: Vec<(Cell, u64)>,
}

impl Batch for HeldBatch {}

/// Opens an input that is to be gone through twice.
pub(super) fn open_with_store(input: Input, cx: &Context) -> Result<(RecordReader, StoreWriter)> {
    let mut input = input.in_any_format();
    let only_file = match &input.operands[..] {
        [Operand::Path(path)] if !sys::is_standard(path) => Some(Stream::open(path)?),
        _ => None,
    };
    let store = StoreWriter::new(only_file.as_ref(), &input.options.fields, cx);
    input.operands = only_file.map_or(input.operands, |stream| vec![Operand::Open(stream)]);
    Ok((input.open_as_given(cx)?, store))
}

/// What the verdicts will be used for.
#[derive(Clone, Copy)]
pub(super) struct Needs<'a> {
    /// Refuses a document that could not be written.
    pub check: &'a (dyn Fn(&Document) -> Result<()> + Sync),
    pub ids: bool,
    pub documents: bool,
}

pub(super) struct Holder<'a> {
    pub settings: &'a DedupSettings,
    pub recipe: &'a ResolvedRecipe,
    pub needs: Needs<'a>,
    /// Present if the postings are to be those of prefixes.
    pub on_prefixes: Option<Scoring>,
}

impl Holder<'_> {
    pub fn hold(&self, (documents, mut store): (RecordReader, StoreWriter), cx: &Context) -> Result<HeldInput> {
        let Self { settings, recipe, needs, on_prefixes } = *self;
        let DedupSettings { keep, keep_by, identity, min_shared, .. } = settings;
        let (mut postings, mut parts) = (Postings::new(cx.budget.share(2), cx), Parts::default());
        let (mut sizes, mut digests, mut merits, mut keys) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut unrepeated_ids, file_len) = (Some(IdSet::new(cx.budget.share(8))?), store.file_len);
        let tally = documents.for_each_document(
            || (NgramMaker::new(recipe), String::new(), PartSets::default()),
            |(maker, buffer, sets), document, Outbox { batch, .. }: &mut Outbox<HeldBatch>| {
                (needs.check)(document)?;
                match identity {
                    None => maker.part_sets(document, sets)?,
                    Some(_) => *sets = PartSets::without_ngrams(),
                }
                batch.merits.extend(Merit::of(document, sets.ngrams(), *keep, keep_by.as_ref(), buffer)?);
                batch.part_counts.push(sets.iter().len());
                for (hashes, key) in sets.iter() {
                    if let Some(scoring) = &on_prefixes {
                        push_prefix(hashes, batch.sizes.len() as Doc, scoring, &mut batch.postings);
                        batch.digests.push(xxh3_64(bytemuck::cast_slice(hashes)));
                    } else {
                        batch.postings.extend(Posting::all_of(batch.sizes.len(), hashes));
                    }
                    batch.sizes.push(hashes.len() as u32);
                    batch.part_keys.push(key);
                }
                batch.keys.extend(identity.as_ref().map(|identity| identity.key(document)));
                batch.ids.extend(needs.ids.then(|| (document.id_value().into(), document.record.position)));
                // A document with too few n-grams is compared by its text.
                let is_small = sets.iter().all(|(hashes, _)| hashes.len() < (*min_shared).max(1) as usize);
                match needs.documents || identity.is_none() && is_small {
                    true => batch.stored.push(document, file_len),
                    false => batch.stored.push_position(document.record.position),
                }
                Ok(())
            },
            |batch| {
                next_doc((sizes.len() + batch.sizes.len()).saturating_sub(1))?;
                postings.add(batch.postings, sizes.len() as Doc)?;
                sizes.extend(batch.sizes);
                digests.extend(batch.digests);
                let mut part_keys = &batch.part_keys[..];
                batch
                    .part_counts
                    .iter()
                    .for_each(|&count| parts.push(part_keys.split_off(..count).unwrap_or_default()));
                for (id, position) in batch.ids {
                    if let Some(ids) = &mut unrepeated_ids
                        && !ids.insert(id_key(id.value()))?
                    {
                        cx.warn(format_args!(
                            "ids are repeated; the first: {} in record {position}",
                            id.value().json()
                        ));
                        unrepeated_ids = None;
                    }
                }
                merits.extend(batch.merits);
                keys.extend(batch.keys);
                store.add(batch.stored)
            },
        )?;
        Ok(HeldInput { store: store.finish()?, parts, postings, sizes, digests, merits, keys, tally })
    }
}
