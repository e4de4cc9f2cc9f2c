//! `ngrams`.
