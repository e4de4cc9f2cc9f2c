//! Finds what a query has in common with a collection.
//!
//! - `sets` compares whole documents as sets of n-grams: a set similarity join, for `query` and `dedup`.
//! - `passages` finds shared passages by seed and extend, with `phrases` for its look-ups in the suffix arrays.
//! - `spans` finds the runs of words that have come before, by sorting their hashes.
//! - `leaks` scans documents for the items of benchmarks.
//! - `filter` decides by the documents' fields which matches become pairs.

pub(crate) mod filter;
pub(crate) mod leaks;
pub(crate) mod passages;
pub(crate) mod phrases;
pub(crate) mod sets;
pub(crate) mod spans;
