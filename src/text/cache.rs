//! Remembers what each run of word bytes analyses to, so that most words cost one table probe.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashSet;

use super::fold::Folder;
use super::runs::{MOST_IN_A_BATCH, Runs};
use super::stem::Stemmer;
use super::{StopList, hash_text};
use crate::error::Result;
use crate::recipe::Analysis;
use crate::sys::Slab;
use crate::sys::simd::prefetch;

/// Longer runs, such as Chinese sentences, seldom come twice.
const LONGEST_RUN: usize = 63;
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
struct Slot {
    key: Key,
    meaning: Meaning,
}

type Key = [u64; 2];
const FREE: Key = [0; 2];

/// What a run analyses to.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Meaning {
    /// The hash of the last word that is kept.
    hash: u64,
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
    case_bits: u64,
    words: Vec<StoredWord>,
    stems: String,
}

impl Cache {
    pub fn new(rules: Rules) -> Result<Self> {
        // In Turkish, I is not the capital of i.
        let case_bits = u64::from_le_bytes([if rules.folder.is_turkic() { 0 } else { 0x20 }; 8]);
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

    /// Calls `each` with every run of `text` and its meaning, if the cache has room for it.
    #[inline(always)]
    pub fn for_each_run(&mut self, text: &str, mut each: impl FnMut(&mut Self, Range<usize>, Option<Meaning>)) {
        let (mut runs, mut keys) = (Runs::new(text), [[0; 2]; MOST_IN_A_BATCH]);
        while let batch @ [_, ..] = runs.next_batch() {
            self.make_keys(text, batch, &mut keys);
            for (&[start, end], &key) in batch.iter().zip(&keys) {
                let slot = &self.slots[home(key, &self.slots)];
                match same(slot.key, key) {
                    true => {
                        let meaning = slot.meaning;
                        each(self, start..end, Some(meaning))
                    }
                    false => {
                        let meaning = self.search(key, &text[start..end]);
                        each(self, start..end, meaning)
                    }
                }
            }
        }
    }

    /// Appends the hash of every word that is kept. This is the hot path of most runs.
    #[inline(never)]
    pub fn hashes(&mut self, text: &str, hashes: &mut Vec<u64>) {
        let (mut runs, mut keys) = (Runs::new(text), [[0; 2]; MOST_IN_A_BATCH]);
        let mut found = [0; MOST_IN_A_BATCH];
        while let batch @ [_, ..] = runs.next_batch() {
            self.make_keys(text, batch, &mut keys);
            let (mut slots, mut len) = (&self.slots[..], 0);
            for (&[start, end], &key) in batch.iter().zip(&keys) {
                let slot = &slots[home(key, slots)];
                if same(slot.key, key) && slot.meaning.kept <= 1 {
                    // No branch on stop words: they are too common and too irregular to predict.
                    found[len % MOST_IN_A_BATCH] = slot.meaning.hash;
                    len += usize::from(slot.meaning.kept);
                    continue;
                }
                len = self.unusual_hashes(key, &text[start..end], (&mut found, len), hashes);
                slots = &self.slots[..];
            }
            hashes.extend_from_slice(&found[..len]);
        }
    }

    #[cold]
    #[inline(never)]
    fn unusual_hashes(
        &mut self,
        key: Key,
        run: &str,
        (found, len): (&mut [u64], usize),
        hashes: &mut Vec<u64>,
    ) -> usize {
        match self.search(key, run) {
            Some(meaning) if meaning.kept <= 1 => {
                found[len] = meaning.hash;
                len + usize::from(meaning.kept)
            }
            meaning => {
                hashes.extend_from_slice(&found[..len]);
                self.tokens(run, meaning, &mut |token| hashes.extend((!token.stop).then_some(token.hash)));
                0
            }
        }
    }

    /// Also asks for their slots: waiting for those is otherwise half the time.
    #[inline(never)]
    fn make_keys(&self, text: &str, runs: &[[usize; 2]], keys: &mut [Key]) {
        let (slots, case_bits) = (&self.slots[..], self.case_bits);
        for (&[start, end], stored) in runs.iter().zip(keys) {
            *stored = key(text.as_bytes(), start..end, case_bits);
            prefetch(slots.as_ptr().wrapping_add(home(*stored, slots)));
        }
    }

    /// The stems that are not stop words.
    #[inline]
    pub fn kept_stems(&self, meaning: Meaning) -> impl Iterator<Item = &str> {
        self.stored(meaning).filter(|word| !word.stop).map(|word| self.stem(word))
    }

    /// Every word of `run`, from its meaning if that is known.
    #[inline(never)]
    pub fn tokens(&mut self, run: &str, meaning: Option<Meaning>, each: &mut impl FnMut(Token)) {
        let Some(meaning) = meaning else { return self.rules.apply(run, each) };
        for word in self.stored(meaning) {
            let stem = self.stem(word);
            let hash = if meaning.words == 1 && meaning.kept == 1 { meaning.hash } else { hash_text(stem) };
            each(Token { stem, hash, stop: word.stop, place: word.place.start.into()..word.place.end.into() });
        }
    }

    #[inline]
    fn stored(&self, meaning: Meaning) -> impl Iterator<Item = &StoredWord> {
        self.words[meaning.first_word as usize..][..meaning.words.into()].iter()
    }

    #[inline]
    fn stem(&self, word: &StoredWord) -> &str {
        &self.stems[word.stem_start as usize..][..word.stem_len.into()]
    }

    #[inline(never)]
    fn search(&mut self, key: Key, run: &str) -> Option<Meaning> {
        if run.len() > LONGEST_RUN {
            return None;
        }
        let mut at = probe(key, &self.slots);
        if self.slots[at].key == FREE {
            if self.used * 5 >= self.slots.len() * 3 {
                self.make_room()?;
                at = probe(key, &self.slots);
            }
            self.slots[at] = Slot { key, meaning: self.learn(run) };
            self.used += 1;
        }
        // What was wanted last is likeliest to be wanted next. The other stays within its probe's reach.
        let home = home(key, &self.slots);
        self.slots.swap(at, home);
        Some(self.slots[home].meaning)
    }

    fn learn(&mut self, run: &str) -> Meaning {
        let mut meaning = Meaning { first_word: self.words.len() as u32, ..Meaning::zeroed() };
        self.rules.apply(run, |Token { stem, hash, stop, place }| {
            let (stem_start, stem_len) = (self.stems.len() as u32, stem.len() as u16);
            self.words.push(StoredWord { stem_start, stem_len, place: place.start as u8..place.end as u8, stop });
            self.stems.push_str(stem);
            meaning.words += 1;
            if !stop {
                (meaning.hash, meaning.kept) = (hash, meaning.kept + 1);
            }
        });
        meaning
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
        for slot in self.slots.iter().filter(|slot| slot.key != FREE) {
            let at = probe(slot.key, &larger);
            larger[at] = *slot;
        }
        self.slots = larger;
        Some(())
    }
}

#[inline(always)]
fn home([low, high]: Key, slots: &[Slot]) -> usize {
    let folded = low ^ high.rotate_left(29);
    (folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - MOST_SLOTS.ilog2())) as usize & (slots.len() - 1)
}

#[inline(always)]
fn same(one: Key, other: Key) -> bool {
    (one[0] ^ other[0]) | (one[1] ^ other[1]) == 0
}

/// The slot that holds `key`, or the free one where it belongs.
fn probe(key: Key, slots: &[Slot]) -> usize {
    let mut at = home(key, slots);
    while slots[at].key != key && slots[at].key != FREE {
        at = (at + 1) & (slots.len() - 1);
    }
    at
}

/// The run's own bytes if they fit, else 128 bits of their hash. No run holds a zero byte.
#[inline(always)]
fn key(text: &[u8], run: Range<usize>, case_bits: u64) -> Key {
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
        (Some(bytes), Some(&mask)) => {
            // Digits and the apostrophe have the case bit set already.
            let (bytes, mask) = (halves(u128::from_le_bytes(*bytes)), halves(mask));
            [0, 1].map(|half| (bytes[half] | !bytes[half] >> 2 & case_bits) & mask[half])
        }
        _ => halves(unusual_key(&text[run])),
    }
}

#[inline(always)]
fn halves(number: u128) -> Key {
    [number as u64, (number >> 64) as u64]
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
