//! Numbers the words of all documents in one sequence.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::index::{Doc, next_doc};

/// A word's number among those of all documents.
pub(crate) type Position = u32;

const BLOCK: usize = 128;

pub(crate) struct Layout {
    /// Where each document starts, and where the last one ends.
    starts: Vec<Position>,
    /// The document of the first word of each block.
    by_block: Vec<Doc>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { starts: vec![0], by_block: Vec::new() }
    }
}

impl Layout {
    pub fn push(&mut self, words: usize) -> Result<()> {
        let (doc, end) = (next_doc(self.documents())?, self.words() + words);
        let too_many = |_| Error::new(format!("more than {} words; split the collection", Position::MAX));
        self.starts.push(end.try_into().map_err(too_many)?);
        self.by_block.resize(end.div_ceil(BLOCK), doc);
        Ok(())
    }

    pub fn documents(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn words(&self) -> usize {
        self.start(self.documents() as Doc) as usize
    }

    pub fn start(&self, doc: Doc) -> Position {
        self.starts[doc as usize]
    }

    pub fn range(&self, doc: Doc) -> Range<usize> {
        self.start(doc) as usize..self.start(doc + 1) as usize
    }

    #[inline]
    pub fn doc(&self, at: Position) -> Doc {
        let mut doc = self.by_block[at as usize / BLOCK];
        while self.start(doc + 1) <= at {
            doc += 1;
        }
        doc
    }

    /// Cuts `docs` into tasks of some thousand words.
    pub fn tasks(&self, mut docs: Range<Doc>) -> impl Iterator<Item = Range<Doc>> + Send {
        const WORDS: Position = 1 << 13;
        std::iter::from_fn(move || {
            let first = docs.next()?;
            while docs.start < docs.end && self.start(docs.start) - self.start(first) < WORDS {
                docs.start += 1;
            }
            Some(first..docs.start)
        })
    }
}
