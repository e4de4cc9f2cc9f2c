//! Analyses dedup's input, and holds it within the memory budget until every verdict is known.

use super::{DedupSettings, Keep};
use crate::context::Context;
use crate::error::Result;
use crate::index::{IdSet, Postings, id_key, next_doc};
use crate::input::{Input, Operand, Outbox};
use crate::parallel::Batch;
use crate::record::{Cell, DocumentStore, NgramMaker, ResolvedRecipe, StoreBatch, StoreWriter};
use crate::sink::VerdictSink;
use crate::sys::{self, Stream};

pub(super) struct HeldInput {
    pub recipe: ResolvedRecipe,
    pub store: DocumentStore,
    pub postings: Postings,
    pub sizes: Vec<u32>,
    /// Only for [`Keep::Longest`].
    pub lengths: Vec<usize>,
    pub read: u64,
}

#[derive(Default)]
struct HeldBatch {
    stored: StoreBatch,
    hashes: Vec<u64>,
    sizes: Vec<u32>,
    lengths: Vec<usize>,
    /// With their positions, if ids are written.
    ids: Vec<(Cell, u64)>,
}

impl Batch for HeldBatch {}

pub(super) fn hold(settings: &DedupSettings, input: Input, sink: &impl VerdictSink, cx: &Context) -> Result<HeldInput> {
    let mut input = input.in_any_format();
    let only_file = match &input.operands[..] {
        [Operand::Path(path)] if !sys::is_standard(path) => Some(Stream::open(path)?),
        _ => None,
    };
    let mut store = StoreWriter::new(only_file.as_ref(), &input.options.fields, cx.budget.share(8))?;
    input.operands = only_file.map_or(input.operands, |stream| vec![Operand::Open(stream)]);
    let mut documents = input.open_as_given(cx)?;
    let recipe = settings.analysis.resolve_for(&mut documents)?;
    let (mut postings, mut sizes, mut lengths) = (Postings::new(cx.budget.share(2))?, Vec::new(), Vec::new());
    let (mut unrepeated_ids, file_len) = (Some(IdSet::new(cx.budget.share(8))?), store.file_len);
    let needs_lengths = settings.keep == Keep::Longest;
    let tally = documents.for_each_document(
        || (NgramMaker::new(&recipe), String::new()),
        |(maker, buffer), document, Outbox { batch, .. }: &mut Outbox<HeldBatch>| {
            sink.check(document)?;
            let before = batch.hashes.len();
            maker.hashes(document, &mut batch.hashes)?;
            let size = batch.hashes.len() - before;
            batch.sizes.push(size as u32);
            batch.lengths.extend(needs_lengths.then(|| match document.text_value().text(buffer) {
                "" if document.recipe().is_some() => size,
                text => text.chars().count(),
            }));
            batch.ids.extend(sink.needs_reasons().then(|| (document.id_value().into(), document.record.position)));
            batch.stored.push(document, file_len);
            Ok(())
        },
        |batch| {
            let mut hashes = &batch.hashes[..];
            for size in batch.sizes {
                postings.add(next_doc(sizes.len())?, hashes.split_off(..size as usize).unwrap_or_default())?;
                sizes.push(size);
            }
            for (id, position) in batch.ids {
                if let Some(ids) = &mut unrepeated_ids
                    && !ids.insert(id_key(id.value()))?
                {
                    cx.warn(format_args!("ids are repeated; the first: {} in record {position}", id.value().json()));
                    unrepeated_ids = None;
                }
            }
            lengths.extend(batch.lengths);
            store.add(batch.stored)
        },
    )?;
    Ok(HeldInput { recipe, store: store.finish()?, postings, sizes, lengths, read: tally.read })
}
