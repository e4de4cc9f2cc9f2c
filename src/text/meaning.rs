//! What runs of word bytes have been found to analyse to.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::hash_text;
use super::key::Key;
use super::rules::{Rules, Token};

/// Half a cache line, with all that hashing a one-word run needs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    pub key: Key,
    pub meaning: Meaning,
}

/// One run's words, which lie in some [`Words`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Meaning {
    /// The hash of the last word that is kept.
    pub hash: u64,
    first_word: u32,
    words: u16,
    /// How many of the words are not stop words.
    pub kept: u16,
}

struct StoredWord {
    stem_start: u32,
    stem_len: u16,
    place: Range<u8>,
    stop: bool,
}

#[derive(Default)]
pub(super) struct Words {
    words: Vec<StoredWord>,
    stems: String,
}

impl Words {
    /// `run` is shorter than 256 bytes.
    pub fn learn(&mut self, rules: &mut Rules, run: &str) -> Meaning {
        let mut meaning = Meaning { first_word: self.words.len() as u32, ..Meaning::zeroed() };
        rules.apply(run, |Token { stem, hash, stop, place }| {
            self.push(stem, place.start as u8..place.end as u8, stop);
            meaning.words += 1;
            if !stop {
                (meaning.hash, meaning.kept) = (hash, meaning.kept + 1);
            }
        });
        meaning
    }

    /// Takes over an entry whose words lie in `other`.
    pub fn copy(&mut self, Entry { key, meaning }: Entry, other: &Self) -> Entry {
        let first_word = self.words.len() as u32;
        other.stored(meaning).for_each(|word| self.push(other.stem(word), word.place.clone(), word.stop));
        Entry { key, meaning: Meaning { first_word, ..meaning } }
    }

    /// The stems that are not stop words.
    #[inline]
    pub fn kept_stems(&self, meaning: Meaning) -> impl Iterator<Item = &str> {
        self.stored(meaning).filter(|word| !word.stop).map(|word| self.stem(word))
    }

    #[inline]
    pub fn tokens(&self, meaning: Meaning) -> impl Iterator<Item = Token<'_>> {
        self.stored(meaning).map(move |word| {
            let stem = self.stem(word);
            let hash = if meaning.words == 1 && meaning.kept == 1 { meaning.hash } else { hash_text(stem) };
            Token { stem, hash, stop: word.stop, place: word.place.start.into()..word.place.end.into() }
        })
    }

    fn push(&mut self, stem: &str, place: Range<u8>, stop: bool) {
        self.words.push(StoredWord { stem_start: self.stems.len() as u32, stem_len: stem.len() as u16, place, stop });
        self.stems.push_str(stem);
    }

    #[inline]
    fn stored(&self, meaning: Meaning) -> impl Iterator<Item = &StoredWord> {
        self.words[meaning.first_word as usize..][..meaning.words.into()].iter()
    }

    #[inline]
    fn stem(&self, word: &StoredWord) -> &str {
        &self.stems[word.stem_start as usize..][..word.stem_len.into()]
    }
}
