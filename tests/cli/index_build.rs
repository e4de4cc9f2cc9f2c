//! `index-build`.
