//! Makes pairs of the neighbours that a comparison of all against all finds.

use rustc_hash::FxHashSet;

use super::CompareSettings;
use crate::analysis::recipe::Recipe;
use crate::compare::Neighbour;
use crate::context::Context;
use crate::error::Result;
use crate::io::sink::PairSink;
use crate::parallel::{Emit, emit_if_full};
use crate::record::{Cell, Document, FieldChoice, LazyDocument, Measurement, Pair, Provenance, Side};

/// What is kept of a document to name it in pairs.
pub(super) struct KeptDocument {
    id: Cell,
    /// Whether it was a record, and not a file that may well be named twice.
    is_record: bool,
    /// Its packed bytes, position and field names, if pairs are to carry it.
    packed: Option<Box<(Vec<u8>, u64, FieldChoice)>>,
}

impl KeptDocument {
    pub fn new(document: &Document, with_docs: bool) -> Self {
        let packed = with_docs.then(|| {
            let mut bytes = Vec::new();
            document.pack(&mut bytes);
            Box::new((bytes, document.record.position, document.fields().clone().into()))
        });
        Self { id: document.id_value().into(), is_record: document.record.line.is_some(), packed }
    }
}

pub(super) struct Listing<'a> {
    kept: &'a [KeptDocument],
    /// Empty unless pairs carry them.
    documents: Vec<Document<'a>>,
    measurement: Measurement,
    provenance: Provenance,
}

impl<'a> Listing<'a> {
    /// Also tells the user what is amiss with the documents. `measurement` is a template.
    pub fn new(
        kept: &'a [KeptDocument],
        measurement: Measurement,
        recipe: Option<Recipe>,
        settings: &CompareSettings,
        cx: &Context,
    ) -> Result<Self> {
        let mut seen = FxHashSet::default();
        if let Some(repeat) = kept.iter().find(|kept| kept.is_record && !seen.insert(kept.id.value().to_text())) {
            cx.warn(format_args!("kept the documents with a repeated id; the first: {}", repeat.id.value().json()));
        }
        if kept.len() == 1 {
            cx.note("there is only one document, so there are no pairs");
        }
        let packed = kept.iter().filter_map(|kept| kept.packed.as_deref());
        let documents =
            packed.map(|&(ref bytes, position, ref choice)| LazyDocument::Packed { bytes, position, choice }.parse());
        let provenance = Provenance::new(recipe, measurement.name, settings.filter().threshold);
        Ok(Self { kept, documents: documents.collect::<Result<_>>()?, measurement, provenance })
    }

    /// Pushes a pair for each neighbour to `batch`, which goes to `emit` whenever it is full.
    pub fn push<S: PairSink>(
        &self,
        query: usize,
        neighbours: &[Neighbour],
        sink: &S,
        batch: &mut S::Batch,
        emit: Emit<S::Batch>,
    ) -> Result<()> {
        let side = |at: usize| match self.documents.get(at) {
            Some(document) => Side::of(document, true),
            None => Side { id: self.kept[at].id.value(), document: None },
        };
        neighbours.iter().try_for_each(|found| {
            let measurement = Some(Measurement { value: found.value, ..self.measurement });
            let pair = Pair::new([side(query), side(found.other)], Some(found.score));
            sink.push(&Pair { measurement, provenance: Some(&self.provenance), ..pair }, batch)?;
            emit_if_full(batch, emit)
        })
    }
}
