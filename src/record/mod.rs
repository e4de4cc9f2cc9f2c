//! The typed values that jobs work on: documents, pairs, passages and verdicts.

mod copies;
mod credit;
mod cut;
mod date;
mod document;
mod fields;
mod file_log;
mod input_file;
mod layout;
mod name_fields;
mod ngrams;
mod pair;
mod partition;
mod parts;
mod passage;
mod provenance;
mod resolved;
mod row;
mod stamp;
mod store;
mod total;

pub(crate) use credit::{Claimant, Claims, Credit, CreditClaim};
pub(crate) use cut::left_of;
pub(crate) use date::{Moment, Period, check_date_format, read_date};
pub use document::Document;
pub(crate) use document::{Content, LazyDocument};
#[cfg(feature = "python")]
pub(crate) use fields::PieceStart;
pub(crate) use fields::{FieldChoice, Fields, ReadOptions, TableUse};
pub(crate) use file_log::FileLog;
pub(crate) use input_file::InputFile;
pub(crate) use layout::Layout;
pub(crate) use name_fields::NameFields;
pub(crate) use ngrams::{NgramMaker, PartSets};
pub(crate) use pair::{CopiedFields, FieldVisitor, Measurement, Side, Visit, is_pair};
pub use pair::{Pair, Verdict};
pub(crate) use partition::Partition;
pub(crate) use passage::{Alignment, Ranges, merged, total_length, without};
pub use passage::{Passage, PassageKind};
pub(crate) use provenance::{PairStamp, Provenance, Reason};
pub(crate) use resolved::{LookAlikes, ResolvedRecipe};
pub(crate) use row::{BLOCK_QUOTES_FIELD, Cell, FILE_FIELD, HIDDEN_TEXT_FIELD, Row, RowBatch};
pub(crate) use stamp::{STAMP_FIELD, Stamp};
pub(crate) use store::{DocumentStore, StoreBatch, StoreWriter};
pub(crate) use total::{CarriedQuery, Total, TotalSource};
#[cfg(feature = "sources")]
pub(crate) use {
    layout::{TEXT_SYNONYMS, evident_text_name, for_each_message_text},
    parts::{JoinedText, PARTS_FIELD},
    row::TextColumn,
};
