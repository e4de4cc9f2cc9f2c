//! The cosine of hashed bit vectors, and those vectors as records.

use std::ops::Range;

use parking_lot::Mutex;

use super::listing::{KeptDocument, Listing};
use super::settings::{COSINE_FIELD, CompareSettings};
use crate::analysis::recipe::Recipe;
use crate::compare::{
    self, Crowding, DEFAULT_BITS, FINGERPRINT_FIELD, Fingerprint, Fingerprinter, Kernel, MAX_BITS, Matrix,
};
use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::io::input::{Input, Outbox, RecordReader};
use crate::io::sink::{Output, PairSink};
use crate::jsonl::ObjectWriter;
use crate::parallel::{self, Batch, Emit};
use crate::record::{Document, Measurement, Pair};

fn measurement(value: f64) -> Measurement {
    Measurement { name: COSINE_FIELD, value, compressor: None }
}

pub(super) fn of_pairs(
    settings: &CompareSettings,
    mut pairs: RecordReader,
    sink: &impl PairSink,
    cx: &Context,
) -> Result<()> {
    let (bits, crowding) = (settings.bits, Mutex::new(Crowding::default()));
    pairs.has_features = compare::has_own_features;
    pairs.for_each_pair(
        || Fingerprinter::new(bits),
        |maker, pair, documents, batch| {
            // Only this measure has a use for what stages have added to a pair's documents.
            let mut of = |side: &Document| {
                maker.of_document(&Document::read(side.record.clone(), &side.fields().clone().into())?)
            };
            let mut both = [of(&documents[0])?, of(&documents[1])?];
            maker.settle_width(&mut both);
            let [query, other] = both;
            if let Some((ours, theirs)) = query.recipe.zip(other.recipe).filter(|(ours, theirs)| ours != theirs) {
                return Err(ours.mismatch("query_doc", theirs, "match_doc"));
            }
            for fingerprint in [&query, &other] {
                crowding.lock().see(fingerprint);
            }
            sink.push(&Pair { measurement: Some(measurement(maker.cosine(&query, &other))), ..*pair }, batch)
        },
        |batch| sink.write(batch),
    )?;
    warn_of(crowding.into_inner(), bits.unwrap_or(MAX_BITS), cx);
    Ok(())
}

pub(super) fn of_all<S: PairSink>(
    settings: &CompareSettings,
    mut documents: RecordReader,
    sink: &S,
    cx: &Context,
) -> Result<()> {
    let (bits, mut all) = (width(settings.bits, &mut documents)?, (Vec::new(), Vec::new()));
    let keep = |document: &Document, fingerprint, batch: &mut Vec<_>| {
        batch.push((KeptDocument::new(document, settings.with_docs), fingerprint));
    };
    let recipe = for_each_fingerprint(documents, bits, keep, |batch| {
        all.extend(batch);
        Ok(())
    })?;
    let (bits, mut crowding) = (Fingerprinter::new(bits).settle_width(&mut all.1), Crowding::default());
    all.1.iter().for_each(|fingerprint| crowding.see(fingerprint));
    warn_of(crowding, bits, cx);
    let (kept, kernel, filter) = (all.0, Kernel::fastest(), settings.filter());
    let (listing, matrix) =
        (Listing::new(&kept, measurement(0.0), recipe, settings, cx)?, Matrix::new(all.1, bits, kernel));
    cx.verbose(format_args!("comparing {} vectors of {bits} bits with {}", kept.len(), kernel.name));
    cx.begin("comparing", Some(kept.len() as u64));
    let work = |(): &mut (), queries: Range<usize>, emit: Emit<S::Batch>| {
        let mut batch = S::Batch::default();
        for (query, neighbours) in queries.clone().zip(matrix.matches(queries.clone(), filter)) {
            listing.push(query, &neighbours, sink, &mut batch, emit)?;
        }
        cx.advance(queries.len()).and_then(|()| emit(batch))
    };
    parallel::ordered(
        cx,
        parallel::ranges(0..kept.len(), matrix.queries_at_once(filter)),
        || (),
        work,
        |batch| sink.write(batch),
    )
}

/// Writes each document's id and fingerprint.
pub(crate) fn fingerprints(bits: Option<u32>, input: Input, output: Output, cx: &Context) -> Result<()> {
    let mut documents = input.open_as_given(cx)?;
    if super::is_pairs(&mut documents)? {
        return Err(Error::usage("--emit takes documents, but the input is pairs"));
    }
    let (bits, crowding) = (width(bits, &mut documents)?.unwrap_or(DEFAULT_BITS), Mutex::new(Crowding::default()));
    let write = |document: &Document, fingerprint: Fingerprint, lines: &mut Vec<u8>| {
        crowding.lock().see(&fingerprint);
        let mut record = ObjectWriter::new(lines);
        let text = record.value("id", document.id_value()).field(FINGERPRINT_FIELD);
        text.push(b'"');
        fingerprint.encode(bits, text);
        text.push(b'"');
        record.end_line();
    };
    for_each_fingerprint(documents, Some(bits), write, |lines| output.write(&lines))?;
    warn_of(crowding.into_inner(), bits, cx);
    output.finish()
}

/// The bits asked for, or else those of the first document's stored fingerprint.
fn width(bits: Option<u32>, documents: &mut RecordReader) -> Result<Option<u32>> {
    let stored = documents.first(|record, options| compare::stored_bits(&Document::read(record, &options.fields)?))?;
    Ok(bits.or(stored.flatten()))
}

/// Returns the recipe of the fingerprints, which must all have the same.
fn for_each_fingerprint<B: Batch>(
    mut documents: RecordReader,
    bits: Option<u32>,
    work: impl Fn(&Document, Fingerprint, &mut B) + Sync,
    mut sink: impl FnMut(B) -> Result<()> + Send,
) -> Result<Option<Recipe>> {
    let mut all = CommonRecipe::default();
    documents.has_features = compare::has_own_features;
    documents.for_each_document(
        || Fingerprinter::new(bits),
        |maker, document, Outbox { batch: (batch, common), .. }: &mut Outbox<(B, CommonRecipe)>| {
            let fingerprint = maker.of_document(document)?;
            fingerprint.recipe.map_or(Ok(()), |recipe| common.expect(recipe, &document.id_value().json()))?;
            work(document, fingerprint, batch);
            Ok(())
        },
        |(batch, common)| {
            common.first.map_or(Ok(()), |(recipe, id)| all.expect(recipe, &id))?;
            sink(batch)
        },
    )?;
    Ok(all.first.map(|(recipe, _)| recipe))
}

#[derive(Default)]
struct CommonRecipe {
    /// The first recipe, and the id of its document.
    first: Option<(Recipe, String)>,
}

impl Batch for CommonRecipe {}

impl CommonRecipe {
    fn expect(&mut self, theirs: Recipe, id: &str) -> Result<()> {
        match self.first.get_or_insert_with(|| (theirs, id.to_owned())) {
            (ours, _) if *ours == theirs => Ok(()),
            (ours, first) => Err(ours.mismatch(&format!("document {first}"), theirs, &format!("document {id}"))),
        }
    }
}

fn warn_of(crowding: Crowding, bits: u32, cx: &Context) {
    if crowding.vectors > 0 {
        let advice = match crowding.advised_bits() {
            more if more > bits => format!("use --bits {more}"),
            _ => "use `query --measure cosine`, which is exact".into(),
        };
        cx.warn(format_args!(
            "{} had over a quarter of the {bits} bits set, so that unrelated texts score high by chance; {advice}",
            count(crowding.vectors, "vector")
        ));
    }
}
