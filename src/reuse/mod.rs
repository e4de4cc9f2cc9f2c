//! Finds passages across a whole corpus.
//!
//! `store` holds every document's tokens. `seeds` hashes short runs of them, and `repeats` finds
//! the hashes that stand in several places. `candidates` turns those into the places where two
//! documents may share a passage, and `searcher` aligns the text around these places only.

mod appearances;
mod candidates;
mod clusters;
mod first_places;
mod layout;
mod repeats;
mod searcher;
mod seeds;
mod spans;
mod store;

pub(crate) use appearances::{Appearance, Shared};
pub(crate) use clusters::clusters;
pub(crate) use searcher::Searcher;
pub(crate) use seeds::{Partners, Seeds, without_widespread};
pub(crate) use spans::{LaterRun, LaterRuns, RunBatch, RunOptions, RunWriter, SEGMENT_WORDS};
pub(crate) use store::{TokenBatch, TokenStore, TokenWriter};
