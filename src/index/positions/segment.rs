//! An open position segment: its documents, their tokens and their seeds.

use std::ops::Range;
use std::sync::Arc;

use super::{BLOCK, PositionMetadata, PositionRecipe, SeedKind, places};
use crate::analysis::{Letters, Token, TokenText};
use crate::context::Context;
use crate::error::Result;
use crate::index::Doc;
use crate::index::checked::{CheckedBytes, MappedFile, PageBuffer};
use crate::index::envelope::decoded;
use crate::index::packed::PackedSlice;
use crate::index::sort::digit;
use crate::index::table::TableBuffers;

pub(crate) struct PositionSegment {
    pub(in crate::index) file: CheckedBytes,
    pub(super) metadata: PositionMetadata,
    pub recipe: PositionRecipe,
}

/// A word of a segment's vocabulary.
#[derive(Debug, Clone, Default)]
pub(crate) struct WordEntry {
    pub number: u32,
    /// The range of the suffix array whose suffixes start with the word. Its length is the word's frequency, so it is
    /// empty if the segment lacks the word.
    pub suffixes: Range<u32>,
}

/// The pages that a thread copied last from position segments. Each often-read section has a [`PageBuffer`] of its
/// own, so that reads of different sections do not evict each other's pages.
#[derive(Default)]
pub(crate) struct PositionBuffers {
    pub(super) cells: PageBuffer,
    pub(super) vocabulary: PageBuffer,
    pub(super) first_suffixes: PageBuffer,
    pub(super) suffixes: PageBuffer,
    pub(super) words: PageBuffer,
    blocks: PageBuffer,
    starts: PageBuffer,
    places: PageBuffer,
    seeds: TableBuffers,
}

impl PositionSegment {
    /// Opens the segments that lie at these `extents` of `file`.
    pub(in crate::index) fn open_all(file: &Arc<MappedFile>, extents: Vec<Range<usize>>) -> Result<Vec<Arc<Self>>> {
        extents.into_iter().map(|extent| Self::open(file, extent).map(Arc::new)).collect()
    }

    fn open(file: &Arc<MappedFile>, extent: Range<usize>) -> Result<Self> {
        let (checked, metadata) = CheckedBytes::open(file, extent)?;
        let read = || {
            let metadata: PositionMetadata = decoded(&file.bytes[metadata])?;
            let PositionMetadata { starts, chars, block_docs, block_offsets, block_ends, words, .. } = &metadata;
            let PositionMetadata { vocabulary, word_cells, first_suffixes, suffixes, document_counts, .. } = &metadata;
            let of_text = [starts, chars, block_docs, block_offsets, block_ends, words];
            let of_words = [vocabulary, word_cells, first_suffixes, suffixes, document_counts];
            let is_plausible = of_text.into_iter().chain(of_words).all(|array| array.is_plausible())
                && metadata.seeds.is_plausible()
                && words.len <= i32::MAX as u64
                && chars.len < words.len
                && vocabulary.len <= words.len
                && words.len <= checked.raw().len() as u64
                && word_cells.len >= 2;
            let seeds = if metadata.letters.is_some() { SeedKind::Letters } else { SeedKind::Words };
            let recipe = PositionRecipe::from_name(&metadata.analysis, seeds)?;
            is_plausible.then_some((metadata, recipe))
        };
        let (metadata, recipe) = read().ok_or_else(|| checked.damaged("its metadata is wrong"))?;
        Ok(Self { file: checked, metadata, recipe })
    }

    pub fn documents(&self) -> Doc {
        self.metadata.chars.len as Doc
    }

    /// The number of words in all documents of the segment, not counting the separators between documents.
    pub fn words(&self) -> u64 {
        self.metadata.words.len - self.metadata.chars.len - 1
    }

    /// The number of entries in the segment's vocabulary. Every word's number is below this.
    pub fn vocabulary_len(&self) -> usize {
        self.metadata.vocabulary.len as usize
    }

    /// Looks up the word with this `hash` in the segment's vocabulary. A word that the segment lacks gets an entry
    /// without suffixes.
    #[inline]
    pub fn word(&self, hash: u64, buffers: &mut PositionBuffers) -> Result<WordEntry> {
        let PositionMetadata { word_cells, vocabulary, .. } = &self.metadata;
        let cell = digit(hash, 0, (word_cells.len - 1).ilog2()) as u64;
        let numbers = word_cells.span(&self.file, cell, &mut buffers.cells)?;
        let words = vocabulary.slice(&self.file, numbers.clone(), &mut buffers.vocabulary)?;
        match (0..words.len).find(|&at| words.get_wide(at) as u64 == hash) {
            Some(at) => self.entry(numbers.start as u32 + at as u32, buffers),
            None => Ok(WordEntry::default()),
        }
    }

    /// The vocabulary's entry for the word with this `number`, which may be [`SEPARATOR`].
    #[inline]
    pub fn entry(&self, number: u32, buffers: &mut PositionBuffers) -> Result<WordEntry> {
        let suffixes = self.metadata.first_suffixes.span(&self.file, number.into(), &mut buffers.first_suffixes)?;
        Ok(WordEntry { number, suffixes: suffixes.start as u32..suffixes.end as u32 })
    }

    /// The range that the words of `doc` take in the segment's one sequence of words.
    #[inline]
    pub fn positions_of(&self, doc: Doc, buffers: &mut PositionBuffers) -> Result<Range<u32>> {
        let span = self.metadata.starts.span(&self.file, doc.into(), &mut buffers.starts)?;
        Ok(span.start as u32..span.end.saturating_sub(1).max(span.start) as u32)
    }

    /// The length of a document's text in code points.
    pub fn chars(&self, doc: Doc, buffers: &mut PositionBuffers) -> Result<usize> {
        Ok(self.metadata.chars.get(&self.file, doc.into(), &mut buffers.blocks)? as usize)
    }

    /// The document that a position lies in, and the number of that word within the document.
    #[inline]
    pub fn locate(&self, position: u32, buffers: &mut PositionBuffers) -> Result<(Doc, u32)> {
        let PositionMetadata { block_docs, starts, .. } = &self.metadata;
        let mut doc = block_docs.get(&self.file, (position / BLOCK).into(), &mut buffers.blocks)?;
        loop {
            let span = starts.span(&self.file, doc, &mut buffers.starts)?;
            if u64::from(position) < span.end {
                return Ok((doc as Doc, position.saturating_sub(span.start as u32)));
            }
            doc += 1;
        }
    }

    /// Measures how far a query agrees with the segment's text around `position`. `before` and `after` are the query's
    /// words up to that point and from it on. Returns the number of words that agree going backwards, and the number
    /// going forwards.
    #[inline]
    pub fn agreement(
        &self,
        position: u32,
        [before, after]: [&[WordEntry]; 2],
        buffers: &mut PositionBuffers,
    ) -> Result<[usize; 2]> {
        const STEP: usize = 32;
        let (words, position) = (&self.metadata.words, position as usize);
        let is_same = |&(ours, theirs): &(&WordEntry, u64)| u64::from(ours.number) == theirs && theirs != 0;
        let mut agreeing = [0; 2];
        for ours in before.rchunks(STEP) {
            let end = position - agreeing[0];
            let theirs =
                words.slice(&self.file, end.saturating_sub(ours.len()) as u64..end as u64, &mut buffers.words)?;
            let same =
                ours.iter().rev().zip((0..theirs.len).rev().map(|at| theirs.get(at))).take_while(is_same).count();
            agreeing[0] += same;
            if same < STEP {
                break;
            }
        }
        for ours in after.chunks(STEP) {
            let start = (position + agreeing[1]) as u64;
            let theirs =
                words.slice(&self.file, start..words.len.min(start + ours.len() as u64), &mut buffers.words)?;
            let same = ours.iter().zip(theirs.iter()).take_while(is_same).count();
            agreeing[1] += same;
            if same < STEP {
                break;
            }
        }
        Ok(agreeing)
    }

    /// Appends to `into` the tokens of `doc` whose indexes are in the range `words`. Indexes past the document's end
    /// are left out.
    pub fn read(
        &self,
        doc: Doc,
        words: Range<usize>,
        into: &mut TokenText,
        buffers: &mut PositionBuffers,
    ) -> Result<()> {
        let (Self { file, metadata, .. }, own) = (self, self.positions_of(doc, buffers)?);
        let [start, end] = [words.start, words.end].map(|word| own.start + word.min(own.len()) as u32);
        if start >= end {
            return Ok(());
        }
        let blocks = u64::from(start / BLOCK)..u64::from(end.div_ceil(BLOCK));
        let mut last_end = metadata.block_ends.get(file, blocks.start, &mut buffers.blocks)? as u32;
        let first_byte = metadata.block_offsets.get(file, blocks.start, &mut buffers.blocks)?;
        let len = metadata.block_offsets.get(file, blocks.end, &mut buffers.blocks)?.wrapping_sub(first_byte);
        let mut codes = file.read(metadata.places.saturating_add(first_byte), len, &mut buffers.places)?;
        let wrong = || file.damaged("a token is wrong");
        for _ in 0..start % BLOCK {
            last_end = places::decode(&mut codes, last_end).ok_or_else(wrong)?.0.end;
        }
        let (first, numbers) =
            (into.tokens.len(), metadata.words.slice(file, start.into()..end.into(), &mut buffers.words)?);
        let mut vocabulary = StoredWords::new(self, &mut buffers.vocabulary)?;
        into.tokens.reserve(numbers.len);
        for number in numbers.iter() {
            let ((token, own_stem), (word, usual_stem)) =
                (places::decode(&mut codes, last_end).ok_or_else(wrong)?, vocabulary.get(number)?);
            let stem = own_stem.unwrap_or(usual_stem);
            into.tokens.push(Token {
                word,
                stem: (stem >> 1) as u32,
                flags: token.flags | stem as u8 & Token::STOP,
                ..token
            });
            last_end = token.end;
        }
        if let Some(letters) = metadata.letters {
            const LEN: u64 = size_of::<Letters>() as u64;
            for place in numbers.iter().map(|number| letters.saturating_add(number.saturating_mul(LEN))) {
                into.letters.extend(file.read(place, LEN, &mut buffers.cells)?.first_chunk());
            }
        }
        into.tokens[first].flags |= if start == own.start { Token::FIRST } else { 0 };
        into.tokens[first + (end - start - 1) as usize].flags |= if end == own.end { Token::LAST } else { 0 };
        Ok(())
    }

    /// Calls `each` with the vocabulary's number of each word of `doc` whose index is in the range `words`.
    #[inline]
    pub fn for_each_word(
        &self,
        doc: Doc,
        words: Range<usize>,
        buffers: &mut PositionBuffers,
        each: impl FnMut(u32),
    ) -> Result<()> {
        let own = self.positions_of(doc, buffers)?;
        let [start, end] = [words.start, words.end].map(|word| u64::from(own.start) + word.min(own.len()) as u64);
        let numbers = self.metadata.words.slice(&self.file, start..end, &mut buffers.words)?;
        numbers.iter().map(|number| number as u32).for_each(each);
        Ok(())
    }

    /// Replaces `into` by all the tokens of a document.
    pub fn read_whole(&self, doc: Doc, into: &mut TokenText, buffers: &mut PositionBuffers) -> Result<()> {
        into.clear(self.chars(doc, buffers)?);
        self.read(doc, 0..usize::MAX, into, buffers)
    }

    /// Checks the checksum of every page, that every document can be read, and that the suffix array lists every
    /// position under the word that stands there.
    pub fn verify(&self, cx: &Context) -> Result<()> {
        let (PositionMetadata { words, vocabulary, seeds, .. }, buffers) =
            (&self.metadata, &mut PositionBuffers::default());
        self.file.check_all()?;
        cx.begin("verifying", Some(words.len));
        let mut text = TokenText::default();
        (0..self.documents())
            .try_for_each(|doc| self.read_whole(doc, &mut text, buffers).and_then(|()| cx.check_cancelled()))?;
        let (mut is_seen, mut seen) = (vec![0_u64; words.len.div_ceil(64) as usize], 0);
        for word in 0..vocabulary.len {
            let suffixes = self.entry(word as u32, buffers)?.suffixes;
            for suffix in suffixes.clone() {
                let position = self.metadata.suffixes.get(&self.file, suffix.into(), &mut buffers.suffixes)?;
                if words.get(&self.file, position, &mut buffers.words)? == word {
                    let (bits, bit) = (&mut is_seen[position as usize / 64], 1 << (position % 64));
                    seen += u64::from(std::mem::replace(bits, *bits | bit) & bit == 0);
                }
            }
            cx.advance(suffixes.len())?;
        }
        if seen != words.len {
            return Err(self.file.damaged("a suffix array is wrong"));
        }
        seeds.verify(&self.file, words.len, cx).map(|()| self.file.release())
    }

    /// Looks up many seeds at once. Calls `each` with an index into `hashes`, and the range of the seed table whose
    /// entries share that hash's first `prefix_bits` bits.
    pub fn find_seeds(
        &self,
        hashes: &[u64],
        prefix_bits: u8,
        buffers: &mut PositionBuffers,
        each: impl FnMut(usize, Range<u64>),
    ) -> Result<()> {
        self.metadata.seeds.find_all(&self.file, hashes, prefix_bits, &mut buffers.seeds, each)
    }

    /// The part of the range `seeds` of the seed table whose entries share the first `prefix_bits` bits of `hash`. All
    /// entries of `seeds` must share some shorter prefix of it.
    #[inline]
    pub fn narrow_seeds(
        &self,
        seeds: Range<u64>,
        hash: u64,
        prefix_bits: u8,
        buffers: &mut PositionBuffers,
    ) -> Result<Range<u64>> {
        self.metadata.seeds.find_among(&self.file, seeds, hash, prefix_bits, &mut buffers.seeds)
    }

    /// Appends to `out` the word positions of the entries in the range `seeds` of the seed table. Entries with the very
    /// same hash are in the order of their positions.
    #[inline]
    pub fn seed_positions(&self, seeds: Range<u64>, out: &mut Vec<u32>, buffers: &mut PositionBuffers) -> Result<()> {
        self.metadata.seeds.values(&self.file, seeds, &mut buffers.seeds).map(|positions| out.extend(positions))
    }
}

/// Reads the words of a segment's vocabulary by their numbers.
enum StoredWords<'a> {
    /// The whole vocabulary, once the segment is read through its mapping.
    Mapped(&'a CheckedBytes, PackedSlice<'a>),
    Copied(&'a PositionSegment, &'a mut PageBuffer),
}

impl<'a> StoredWords<'a> {
    #[inline(always)]
    fn new(segment: &'a PositionSegment, buffer: &'a mut PageBuffer) -> Result<Self> {
        let PositionSegment { file, metadata: PositionMetadata { vocabulary, .. }, .. } = segment;
        // Checking a larger vocabulary's pages would cost more than a short read of tokens saves.
        const MAX_WORDS: u64 = 1 << 19;
        Ok(match file.is_mapped() && vocabulary.len <= MAX_WORDS {
            true => Self::Mapped(file, vocabulary.slice(file, 0..vocabulary.len, buffer)?),
            false => Self::Copied(segment, buffer),
        })
    }

    /// The hash and the stem of the word with this `number` in the vocabulary.
    #[inline(always)]
    fn get(&mut self, number: u64) -> Result<(u64, places::StemCode)> {
        let word = match self {
            Self::Mapped(_, words) if number < words.len as u64 => words.get_wide(number as usize),
            Self::Mapped(file, _) => return Err(file.damaged("a word is missing from its vocabulary")),
            Self::Copied(segment, buffer) => {
                segment.metadata.vocabulary.slice(&segment.file, number..number.saturating_add(1), buffer)?.get_wide(0)
            }
        };
        Ok((word as u64, (word >> 64) as u64))
    }
}
