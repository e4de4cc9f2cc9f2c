//! Parquet files, which are read as Arrow batches, a page at a time.

use std::fs::File;
use std::sync::Arc;

use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::{ConvertedType, LogicalType, Type as PhysicalType};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::arrow::{MAX_BATCH_ROWS, read_batches};
use super::arrow_cells::FixedBytes;
use crate::error::{Error, Result};
use crate::io::source::event::EventBuffer;
use crate::io::source::open::OpenSource;
use crate::io::source::{SourceOptions, bounded};

/// About how many bytes of each column are decoded at a time.
const BATCH_BYTES: usize = 256 << 10;

pub(in crate::io::source) fn read(
    mut opened: OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let (on_disk, name) = (opened.on_disk()?, &opened.name);
    let file = File::open(&on_disk.path).map_err(|error| Error::io(name, error))?;
    let damaged =
        |cause: String| Error::new(format!("damaged Parquet file: {}", cause.replace("Parquet error: ", ""))).at(name);
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&file).map_err(|error| damaged(error.to_string()))?;
    let chunks =
        metadata.row_groups().iter().flat_map(|group| group.columns().iter().map(|chunk| (chunk, group.num_rows())));
    let mean_cell =
        chunks.map(|(chunk, rows)| (chunk.uncompressed_size() / rows.max(1)).max(1) as usize).max().unwrap_or(1);
    if mean_cell > options.max_size {
        return Err(bounded::too_large(options.max_size).at(name));
    }
    let schema = metadata.file_metadata().schema_descr();
    let mut fixed_bytes = vec![FixedBytes::default(); schema.root_schema().get_fields().len()];
    for (leaf, column) in schema.columns().iter().enumerate() {
        let meaning = &mut fixed_bytes[schema.get_column_root_idx(leaf)];
        meaning.are_uuids |= column.logical_type_ref() == Some(&LogicalType::Uuid);
        meaning.are_intervals |= column.converted_type() == ConvertedType::INTERVAL;
    }
    let batches = open(file, &metadata, (BATCH_BYTES / mean_cell).clamp(1, MAX_BATCH_ROWS))
        .map_err(|error| damaged(error.to_string()))?;
    read_batches(&opened, batches, &fixed_bytes, |error| damaged(error.to_string()), options, events)
}

/// Arrow would drop the months of an interval, so an interval is read as its bytes. It would read INT96 as nanoseconds,
/// which wrap outside the years 1677 to 2262, so it is asked for microseconds.
fn open(file: File, metadata: &ParquetMetaData, batch_rows: usize) -> Result<ParquetRecordBatchReader, ParquetError> {
    let written = metadata.file_metadata().schema_descr().root_schema_ptr();
    let wanted = parquet_to_arrow_schema(&SchemaDescriptor::new(retyped(&written, true)?), None)?;
    let stored = Arc::new(SchemaDescriptor::new(retyped(&written, false)?));
    let options = ArrowReaderOptions::new().with_parquet_schema(stored).with_schema(wanted.into());
    ParquetRecordBatchReaderBuilder::try_new_with_options(file, options)?.with_batch_size(batch_rows).build()
}

/// A schema with plain bytes for its intervals and, if `without_int96`, with microseconds for INT96.
fn retyped(node: &TypePtr, without_int96: bool) -> Result<TypePtr, ParquetError> {
    let leaf =
        |stored| Type::primitive_type_builder(node.name(), stored).with_repetition(node.get_basic_info().repetition());
    Ok(Arc::new(match &**node {
        Type::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(|field| retyped(field, without_int96)).collect::<Result<_, _>>()?;
            Type::GroupType { basic_info: basic_info.clone(), fields }
        }
        _ if node.get_basic_info().converted_type() == ConvertedType::INTERVAL => {
            leaf(node.get_physical_type()).with_length(12).build()?
        }
        _ if without_int96 && node.get_physical_type() == PhysicalType::INT96 => {
            leaf(PhysicalType::INT64).with_converted_type(ConvertedType::TIMESTAMP_MICROS).build()?
        }
        other => other.clone(),
    }))
}
