//! Analyses dedup's input, and holds it within the memory budget until every verdict is known.

use super::DedupSettings;
use super::against::Known;
use super::order::Merit;
use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, IdSet, Posting, Postings, id_key, next_doc};
use crate::input::{Input, Operand, Outbox, RecordReader};
use crate::parallel::Batch;
use crate::record::{Cell, Document, DocumentStore, NgramMaker, ResolvedRecipe, StoreBatch, StoreWriter};
use crate::search::Hit;
use crate::sys::{self, Stream};

pub(super) struct HeldInput {
    pub store: DocumentStore,
    pub postings: Postings,
    pub sizes: Vec<u32>,
    /// Empty unless the settings have a rule for which copy to keep.
    pub merits: Vec<Merit>,
    /// Empty unless the settings have an identity.
    pub keys: Vec<Option<u128>>,
    /// The documents that match a known one, in rising order. They have no n-grams here.
    pub known: Vec<(Doc, Hit)>,
    pub read: u64,
}

#[derive(Default)]
struct HeldBatch {
    stored: StoreBatch,
    postings: Vec<Posting>,
    sizes: Vec<(u32, Option<Hit>)>,
    merits: Vec<Merit>,
    keys: Vec<Option<u128>>,
    /// With their positions, if ids are written.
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
    let store = StoreWriter::new(only_file.as_ref(), &input.options.fields, cx.budget.share(8))?;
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
    pub known: Option<&'a Known<'a>>,
    pub needs: Needs<'a>,
}

impl Holder<'_> {
    pub fn hold(&self, (documents, mut store): (RecordReader, StoreWriter), cx: &Context) -> Result<HeldInput> {
        let Self { settings, recipe, known: state, needs } = *self;
        let DedupSettings { keep, keep_by, identity, min_shared, .. } = settings;
        let (mut postings, (mut sizes, mut merits, mut keys, mut known)) =
            (Postings::new(cx.budget.share(2), cx), <(Vec<_>, Vec<_>, Vec<_>, Vec<_>)>::default());
        let (mut unrepeated_ids, file_len) = (Some(IdSet::new(cx.budget.share(8))?), store.file_len);
        let tally = documents.for_each_document(
            || {
                (
                    NgramMaker::new(recipe),
                    state.map(|known| (known, known.finder.searcher())),
                    <(String, Vec<_>)>::default(),
                )
            },
            |(maker, known, (buffer, hashes)), document, Outbox { batch, .. }: &mut Outbox<HeldBatch>| {
                (needs.check)(document)?;
                let hit =
                    known.as_mut().map_or(Ok(None), |(known, searcher)| known.best_match(document, searcher, maker))?;
                hashes.clear();
                if identity.is_none() && hit.is_none() {
                    maker.hashes(document, hashes)?;
                }
                let size = hashes.len();
                let merit = Merit::of(document, size, *keep, keep_by.as_ref(), buffer)?;
                batch.postings.extend(Posting::all_of(batch.sizes.len(), hashes));
                batch.sizes.push((size as u32, hit));
                batch.merits.extend(merit);
                batch.keys.extend(identity.as_ref().map(|identity| identity.key(document)));
                batch.ids.extend(needs.ids.then(|| (document.id_value().into(), document.record.position)));
                // One with too few n-grams is compared by its text.
                match needs.documents || identity.is_none() && size < (*min_shared).max(1) as usize {
                    true => batch.stored.push(document, file_len),
                    false => batch.stored.push_position(document.record.position),
                }
                Ok(())
            },
            |batch| {
                postings.add(batch.postings, sizes.len() as Doc)?;
                for (size, hit) in batch.sizes {
                    let doc = next_doc(sizes.len())?;
                    known.extend(hit.map(|hit| (doc, hit)));
                    sizes.push(size);
                }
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
        Ok(HeldInput { store: store.finish()?, postings, sizes, merits, keys, known, read: tally.read })
    }
}
