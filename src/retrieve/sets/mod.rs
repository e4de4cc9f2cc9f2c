//! An exact set similarity join: finds every document whose set of n-grams overlaps enough with that of a query.
//!
//! An inverted index gives each n-gram a *posting list* of the documents that have it. `counter` counts in how many of
//! a query's lists each document is, and reads as few of the long lists as it can. `scoring` turns a count into a
//! score.
//!
//! - For queries against a stored index, `finder` looks the lists up.
//! - For a collection against itself, `overlaps` sorts all postings into lists, `forward` gives each document its own
//!   lists, and `join` searches with each document in turn. `self_join` and `dedup` are its two uses.
//! - At high thresholds, `prefixes` first narrows `dedup`'s input down to a few candidates.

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
mod scan_count;
mod scoring;
mod selection;
mod self_join;

pub(crate) use boilerplate::{Boilerplate, MaxDf};
pub(crate) use dedup::drop_duplicates;
pub(crate) use finder::{Finder, SetSearcher};
pub(crate) use overlaps::Overlaps;
pub(crate) use pairs::PairSelector;
pub(crate) use parts::{PartIndex, PartIndexWriter, PartSearcher, PartSet, Parts};
pub(crate) use prefixes::{CandidateGroups, candidate_groups, push_prefix};
use query::Hits;
pub use scoring::Measure;
pub(crate) use scoring::{Hit, Scoring};
pub(crate) use selection::{Matches, RecentValues, Selection};
pub(crate) use self_join::self_join;
