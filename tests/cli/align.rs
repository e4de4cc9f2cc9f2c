//! `align`.
