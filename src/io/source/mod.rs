//! Where do documents come from? Files, folders, archives, tables, databases and URLs.
//!
//! `list` turns operands into sources, `open` gives a source's bytes, `recognise` says what they are,
//! and `read` hands them to that format's reader, which makes rows of them. Without the `sources`
//! feature, `plain` stands in for all of it.

mod bounded;

#[cfg(feature = "sources")]
mod charset;
#[cfg(feature = "sources")]
mod dataset;
#[cfg(feature = "sources")]
mod document;
#[cfg(feature = "sources")]
mod epub;
#[cfg(feature = "sources")]
mod event;
#[cfg(feature = "sources")]
mod failures;
#[cfg(feature = "sources")]
mod format;
#[cfg(feature = "sources")]
mod html;
#[cfg(feature = "sources")]
mod http;
#[cfg(feature = "sources")]
mod list;
#[cfg(feature = "sources")]
mod office;
#[cfg(feature = "sources")]
mod open;
#[cfg(feature = "sources")]
mod options;
#[cfg(feature = "sources")]
mod package;
#[cfg(feature = "sources")]
mod panic;
#[cfg(feature = "sources")]
mod pdf;
#[cfg(feature = "sources")]
mod place;
#[cfg(not(feature = "sources"))]
mod plain;
#[cfg(feature = "sources")]
mod read;
#[cfg(feature = "sources")]
mod recognise;
#[cfg(feature = "sources")]
mod run;
#[cfg(feature = "sources")]
mod table;
#[cfg(feature = "sources")]
mod warc;
#[cfg(feature = "sources")]
mod whole;
#[cfg(feature = "sources")]
mod xml;

#[cfg(not(feature = "sources"))]
pub(crate) use self::plain::{operand_bytes, operand_document};
#[cfg(feature = "sources")]
pub(crate) use self::{
    charset::by_name as encoding_by_name,
    format::FileFormat,
    options::{RowQuery, SourceOptions},
    pdf::{WORKER_FLAG as PDF_WORKER_FLAG, serve as serve_pdf},
    read::PageLinks,
    run::{Part, SourceList},
    table::{arrow::ArrowFile, text_columns},
    whole::{operand_bytes, operand_document},
};
#[cfg(feature = "python")]
pub(crate) use {dataset::are_data, table::in_memory::read as read_arrow};

/// Whether an operand is an address to fetch and not a file's name.
pub(crate) fn is_url(operand: &str) -> bool {
    operand
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https"))
}
