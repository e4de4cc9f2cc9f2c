//! Finds what a query has in common with a collection.

pub(crate) mod filter;
pub(crate) mod leaks;
pub(crate) mod passages;
pub(crate) mod phrases;
pub(crate) mod sets;
pub(crate) mod spans;
