//! Remembers what each run of word bytes analyses to, so that most words cost one table probe.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashSet;

use super::fold::Folder;
use super::runs::Runs;
use super::stem::Stemmer;
use super::{StopList, hash_text};
use crate::error::Result;
use crate::recipe::Analysis;
use crate::sys::Slab;
use crate::sys::simd::prefetch;

/// Longer runs, such as Chinese sentences, seldom come twice.
const LONGEST_RUN: usize = 63;
const BATCH: usize = 64;
const FIRST_SLOTS: usize = 1 << 10;
/// This keeps the cache near 12 MB.
const MOST_SLOTS: usize = 1 << 18;
/// A full cache has the commonest words, unless the text has changed: after this many misses it
/// starts again.
const MISSES_WHEN_FULL: usize = if cfg!(test) { 1 << 14 } else { 1 << 20 };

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

    fn apply(&mut self, run: &str, mut each: impl FnMut(Token)) {
        self.folder.split(run, |word, place| {
            let stop = self.stop_words.contains(word);
            let stem = if stop { word.into() } else { self.stemmer.stem(word) };
            each(Token { stem: &stem, hash: hash_text(&stem), stop, place });
        });
    }
}

/// Half a cache line, with all that hashing a one-word run needs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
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
    rules: Rules,
    slots: Slab<Slot>,
    used: usize,
    turned_away: usize,
    /// The bit of each byte that a key ignores in ASCII, so that `The` and `the` share a slot.
    case_bits: u128,
    words: Vec<StoredWord>,
    stems: String,
}

impl Cache {
    pub fn new(rules: Rules) -> Result<Self> {
        // In Turkish, I is not the capital of i.
        let case_bits = u128::from_le_bytes([if rules.folder.is_turkic() { 0 } else { 0x20 }; 16]);
        Ok(Self {
            rules,
            slots: Slab::zeroed(FIRST_SLOTS)?,
            used: 0,
            turned_away: 0,
            case_bits,
            words: Vec::new(),
            stems: String::new(),
        })
    }

    /// Calls `each` with every run of `text` and its slot, if it has one.
    ///
    /// Slots are asked for a batch ahead of their use: waiting for them is otherwise half the time.
    #[inline(always)]
    pub fn for_each_run(&mut self, text: &str, mut each: impl FnMut(&mut Self, Range<usize>, Option<Slot>)) {
        let mut runs = Runs::new(text);
        let mut batch = [const { (0, 0..0) }; BATCH];
        loop {
            let (slots, mut len) = (&self.slots[..], 0);
            while len < BATCH
                && let Some(run) = runs.next()
            {
                let key = key(text.as_bytes(), run.clone(), self.case_bits);
                prefetch(slots.as_ptr().wrapping_add(home(key, slots)));
                batch[len] = (key, run);
                len += 1;
            }
            for (key, run) in &batch[..len] {
                let slot = &self.slots[home(*key, &self.slots)];
                let slot = if slot.key == *key { Some(*slot) } else { self.search(*key, &text[run.clone()]) };
                each(self, run.clone(), slot);
            }
            if len < BATCH {
                return;
            }
        }
    }

    /// The stems of a slot that are not stop words.
    #[inline]
    pub fn kept_stems(&self, slot: Slot) -> impl Iterator<Item = &str> {
        self.stored(slot).filter(|word| !word.stop).map(|word| self.stem(word))
    }

    /// Every word of `run`, from its slot if it has one.
    #[inline(never)]
    pub fn tokens(&mut self, run: &str, slot: Option<Slot>, each: &mut impl FnMut(Token)) {
        let Some(slot) = slot else { return self.rules.apply(run, each) };
        for word in self.stored(slot) {
            let stem = self.stem(word);
            let hash = if slot.words == 1 && slot.kept == 1 { slot.hash } else { hash_text(stem) };
            each(Token { stem, hash, stop: word.stop, place: word.place.start.into()..word.place.end.into() });
        }
    }

    #[inline]
    fn stored(&self, slot: Slot) -> impl Iterator<Item = &StoredWord> {
        self.words[slot.first_word as usize..][..slot.words.into()].iter()
    }

    #[inline]
    fn stem(&self, word: &StoredWord) -> &str {
        &self.stems[word.stem_start as usize..][..word.stem_len.into()]
    }

    #[inline(never)]
    fn search(&mut self, key: u128, run: &str) -> Option<Slot> {
        if run.len() > LONGEST_RUN {
            return None;
        }
        let mut at = probe(key, &self.slots);
        if self.slots[at].key == 0 {
            if self.used * 5 >= self.slots.len() * 3 {
                self.make_room()?;
                at = probe(key, &self.slots);
            }
            self.slots[at] = self.learn(key, run);
            self.used += 1;
        }
        Some(self.slots[at])
    }

    fn learn(&mut self, key: u128, run: &str) -> Slot {
        let mut slot = Slot { key, first_word: self.words.len() as u32, ..Slot::zeroed() };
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
    fn make_room(&mut self) -> Option<()> {
        let larger = Some(self.slots.len() * 4).filter(|&len| len <= MOST_SLOTS).and_then(|len| Slab::zeroed(len).ok());
        let Some(mut larger) = larger else {
            self.turned_away = (self.turned_away + 1) % MISSES_WHEN_FULL;
            if self.turned_away > 0 {
                return None;
            }
            self.slots.fill(Slot::zeroed());
            self.words.clear();
            self.stems.clear();
            self.used = 0;
            return Some(());
        };
        for slot in self.slots.iter().filter(|slot| slot.key != 0) {
            let at = probe(slot.key, &larger);
            larger[at] = *slot;
        }
        self.slots = larger;
        Some(())
    }
}

#[inline(always)]
fn home(key: u128, slots: &[Slot]) -> usize {
    let folded = key as u64 ^ ((key >> 64) as u64).rotate_left(29);
    (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - MOST_SLOTS.ilog2())) as usize & (slots.len() - 1)
}

/// The slot that holds `key`, or the free one where it belongs.
fn probe(key: u128, slots: &[Slot]) -> usize {
    let mut at = home(key, slots);
    while slots[at].key != key && slots[at].key != 0 {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

/// The run's own bytes if they fit, else 128 bits of their hash. No run holds a zero byte.
#[inline(always)]
fn key(text: &[u8], run: Range<usize>, case_bits: u128) -> u128 {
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
        (Some(bytes), Some(mask)) => {
            // Digits and the apostrophe have the case bit set already.
            let bytes = u128::from_le_bytes(*bytes);
            (bytes | !bytes >> 2 & case_bits) & mask
        }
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
