//! Where do documents come from? Files, folders, archives, tables, databases and URLs.
//!
//! `list` turns operands into sources, `open` gives a source's bytes, `recognise` says what they are,
//! and `read` hands them to that format's reader, which makes rows of them. Without the `sources`
//! feature, `plain` stands in for all of it.

mod bounded;
mod charset;
mod content;
mod dataset;
mod document;
mod epub;
mod event;
mod failures;
pub(crate) mod format;
mod formula;
mod html;
mod http;
mod ink;
mod list;
mod office;
mod open;
mod options;
mod package;
mod panic;
mod pdf;
mod place;
mod read;
mod recognise;
mod run;
mod table;
mod tei;
mod warc;
mod whole;
mod xml;
mod zip_directory;

pub(crate) use self::{
    format::{FileFormat, is_url},
    options::{RowQuery, SourceOptions},
    pdf::{WORKER_FLAG as PDF_WORKER_FLAG, serve as serve_pdf},
    read::PageLinks,
    recognise::is_json_lines,
    run::{Part, SourceList},
    table::{arrow::ArrowFile, text_columns},
    whole::{operand_bytes, operand_document},
};
#[cfg(feature = "python")]
pub(crate) use {dataset::are_data, table::in_memory::read as read_arrow};
