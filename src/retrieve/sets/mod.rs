//! Finds every match: for a query against indexes, among documents themselves, and for dedup.

mod best_first;
mod bitmap;
mod boilerplate;
mod counter;
mod dedup;
mod finder;
mod forward;
mod join;
mod list;
mod lists;
mod long_lists;
mod overlaps;
mod pairs;
mod parts;
mod prefixes;
mod query;
mod scoring;
mod selection;
mod self_join;
mod tally;

pub(crate) use boilerplate::{Boilerplate, MaxDf};
pub(crate) use dedup::drop_duplicates;
pub(crate) use finder::{Finder, Searcher};
pub(crate) use overlaps::Overlaps;
pub(crate) use pairs::PairSelector;
pub(crate) use parts::{PartIndex, PartIndexWriter, PartSearcher, PartSet, Parts};
pub(crate) use prefixes::{CandidateGroups, candidate_groups, push_prefix};
use query::Hits;
pub use scoring::Measure;
pub(crate) use scoring::{Hit, Scoring};
pub(crate) use selection::{Matches, RecentValues, Selection};
pub(crate) use self_join::self_join;
