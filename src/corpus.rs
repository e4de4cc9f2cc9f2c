//! The collection that is searched: the segments of several indexes, seen as if they were merged.

use std::sync::Arc;

use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, DocumentSegment, OpenIndex, PositionSegment, Posting, Postings, RecordCursor, next_doc};
use crate::record::{Document, DocumentStore, ResolvedRecipe, Side};

pub(crate) struct Corpus {
    pub recipe: ResolvedRecipe,
    /// Each index, with the originals of its documents if it was built on the fly.
    indexes: Vec<(OpenIndex, Option<DocumentStore>)>,
    segments: Vec<CorpusSegment>,
    /// The position segments of all indexes, each with the number of its first document.
    pub positions: Vec<(Doc, Arc<PositionSegment>)>,
    documents: usize,
}

struct CorpusSegment {
    /// The number of its first document.
    first: Doc,
    segment: Arc<DocumentSegment>,
    /// The place of its index in [`Corpus::indexes`].
    index: usize,
}

/// The buffers that a document of a corpus is read into.
#[derive(Default)]
pub(crate) struct CorpusCursor(RecordCursor, Vec<u8>);

impl Corpus {
    pub fn new(recipe: ResolvedRecipe, indexes: Vec<(OpenIndex, Option<DocumentStore>)>) -> Result<Self> {
        let (mut segments, mut positions, mut documents) = (Vec::new(), Vec::new(), 0);
        for (at, (index, _)) in indexes.iter().enumerate() {
            next_doc((documents + index.documents() as usize).saturating_sub(1))?;
            let mut first = documents as Doc;
            for segment in index.positions.iter().flatten() {
                positions.push((first, segment.clone()));
                first += segment.documents();
            }
            for segment in &index.segments {
                segments.push(CorpusSegment { first: documents as Doc, segment: segment.clone(), index: at });
                documents += segment.documents() as usize;
            }
        }
        Ok(Self { recipe, indexes, segments, positions, documents })
    }

    pub fn documents(&self) -> usize {
        self.documents
    }

    /// The words of all documents, if the corpus has positions.
    pub fn words(&self) -> u64 {
        self.positions.iter().map(|(_, segment)| segment.words()).sum()
    }

    /// The index of each operand.
    pub fn indexes(&self) -> impl Iterator<Item = &OpenIndex> {
        self.indexes.iter().map(|(index, _)| index)
    }

    /// Each document segment, with the number of its first document.
    pub fn segments(&self) -> impl ExactSizeIterator<Item = (Doc, &DocumentSegment)> {
        self.segments.iter().map(|part| (part.first, &*part.segment))
    }

    /// The place in [`positions`](Self::positions) of the segment that has `doc`, that segment, and the document's
    /// number within it.
    #[inline]
    pub fn positions_of(&self, doc: Doc) -> (usize, &PositionSegment, Doc) {
        let at = self.positions.partition_point(|(first, _)| *first <= doc) - 1;
        (at, &self.positions[at].1, doc - self.positions[at].0)
    }

    /// Whether every segment stores its documents' keys under this `label`.
    pub fn has_keys(&self, label: &str) -> bool {
        self.segments().all(|(_, segment)| segment.key_label() == Some(label))
    }

    /// Whether it has the original record of every document.
    pub fn has_documents(&self) -> bool {
        self.indexes.iter().all(|(index, store)| store.is_some() || index.has_records())
    }

    /// Fails if some original records, which `what` needs, were left out.
    pub fn need_documents(&self, what: &str) -> Result<()> {
        self.indexes.iter().filter(|(_, store)| store.is_none()).try_for_each(|(index, _)| index.need_records(what))
    }

    /// See [`OpenIndex::check_unchanged`].
    pub fn check_unchanged(&self) -> Result<()> {
        self.indexes().try_for_each(OpenIndex::check_unchanged)
    }

    /// A document as one side of a pair, which carries it if there is a `cursor`.
    #[inline]
    pub fn side<'a>(&'a self, doc: Doc, cursor: Option<&'a mut CorpusCursor>) -> Result<Side<'a>> {
        let CorpusSegment { first, segment, index } =
            &self.segments[self.segments.partition_point(|part| part.first <= doc) - 1];
        let (id, doc) = (segment.id(doc - first)?, doc - first);
        let Some(CorpusCursor(records, buffer)) = cursor else { return Ok(Side { id, document: None }) };
        let document = match &self.indexes[*index].1 {
            Some(store) => store.get(doc as usize, buffer)?,
            None => records.document(segment, doc)?,
        };
        Ok(Side { id, document: Some((document, segment.fields(doc)?)) })
    }

    /// A document itself. The corpus must have the original records.
    pub fn document<'a>(&'a self, doc: Doc, cursor: &'a mut CorpusCursor) -> Result<Document<'a>> {
        self.side(doc, Some(cursor))?.document.expect("a side read with a cursor has its document").0.parse()
    }

    pub fn sizes(&self) -> Result<Vec<u32>> {
        self.segments().flat_map(|(_, index)| (0..index.documents()).map(|doc| index.size(doc))).collect()
    }

    /// All postings, or at least those that two documents may share and those that are `wanted`.
    pub fn postings(&self, wanted: impl Fn(u64) -> bool, cx: &Context) -> Result<Postings> {
        let mut postings = Postings::new(cx.budget.share(2), cx);
        for (first, index) in self.segments() {
            index.for_each_list(|hash, list| {
                if list.len() == 1 && self.segments.len() == 1 && !wanted(hash) {
                    return cx.check_cancelled();
                }
                let docs = list.docs().filter(|&doc| doc < index.documents());
                postings.extend(docs.map(|doc| Posting { hash, doc: first + doc })).and(cx.check_cancelled())
            })?;
        }
        Ok(postings)
    }
}
