//! Builds position segments from token streams, and starts a new segment whenever one is full.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice;

use super::vocabulary::{KnownWord, STORED_WORD_BITS, Vocabulary};
use super::{
    BLOCK, PositionMetadata, PositionRecipe, PositionSegment, SEPARATOR, SeedKind, for_each_seed, places, suffixes,
};
use crate::analysis::{Letters, Token, TokenText};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::index::checked::MappedFile;
use crate::index::envelope::PageWriter;
use crate::index::manifest::FileWriter;
use crate::index::packed::{PackedArray, PackedWriter};
use crate::index::sort::digit;
use crate::index::table::HashTable;
use crate::index::{Posting, Postings};
use crate::sys::{Bytes, Spool};

/// The number of seeds that are handed to the sort at once.
const SEEDS_A_BATCH: usize = 1 << 14;

/// While a document is added, the vocabulary's slot for the word this many places ahead is prefetched into the
/// processor's cache.
const PREFETCH_WORDS: usize = 12;

pub(crate) struct PositionWriter {
    pub recipe: PositionRecipe,
    cx: Context,
    open: Option<OpenSegment>,
    /// The finished segments, end to end. `extents` has the byte range of each.
    finished: Spool,
    extents: Vec<Range<usize>>,
}

/// The documents of the segment that is being filled.
struct OpenSegment {
    vocabulary: Vocabulary,
    /// A `u32` for each position: the number in the vocabulary of the word that stands there.
    words: Spool,
    places: Spool,
    /// The letters of each word of the vocabulary, by its number. It is filled only for `--ocr`.
    letters: Spool,
    seeds: Postings,
    seed_batch: Vec<Posting>,
    starts: Vec<u32>,
    chars: Vec<u32>,
    /// For each block of [`BLOCK`] positions: the offset of its first byte within `places`, and the code point at which
    /// the token before it ends. Decoding can start there.
    checkpoints: Vec<(u64, u32)>,
    positions: u32,
    last_end: u32,
    /// The word numbers of the document that is being added, and the encoded offsets and flags of its tokens.
    buffers: (Vec<u32>, Vec<u8>),
}

impl PositionWriter {
    pub fn new(recipe: PositionRecipe, cx: &Context) -> Result<Self> {
        let finished = Spool::new(cx.budget.share(8))?;
        Ok(Self { recipe, cx: cx.clone(), open: None, finished, extents: Vec::new() })
    }

    /// Adds the next document, none of whose words may be ignored.
    pub fn add(&mut self, text: &TokenText) -> Result<()> {
        let positions = |open: &OpenSegment| open.positions as usize + text.tokens.len() + 1;
        if self.open.as_ref().is_some_and(|open| positions(open) > self.cx.segment_words()) {
            self.close()?;
        }
        let open = match &mut self.open {
            Some(open) => open,
            none => none.insert(OpenSegment::new(&self.cx)?),
        };
        if i32::try_from(positions(open)).is_err() {
            return Err(Error::new("a text of over 2,147 million words cannot be indexed; split it"));
        }
        open.add(text, self.recipe.seeds)
    }

    /// Copies the tokens of those documents of `segments` for which `is_wanted` is true. It is asked with the
    /// documents' numbers, counted from 0 across all of `segments`.
    pub fn add_segments(&mut self, segments: &[Arc<PositionSegment>], is_wanted: impl Fn(usize) -> bool) -> Result<()> {
        let (mut text, mut buffers) = Default::default();
        let docs = segments.iter().flat_map(|segment| (0..segment.documents()).map(move |doc| (segment, doc)));
        for (number, (segment, doc)) in docs.enumerate().filter(|(number, _)| is_wanted(*number)) {
            segment.read_whole(doc, &mut text, &mut buffers).and_then(|()| self.add(&text))?;
            if number % 4096 == 4095 {
                segment.file.release();
            }
            self.cx.check_cancelled()?;
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Some(open) = self.open.take() else { return Ok(()) };
        let (start, mut out) = (self.finished.len(), |bytes: &[u8]| self.finished.append(bytes));
        open.write(self.recipe, PageWriter::new(&mut out, self.cx.budget.share(64))?, &self.cx.without_progress())?;
        self.extents.push(start..self.finished.len());
        Ok(())
    }

    /// Finishes the last segment, which frees most of the writer's memory.
    pub fn close_last(&mut self) -> Result<()> {
        self.cx.begin("sorting words", None);
        self.close()
    }

    /// Writes the position segments to `file`, and returns the byte range of each.
    pub(in crate::index) fn write(mut self, file: &mut FileWriter) -> Result<Vec<Range<usize>>> {
        self.close()?;
        let start = file.add(|out| self.finished.drain(out))?.start;
        Ok(self.extents.into_iter().map(|extent| start + extent.start..start + extent.end).collect())
    }

    /// Finishes the segments and opens them for searching, in memory or in a temporary file. Error messages call them
    /// `name`.
    pub fn into_segments(mut self, name: &str) -> Result<Vec<Arc<PositionSegment>>> {
        self.close()?;
        PositionSegment::open_all(
            &Arc::new(MappedFile { name: name.into(), bytes: self.finished.finish()?, file: None }),
            self.extents,
        )
    }
}

impl OpenSegment {
    fn new(cx: &Context) -> Result<Self> {
        let mut open = Self {
            vocabulary: Vocabulary::new(cx.budget.share(16))?,
            words: Spool::new(cx.budget.share(6))?,
            places: Spool::new(cx.budget.share(32))?,
            letters: Spool::new(cx.budget.share(32))?,
            seeds: Postings::new(cx.budget.share(8), cx),
            seed_batch: Vec::new(),
            starts: Vec::new(),
            chars: Vec::new(),
            checkpoints: Vec::new(),
            positions: 0,
            last_end: 0,
            buffers: Default::default(),
        };
        open.letters.append(&Letters::default())?;
        open.end_document().map(|()| open)
    }

    fn add(&mut self, text: &TokenText, kind: SeedKind) -> Result<()> {
        let (start, first_seed) = (self.positions, self.seed_batch.len());
        for_each_seed(text, kind, |word, hash| self.seed_batch.push(Posting { hash, doc: start + word as u32 }));
        if kind == SeedKind::Letters {
            // The entries of one hash must be in the order of their positions.
            self.seed_batch[first_seed..].reverse();
        }
        if self.seed_batch.len() >= SEEDS_A_BATCH {
            self.seeds.add(std::mem::replace(&mut self.seed_batch, Vec::with_capacity(SEEDS_A_BATCH * 9 / 8)), 0)?;
        }
        for (at, token) in text.tokens.iter().enumerate() {
            text.tokens.get(at + PREFETCH_WORDS).inspect(|later| self.vocabulary.prefetch(later));
            let known_words = self.vocabulary.len;
            let word = self.vocabulary.word_of(token)?;
            if let Some(letters) = text.letters.get(at).filter(|_| self.vocabulary.len > known_words) {
                self.letters.append(letters)?;
            }
            self.push(word.number(), token, word.stem_code());
        }
        self.chars.push(text.chars as u32);
        self.end_document()
    }

    #[inline(always)]
    fn push(&mut self, number: u32, token: &Token, usual_stem: places::StemCode) {
        let (words, places) = &mut self.buffers;
        if self.positions.is_multiple_of(BLOCK) {
            self.checkpoints.push(((self.places.len() + places.len()) as u64, self.last_end));
        }
        words.push(number);
        places::encode(token, self.last_end, usual_stem, places);
        (self.positions, self.last_end) = (self.positions + 1, token.end);
    }

    /// Ends the current document with a separator, and moves the document's buffers into the segment. The separator is
    /// stored as a token of no length at offset 0, so that the next document's offsets count from 0 again.
    fn end_document(&mut self) -> Result<()> {
        self.push(SEPARATOR, &Token::default(), 0);
        self.starts.push(self.positions);
        let (words, places) = &mut self.buffers;
        self.words.append(cast_slice(words)).and_then(|()| self.places.append(places))?;
        words.clear();
        places.clear();
        Ok(())
    }

    fn write(mut self, recipe: PositionRecipe, mut writer: PageWriter, cx: &Context) -> Result<()> {
        let (out, positions) = (&mut writer, u64::from(self.positions));
        let mut metadata = PositionMetadata { analysis: recipe.name(), ..Default::default() };
        self.seeds.add(self.seed_batch, 0)?;
        metadata.seeds = HashTable::write(self.seeds, recipe.seeds.hash_bits(), positions, out, cx)?;

        let block_docs: Vec<u32> = (0..self.positions)
            .step_by(BLOCK as usize)
            .map(|first| self.starts[1..self.starts.len() - 1].partition_point(|&start| start <= first) as u32)
            .collect();
        metadata.starts = write_numbers(&self.starts, out)?;
        metadata.chars = write_numbers(&self.chars, out)?;
        metadata.block_docs = write_numbers(&block_docs, out)?;
        let (offsets, ends): (Vec<u64>, Vec<u32>) = self.checkpoints.into_iter().unzip();
        let places_len = self.places.len() as u64;
        metadata.block_offsets = PackedArray::write(offsets.into_iter().chain([places_len]), places_len, out)?;
        metadata.block_ends = write_numbers(&ends, out)?;
        metadata.places = out.section(self.places)?;

        let sorted = self.vocabulary.into_sorted();
        let letters = (recipe.seeds == SeedKind::Letters).then(|| self.letters.finish()).transpose()?;
        write_vocabulary(&sorted, letters, &mut metadata, out)?;
        let mut renumbered = cx.budget.share(32).slab::<i32>(sorted.len() + 1)?;
        sorted.iter().zip(1..).for_each(|(word, number)| renumbered[word.number() as usize] = number);
        drop(sorted);
        let (mut words, mut filled) = (cx.budget.share(5).slab::<i32>(self.positions as usize)?, 0);
        self.words.drain(|bytes| {
            for (word, old) in words[filled..].iter_mut().zip(bytes.as_chunks().0) {
                *word = renumbered[u32::from_ne_bytes(*old) as usize];
            }
            filled += bytes.len() / size_of::<u32>();
            Ok(())
        })?;
        let largest = renumbered.len() as u64 - 1;
        drop(renumbered);
        metadata.words = PackedArray::write(words.iter().map(|&word| word as u64), largest, out)?;
        suffixes::write(&mut words, (&self.starts, &block_docs), &mut metadata, out, cx)?;
        writer.finish(&metadata)
    }
}

fn write_numbers(numbers: &[u32], out: &mut PageWriter) -> Result<PackedArray> {
    let largest = numbers.iter().max().map_or(0, |&largest| largest.into());
    PackedArray::write(numbers.iter().map(|&number| number.into()), largest, out)
}

/// Writes the vocabulary, whose words are `sorted` by hash, with its directory, and records their places in `metadata`.
/// `letters`, for `--ocr`, holds the letters of each word by the number that the word had before sorting. The separator
/// comes first in every section.
fn write_vocabulary(
    sorted: &[KnownWord],
    letters: Option<Bytes>,
    metadata: &mut PositionMetadata,
    out: &mut PageWriter,
) -> Result<()> {
    let mut stored = PackedWriter::new(STORED_WORD_BITS, out);
    stored.push(0)?;
    sorted.iter().try_for_each(|word| stored.push(u128::from(word.stem_code()) << 64 | u128::from(word.hash)))?;
    metadata.vocabulary = stored.finish()?;

    let (cell_bits, mut before) = (sorted.len().max(2).ilog2() - 1, 0);
    let first_of = |cell: usize| {
        before += sorted[before..].iter().take_while(|word| digit(word.hash, 0, cell_bits) < cell).count();
        before as u64 + 1
    };
    metadata.word_cells = PackedArray::write((0..=1 << cell_bits).map(first_of), sorted.len() as u64 + 1, out)?;

    if let Some(letters) = letters {
        metadata.letters = Some(out.position());
        let letters: &[Letters] = letters.as_chunks().0;
        let old_numbers = std::iter::once(SEPARATOR).chain(sorted.iter().map(|word| word.number()));
        old_numbers.into_iter().try_for_each(|old| out.write(&letters[old as usize]))?;
    }
    Ok(())
}
