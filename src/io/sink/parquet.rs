//! Writes JSON lines as a Parquet table.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::sync::Arc;

use arrow_json::reader::{ReaderBuilder, ValueIter, infer_json_schema_from_iterator};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde_json::Value;

/// Few, since each may be a book and a batch's strings must stay under 2 GiB.
const BATCH_ROWS: usize = 64;
const ROW_GROUP_BYTES: usize = 64 << 20;

/// Writes the records of a file of JSON `lines` as a table.
pub(super) fn convert(lines: &File, out: &mut (dyn Write + Send)) -> io::Result<()> {
    write_table(lines, out).map_err(|error| io::Error::other(format!("{error}; JSON lines can hold any record")))
}

fn write_table(mut lines: &File, out: &mut (dyn Write + Send)) -> Result<(), Box<dyn Error + Send + Sync>> {
    lines.rewind()?;
    let records = ValueIter::new(BufReader::new(lines), None);
    let schema = Arc::new(infer_json_schema_from_iterator(records.map(|record| record.map(without_rounding)))?);
    lines.rewind()?;
    let reader = ReaderBuilder::new(schema.clone()).with_batch_size(BATCH_ROWS).with_coerce_primitive(true);
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
    let mut writer = ArrowWriter::try_new(out, schema, Some(properties.build()))?;
    for batch in reader.build(BufReader::new(lines))? {
        writer.write(&batch?)?;
    }
    writer.close()?;
    Ok(())
}

/// Makes a column of strings of one with an integer beyond 64 bits and a sign, such as a hash.
fn without_rounding(mut value: Value) -> Value {
    match &mut value {
        Value::Number(number) if number.is_u64() && !number.is_i64() => return Value::String(String::new()),
        Value::Array(items) => items.iter_mut().for_each(|item| *item = without_rounding(item.take())),
        Value::Object(fields) => fields.values_mut().for_each(|item| *item = without_rounding(item.take())),
        _ => {}
    }
    value
}
