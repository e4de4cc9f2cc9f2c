//! Finds the passages that a query shares with the documents of a corpus, by seed and extend.
//!
//! `runs` finds every run of words that the query shares, in the suffix arrays. `seeds` finds the short seeds that lead
//! to edited copies, and `rare_words` the single words that lead to rewordings. `candidates` gathers these hits by
//! document, and keeps a weak hit only if `nearby` finds enough in common around it. `searcher` chooses among the
//! candidates, and `windows` aligns the text around their hits only. For that, `rarity` tells how often the corpus has a
//! word, and `topic` how often it has some words together.
//!
//! Text that very many documents have is paired with a few of those, which `holders` chooses. `marks` finds the text
//! that counts for nothing. `appearances` and `clusters` group the passages of a whole corpus into reprinted texts.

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

pub(crate) use appearances::{Appearance, Shared};
pub(crate) use caches::{AlignmentCache, DocumentCache};
pub(crate) use clusters::clusters;
pub(crate) use holders::{Partners, Rank};
pub(crate) use plan::{Query, SearchPlan};
pub(crate) use searcher::Searcher;
