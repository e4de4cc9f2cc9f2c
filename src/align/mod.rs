//! Finds the passages that two texts share, be they verbatim, edited, reordered or condensed.
//!
//! `seeds` finds words that correspond. `regions` gathers those that lie close in both texts, and
//! `stretches` those that keep their order; `select` decides from both what was copied. `rarity` weighs the shared
//! words by their frequency in the collection, which tells a copy from a form, and `reworded` finds the same content in
//! other sentences. `letters` does the work of all these for OCR. `runs` then adds any verbatim run that is still outside.
//! Things that exist once for each text come as an array.

mod boilerplate;
mod chain;
mod cluster;
mod edges;
mod evidence;
mod extend;
mod found;
mod letters;
mod pair;
mod quoted;
mod ranges;
mod rarity;
mod regions;
mod reworded;
mod runs;
mod seeds;
mod select;
mod sets;
mod stretches;
#[cfg(test)]
mod tests;
mod texts;
mod tuning;
mod words;

use crate::analysis::{Token, TokenText};
use crate::record::{Passage, Ranges};
pub(crate) use boilerplate::IgnoredNgrams;
pub(crate) use chain::{Anchor, GapCosts, chains};
pub(crate) use edges::WordPassage;
use found::{Found, MATCH, QUERY, SIDES};
pub(crate) use pair::TokenAligner;
pub(crate) use quoted::{Quoted, block_quotes_of};
pub(crate) use rarity::{COMMON_BITS, TermCounts, TermRarity, rarity_bits};
pub(crate) use reworded::WordScores;
pub(crate) use select::Wanted;
pub(crate) use sets::DisjointSets;
pub(crate) use texts::{AlignOptions, Aligner};
pub(crate) use tuning::{MIN_RUN, Shortest, share_of_default_run};
