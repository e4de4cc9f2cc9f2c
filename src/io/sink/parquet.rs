//! Writes JSON lines as a Parquet table.
//!
//! A first pass finds a type for each field that holds all of its values exactly, and a second pass writes them. Where
//! no type does, the field is a string, and its arrays and objects are written as JSON. So every record can be written.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, ListArray, RecordBatch, StringArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{Field, Fields};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::csv_records::lines_of;
use crate::jsonl::Value;

/// The bytes of JSON lines that are turned into one Arrow batch. Arrow limits the strings of a column in a batch to 2 GiB.
const BATCH_BYTES: usize = 1 << 20;
/// The size at which a row group of a Parquet output ends. The writer holds one row group in memory.
const ROW_GROUP_BYTES: usize = 64 << 20;
/// A value that lies deeper in its record is written as JSON. Readers refuse schemas from about 30 levels on.
const MAX_DEPTH: usize = 12;
/// An object inside a record that has more different keys is a map, such as word counts, and is written as JSON.
const MAX_STRUCT_FIELDS: usize = 256;
/// A double holds every integer up to this size.
const MAX_EXACT_IN_FLOAT: u64 = 1 << 53;

/// The type that holds a field's values so far.
#[derive(Default)]
enum ColumnType {
    #[default]
    OnlyNulls,
    Boolean,
    Integer {
        fits_float: bool,
    },
    Float,
    Text,
    List(Box<ColumnType>),
    Struct(Vec<(String, ColumnType)>),
}

/// Writes the records of a file of JSON `lines` as a table. Without records, the table has `columns`, as strings.
pub(super) fn convert(lines: &File, columns: &[&str], out: &mut (dyn Write + Send)) -> io::Result<()> {
    let mut record = ColumnType::OnlyNulls;
    lines_of(lines)?.try_for_each(|line| line.map(|line| record.widen(Value::Json(line.trim()), 0)))?;
    if !matches!(&record, ColumnType::Struct(fields) if !fields.is_empty()) {
        record = ColumnType::Struct(columns.iter().map(|&name| (name.to_owned(), ColumnType::Text)).collect());
    }
    let batch_of = |lines: &[String]| {
        let records = record.array(&Vec::from_iter(lines.iter().map(|line| Value::Json(line.trim()))));
        RecordBatch::from(arrow_array::cast::as_struct_array(&records))
    };
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES));
    let mut writer = ArrowWriter::try_new(out, batch_of(&[]).schema(), Some(properties.build()))?;
    let (mut batch, mut bytes) = (Vec::new(), 0);
    for line in lines_of(lines)? {
        bytes += batch.push_mut(line?).len();
        if bytes >= BATCH_BYTES {
            writer.write(&batch_of(&batch))?;
            (batch, bytes) = (Vec::new(), 0);
        }
    }
    writer.write(&batch_of(&batch))?;
    Ok(writer.close().map(drop)?)
}

impl ColumnType {
    /// Makes this type hold `value` too, which lies `depth` levels inside its record.
    fn widen(&mut self, value: Value, depth: usize) {
        if value.is_null() || matches!(self, Self::Text) {
            return;
        }
        let json = value.json();
        *self = match (std::mem::take(self), value.as_object()) {
            _ if depth > MAX_DEPTH || value.is_string() => Self::Text,
            (old @ (Self::OnlyNulls | Self::Struct(_)), Some(object)) => {
                let mut fields = if let Self::Struct(fields) = old { fields } else { Vec::new() };
                for (usual_place, member) in object.members().iter().enumerate() {
                    let mut places = (usual_place.min(fields.len())..fields.len()).chain(0..fields.len());
                    let at = places.find(|&at| fields[at].0 == member.name).unwrap_or(fields.len());
                    fields.extend((at == fields.len()).then(|| (member.name.to_string(), Self::OnlyNulls)));
                    fields[at].1.widen(member.value, depth + 1);
                }
                if depth > 0 && fields.len() > MAX_STRUCT_FIELDS { Self::Text } else { Self::Struct(fields) }
            }
            (old @ (Self::OnlyNulls | Self::List(_)), _) if value.is_array() => {
                let mut item = if let Self::List(item) = old { item } else { Box::default() };
                value.items().for_each(|value| item.widen(value, depth + 1));
                Self::List(item)
            }
            (Self::OnlyNulls | Self::Boolean, _) if json == "true" || json == "false" => Self::Boolean,
            (old, _) => old.with_number(&json),
        };
    }

    /// The type that holds the values of this type and `json`, which is Text unless all of them are numbers.
    fn with_number(self, json: &str) -> Self {
        let is_integer = json.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        let fits = json.parse::<i64>().map(|integer| integer.unsigned_abs() <= MAX_EXACT_IN_FLOAT);
        let is_float = !is_integer && json.parse::<f64>().is_ok();
        match (self, fits) {
            (Self::OnlyNulls, Ok(fits_float)) => Self::Integer { fits_float },
            (Self::Integer { fits_float }, Ok(fits)) => Self::Integer { fits_float: fits_float && fits },
            (Self::Float, Ok(true)) => Self::Float,
            (Self::OnlyNulls | Self::Float | Self::Integer { fits_float: true }, _) if is_float => Self::Float,
            _ => Self::Text,
        }
    }

    /// The column of `values`, all of which this type has been widened by.
    fn array(&self, values: &[Value]) -> ArrayRef {
        let texts = values.iter().map(|value| (!value.is_null()).then(|| value.to_text()));
        let nulls = || Some(NullBuffer::from_iter(values.iter().map(|value| !value.is_null())));
        let field = |name: &str, column: &ArrayRef| Field::new(name, column.data_type().clone(), true);
        match self {
            Self::Boolean => Arc::new(BooleanArray::from_iter(texts.map(|text| Some(text? == "true")))),
            Self::Integer { .. } => Arc::new(Int64Array::from_iter(texts.map(|text| text?.parse().ok()))),
            Self::Float => Arc::new(Float64Array::from_iter(texts.map(|text| text?.parse().ok()))),
            Self::List(item) => {
                let items = item.array(&Vec::from_iter(values.iter().flat_map(|value| value.items())));
                let offsets = OffsetBuffer::from_lengths(values.iter().map(|value| value.items().count()));
                Arc::new(ListArray::new(field("item", &items).into(), offsets, items, nulls()))
            }
            // Parquet has no struct without fields.
            Self::Struct(fields) if !fields.is_empty() => {
                let objects = Vec::from_iter(values.iter().map(|value| value.as_object()));
                let column = |(name, kind): &(String, Self)| {
                    let members = objects.iter().map(|object| object.as_ref()?.get(name));
                    let column = kind.array(&Vec::from_iter(members.map(|value| value.unwrap_or(Value::NULL))));
                    (field(name, &column), column)
                };
                let (fields, columns): (Vec<_>, _) = fields.iter().map(column).unzip();
                Arc::new(StructArray::new(Fields::from(fields), columns, nulls()))
            }
            _ => Arc::new(StringArray::from_iter(texts)),
        }
    }
}
