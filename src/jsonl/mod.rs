//! The one record reader and writer: from bytes as people save them to JSON objects, and back.

mod decode;
mod read;
mod scan;
mod split;
mod value;
mod write;

pub(crate) use decode::decoded;
pub(crate) use read::{Batch, FAILURE_FIELD, Operand, ReadOptions, Record, Records, Skipped};
pub(crate) use value::{Object, Value};
pub(crate) use write::{ObjectWriter, write_string};
