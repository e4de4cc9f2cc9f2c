//! The collection that is searched: several indexes, seen as if they were merged.

use crate::context::Context;
use crate::error::Result;
use crate::index::{Doc, IndexFile, Posting, Postings, RecordCursor, next_doc};
use crate::record::{Document, DocumentStore, LazyDocument, ResolvedRecipe, Side};

pub(crate) struct Corpus {
    pub recipe: ResolvedRecipe,
    parts: Vec<CorpusPart>,
    documents: usize,
}

struct CorpusPart {
    /// The number of its first document.
    first: Doc,
    index: IndexFile,
    /// The originals of an index that was built on the fly.
    store: Option<DocumentStore>,
}

/// The buffers that a document of a corpus is read into.
#[derive(Default)]
pub(crate) struct CorpusCursor(RecordCursor, Vec<u8>);

impl Corpus {
    pub fn new(recipe: ResolvedRecipe, indexes: Vec<(IndexFile, Option<DocumentStore>)>) -> Result<Self> {
        let (mut parts, mut documents) = (Vec::new(), 0);
        for (index, store) in indexes {
            index.expect_recipe(&recipe)?;
            let first = documents as Doc;
            documents += index.documents() as usize;
            next_doc(documents.saturating_sub(1))?;
            parts.push(CorpusPart { first, index, store });
        }
        Ok(Self { recipe, parts, documents })
    }

    pub fn documents(&self) -> usize {
        self.documents
    }

    /// Each index, with the number of its first document.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = (Doc, &IndexFile)> {
        self.parts.iter().map(|part| (part.first, &part.index))
    }

    /// Whether it has the original record of every document.
    pub fn has_documents(&self) -> bool {
        self.parts.iter().all(|part| part.store.is_some() || part.index.has_records())
    }

    /// Fails if some original records, which `what` needs, were left out.
    pub fn need_documents(&self, what: &str) -> Result<()> {
        self.parts.iter().filter(|part| part.store.is_none()).try_for_each(|part| part.index.need_records(what))
    }

    /// See [`IndexFile::check_unchanged`].
    pub fn check_unchanged(&self) -> Result<()> {
        self.parts().try_for_each(|(_, index)| index.check_unchanged())
    }

    /// A document as one side of a pair, which carries it if there is a `cursor`.
    #[inline]
    pub fn side<'a>(&'a self, doc: Doc, cursor: Option<&'a mut CorpusCursor>) -> Result<Side<'a>> {
        let CorpusPart { first, index, store } = &self.parts[self.parts.partition_point(|part| part.first <= doc) - 1];
        let (id, doc) = (index.id(doc - first)?, doc - first);
        let Some(CorpusCursor(records, buffer)) = cursor else { return Ok(Side { id, document: None }) };
        let fields = index.fields(doc)?;
        let document = match store {
            Some(store) => store.get(doc as usize, buffer)?,
            None => LazyDocument::Indexed { json: records.get(index, doc)?, fields },
        };
        Ok(Side { id, document: Some((document, fields)) })
    }

    /// A document itself. The corpus must have the original records.
    pub fn document<'a>(&'a self, doc: Doc, cursor: &'a mut CorpusCursor) -> Result<Document<'a>> {
        self.side(doc, Some(cursor))?.document.expect("a side read with a cursor has its document").0.parse()
    }

    pub fn sizes(&self) -> Result<Vec<u32>> {
        self.parts().flat_map(|(_, index)| (0..index.documents()).map(|doc| index.size(doc))).collect()
    }

    /// All postings, or at least those that two documents may share and those that are `wanted`.
    pub fn postings(&self, wanted: impl Fn(u64) -> bool, cx: &Context) -> Result<Postings> {
        let mut postings = Postings::new(cx.budget.share(2), cx);
        for (first, index) in self.parts() {
            index.for_each_list(|hash, list| {
                if list.len() == 1 && self.parts.len() == 1 && !wanted(hash) {
                    return cx.check_cancelled();
                }
                let docs = list.docs().filter(|&doc| doc < index.documents());
                postings.extend(docs.map(|doc| Posting { hash, doc: first + doc })).and(cx.check_cancelled())
            })?;
        }
        Ok(postings)
    }
}
