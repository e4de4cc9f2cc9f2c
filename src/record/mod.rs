//! The typed values that jobs work on: documents, pairs, passages and verdicts.

mod convert;
mod document;
mod fields;
mod ngrams;
mod pair;
mod passage;
mod resolved;
mod row;
mod stamp;
mod store;

pub use document::Document;
pub(crate) use document::{Content, LazyDocument};
pub(crate) use fields::{FieldChoice, Fields, ReadOptions};
pub(crate) use ngrams::NgramMaker;
pub(crate) use pair::{FieldVisitor, Measurement, Provenance, Side, is_pair};
pub use pair::{Pair, Verdict};
pub use passage::Passage;
pub(crate) use passage::{Alignment, Ranges, merged};
pub(crate) use resolved::{LookAlikes, ResolvedRecipe};
pub(crate) use row::{Cell, Row, RowBatch};
pub(crate) use stamp::{STAMP_FIELD, Stamp};
pub(crate) use store::{DocumentStore, StoreBatch, StoreWriter};
