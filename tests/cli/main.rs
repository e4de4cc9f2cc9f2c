//! The commands, run as users run them. One file for each, and one for what they all promise.

mod accuracy;
mod align;
mod analysis;
mod append;
mod attribution;
mod brute;
mod citing;
mod cleaning;
mod cosine;
#[cfg(feature = "sources")]
mod datasets;
mod decontaminate;
mod dedup;
mod every_command;
#[cfg(feature = "sources")]
mod extract_links;
mod failure;
mod index_build;
mod index_info;
#[cfg(feature = "sources")]
mod ingest;
#[cfg(feature = "sources")]
mod manual;
mod memory;
mod ncd;
mod ngrams;
mod normalise;
mod old_spelling;
#[cfg(feature = "sources")]
mod operands;
mod outputs;
mod parts;
mod passages;
mod phrases;
mod prose;
mod query;
mod rarity;
mod render_diff;
mod reprints;
mod reworded_report;
mod state;
#[cfg(feature = "sources")]
mod steno_similar;
mod suite;
mod support;
mod widespread;
