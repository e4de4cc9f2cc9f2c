//! Finds every match: for a query against indexes, among documents themselves, and for dedup.

mod boilerplate;
mod corpus;
mod counter;
mod dedup;
mod finder;
mod links;
mod lists;
mod overlaps;
mod pairs;
mod scoring;
mod self_join;

pub(crate) use boilerplate::{Boilerplate, MaxDf};
pub(crate) use corpus::Corpus;
use counter::Found;
pub(crate) use dedup::drop_duplicates;
pub(crate) use finder::Finder;
pub(crate) use overlaps::Overlaps;
use pairs::PairWriter;
pub(crate) use pairs::{PAIR_COLUMNS, PairOptions, PairSide, Pairs, Selection, write_pair};
pub use scoring::Measure;
pub(crate) use scoring::{Hit, Scoring};
pub(crate) use self_join::self_join;
