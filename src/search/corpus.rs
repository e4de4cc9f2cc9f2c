//! Several indexes, seen as if they were merged.

use crate::error::Result;
use crate::index::{Doc, Index, Posting, Postings, next_doc};
use crate::sys::Budget;

pub(crate) struct Corpus {
    /// Each index with the number of its first document.
    parts: Vec<(Doc, Index)>,
    documents: usize,
}

impl Corpus {
    pub fn new(indexes: impl IntoIterator<Item = Index>) -> Result<Self> {
        let (mut parts, mut documents) = (Vec::new(), 0);
        for index in indexes {
            let first = documents as Doc;
            documents += index.documents() as usize;
            next_doc(documents.saturating_sub(1))?;
            parts.push((first, index));
        }
        Ok(Self { parts, documents })
    }

    pub fn documents(&self) -> usize {
        self.documents
    }

    pub fn parts(&self) -> impl ExactSizeIterator<Item = (Doc, &Index)> {
        self.parts.iter().map(|(first, index)| (*first, index))
    }

    /// The index that has a document, and its number there.
    pub fn locate(&self, doc: Doc) -> (&Index, Doc) {
        let (first, index) = &self.parts[self.parts.partition_point(|(first, _)| *first <= doc) - 1];
        (index, doc - first)
    }

    pub fn sizes(&self) -> Result<Vec<u32>> {
        self.parts().flat_map(|(_, index)| (0..index.documents()).map(|doc| index.size(doc))).collect()
    }

    /// All postings, or at least those that two documents may share and those that are `wanted`.
    pub fn postings(&self, budget: Budget, wanted: impl Fn(u64) -> bool) -> Result<Postings> {
        let mut postings = Postings::new(budget)?;
        for (first, index) in self.parts() {
            index.for_each_list(|hash, list| {
                if list.len() == 1 && self.parts.len() == 1 && !wanted(hash) {
                    return Ok(());
                }
                let docs = list.docs().filter(|&doc| doc < index.documents());
                postings.extend(docs.map(|doc| Posting { hash, doc: first + doc }))
            })?;
        }
        Ok(postings)
    }
}
