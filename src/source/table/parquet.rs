//! Parquet files, a row group at a time and a page at a time within it.

use std::fs::File;

use chrono::{DateTime, SecondsFormat, Utc};
use parquet::basic::{Compression, LogicalType, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::TreeBuilder;
use parquet::record::{Field, Row};
use parquet::schema::types::Type;

use super::columns::Columns;
use crate::error::{Error, Result};
use crate::jsonl::ObjectWriter;
use crate::record::Cell;
use crate::source::event::EventBuffer;
use crate::source::open::OpenSource;
use crate::source::{SourceOptions, bounded};

/// Values are decoded this many at a time, and each may be a book.
const BATCH_ROWS: usize = 32;

pub(in crate::source) fn read(
    mut opened: OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let on_disk = opened.on_disk()?;
    let name = &opened.name;
    let file = File::open(on_disk.path()).map_err(|error| Error::io(name, error))?;
    let failed = |error| damaged(error).at(name);
    let reader = SerializedFileReader::new(file).map_err(failed)?;
    let schema = reader.metadata().file_metadata().schema_descr_ptr();
    let types = schema.root_schema().get_fields();
    let names: Vec<_> = types.iter().map(|column| column.name().to_owned()).collect();
    let columns = Columns::of_table(name, &names, options, events)?;
    let cell = |(column, (_, field)): (usize, (String, Field))| match field {
        Field::Bytes(bytes) if columns.text_column() == Some(column) => {
            opened.charset.decode(bytes.data().to_vec()).map(Cell::Text)
        }
        field => Ok(cell(field, Some(&types[column]))),
    };
    let document = |row: Row| {
        let cells: Vec<_> = row.into_columns().into_iter().enumerate().map(cell).collect::<Result<_>>()?;
        let size: usize = cells.iter().map(|cell| cell.as_str().len()).sum();
        if size > options.max_size { Err(bounded::too_large(options.max_size)) } else { columns.row(cells) }
    };
    let builder = TreeBuilder::new().with_batch_size(BATCH_ROWS);
    let mut number = 0;
    for (index, metadata) in reader.metadata().row_groups().iter().enumerate() {
        check(metadata, options.max_size).map_err(|error| error.at(name))?;
        let group = reader.get_row_group(index).map_err(failed)?;
        for row in builder.as_iter(schema.clone(), &*group).map_err(failed)? {
            number += 1;
            let found = document(row.map_err(failed)?);
            events.push_row(found.map_err(|error| error.at(format_args!("{name}: row {number}"))))?;
        }
    }
    Ok(())
}

fn damaged(error: ParquetError) -> Error {
    let cause = error.to_string();
    // A message may quote a whole value.
    let cause = cause[..cause.floor_char_boundary(160)].trim_start_matches("Parquet error: ");
    Error::new(format!("damaged Parquet file: {cause}"))
}

/// Refuses what the metadata shows to be too large, or beyond the codecs, before reading it.
fn check(group: &RowGroupMetaData, max_size: usize) -> Result<()> {
    for column in group.columns() {
        if matches!(column.compression(), Compression::BROTLI(_) | Compression::LZO) {
            return Err(Error::new("Brotli and LZO cannot be read; write the file with snappy, zstd, gzip or LZ4"));
        }
        if usize::try_from(column.uncompressed_size() / group.num_rows().max(1)).is_ok_and(|size| size > max_size) {
            return Err(bounded::too_large(max_size));
        }
    }
    Ok(())
}

/// `column` is the field's type, which the row reader has applied all but the newest parts of.
fn cell(field: Field, column: Option<&Type>) -> Cell {
    let logical = column.and_then(|column| column.get_basic_info().logical_type_ref());
    let timestamp = |moment: Option<DateTime<Utc>>, raw: i64| {
        let Some(moment) = moment else { return Cell::of(&raw) };
        let text = moment.to_rfc3339_opts(SecondsFormat::AutoSi, true);
        let is_local = matches!(logical, Some(LogicalType::Timestamp(kind)) if !kind.is_adjusted_to_u_t_c);
        Cell::Text(if is_local { text.trim_end_matches('Z').to_owned() } else { text })
    };
    match field {
        Field::Str(text) => Cell::Text(text),
        Field::Bytes(bytes) => match (logical, <[u8; 16]>::try_from(bytes.data())) {
            (Some(LogicalType::Uuid), Ok(uuid)) => {
                let hex = format!("{:032x}", u128::from_be_bytes(uuid));
                Cell::Text([0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hex[part]).join("-"))
            }
            _ => Cell::of_bytes(bytes.data()),
        },
        Field::Float16(number) => Cell::of(&number.to_f32()),
        Field::Float(number) => Cell::of(&number),
        Field::Double(number) => Cell::of(&number),
        Field::Long(nanos) if matches!(logical, Some(LogicalType::Timestamp(kind)) if kind.unit == TimeUnit::NANOS) => {
            timestamp(Some(DateTime::from_timestamp_nanos(nanos)), nanos)
        }
        Field::TimestampMicros(micros) => timestamp(DateTime::from_timestamp_micros(micros), micros),
        Field::TimestampMillis(millis) => timestamp(DateTime::from_timestamp_millis(millis), millis),
        Field::Decimal(_) => Cell::Text(field.to_string().trim_end_matches('.').to_owned()),
        Field::Date(_) | Field::TimeMillis(_) | Field::TimeMicros(_) => Cell::Text(field.to_string()),
        Field::Group(row) => object(row.into_columns()),
        Field::MapInternal(map) => {
            let key = |key: &Field| cell(key.clone(), None).into_text().unwrap_or_else(|| key.to_string());
            object(map.entries().iter().map(|(name, value)| (key(name), value.clone())).collect())
        }
        Field::ListInternal(list) => {
            let items: Vec<_> =
                list.elements().iter().map(|item| cell(item.clone(), None).value().json().into_owned()).collect();
            Cell::Json(format!("[{}]", items.join(",")))
        }
        // Null, the booleans and the integers are displayed as JSON writes them.
        other => Cell::Json(other.to_string()),
    }
}

fn object(fields: Vec<(String, Field)>) -> Cell {
    let mut json = Vec::new();
    let mut object = ObjectWriter::new(&mut json);
    for (name, field) in fields {
        object.value(&name, cell(field, None).value());
    }
    object.end();
    Cell::Json(String::from_utf8_lossy(&json).into_owned())
}
