//! `--min-run`: finds any N words in a row that a document shares with an item, by a rolling hash.

use rustc_hash::FxHashSet;

use super::table::{PatternEntry, PatternTable};
use super::templates::TEMPLATE_TEXTS;
use crate::analysis::run_hashes;

pub(super) struct RunTable {
    pub length: usize,
    /// Maps the hash of a run of `length` words to the number of a pattern that has the run, and the run's offset there
    /// in words.
    pub table: PatternTable,
}

impl RunTable {
    /// Indexes every run of `length` words of the `texts`. Each text comes as its pattern's number, the hash of its
    /// item's question, and its word hashes. A run that the items of several different questions have is shared
    /// wording, and is left out.
    pub fn new<'a>(length: usize, texts: impl Iterator<Item = (u32, u64, &'a [u64])>) -> Self {
        let mut runs = Vec::<(u64, PatternEntry, u64)>::new();
        for (pattern, question, words) in texts {
            runs.extend(run_hashes(words, length).zip(0..).map(|(hash, at)| (hash, (pattern, at), question)));
        }
        runs.sort_unstable();
        let is_own = |same: &&[(u64, PatternEntry, u64)]| {
            let most = usize::from(TEMPLATE_TEXTS) - 1;
            same.len() <= most || FxHashSet::from_iter(same.iter().map(|run| run.2)).len() <= most
        };
        let mut own: Vec<_> =
            runs.chunk_by(|a, b| a.0 == b.0).filter(is_own).flatten().map(|run| (run.0, run.1)).collect();
        own.dedup_by_key(|(hash, (pattern, _))| (*hash, *pattern));
        Self { length, table: PatternTable::new(own) }
    }
}
