//! JSON lines: from bytes as people save them to records, and back.

mod decode;
mod object;
mod record;
mod scan;
mod split;
mod value;
mod write;

#[cfg(feature = "sources")]
pub(crate) use decode::decompressed;
pub(crate) use decode::{Compression, decoded};
pub(crate) use object::{Member, Object};
pub(crate) use record::{FAILURE_FIELD, Record, ingest_command, parse_line, place};
pub(crate) use split::{LineChunk, Splitter};
pub(crate) use value::Value;
pub(crate) use write::{ObjectWriter, write_string};
