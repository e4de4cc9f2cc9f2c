//! Sources that hold a document in each row.

pub(super) mod arrow;
mod arrow_cells;
mod cell;
mod columns;
mod csv_rows;
pub(super) mod delimited;
mod grid;
#[cfg(feature = "python")]
pub(super) mod in_memory;
pub(super) mod json;
mod output;
pub(super) mod parquet;
pub(super) mod sqlite;
pub(super) mod workbook;

pub(crate) use columns::text_columns;
pub(super) use delimited::starts_a_table;
