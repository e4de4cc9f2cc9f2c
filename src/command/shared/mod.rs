//! What some commands have in common, and not all.

pub(super) mod alignment;
pub(super) mod comparison;
pub(super) mod pairs;
#[cfg(feature = "sources")]
pub(super) mod sources;
