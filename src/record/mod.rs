//! The typed values that jobs work on: documents, pairs, passages and verdicts.

mod convert;
mod cut;
mod date;
mod document;
mod fields;
mod file_log;
mod ngrams;
mod pair;
mod passage;
mod resolved;
mod row;
mod stamp;
mod store;
mod total;

pub(crate) use date::{Moment, check_date_format, read_date};
pub use document::Document;
pub(crate) use document::{Content, LazyDocument};
#[cfg(feature = "python")]
pub(crate) use fields::PieceStart;
pub(crate) use fields::{FieldChoice, Fields, ReadOptions};
pub(crate) use file_log::FileLog;
pub(crate) use ngrams::NgramMaker;
pub(crate) use pair::{CopiedFields, FieldVisitor, Measurement, Provenance, Side, Visit, is_pair};
pub use pair::{Pair, Verdict};
pub(crate) use passage::{Alignment, Ranges, merged, total_length, without};
pub use passage::{Passage, PassageKind};
pub(crate) use resolved::{LookAlikes, ResolvedRecipe};
#[cfg(feature = "sources")]
pub(crate) use row::TextColumn;
pub(crate) use row::{Cell, HIDDEN_TEXT_FIELD, Row, RowBatch};
pub(crate) use stamp::{STAMP_FIELD, Stamp};
pub(crate) use store::{DocumentStore, StoreBatch, StoreWriter};
pub(crate) use total::{Total, apportion};
