//! The part of indexing that any thread can do: from a document to its id, record, n-grams and tokens.

use rustc_hash::FxHashSet;

use super::repeats::DocumentIdentity;
use super::{EDGE_NGRAMS, PositionRecipe, Posting};
use crate::analysis::{TokenText, Tokeniser};
use crate::error::Result;
use crate::parallel::Batch;
use crate::record::{Document, Fields, NgramMaker, PartSets, ResolvedRecipe, StoreBatch};

/// Documents that a worker has analysed, ready to be added to an index. Each buffer holds the data of all those
/// documents, end to end.
#[derive(Default)]
pub(super) struct IndexBatch {
    pub files: Vec<String>,
    pub documents: Vec<AnalysedDocument>,
    pub postings: Vec<Posting>,
    pub ids: Vec<u8>,
    pub records: Vec<u8>,
    pub stored: StoreBatch,
    pub fields: Vec<Fields>,
    /// The tokens of each document. Empty unless the index stores word positions.
    pub texts: Vec<TokenText>,
    pub lacks_part_ngrams: bool,
}

impl Batch for IndexBatch {}

pub(super) struct AnalysedDocument {
    pub file: usize,
    pub line_number: u64,
    pub identity: DocumentIdentity,
    pub id_len: usize,
    pub size: usize,
    pub record_len: usize,
    pub short: bool,
    pub fields: usize,
}

/// Which of a document's n-grams, tokens and record an index needs.
#[derive(Clone)]
pub(super) struct AnalysisPlan {
    pub recipe: ResolvedRecipe,
    pub ngrams: bool,
    pub positions: Option<PositionRecipe>,
    /// Whether the original record goes into the index's segment. `stored` tells whether it goes into a temporary store
    /// beside the segment.
    pub record: bool,
    pub stored: bool,
}

/// Makes of each document the n-grams, tokens and record that an [`AnalysisPlan`] asks for. Each thread has its own.
pub(super) struct DocumentAnalyser {
    plan: AnalysisPlan,
    maker: NgramMaker,
    tokeniser: Option<Tokeniser>,
    hashes: Vec<u64>,
    buffer: String,
}

impl DocumentAnalyser {
    pub fn new(plan: &AnalysisPlan) -> Self {
        let maker = NgramMaker::new(&plan.recipe);
        Self { plan: plan.clone(), maker, tokeniser: None, hashes: Vec::new(), buffer: String::new() }
    }

    /// The document's tokens, or None if the index is to have no word positions.
    pub fn tokens(&mut self, document: &Document) -> Result<Option<TokenText>> {
        let AnalysisPlan { recipe, positions: Some(positions), ngrams, .. } = &self.plan else { return Ok(None) };
        let tokeniser = match &mut self.tokeniser {
            Some(tokeniser) => tokeniser,
            none => none.insert(positions.tokeniser(&recipe.stem_logs)?),
        };
        let (text, mut tokens) = (document.text_value().text(&mut self.buffer), TokenText::default());
        tokeniser.read(text, &mut tokens)?;
        if !ngrams {
            recipe.observe(document, text, &tokeniser.splitter);
        }
        Ok(Some(tokens))
    }

    /// Analyses `document` and appends the result to `batch`. If this fails, `batch` is as it was.
    pub fn add(&mut self, document: &Document, batch: &mut IndexBatch) -> Result<()> {
        let tokens = self.tokens(document)?;
        let (Self { plan, maker, hashes, .. }, record) = (self, &document.record);
        hashes.clear();
        let short = plan.ngrams && maker.hashes(document, hashes)?;
        let (ids_before, records_before) = (batch.ids.len(), batch.records.len());
        batch.texts.extend(tokens);
        batch.postings.extend(Posting::all_of(batch.documents.len(), hashes));
        batch.lacks_part_ngrams |= plan.ngrams && lacks_part_ngrams(document, hashes, maker);
        if plan.record {
            document.write_original(&mut batch.records);
        }
        if plan.stored {
            batch.stored.push(document, 0);
        }
        if batch.fields.last() != Some(document.fields()) {
            batch.fields.push(document.fields().clone());
        }
        if batch.files.last().is_none_or(|last| last != record.file) {
            batch.files.push(record.file.into());
        }
        document.id_value().write_json(&mut batch.ids);
        let position = if document.given_id.is_some() { record.line_number } else { record.position };
        let content = || hashes.iter().fold(0, |sum, &hash| hash.wrapping_add(sum));
        batch.documents.push(AnalysedDocument {
            file: batch.files.len() - 1,
            line_number: record.line_number,
            identity: DocumentIdentity::new(document.id_value(), position..=position, content),
            id_len: batch.ids.len() - ids_before,
            size: hashes.len(),
            record_len: batch.records.len() - records_before,
            short,
            fields: batch.fields.len() - 1,
        });
        Ok(())
    }
}

/// Whether some part of `document` has more than [`EDGE_NGRAMS`](super::EDGE_NGRAMS) n-grams that are missing from
/// `hashes`, the document's own set. That can happen only if a user has edited the document's tokens.
fn lacks_part_ngrams(document: &Document, hashes: &[u64], maker: &mut NgramMaker) -> bool {
    if document.recipe().is_none() || document.parts().is_empty() {
        return false;
    }
    let (whole, mut sets) = (FxHashSet::from_iter(hashes), PartSets::default());
    let lacks = |part: &[u64]| part.iter().filter(|hash| !whole.contains(hash)).count() > EDGE_NGRAMS as usize;
    // A text cannot be analysed without the stop list that its recipe names.
    maker.part_sets(document, &mut sets).is_err() || sets.iter().any(|(part, _)| lacks(part))
}
