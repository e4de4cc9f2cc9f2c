//! Finds every match: for a query against indexes, among documents themselves, and for dedup.

mod boilerplate;
mod corpus;
mod counter;
mod dedup;
mod filter;
mod finder;
mod forward;
mod lists;
mod overlaps;
mod pairs;
mod scoring;
mod self_join;

pub(crate) use boilerplate::{Boilerplate, MaxDf};
pub(crate) use corpus::{Corpus, CorpusCursor};
use counter::Hits;
pub(crate) use dedup::drop_duplicates;
pub(crate) use filter::{FieldValues, PairFilter, PairJudge};
pub(crate) use finder::{Finder, Searcher};
pub(crate) use overlaps::Overlaps;
pub(crate) use pairs::PairSelector;
pub use scoring::Measure;
pub(crate) use scoring::{Hit, Scoring};
pub(crate) use self_join::self_join;
