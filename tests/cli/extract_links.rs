//! `extract-links`.
