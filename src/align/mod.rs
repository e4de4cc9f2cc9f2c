//! Text alignment: finds the passages that two texts share, be they verbatim, edited, reworded or condensed.
//!
//! The technique is *seed and extend*, as in the alignment of DNA, with words in place of bases:
//!
//! 1. `seeds` finds single words that probably correspond in the two texts.
//! 2. `stretches` chains the seeds that keep their order, and `regions` clusters the seeds that lie close together in
//!    any order.
//! 3. `select` decides from both what was copied. For that, `rarity` weighs the shared words by their inverse frequency
//!    in the collection, which tells a copy from two uses of one form.
//! 4. `reworded` looks for the same content in other sentences, outside the copies.
//! 5. `runs` adds any long verbatim run that is still outside a passage.
//!
//! For OCR text, `letters` takes the place of the first four steps.
//!
//! The two texts are called *sides*, 0 and 1. Whatever exists once for each text is an array that is indexed by side.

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
use found::{FoundPassage, MATCH, QUERY, SIDES};
pub(crate) use pair::TokenAligner;
pub(crate) use quoted::{Quoted, block_quotes_of};
pub(crate) use rarity::{COMMON_BITS, TermCounts, TermRarity, rarity_bits};
pub(crate) use reworded::WordScores;
pub(crate) use select::Wanted;
pub(crate) use sets::DisjointSets;
pub(crate) use texts::{AlignOptions, Aligner};
pub(crate) use tuning::{MIN_RUN, Shortest, share_of_default_run};
