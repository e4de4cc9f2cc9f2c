//! Parquet files, a row group at a time and a page at a time within it.

mod pages;
mod values;

use std::fs::File;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::serialized_reader::ReadOptionsBuilder;
use parquet::record::reader::TreeBuilder;
use parquet::record::{Field, Row};
use parquet::schema::types::SchemaDescriptor;

use self::pages::LimitedPages;
use super::output::Table;
use crate::error::{Error, Result};
use crate::io::source::event::EventBuffer;
use crate::io::source::open::OpenSource;
use crate::io::source::{SourceOptions, bounded};
use crate::record::{Cell, ReadOptions};

/// Values are decoded a batch at a time, and each keeps its whole page in memory.
const MAX_BATCH_ROWS: usize = 32;
const BATCH_BYTES: usize = 8 << 20;

pub(in crate::io::source) fn read(
    mut opened: OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let on_disk = opened.on_disk()?;
    let name = &opened.name;
    // A page holds many rows, so a low --max-record does not apply to it.
    let max_page = options.max_size.max(ReadOptions::default().max_record).saturating_mul(2);
    let failed = |error| explain(error).at(name);
    let open = |settings: ReadOptionsBuilder| {
        let file = File::open(on_disk.path()).map_err(|error| Error::io(name, error))?;
        SerializedFileReader::new_with_options(LimitedPages { file, max_page }, settings.build()).map_err(failed)
    };
    let written = open(ReadOptionsBuilder::new())?.metadata().file_metadata().schema_descr().root_schema_ptr();
    let schema = Arc::new(SchemaDescriptor::new(values::without_intervals(&written).map_err(failed)?));
    let reader = open(ReadOptionsBuilder::new().with_parquet_schema(schema.clone()))?;
    let types = written.get_fields();
    let names: Vec<_> = types.iter().map(|column| column.name().to_owned()).collect();
    let mut table = Table::new(name, &names, options, events)?;
    let cells = |row: Row, table: &Table<'_>| {
        let cell = |(column, (_, field)): (usize, (String, Field))| match field {
            Field::Str(text) => Ok(Cell::Text(text)),
            Field::Bytes(bytes) if table.holds_text(column) => {
                opened.charset.decode(bytes.data().to_vec()).map(Cell::Text)
            }
            field => Ok(values::cell(&field, &types[column])),
        };
        let cells: Vec<_> = row.into_columns().into_iter().enumerate().map(cell).collect::<Result<_>>()?;
        let size: usize = cells.iter().map(|cell| cell.as_str().len()).sum();
        if size > options.max_size { Err(bounded::too_large(options.max_size)) } else { Ok(cells) }
    };
    let mut number = 0;
    for (index, metadata) in reader.metadata().row_groups().iter().enumerate() {
        let builder =
            TreeBuilder::new().with_batch_size(batch_rows(metadata, options).map_err(|error| error.at(name))?);
        let group = reader.get_row_group(index).map_err(failed)?;
        for row in builder.as_iter(schema.clone(), &*group).map_err(failed)? {
            number += 1;
            table.push(cells(row.map_err(failed)?, &table), format_args!("{name}: row {number}"), events)?;
        }
    }
    table.finish(events)
}

fn explain(error: ParquetError) -> Error {
    if let ParquetError::NeedMoreData(page) = error {
        let advice = "write smaller row groups, or raise --max-record to half of that";
        return Error::new(format!("a page of {}M is too large; {advice}", page.div_ceil(1 << 20)));
    }
    let cause = error.to_string();
    // A message may quote a whole value.
    let cause = cause[..cause.floor_char_boundary(160)].trim_start_matches("Parquet error: ");
    Error::new(format!("damaged Parquet file: {cause}"))
}

/// How many rows of a group to decode at a time, unless its metadata shows that it cannot be read.
fn batch_rows(group: &RowGroupMetaData, options: &SourceOptions) -> Result<usize> {
    if group.columns().iter().any(|column| column.compression() == Compression::LZO) {
        return Err(Error::new("LZO cannot be read; write the file with snappy, zstd, gzip, Brotli or LZ4"));
    }
    let sizes = group.columns().iter().map(|column| column.uncompressed_size() / group.num_rows().max(1));
    let mean_cell = usize::try_from(sizes.max().unwrap_or(0)).unwrap_or(0);
    if mean_cell > options.max_size {
        return Err(bounded::too_large(options.max_size));
    }
    Ok((BATCH_BYTES / mean_cell.max(1)).clamp(1, MAX_BATCH_ROWS))
}
