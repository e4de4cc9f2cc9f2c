//! Sources that hold a document in each row.

mod cell;
mod columns;
pub(super) mod delimited;
mod dialect;
mod guard;
pub(super) mod json;
pub(super) mod parquet;
pub(super) mod sqlite;

pub(super) use dialect::starts_a_table;
