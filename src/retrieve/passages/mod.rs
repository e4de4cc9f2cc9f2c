//! Finds the passages that a query shares with the documents of a corpus, by seed and extend.
//!
//! 1. `runs` finds every run of words that the query shares, in the suffix arrays. `seeds` finds the short seeds that
//!    lead to edited copies, and `rare_words` the single words that lead to rewordings.
//! 2. `candidates` gathers these hits by document, and keeps a weak hit only if `nearby` finds enough in common around
//!    it.
//! 3. `searcher` chooses among the candidates, and `windows` aligns only the text around their hits. For that, `rarity`
//!    tells how often the corpus has a word, and `topic` how often it has some words together.
//!
//! Text that very many documents have is paired with a few of those documents, which `holders` chooses. `marks` finds
//! the text that is to be ignored. `appearances` and `clusters` group the passages of a whole corpus into reprinted
//! texts.
//!
//! The thresholds here trade recall against time, and never affect the promise that every run is found. The scripts in
//! `scripts/eval/` show what a change does to recall, and `scripts/bench/reuse.py` what it does to time.

mod appearances;
mod caches;
mod candidates;
mod clusters;
mod holders;
mod marks;
mod nearby;
mod plan;
mod rare_words;
mod rarity;
mod runs;
mod searcher;
mod seeds;
mod topic;
mod windows;

pub(crate) use appearances::{Appearance, SharedPassage};
pub(crate) use caches::{AlignmentCache, DocumentCache};
pub(crate) use clusters::clusters;
pub(crate) use holders::{Partners, Rank};
pub(crate) use plan::{Query, SearchPlan};
pub(crate) use searcher::Searcher;
