//! `dedup`.
