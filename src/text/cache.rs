//! Remembers what each run of word bytes analyses to, so that most words cost one table probe.

use bytemuck::{Pod, Zeroable};

use super::arena::{CacheEntry, RunTokens, TokenArena};
use super::key::RunKey;
use super::rules::{Token, WordRules};
use super::runs::{MAX_IN_A_BATCH, Runs};
use super::stem_log::StemLog;
use crate::error::Result;
use crate::sys::Slab;
use crate::sys::simd::prefetch;

/// Longer runs, such as Chinese sentences, seldom come twice.
const LONGEST_RUN: usize = 63;
/// This keeps the cache near 12 MB.
const MAX_SLOTS: usize = 1 << 18;
/// The sizes that the table goes through. They are few, since every thread pays for each.
const SLOTS: [usize; 4] = [1 << 10, 1 << 13, 1 << 17, MAX_SLOTS];
/// A full cache has the commonest words, unless the text has changed: after this many misses it
/// starts again.
const MISSES_WHEN_FULL: usize = if cfg!(test) { 1 << 14 } else { 1 << 20 };

/// A stretch of a text, without its stop words.
pub(super) enum KeptTokens<'a, T> {
    /// Runs that keep one word each, as nearly all do.
    Usual(&'a [T], &'a TokenArena),
    Other(Token<'a>),
}

pub(super) struct TokenCache {
    rules: WordRules,
    table: CacheTable,
    arena: TokenArena,
    log: StemLog,
    misses_when_full: usize,
}

impl TokenCache {
    pub fn new(rules: WordRules, log: StemLog) -> Result<Self> {
        let table = CacheTable { slots: Slab::for_table(SLOTS[0])?, used: 0 };
        Ok(Self { rules, table, arena: TokenArena::default(), log, misses_when_full: 0 })
    }

    /// Calls `each` with every word, stop words too, and the start of its run.
    #[inline]
    pub fn for_each_word(&mut self, text: &str, mut each: impl FnMut(usize, Token)) {
        self.catch_up(text);
        let (mut runs, mut keys) = (Runs::new(text, self.rules.analysis.symbols), [RunKey::NONE; MAX_IN_A_BATCH]);
        while let batch @ [_, ..] = runs.next_batch() {
            self.begin_batch(text, batch, &mut keys);
            for (&[start, end], &key) in batch.iter().zip(&keys) {
                let slot = &self.table.slots[home(key, &self.table.slots)];
                let tokens = if slot.key == key { Some(slot.tokens) } else { self.search(key, &text[start..end]) };
                self.tokens(&text[start..end], tokens, |token| each(start, token));
            }
        }
    }

    /// Calls `each` with all that is not a stop word, in text order; of a usual run it gets what
    /// `pick` takes. This is the hot path of most commands.
    #[inline]
    pub fn for_each_kept<T: Pod>(
        &mut self,
        text: &str,
        pick: impl Fn(RunTokens) -> T,
        mut each: impl FnMut(KeptTokens<T>),
    ) {
        self.catch_up(text);
        let (mut runs, mut keys) = (Runs::new(text, self.rules.analysis.symbols), [RunKey::NONE; MAX_IN_A_BATCH]);
        let mut found = [T::zeroed(); MAX_IN_A_BATCH];
        while let batch @ [_, ..] = runs.next_batch() {
            self.begin_batch(text, batch, &mut keys);
            let (mut slots, mut len) = (&self.table.slots[..], 0);
            for (&[start, end], &key) in batch.iter().zip(&keys) {
                let slot = &slots[home(key, slots)];
                if slot.key == key && slot.tokens.kept <= 1 {
                    // No branch on stop words: they are too common and too irregular to predict.
                    found[len % MAX_IN_A_BATCH] = pick(slot.tokens);
                    len += usize::from(slot.tokens.kept);
                    continue;
                }
                std::hint::cold_path();
                match self.search(key, &text[start..end]) {
                    Some(tokens) if tokens.kept <= 1 => {
                        found[len] = pick(tokens);
                        len += usize::from(tokens.kept);
                    }
                    tokens => {
                        each(KeptTokens::Usual(&found[..std::mem::take(&mut len)], &self.arena));
                        self.tokens(&text[start..end], tokens, |token| {
                            if !token.stop {
                                each(KeptTokens::Other(token));
                            }
                        });
                    }
                }
                slots = &self.table.slots[..];
            }
            each(KeptTokens::Usual(&found[..len], &self.arena));
        }
    }

    /// Every word of `run`, from the cache if it is there.
    #[inline]
    fn tokens(&mut self, run: &str, tokens: Option<RunTokens>, each: impl FnMut(Token)) {
        match tokens {
            Some(tokens) => self.arena.tokens(tokens, self.rules.hash).for_each(each),
            None => self.rules.apply(run, each),
        }
    }

    /// Makes the runs' keys and asks for their slots: waiting for those is otherwise half the time.
    #[inline(never)]
    fn begin_batch(&mut self, text: &str, runs: &[[usize; 2]], keys: &mut [RunKey]) {
        if self.misses_when_full >= MISSES_WHEN_FULL {
            self.table.clear();
            self.log.discard_pending();
            (self.arena, self.misses_when_full) = (TokenArena::default(), 0);
        }
        let (slots, ignore_case) = (&self.table.slots[..], self.rules.ignores_ascii_case());
        for (&[start, end], key) in runs.iter().zip(keys) {
            *key = RunKey::new(text.as_bytes(), start..end, ignore_case);
            prefetch(slots.as_ptr().wrapping_add(home(*key, slots)));
        }
    }

    fn catch_up(&mut self, text: &str) {
        let entries = self.log.exchange(text.len(), &mut self.arena);
        entries.iter().for_each(|entry| prefetch(&self.table.slots[home(entry.key, &self.table.slots)]));
        for entry in entries {
            if self.table.has_room() && self.table.slot(entry.key).key == RunKey::NONE {
                self.table.insert(entry);
            }
        }
    }

    #[inline(never)]
    fn search(&mut self, key: RunKey, run: &str) -> Option<RunTokens> {
        if run.len() > LONGEST_RUN {
            return None;
        }
        if let Some(tokens) = self.table.bring_home(key) {
            return Some(tokens);
        }
        if !self.table.has_room() {
            self.misses_when_full += 1;
            return None;
        }
        let entry = CacheEntry { key, tokens: self.arena.learn(&mut self.rules, run) };
        self.table.insert(entry);
        self.log.record(entry);
        Some(entry.tokens)
    }
}

/// Open addressing: a key lies at its home, or after it with no free slot between.
struct CacheTable {
    slots: Slab<CacheEntry>,
    used: usize,
}

impl CacheTable {
    /// Looks `key` up and moves it to its home slot, since a word that was just met tends to recur.
    fn bring_home(&mut self, key: RunKey) -> Option<RunTokens> {
        let (home, at) = (home(key, &self.slots), self.probe(key));
        (self.slots[at].key == key).then(|| {
            self.slots.swap(at, home);
            self.slots[home].tokens
        })
    }

    /// The slot that holds `key`, or the free one where it belongs.
    fn slot(&mut self, key: RunKey) -> &mut CacheEntry {
        let at = self.probe(key);
        &mut self.slots[at]
    }

    fn probe(&self, key: RunKey) -> usize {
        let (slots, mut at) = (&self.slots[..], home(key, &self.slots));
        while slots[at].key != key && slots[at].key != RunKey::NONE {
            at = (at + 1) & (slots.len() - 1);
        }
        at
    }

    fn insert(&mut self, entry: CacheEntry) {
        *self.slot(entry.key) = entry;
        self.used += 1;
    }

    /// Grows if it must and may.
    fn has_room(&mut self) -> bool {
        self.used * 5 < self.slots.len() * 3 || self.slots.len() < MAX_SLOTS && self.grow().is_ok()
    }

    #[cold]
    fn grow(&mut self) -> Result<()> {
        let len = SLOTS.into_iter().find(|&len| len > self.slots.len()).unwrap_or(MAX_SLOTS);
        let larger = Self { slots: Slab::for_table(len)?, used: 0 };
        let old = std::mem::replace(self, larger);
        old.slots.iter().filter(|slot| slot.key != RunKey::NONE).for_each(|&entry| self.insert(entry));
        Ok(())
    }

    fn clear(&mut self) {
        self.slots.fill(CacheEntry::zeroed());
        self.used = 0;
    }
}

#[inline(always)]
fn home(key: RunKey, slots: &[CacheEntry]) -> usize {
    (key.mixed() >> (64 - MAX_SLOTS.ilog2())) as usize & (slots.len() - 1)
}
