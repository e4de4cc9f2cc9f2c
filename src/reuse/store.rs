//! Holds every document's tokens, within the memory budget.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};

use super::layout::Layout;
use crate::align::{Letters, Token, TokenText};
use crate::error::Result;
use crate::index::Doc;
use crate::parallel::Batch;
use crate::sys::{Budget, Spool, Unmapped};

/// What is kept of a text besides its tokens.
pub(crate) struct Outline {
    pub chars: usize,
    pub ignored: Vec<Range<usize>>,
    /// Present if the text has quotations that `--skip-quoted` leaves out. It includes `ignored`.
    pub ignored_as_query: Option<Box<[Range<usize>]>>,
}

impl Outline {
    pub fn ignored_when(&self, is_query: bool) -> &[Range<usize>] {
        self.ignored_as_query.as_deref().filter(|_| is_query).unwrap_or(&self.ignored)
    }
}

/// Texts that a worker has read.
#[derive(Default)]
pub(crate) struct TokenBatch {
    tokens: Vec<Token>,
    letters: Vec<Letters>,
    outlines: Vec<(usize, Outline)>,
}

impl Batch for TokenBatch {
    fn is_full(&self) -> bool {
        self.tokens.is_full()
    }
}

impl TokenBatch {
    pub fn push(&mut self, text: &TokenText) {
        self.tokens.extend_from_slice(&text.tokens);
        self.letters.extend_from_slice(&text.letters);
        let ignored_as_query = text.ignored_as_query().map(Into::into);
        self.outlines
            .push((text.tokens.len(), Outline { chars: text.chars, ignored: text.ignored(), ignored_as_query }));
    }
}

pub(crate) struct TokenWriter {
    pub layout: Layout,
    tokens: Spool,
    letters: Spool,
    outlines: Vec<Outline>,
}

impl TokenWriter {
    pub fn new(budget: &Budget) -> Result<Self> {
        let (tokens, letters) = (Spool::new(budget.share(4))?, Spool::new(budget.share(8))?);
        Ok(Self { layout: Layout::default(), tokens, letters, outlines: Vec::new() })
    }

    pub fn add(&mut self, batch: TokenBatch) -> Result<()> {
        for (words, outline) in batch.outlines {
            self.layout.push(words)?;
            self.outlines.push(outline);
        }
        self.tokens.append(cast_slice(&batch.tokens))?;
        self.letters.append(cast_slice(&batch.letters))
    }

    pub fn finish(self) -> Result<TokenStore> {
        let Self { layout, tokens, letters, outlines } = self;
        let letters = (letters.len() > 0).then(|| letters.finish_unmapped()).transpose()?;
        Ok(TokenStore { layout, tokens: tokens.finish_unmapped()?, letters, outlines })
    }
}

pub(crate) struct TokenStore {
    pub layout: Layout,
    tokens: Unmapped,
    letters: Option<Unmapped>,
    outlines: Vec<Outline>,
}

impl TokenStore {
    pub fn has_letters(&self) -> bool {
        self.letters.is_some()
    }

    pub fn outline(&self, doc: Doc) -> &Outline {
        &self.outlines[doc as usize]
    }

    pub fn tokens<'a>(&'a self, doc: Doc, words: Range<usize>, buffer: &'a mut Vec<u8>) -> Result<&'a [Token]> {
        let byte = |word: usize| (self.layout.start(doc) as usize + word) * size_of::<Token>();
        self.tokens.read(byte(words.start)..byte(words.end), buffer).map(cast_slice)
    }

    pub fn read_whole(&self, doc: Doc, into: &mut TokenText, buffer: &mut Vec<u8>) -> Result<()> {
        self.read(doc, std::slice::from_ref(&(0..self.layout.range(doc).len())), into, buffer)
    }

    /// Reads some ranges of a document's words, with an omission between each two.
    pub fn read(&self, doc: Doc, parts: &[Range<usize>], into: &mut TokenText, buffer: &mut Vec<u8>) -> Result<()> {
        into.tokens.clear();
        into.letters.clear();
        into.chars = self.outline(doc).chars;
        let start = self.layout.start(doc) as usize;
        for part in parts.iter().map(|part| start + part.start..start + part.end) {
            append(&self.tokens, part.clone(), Token::OMISSION, &mut into.tokens, buffer)?;
            if let Some(letters) = &self.letters {
                append(letters, part, [u8::MAX; _], &mut into.letters, buffer)?;
            }
        }
        Ok(())
    }
}

fn append<T: Pod>(from: &Unmapped, part: Range<usize>, gap: T, to: &mut Vec<T>, buffer: &mut Vec<u8>) -> Result<()> {
    to.extend((!to.is_empty()).then_some(gap));
    to.extend_from_slice(cast_slice(from.read(part.start * size_of::<T>()..part.end * size_of::<T>(), buffer)?));
    Ok(())
}
