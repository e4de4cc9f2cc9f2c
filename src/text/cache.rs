//! Remembers what each run of word bytes analyses to, so that most words cost one table probe.

use bytemuck::{Pod, Zeroable};

use super::journal::Journal;
use super::key::Key;
use super::meaning::{Entry, Meaning, Words};
use super::rules::{Rules, Token};
use super::runs::{MOST_IN_A_BATCH, Runs};
use crate::error::Result;
use crate::sys::Slab;
use crate::sys::simd::prefetch;

/// Longer runs, such as Chinese sentences, seldom come twice.
const LONGEST_RUN: usize = 63;
/// This keeps the cache near 12 MB.
const MOST_SLOTS: usize = 1 << 18;
/// The sizes that the table goes through. They are few, since every thread pays for each.
const SLOTS: [usize; 4] = [1 << 10, 1 << 13, 1 << 17, MOST_SLOTS];
/// A full cache has the commonest words, unless the text has changed: after this many misses it
/// starts again.
const MISSES_WHEN_FULL: usize = if cfg!(test) { 1 << 14 } else { 1 << 20 };

/// A stretch of a text, without its stop words.
pub(super) enum Kept<'a, T> {
    /// Runs that keep one word each, as nearly all do.
    Usual(&'a [T], &'a Words),
    Other(Token<'a>),
}

pub(super) struct Cache {
    rules: Rules,
    table: Table,
    words: Words,
    journal: Journal,
    turned_away: usize,
}

impl Cache {
    pub fn new(rules: Rules, journal: Journal) -> Result<Self> {
        let table = Table { slots: Slab::for_table(SLOTS[0])?, used: 0 };
        Ok(Self { rules, table, words: Words::default(), journal, turned_away: 0 })
    }

    /// Calls `each` with every word, stop words too, and the start of its run.
    #[inline]
    pub fn for_each_word(&mut self, text: &str, mut each: impl FnMut(usize, Token)) {
        self.catch_up(text);
        let (mut runs, mut keys) = (Runs::new(text), [Key::NONE; MOST_IN_A_BATCH]);
        while let batch @ [_, ..] = runs.next_batch() {
            self.begin_batch(text, batch, &mut keys);
            for (&[start, end], &key) in batch.iter().zip(&keys) {
                let slot = &self.table.slots[home(key, &self.table.slots)];
                let meaning = if slot.key == key { Some(slot.meaning) } else { self.search(key, &text[start..end]) };
                self.tokens(&text[start..end], meaning, |token| each(start, token));
            }
        }
    }

    /// Calls `each` with all that is not a stop word, in text order; of a usual run it gets what
    /// `pick` takes. This is the hot path of most commands.
    #[inline]
    pub fn for_each_kept<T: Pod>(&mut self, text: &str, pick: impl Fn(Meaning) -> T, mut each: impl FnMut(Kept<T>)) {
        self.catch_up(text);
        let (mut runs, mut keys) = (Runs::new(text), [Key::NONE; MOST_IN_A_BATCH]);
        let mut found = [T::zeroed(); MOST_IN_A_BATCH];
        while let batch @ [_, ..] = runs.next_batch() {
            self.begin_batch(text, batch, &mut keys);
            let (mut slots, mut len) = (&self.table.slots[..], 0);
            for (&[start, end], &key) in batch.iter().zip(&keys) {
                let slot = &slots[home(key, slots)];
                if slot.key == key && slot.meaning.kept <= 1 {
                    // No branch on stop words: they are too common and too irregular to predict.
                    found[len % MOST_IN_A_BATCH] = pick(slot.meaning);
                    len += usize::from(slot.meaning.kept);
                    continue;
                }
                std::hint::cold_path();
                match self.search(key, &text[start..end]) {
                    Some(meaning) if meaning.kept <= 1 => {
                        found[len] = pick(meaning);
                        len += usize::from(meaning.kept);
                    }
                    meaning => {
                        each(Kept::Usual(&found[..std::mem::take(&mut len)], &self.words));
                        self.tokens(&text[start..end], meaning, |token| {
                            if !token.stop {
                                each(Kept::Other(token));
                            }
                        });
                    }
                }
                slots = &self.table.slots[..];
            }
            each(Kept::Usual(&found[..len], &self.words));
        }
    }

    /// Every word of `run`, from its meaning if that is known.
    #[inline]
    fn tokens(&mut self, run: &str, meaning: Option<Meaning>, each: impl FnMut(Token)) {
        match meaning {
            Some(meaning) => self.words.tokens(meaning).for_each(each),
            None => self.rules.apply(run, each),
        }
    }

    /// Makes the runs' keys and asks for their slots: waiting for those is otherwise half the time.
    #[inline(never)]
    fn begin_batch(&mut self, text: &str, runs: &[[usize; 2]], keys: &mut [Key]) {
        if self.turned_away >= MISSES_WHEN_FULL {
            self.table.clear();
            self.journal.drop_notes();
            (self.words, self.turned_away) = (Words::default(), 0);
        }
        let (slots, ignore_case) = (&self.table.slots[..], self.rules.ignores_ascii_case());
        for (&[start, end], key) in runs.iter().zip(keys) {
            *key = Key::new(text.as_bytes(), start..end, ignore_case);
            prefetch(slots.as_ptr().wrapping_add(home(*key, slots)));
        }
    }

    fn catch_up(&mut self, text: &str) {
        let news = self.journal.exchange(text.len(), &mut self.words);
        news.iter().for_each(|entry| prefetch(&self.table.slots[home(entry.key, &self.table.slots)]));
        for entry in news {
            if self.table.has_room() && self.table.slot(entry.key).key == Key::NONE {
                self.table.insert(entry);
            }
        }
    }

    #[inline(never)]
    fn search(&mut self, key: Key, run: &str) -> Option<Meaning> {
        if run.len() > LONGEST_RUN {
            return None;
        }
        if let Some(meaning) = self.table.bring_home(key) {
            return Some(meaning);
        }
        if !self.table.has_room() {
            self.turned_away += 1;
            return None;
        }
        let entry = Entry { key, meaning: self.words.learn(&mut self.rules, run) };
        self.table.insert(entry);
        self.journal.note(entry);
        Some(entry.meaning)
    }
}

/// Open addressing: a key lies at its home, or after it with no free slot between.
struct Table {
    slots: Slab<Entry>,
    used: usize,
}

impl Table {
    /// What was wanted last is likeliest to be wanted next, so it changes places with its home's guest.
    fn bring_home(&mut self, key: Key) -> Option<Meaning> {
        let (home, at) = (home(key, &self.slots), self.probe(key));
        (self.slots[at].key == key).then(|| {
            self.slots.swap(at, home);
            self.slots[home].meaning
        })
    }

    /// The slot that holds `key`, or the free one where it belongs.
    fn slot(&mut self, key: Key) -> &mut Entry {
        let at = self.probe(key);
        &mut self.slots[at]
    }

    fn probe(&self, key: Key) -> usize {
        let (slots, mut at) = (&self.slots[..], home(key, &self.slots));
        while slots[at].key != key && slots[at].key != Key::NONE {
            at = (at + 1) & (slots.len() - 1);
        }
        at
    }

    fn insert(&mut self, entry: Entry) {
        *self.slot(entry.key) = entry;
        self.used += 1;
    }

    /// Grows if it must and may.
    fn has_room(&mut self) -> bool {
        self.used * 5 < self.slots.len() * 3 || self.slots.len() < MOST_SLOTS && self.grow().is_ok()
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        let len = SLOTS.into_iter().find(|&len| len > self.slots.len()).unwrap_or(MOST_SLOTS);
        let larger = Self { slots: Slab::for_table(len)?, used: 0 };
        let old = std::mem::replace(self, larger);
        old.slots.iter().filter(|slot| slot.key != Key::NONE).for_each(|&entry| self.insert(entry));
        Ok(())
    }

    fn clear(&mut self) {
        self.slots.fill(Entry::zeroed());
        self.used = 0;
    }
}

#[inline(always)]
fn home(key: Key, slots: &[Entry]) -> usize {
    (key.mixed() >> (64 - MOST_SLOTS.ilog2())) as usize & (slots.len() - 1)
}
