//! Finds the wording that several items share, which says nothing about any one of them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{run_hash, run_hashes};
use crate::error::Result;
use crate::sys::Slab;

/// The number of words in a *seed*, a run by whose hash a long question or answer is found. It is also the length of
/// the runs by which shared wording is recognised.
pub(super) const SEED_WORDS: usize = 4;
/// A run of words is a *template*, wording that says nothing about any one item, if at least this many different
/// questions or answers have it. The number is above 2, since two items may well be variants of each other.
pub(super) const TEMPLATE_TEXTS: u8 = 3;

/// Maps the hash of each run of [`SEED_WORDS`] words that several texts share to the number of those texts, up to 255.
/// The second number is the last text that was counted.
pub(super) struct Templates(FxHashMap<u64, (u8, usize)>);

impl Templates {
    pub fn of<'a>(texts: impl Iterator<Item = &'a [u64]>) -> Result<Self> {
        let texts: FxHashSet<&[u64]> = texts.collect();
        // Most runs come once, and small counters, which err only upwards, spare them the exact count.
        let bits = (2 * texts.iter().map(|text| text.len()).sum::<usize>()).next_power_of_two().ilog2().max(1);
        let (mut counters, slot) = (Slab::<u8>::for_table(1 << bits)?, |run: u64| (run >> (64 - bits)) as usize);
        let runs = |text: &&'a [u64]| run_hashes(text, SEED_WORDS);
        texts.iter().flat_map(runs).for_each(|run| counters[slot(run)] = counters[slot(run)].saturating_add(1));
        let mut counts = FxHashMap::<u64, (u8, usize)>::default();
        for (number, text) in (1..).zip(&texts) {
            for run in runs(text).filter(|&run| counters[slot(run)] >= TEMPLATE_TEXTS) {
                let (count, last_text) = counts.entry(run).or_default();
                *count = count.saturating_add((std::mem::replace(last_text, number) != number).into());
            }
        }
        counts.retain(|_, (count, _)| *count >= TEMPLATE_TEXTS);
        Ok(Self(counts))
    }

    /// The number of texts that have this `run` of [`SEED_WORDS`] word hashes, or 0 if fewer than [`TEMPLATE_TEXTS`]
    /// have it.
    pub fn texts_with(&self, run: &[u64]) -> u8 {
        self.0.get(&run_hash(run)).map_or(0, |&(count, _)| count)
    }

    /// For each of a text's `words`, true unless the word lies in a run that several texts share.
    pub fn own_words(&self, words: &[u64]) -> Vec<bool> {
        let mut is_own = vec![true; words.len()];
        for (at, _) in words.windows(SEED_WORDS).enumerate().filter(|(_, run)| self.texts_with(run) > 0) {
            is_own[at..at + SEED_WORDS].fill(false);
        }
        is_own
    }
}
