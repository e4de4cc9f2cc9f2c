//! `index-info`.
