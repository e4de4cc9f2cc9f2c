//! Where documents come from, and where results go.

pub(crate) mod input;
pub(crate) mod sink;
pub(crate) mod source;
