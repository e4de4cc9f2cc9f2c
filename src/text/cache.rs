//! Remembers what each run of word bytes analyses to, so that most words cost one table probe.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::fold::Folder;
use super::stem::Stemmer;
use super::{StopList, hash_text};
use crate::recipe::Analysis;

/// Longer runs, such as Chinese sentences, seldom come twice.
pub(super) const LONGEST_RUN: usize = 63;
const FIRST_SLOTS: usize = 1 << 10;
/// The cache starts again when this is full, which keeps it near 12 MB.
const MOST_SLOTS: usize = 1 << 18;

/// One word, as the analysis leaves it.
#[derive(Clone)]
pub(super) struct Token<'a> {
    pub stem: &'a str,
    pub hash: u64,
    pub stop: bool,
    /// Its bytes in the run.
    pub place: Range<usize>,
}

/// The analysis proper, with no memory of earlier words.
pub(super) struct Rules {
    folder: Folder,
    stemmer: Stemmer,
    stop_words: FxHashSet<Box<str>>,
}

impl Rules {
    pub fn new(analysis: Analysis, stop_list: &StopList) -> Self {
        let stop_words = stop_list.words().map(Box::from).collect();
        Self { folder: Folder::new(analysis.language), stemmer: Stemmer::new(analysis), stop_words }
    }

    pub fn apply(&mut self, run: &str, mut each: impl FnMut(Token)) {
        self.folder.split(run, |word, place| {
            let stop = self.stop_words.contains(word);
            let stem = if stop { word.into() } else { self.stemmer.stem(word) };
            each(Token { stem: &stem, hash: hash_text(&stem), stop, place });
        });
    }
}

/// Half a cache line, with all that hashing a one-word run needs.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Slot {
    /// Zero while the slot is free.
    key: u128,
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

pub(super) struct Cache {
    pub rules: Rules,
    slots: Vec<Slot>,
    used: usize,
    words: Vec<StoredWord>,
    stems: String,
}

impl Cache {
    pub fn new(rules: Rules) -> Self {
        Self { rules, slots: vec![Slot::default(); FIRST_SLOTS], used: 0, words: Vec::new(), stems: String::new() }
    }

    /// What `text[run]` analyses to. The run is at most [`LONGEST_RUN`] bytes.
    #[inline(always)]
    pub fn get(&mut self, text: &str, run: Range<usize>) -> Slot {
        let key = key(text.as_bytes(), run.clone());
        let slot = &self.slots[self.home(key)];
        if slot.key == key { *slot } else { self.search(key, &text[run]) }
    }

    /// The stems of a slot that are not stop words.
    #[inline]
    pub fn kept_stems(&self, slot: Slot) -> impl Iterator<Item = &str> {
        self.stored(slot).filter(|word| !word.stop).map(|word| self.stem(word))
    }

    pub fn tokens(&self, slot: Slot) -> impl Iterator<Item = Token<'_>> {
        self.stored(slot).map(move |word| {
            let stem = self.stem(word);
            let hash = if slot.words == 1 && slot.kept == 1 { slot.hash } else { hash_text(stem) };
            Token { stem, hash, stop: word.stop, place: word.place.start.into()..word.place.end.into() }
        })
    }

    #[inline]
    fn stored(&self, slot: Slot) -> impl Iterator<Item = &StoredWord> {
        self.words[slot.first_word as usize..][..slot.words.into()].iter()
    }

    #[inline]
    fn stem(&self, word: &StoredWord) -> &str {
        &self.stems[word.stem_start as usize..][..word.stem_len.into()]
    }

    #[inline(always)]
    fn home(&self, key: u128) -> usize {
        let folded = key as u64 ^ ((key >> 64) as u64).rotate_left(29);
        (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (self.slots.len() as u64 - 1).leading_zeros()) as usize
    }

    /// The slot that holds `key`, or the free one where it belongs.
    fn probe(&self, key: u128) -> usize {
        let mut at = self.home(key);
        while self.slots[at].key != key && self.slots[at].key != 0 {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    #[inline(never)]
    fn search(&mut self, key: u128, run: &str) -> Slot {
        let mut at = self.probe(key);
        if self.slots[at].key == 0 {
            if self.used * 5 >= self.slots.len() * 3 {
                self.make_room();
                at = self.probe(key);
            }
            self.slots[at] = self.learn(key, run);
            self.used += 1;
        }
        self.slots[at]
    }

    fn learn(&mut self, key: u128, run: &str) -> Slot {
        let mut slot = Slot { key, first_word: self.words.len() as u32, ..Slot::default() };
        self.rules.apply(run, |Token { stem, hash, stop, place }| {
            let (stem_start, stem_len) = (self.stems.len() as u32, stem.len() as u16);
            self.words.push(StoredWord { stem_start, stem_len, place: place.start as u8..place.end as u8, stop });
            self.stems.push_str(stem);
            slot.words += 1;
            if !stop {
                (slot.hash, slot.kept) = (hash, slot.kept + 1);
            }
        });
        slot
    }

    #[cold]
    fn make_room(&mut self) {
        if self.slots.len() >= MOST_SLOTS {
            self.slots.fill(Slot::default());
            self.words.clear();
            self.stems.clear();
            self.used = 0;
            return;
        }
        let larger = vec![Slot::default(); self.slots.len() * 4];
        for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.key != 0) {
            let at = self.probe(slot.key);
            self.slots[at] = slot;
        }
    }
}

/// The run's own bytes if they fit, else 128 bits of their hash. No run holds a zero byte.
#[inline(always)]
fn key(text: &[u8], run: Range<usize>) -> u128 {
    static MASKS: [u128; 17] = {
        let mut masks = [0; 17];
        let mut len = 1;
        while len <= 16 {
            masks[len] = u128::MAX >> (128 - 8 * len);
            len += 1;
        }
        masks
    };
    match (text[run.start..].first_chunk(), MASKS.get(run.end - run.start)) {
        (Some(bytes), Some(mask)) => u128::from_le_bytes(*bytes) & mask,
        _ => unusual_key(&text[run]),
    }
}

#[inline(never)]
fn unusual_key(run: &[u8]) -> u128 {
    if run.len() > 16 {
        return xxhash_rust::xxh3::xxh3_128(run) | 1;
    }
    let mut bytes = [0; 16];
    bytes[..run.len()].copy_from_slice(run);
    u128::from_le_bytes(bytes)
}
