//! Finds the wording that several items share, which says nothing about any one of them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{run_hash, run_hashes};
use crate::error::Result;
use crate::sys::Slab;

/// The number of words in a seed, which is also the length of the shortest run that can be a template.
pub(super) const SEED_WORDS: usize = 4;
/// The fewest different texts that must have a run for it to be a template. It is above 2, since two items may well be
/// variants of each other.
pub(super) const TEMPLATE_TEXTS: u8 = 3;

/// For each run that is a template, the number of different texts that have it, up to 255.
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

    /// How many texts have a run of [`SEED_WORDS`], or 0 if the run is no template.
    pub fn texts_with(&self, run: &[u64]) -> u8 {
        self.0.get(&run_hash(run)).map_or(0, |&(count, _)| count)
    }

    /// For each of a text's words, whether it is the text's own: no template covers it.
    pub fn own_words(&self, words: &[u64]) -> Vec<bool> {
        let mut is_own = vec![true; words.len()];
        for (at, _) in words.windows(SEED_WORDS).enumerate().filter(|(_, run)| self.texts_with(run) > 0) {
            is_own[at..at + SEED_WORDS].fill(false);
        }
        is_own
    }
}
