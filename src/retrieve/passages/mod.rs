//! Finds the passages that a query shares with the documents of a corpus, by seed and extend.
//!
//! `runs` finds every run of words that the query shares, in the suffix arrays, and `seeds` finds the short seeds that
//! lead to edited copies. `candidates` gathers both by document, `searcher` chooses among those,
//! and `windows` aligns the text around them only. Text
//! that very many documents have is paired with a few of those, which `holders` chooses. `marks` finds the text that
//! counts for nothing. `appearances` and `clusters` group the passages of a whole corpus into reprinted texts.

mod appearances;
mod caches;
mod candidates;
mod clusters;
mod holders;
mod marks;
mod plan;
mod runs;
mod searcher;
mod seeds;
mod windows;

pub(crate) use appearances::{Appearance, Shared};
pub(crate) use caches::{AlignmentCache, DocumentCache};
pub(crate) use clusters::clusters;
pub(crate) use holders::{Partners, Rank};
pub(crate) use plan::{Query, SearchPlan};
pub(crate) use searcher::Searcher;
