//! Copies the kept rows of a Parquet file through Arrow, so that its schema and other columns stay as they were.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray, UInt32Array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::file::properties::WriterProperties;

use super::documents::MOVES;
use crate::error::{Error, Result};
use crate::jsonl::{Object, Value};
use crate::source::text_column;

const MAX_BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 8 << 20;
const ROW_GROUP_BYTES: usize = 64 << 20;

type AnyResult<T> = Result<T, Box<dyn std::error::Error>>;

/// A row of the batch at hand that is kept.
struct KeptRow {
    index: u32,
    text: Option<String>,
    cluster: Option<i64>,
    duplicate_of: Option<String>,
}

pub(super) struct ParquetShard {
    name: String,
    reader: ParquetRecordBatchReader,
    writer: ArrowWriter<File>,
    schema: SchemaRef,
    /// None if the text is not just one column.
    text_column: Option<usize>,
    annotate: bool,
    /// The batch at hand, and the number of its first row.
    batch: (RecordBatch, u64),
    kept: Vec<KeptRow>,
}

impl ParquetShard {
    /// `name` is what messages call the output.
    pub fn new(input: &Path, output: File, name: String, text_field: Option<&str>, annotate: bool) -> Result<Self> {
        let open = || -> AnyResult<_> {
            let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(input)?)?;
            let (groups, original) = (builder.metadata().row_groups(), builder.schema().clone());
            let mut properties = WriterProperties::builder().set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
            for column in groups.iter().take(1).flat_map(|group| group.columns()) {
                properties = properties.set_compression(column.compression());
                properties = properties.set_column_compression(column.column_path().clone(), column.compression());
            }
            let mut metadata = builder.metadata().file_metadata().key_value_metadata().filter(|_| !annotate).cloned();
            metadata
                .iter_mut()
                .for_each(|entries| entries.retain(|entry| entry.key != parquet::arrow::ARROW_SCHEMA_META_KEY));
            let row_bytes = groups.iter().map(|group| group.total_byte_size() / group.num_rows().max(1)).max();
            let rows = (BATCH_BYTES / row_bytes.unwrap_or(1).max(1) as usize).clamp(1, MAX_BATCH_ROWS);
            let schema = if annotate { annotated(&original) } else { original.clone() };
            let writer = ArrowWriter::try_new(
                output,
                schema.clone(),
                Some(properties.set_key_value_metadata(metadata).build()),
            )?;
            Ok((builder.with_batch_size(rows).build()?, writer, schema, original))
        };
        let (reader, writer, schema, original) = open().map_err(|error| failed(&name, &*error))?;
        let names: Vec<_> = original.fields().iter().map(|field| field.name()).collect();
        let (text_column, batch) = (text_column(&names, text_field), (RecordBatch::new_empty(original.clone()), 0));
        Ok(Self { name, reader, writer, schema, text_column, annotate, batch, kept: Vec::new() })
    }

    /// Keeps a row, counted from 0. Rows come in order. `line` is its document, as it would be written.
    pub fn keep(&mut self, row: u64, line: &[u8], is_cut: bool) -> Result<()> {
        self.try_keep(row, line, is_cut).map_err(|error| failed(&self.name, &*error))
    }

    pub fn finish(mut self) -> Result<()> {
        let closed = self.write_kept().and_then(|()| Ok(self.writer.finish().map(drop)?));
        closed.map_err(|error| failed(&self.name, &*error))
    }

    fn try_keep(&mut self, row: u64, line: &[u8], is_cut: bool) -> AnyResult<()> {
        while let end = self.batch.1 + self.batch.0.num_rows() as u64
            && row >= end
        {
            self.write_kept()?;
            self.batch = (self.reader.next().ok_or("its input has changed during the run")??, end);
        }
        let object = (is_cut || self.annotate)
            .then(|| AnyResult::Ok(Object::parse(str::from_utf8(line)?.trim_end())?))
            .transpose()?;
        let field = |name| object.as_ref()?.get(name).filter(|value| !value.is_null());
        let text = |value: Value| value.to_text().into_owned();
        self.kept.push(KeptRow {
            index: (row - self.batch.1) as u32,
            text: field("text").filter(|_| is_cut).map(text),
            cluster: field(MOVES[0].0).and_then(Value::to_f64).map(|position| position as i64),
            duplicate_of: field(MOVES[1].0).map(text),
        });
        Ok(())
    }

    fn write_kept(&mut self) -> AnyResult<()> {
        let kept = std::mem::take(&mut self.kept);
        if kept.is_empty() {
            return Ok(());
        }
        let indices: UInt32Array = kept.iter().map(|row| row.index).collect();
        let mut columns = arrow_select::take::take_arrays(self.batch.0.columns(), &indices, None)?;
        if kept.iter().any(|row| row.text.is_some()) {
            let at = self.text_column.ok_or("text can be cut only where it is one whole column")?;
            let old = arrow_cast::cast(&columns[at], &DataType::Utf8)?;
            let old = arrow_array::cast::as_string_array(&old);
            let new: StringArray = kept.iter().zip(old).map(|(row, old)| row.text.as_deref().or(old)).collect();
            columns[at] = arrow_cast::cast(&new, columns[at].data_type())?;
        }
        if self.annotate {
            columns.push(Arc::new(kept.iter().map(|row| row.cluster).collect::<Int64Array>()) as ArrayRef);
            columns.push(Arc::new(kept.iter().map(|row| row.duplicate_of.as_deref()).collect::<StringArray>()));
        }
        Ok(self.writer.write(&RecordBatch::try_new(self.schema.clone(), columns)?)?)
    }
}

fn annotated(schema: &Schema) -> SchemaRef {
    let moved = |field: &Arc<Field>| match MOVES.iter().find(|(name, _)| name == field.name()) {
        Some((_, name)) => (**field).clone().with_name(*name),
        None => (**field).clone(),
    };
    let added = [Field::new(MOVES[0].0, DataType::Int64, true), Field::new(MOVES[1].0, DataType::Utf8, true)];
    // Libraries note the columns in the metadata too, and would not expect new ones.
    Arc::new(Schema::new(schema.fields().iter().map(moved).chain(added).collect::<Vec<_>>()))
}

fn failed(name: &str, error: &dyn std::error::Error) -> Error {
    Error::new(error.to_string()).at(format_args!("cannot write {name}"))
}
