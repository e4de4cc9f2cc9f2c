//! Looks phrases up in all the position segments of a corpus. A phrase is any number of words in a row.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::{Doc, PositionBuffers, SEPARATOR, WordEntry};

/// The occurrences of one phrase: for each position segment, the range of its suffix array whose suffixes start with
/// the phrase.
pub(crate) type Occurrences = Vec<Range<u32>>;

/// A document, and the number of a word within that document.
pub(crate) type Place = (Doc, u32);

pub(crate) fn count(occurrences: &Occurrences) -> usize {
    occurrences.iter().map(Range::len).sum()
}

/// Looks up phrases of one text after another in a corpus. It holds buffers, so each thread has its own.
pub(crate) struct PhraseFinder<'a> {
    pub corpus: &'a Corpus,
    /// For each position segment, and within that for each word of the current text: the word's entry in the segment's
    /// vocabulary.
    pub entries: Vec<Vec<WordEntry>>,
    pub buffers: PositionBuffers,
    /// Maps the hash of each distinct word of the current text to the index of its first occurrence there, so that each
    /// word is looked up once.
    first_uses: FxHashMap<u64, usize>,
    positions: Vec<u32>,
}

impl<'a> PhraseFinder<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        let (buffers, first_uses, positions) = Default::default();
        Self { corpus, entries: vec![Vec::new(); corpus.positions.len()], buffers, first_uses, positions }
    }

    /// Takes the text whose phrases are to be looked up, as the hashes of its words.
    pub fn set_text(&mut self, words: impl ExactSizeIterator<Item = u64>) -> Result<()> {
        self.first_uses.clear();
        // Clearing costs as much as the table is large.
        self.first_uses.shrink_to(words.len().max(1024));
        let words: Vec<_> =
            words.enumerate().map(|(at, word)| (word, *self.first_uses.entry(word).or_insert(at))).collect();
        for ((_, segment), entries) in self.corpus.positions.iter().zip(&mut self.entries) {
            entries.clear();
            for &(word, first_use) in &words {
                let known = entries.get(first_use).cloned();
                entries.push(known.map_or_else(|| segment.word(word, &mut self.buffers), Ok)?);
            }
        }
        Ok(())
    }

    /// The number of occurrences in the corpus of the current text's word with the index `word`.
    #[inline]
    pub fn frequency(&self, word: usize) -> usize {
        self.entries.iter().map(|entries| entries[word].suffixes.len()).sum()
    }

    /// Looks up the phrase that is the range `words` of the current text, and replaces `found` by its occurrences in
    /// the corpus.
    #[inline]
    pub fn find(&mut self, words: Range<usize>, found: &mut Occurrences) -> Result<()> {
        found.clear();
        for ((_, segment), entries) in self.corpus.positions.iter().zip(&self.entries) {
            found.push(segment.find(&entries[words.clone()], &mut self.buffers)?);
        }
        Ok(())
    }

    /// Whether every occurrence in the corpus of the phrase `words` of the current text goes on with the text's next
    /// word, that at `words.end`. `found` holds those occurrences.
    pub fn always_goes_on(&mut self, words: Range<usize>, found: &Occurrences) -> Result<bool> {
        for (((_, segment), entries), suffixes) in self.corpus.positions.iter().zip(&self.entries).zip(found) {
            let phrase = &entries[words.start..=words.end];
            if !suffixes.is_empty()
                && segment.narrow(suffixes.clone(), phrase, words.len(), &mut self.buffers)? != *suffixes
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The documents that consist of exactly the words of the current text, in rising order, each with the word index
    /// 0.
    pub fn same_texts(&mut self) -> Result<Vec<Place>> {
        let mut found = Occurrences::new();
        for ((_, segment), entries) in self.corpus.positions.iter().zip(&self.entries) {
            let separator = [segment.entry(SEPARATOR, &mut self.buffers)?];
            found.push(segment.find(&[&separator[..], entries, &separator].concat(), &mut self.buffers)?);
        }
        self.locate(&found, 1, usize::MAX)
    }

    /// The document and the word at which each of a phrase's `occurrences` starts, in the order of the corpus.
    pub fn places(&mut self, occurrences: &Occurrences) -> Result<Vec<Place>> {
        self.first_places(occurrences, usize::MAX)
    }

    /// The first `limit` of the [`places`](Self::places) of a phrase.
    pub fn first_places(&mut self, occurrences: &Occurrences, limit: usize) -> Result<Vec<Place>> {
        self.locate(occurrences, 0, limit)
    }

    /// Turns the first `limit` of a phrase's `occurrences`, in the order of the corpus, into documents and word
    /// indexes. Each position is first moved `skipped` words forward.
    fn locate(&mut self, occurrences: &Occurrences, skipped: u32, limit: usize) -> Result<Vec<Place>> {
        let mut places = Vec::with_capacity(count(occurrences).min(limit));
        for ((first, segment), suffixes) in self.corpus.positions.iter().zip(occurrences) {
            let wanted = limit - places.len();
            if wanted == 0 || suffixes.is_empty() {
                continue;
            }
            self.positions.clear();
            segment.positions(suffixes.clone(), &mut self.positions, &mut self.buffers)?;
            if self.positions.len() > wanted {
                self.positions.select_nth_unstable(wanted);
                self.positions.truncate(wanted);
            }
            self.positions.sort_unstable();
            for position in &self.positions {
                let (doc, word) = segment.locate(position.saturating_add(skipped), &mut self.buffers)?;
                places.push((first + doc, word));
            }
        }
        Ok(places)
    }

    /// The number of documents that have some of a phrase's `occurrences`.
    pub fn count_documents(&mut self, occurrences: &Occurrences) -> Result<u64> {
        let segments = self.corpus.positions.iter().zip(occurrences);
        segments
            .map(|((_, segment), suffixes)| segment.count_documents(suffixes.clone(), &mut self.buffers).map(u64::from))
            .sum()
    }
}
