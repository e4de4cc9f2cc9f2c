//! What records mean: documents at each stage of the pipeline, and pairs.

mod document;
mod documents;
mod fields;
mod ngrams;
mod pair;

pub(crate) use document::{Content, Document, Stamp};
pub(crate) use documents::{DocumentOptions, Documents, Tally};
pub(crate) use fields::{FieldChoice, Fields, write_document};
pub(crate) use ngrams::{Method, NgramMaker};
pub(crate) use pair::{Pair, PairSettings, Side};

/// The field in which stages leave notes for later ones.
pub(crate) const STAMP_FIELD: &str = "_retold";
