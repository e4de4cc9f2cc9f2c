//! Writes JSON lines as a Parquet table. Its columns depend on every record, so all are set aside first.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::sync::Arc;

use arrow_json::reader::{ReaderBuilder, ValueIter, infer_json_schema_from_iterator};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde_json::Value;

use super::output::Encoder;

/// Few, since each may be a book and a batch's strings must stay under 2 GiB.
const BATCH_ROWS: usize = 64;
const ROW_GROUP_BYTES: usize = 64 << 20;

pub(super) struct ParquetEncoder<'a> {
    lines: BufWriter<File>,
    file: Box<dyn Encoder + 'a>,
}

impl<'a> ParquetEncoder<'a> {
    pub fn new(file: Box<dyn Encoder + 'a>) -> io::Result<Self> {
        Ok(Self { lines: BufWriter::new(tempfile::tempfile()?), file })
    }

    fn convert(&mut self) -> Result<(), Box<dyn Error + Send + Sync>> {
        self.lines.rewind()?;
        let records = ValueIter::new(BufReader::new(self.lines.get_ref()), None);
        let schema = Arc::new(infer_json_schema_from_iterator(records.map(|record| record.map(without_rounding)))?);
        self.lines.rewind()?;
        let reader = ReaderBuilder::new(schema.clone()).with_batch_size(BATCH_ROWS).with_coerce_primitive(true);
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(Default::default()))
            .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
        let mut writer = ArrowWriter::try_new(&mut self.file, schema, Some(properties.build()))?;
        for batch in reader.build(BufReader::new(self.lines.get_ref()))? {
            writer.write(&batch?)?;
        }
        writer.close()?;
        Ok(())
    }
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

impl Write for ParquetEncoder<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lines.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.lines.flush()
    }
}

impl Encoder for ParquetEncoder<'_> {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.convert().map_err(|error| io::Error::other(format!("{error}; JSON lines can hold any record")))?;
        self.file.finish()
    }
}
