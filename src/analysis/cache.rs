//! Remembers what each run of word bytes analyses to, so that most words cost one table probe.

use bytemuck::{Pod, Zeroable};

use super::arena::{CacheEntry, RunTokens, TokenArena};
use super::hash_text;
use super::key::RunKey;
use super::operators::for_each_operator;
use super::rules::{AnalysedWord, WordRules};
use super::runs::{MAX_IN_A_BATCH, Runs};
use super::short_words::{NOT_HASHED, ShortWordHasher};
use super::stem_log::StemLog;
use crate::error::Result;
use crate::sys::Slab;
use crate::sys::simd::{for_each_passing, prefetch, set_bits};

/// Longer runs, such as Chinese sentences, seldom come twice.
const LONGEST_RUN: usize = 63;
/// The most slots of one thread's cache of words. That keeps the cache near 12 MB.
const MAX_SLOTS: usize = 1 << 18;
/// The sizes that the table goes through. They are few, since every thread pays for each.
const SLOTS: [usize; 4] = [1 << 10, 1 << 13, 1 << 17, MAX_SLOTS];
/// The table spans more pages than the processor keeps track of, so recent runs are in a small one too.
const RECENT_SLOTS: usize = 1 << 12;
/// A full cache has the commonest words, unless the text has changed: after this many misses it
/// starts again.
const MISSES_WHEN_FULL: usize = if cfg!(test) { 1 << 14 } else { 1 << 20 };

/// A stretch of a text, without its stop words.
pub(super) enum KeptTokens<'a, T> {
    /// Runs that keep one word each, as nearly all do.
    Usual(&'a [T], &'a TokenArena),
    Other(AnalysedWord<'a>),
}

pub(super) struct TokenCache {
    rules: WordRules,
    table: CacheTable,
    recent: Slab<CacheEntry>,
    /// The tokens and the key of each run of the batch that was last looked up.
    batch: Box<[RunTokens; MAX_IN_A_BATCH]>,
    keys: Box<[RunKey; MAX_IN_A_BATCH]>,
    /// Absent while a method has taken it.
    runs: Option<Box<Runs>>,
    arena: TokenArena,
    log: StemLog,
    misses_when_full: usize,
    /// Present if most words need no cache, because the analysis only changes their case.
    short_words: Option<Box<(ShortWordHasher, UnhashedRuns)>>,
}

/// Buffers for the runs of one text that the [`ShortWordHasher`] leaves to the cache.
#[derive(Default)]
struct UnhashedRuns {
    /// The start and end of each run in the text.
    edges: Vec<[usize; 2]>,
    /// The index of each run's placeholder among the text's hashes.
    places: Vec<usize>,
    /// The text's hashes from the first run on that is not exactly one word.
    moved: Vec<u64>,
}

impl TokenCache {
    pub fn new(rules: WordRules, log: StemLog) -> Result<Self> {
        let table = CacheTable { slots: Slab::for_table(SLOTS[0])?, used: 0 };
        let (batch, keys) = (Box::new([RunTokens::UNKNOWN; _]), Box::new([RunKey::NONE; _]));
        let recent = Slab::for_table(RECENT_SLOTS)?;
        let short_words =
            rules.only_lowers_ascii().then(|| Box::new((ShortWordHasher::new(), UnhashedRuns::default())));
        Ok(Self {
            short_words,
            rules,
            table,
            recent,
            batch,
            keys,
            runs: None,
            arena: TokenArena::default(),
            log,
            misses_when_full: 0,
        })
    }

    /// Calls `each` with every word, stop words too, and the start of its run.
    #[inline]
    pub fn for_each_word(&mut self, text: &str, mut each: impl FnMut(usize, AnalysedWord)) {
        self.for_each_stretch(text, |cache, runs, start, stretch, operator| {
            while let batch @ [_, ..] = runs.next_batch(stretch) {
                cache.look_up(stretch, batch);
                for (at, &[from, to]) in batch.iter().enumerate() {
                    cache.tokens(&stretch[from..to], cache.batch[at], |token| each(start + from, token));
                }
            }
            operator.into_iter().for_each(|token| each(0, token));
        });
    }

    /// Cuts `text` at its operators, if the analysis keeps those. `each` gets a fresh finder of runs, the start of a
    /// stretch, the stretch, and the operator that ends the stretch, whose place counts in `text`.
    #[inline]
    fn for_each_stretch(
        &mut self,
        text: &str,
        mut each: impl FnMut(&mut Self, &mut Runs, usize, &str, Option<AnalysedWord>),
    ) {
        self.catch_up(text);
        let mut runs = self.runs.take().unwrap_or_else(|| Box::new(Runs::new(self.rules.analysis.symbols)));
        let mut start = 0;
        if self.rules.analysis.operators {
            for_each_operator(text, |place, word| {
                let (stretch, end) = (&text[start..place.start], place.end);
                let operator = AnalysedWord { stem: word.into(), hash: hash_text(word), stop: false, place };
                runs.restart();
                each(self, &mut runs, std::mem::replace(&mut start, end), stretch, Some(operator));
            });
        }
        runs.restart();
        each(self, &mut runs, start, &text[start..], None);
        self.runs = Some(runs);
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
        let mut found = [T::zeroed(); MAX_IN_A_BATCH];
        self.for_each_stretch(text, |cache, runs, _, stretch, operator| {
            cache.kept_in_stretch(stretch, runs, &mut found, &pick, &mut each);
            operator.into_iter().for_each(|token| each(KeptTokens::Other(token)));
        });
    }

    /// Appends the hash of every word that is not a stop word.
    pub fn push_hashes(&mut self, text: &str, hashes: &mut Vec<u64>) {
        let Some(mut short_words) = self.short_words.take() else {
            return self.for_each_kept(
                text,
                |tokens| tokens.hash,
                |kept| match kept {
                    KeptTokens::Usual(found, _) => hashes.extend_from_slice(found),
                    KeptTokens::Other(token) => hashes.push(token.hash),
                },
            );
        };
        // Each run first gets one place in `hashes`.
        let (hasher, UnhashedRuns { edges, places, moved }) = &mut *short_words;
        self.for_each_stretch(text, |_, runs, start, stretch, operator| {
            while let batch @ [_, ..] = runs.next_batch(stretch) {
                let before = hashes.len();
                // The hasher reads past the end of a word, and so past the end of the stretch.
                hasher.hash(&text.as_bytes()[start..], batch, hashes);
                for_each_passing(
                    &hashes[before..],
                    |&hash| hash == NOT_HASHED,
                    |at| {
                        edges.push(batch[at].map(|edge| start + edge));
                        places.push(before + at);
                    },
                );
            }
            hashes.extend(operator.map(|token| token.hash));
        });
        let (mut moved_from, mut copied) = (None, 0);
        for (edges, places) in edges.chunks(MAX_IN_A_BATCH).zip(places.chunks(MAX_IN_A_BATCH)) {
            self.look_up(text, edges);
            for (number, (&[start, end], &place)) in edges.iter().zip(places).enumerate() {
                let tokens = self.batch[number];
                hashes[place] = tokens.hash;
                if tokens.kept != 1 {
                    copied = copied.max(*moved_from.get_or_insert(place));
                    moved.extend_from_slice(&hashes[std::mem::replace(&mut copied, place + 1)..place]);
                    self.tokens(&text[start..end], tokens, |token| moved.push(token.hash));
                }
            }
        }
        if let Some(moved_from) = moved_from {
            moved.extend_from_slice(&hashes[copied..]);
            hashes.truncate(moved_from);
            hashes.append(moved);
        }
        edges.clear();
        places.clear();
        self.short_words = Some(short_words);
    }

    /// [`for_each_kept`](Self::for_each_kept) for a text without operators. `runs` and `found` are buffers.
    #[inline]
    fn kept_in_stretch<T: Pod>(
        &mut self,
        text: &str,
        runs: &mut Runs,
        found: &mut [T; MAX_IN_A_BATCH],
        pick: impl Fn(RunTokens) -> T,
        mut each: impl FnMut(KeptTokens<T>),
    ) {
        while let batch @ [_, ..] = runs.next_batch(text) {
            self.look_up(text, batch);
            let mut at = 0;
            while at < batch.len() {
                let mut len = 0;
                for tokens in self.batch[at..batch.len()].iter().take_while(|tokens| tokens.kept <= 1) {
                    // No branch on stop words: they are too common and too irregular to predict.
                    found[len % MAX_IN_A_BATCH] = pick(*tokens);
                    (len, at) = (len + usize::from(tokens.kept), at + 1);
                }
                each(KeptTokens::Usual(&found[..len], &self.arena));
                if let Some(&[start, end]) = batch.get(at) {
                    self.tokens(&text[start..end], self.batch[at], |token| {
                        if !token.stop {
                            each(KeptTokens::Other(token));
                        }
                    });
                    at += 1;
                }
            }
        }
    }

    /// Every word of `run`, from the cache if it is there.
    #[inline]
    fn tokens(&mut self, run: &str, tokens: RunTokens, each: impl FnMut(AnalysedWord)) {
        match tokens.kept == RunTokens::UNKNOWN.kept {
            false => self.arena.tokens(tokens).for_each(each),
            true => self.rules.apply(run, each),
        }
    }

    /// Puts the tokens of `runs` into `self.batch`. The runs that are not in the small table are noted without a branch,
    /// and their slots in the large table are then fetched together.
    #[inline(never)]
    fn look_up(&mut self, text: &str, runs: &[[usize; 2]]) {
        if self.misses_when_full >= MISSES_WHEN_FULL {
            self.table.slots.fill(CacheEntry::zeroed());
            self.recent.fill(CacheEntry::zeroed());
            self.log.discard_pending();
            (self.arena, self.table.used, self.misses_when_full) = (TokenArena::default(), 0, 0);
        }
        let (recent, ignore_case) = (&self.recent[..RECENT_SLOTS], self.rules.ignores_ascii_case());
        let mut not_recent = [0_u64; MAX_IN_A_BATCH / 64];
        let results = self.batch.chunks_mut(64).zip(self.keys.chunks_mut(64)).zip(&mut not_recent);
        for (runs, ((tokens, keys), not_recent)) in runs.chunks(64).zip(results) {
            let mut mask = 0;
            for ((&[start, end], tokens), key) in runs.iter().zip(tokens).zip(keys).rev() {
                *key = RunKey::new(text.as_bytes(), start..end, ignore_case);
                let slot = &recent[recent_place(*key)];
                (*tokens, mask) = (slot.tokens, 2 * mask + u64::from(slot.key.differs(*key)));
            }
            *not_recent = mask;
        }
        let others =
            || (0..).step_by(64).zip(not_recent).flat_map(|(first, mask)| set_bits(mask).map(move |bit| first + bit));
        let slots = &self.table.slots[..];
        others().for_each(|at| prefetch(slots.as_ptr().wrapping_add(home(self.keys[at], slots))));
        others().for_each(|at| {
            let key = self.keys[at];
            let mut entry = *self.table.slot(key);
            if entry.key == RunKey::NONE {
                entry = self.learn(key, &text[runs[at][0]..runs[at][1]]);
            }
            (self.batch[at], self.recent[recent_place(key)]) = (entry.tokens, entry);
        });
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
    fn learn(&mut self, key: RunKey, run: &str) -> CacheEntry {
        if run.len() > LONGEST_RUN || !self.table.has_room() {
            self.misses_when_full += usize::from(run.len() <= LONGEST_RUN);
            return CacheEntry { key: RunKey::NONE, tokens: RunTokens::UNKNOWN };
        }
        let entry = CacheEntry { key, tokens: self.arena.learn(&mut self.rules, run) };
        self.table.insert(entry);
        self.log.record(entry);
        entry
    }
}

/// Open addressing: a key lies at its home, or after it with no free slot between.
struct CacheTable {
    slots: Slab<CacheEntry>,
    used: usize,
}

impl CacheTable {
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

    /// Whether the cache has room for another entry. A full cache grows first, if it is below its greatest size.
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
}

#[inline(always)]
fn home(key: RunKey, slots: &[CacheEntry]) -> usize {
    (key.mixed() >> (64 - MAX_SLOTS.ilog2())) as usize & (slots.len() - 1)
}

#[inline(always)]
fn recent_place(key: RunKey) -> usize {
    (key.mixed() >> (64 - RECENT_SLOTS.ilog2())) as usize
}
