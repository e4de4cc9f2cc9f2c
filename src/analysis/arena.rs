//! The tokens of the cached runs, stored end to end.

use bytemuck::{Pod, Zeroable};

use super::hash_text;
use super::key::RunKey;
use super::rules::{AnalysedWord, WordRules};
use crate::sys::PaddedStr;
use crate::sys::simd::prefetch;

/// Half a cache line, with all that hashing a one-word run needs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CacheEntry {
    pub key: RunKey,
    pub tokens: RunTokens,
}

/// One run's words, which lie in some [`TokenArena`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RunTokens {
    /// The hash of the last word that is kept.
    pub hash: u64,
    start: u32,
    words: u16,
    /// How many of the words are not stop words.
    pub kept: u16,
}

impl RunTokens {
    /// The value that stands for a run of word characters that is not in the cache.
    pub const UNKNOWN: Self = Self { hash: 0, start: 0, words: 0, kept: u16::MAX };
}

/// The bytes before each stem: its length in two, its start and end in the run, and whether it is
/// a stop word. All are ASCII, so that head and stem can lie in one string and one cache line.
const HEAD: usize = 5;

#[derive(Default)]
pub(super) struct TokenArena(String);

impl TokenArena {
    /// Analyses `run`, which is shorter than 128 bytes, and stores its tokens.
    pub fn learn(&mut self, rules: &mut WordRules, run: &str) -> RunTokens {
        let mut tokens = RunTokens { start: self.0.len() as u32, ..RunTokens::zeroed() };
        rules.apply(run, |token| {
            self.push(&token);
            tokens.words += 1;
            if !token.stop {
                (tokens.hash, tokens.kept) = (token.hash, tokens.kept + 1);
            }
        });
        tokens
    }

    /// The stored words of `entries`, which are the last that were added and in that order.
    pub fn tail(&self, entries: &[CacheEntry]) -> Self {
        Self(entries.first().map_or("", |first| &self.0[first.tokens.start as usize..]).to_owned())
    }

    /// Adds the [`tail`](Self::tail) of other words, and gives its entries as they now are.
    pub fn adopt<'a>(&mut self, entries: &'a [CacheEntry], tail: Self) -> impl Iterator<Item = CacheEntry> + use<'a> {
        let start = self.0.len() as u32;
        self.0.push_str(&tail.0);
        entries.iter().map(move |&CacheEntry { key, tokens }| {
            let start = start + (tokens.start - entries[0].tokens.start);
            CacheEntry { key, tokens: RunTokens { start, ..tokens } }
        })
    }

    /// Calls `each` with the stems that are not stop words.
    #[inline(always)]
    pub fn kept_stems(&self, runs: &[RunTokens], each: &mut impl FnMut(PaddedStr)) {
        runs.iter().for_each(|tokens| prefetch(self.0.as_ptr().wrapping_add(tokens.start as usize)));
        for &tokens in runs {
            let mut next = tokens.start as usize;
            for _ in 0..tokens.words {
                if let AnalysedWord { stem, stop: false, .. } = self.read(&mut next) {
                    each(stem);
                }
            }
        }
    }

    #[inline(always)]
    pub fn tokens(&self, tokens: RunTokens) -> impl Iterator<Item = AnalysedWord<'_>> {
        let mut next = tokens.start as usize;
        (0..tokens.words).map(move |_| {
            let token = self.read(&mut next);
            AnalysedWord {
                hash: if tokens.kept == 1 && !token.stop { tokens.hash } else { hash_again(&token.stem) },
                ..token
            }
        })
    }

    fn push(&mut self, AnalysedWord { stem, stop, place, .. }: &AnalysedWord) {
        let head: [usize; HEAD] = [stem.len() / 128, stem.len() % 128, place.start, place.end, usize::from(*stop)];
        head.into_iter().for_each(|number| self.0.push(char::from(number as u8 & 0x7f)));
        self.0.push_str(stem);
    }

    /// The word at `next`, without its hash.
    #[inline(always)]
    fn read(&self, next: &mut usize) -> AnalysedWord<'_> {
        let head: &[u8; HEAD] = self.0.as_bytes()[*next..].first_chunk().expect("a word starts with its head");
        let [high, low, start, end, stop] = head.map(usize::from);
        let stem = *next + HEAD..*next + HEAD + high * 128 + low;
        *next = stem.end;
        AnalysedWord { stem: PaddedStr::new(&self.0, stem), hash: 0, stop: stop == 1, place: start..end }
    }
}

/// Out of line, so that the loop over a run's words stays small enough to be inlined.
#[inline(never)]
fn hash_again(stem: &str) -> u64 {
    hash_text(stem)
}
