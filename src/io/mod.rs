//! Where documents come from, and where results go.

pub(crate) mod input;
pub(crate) mod sink;
#[cfg_attr(not(feature = "sources"), path = "source/plain.rs")]
pub(crate) mod source;
