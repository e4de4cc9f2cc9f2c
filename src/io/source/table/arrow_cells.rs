//! Cells from Arrow's arrays. arrow-json writes each value, but for the types that it refuses or writes in another way.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};

use crate::jsonl::Value;
use crate::record::Cell;

/// What a column's values of 16 and of 12 bytes are. Parquet's schema says so, and Arrow's types do not.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FixedBytes {
    pub are_uuids: bool,
    pub are_intervals: bool,
}

pub(super) fn cells(array: ArrayRef, fixed_bytes: FixedBytes) -> Result<Vec<Cell>, ArrowError> {
    if let Some(strings) = array.as_string_opt::<i32>() {
        return Ok(strings.iter().map(|text| text.map_or_else(Cell::null, |text| Cell::Text(text.into()))).collect());
    }
    let field = Arc::new(Field::new("", array.data_type().clone(), true));
    let options = EncoderOptions::default().with_explicit_nulls(true).with_encoder_factory(Arc::new(fixed_bytes));
    let mut encoder = make_encoder(&field, &array, &options)?;
    Ok((0..array.len()).map(|row| cell(&mut encoder, row)).collect())
}

fn cell(encoder: &mut NullableEncoder<'_>, row: usize) -> Cell {
    let mut json = Vec::new();
    if encoder.is_null(row) {
        json.extend(b"null")
    } else {
        encoder.encode(row, &mut json)
    }
    serde_json::from_slice(&json).map_or_else(|_| Cell::Json(String::from_utf8_lossy(&json).into_owned()), Cell::Text)
}

fn displayed(array: &dyn Array, row: usize) -> Result<Cell, ArrowError> {
    ArrayFormatter::try_new(array, &FormatOptions::new())?.value(row).try_to_string().map(Cell::Text)
}

/// Appends the JSON of a row.
struct RowWriter<F>(F);

impl<F: FnMut(usize, &mut Vec<u8>)> Encoder for RowWriter<F> {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        self.0(row, out);
    }
}

impl EncoderFactory for FixedBytes {
    fn make_default_encoder<'a>(
        &self,
        field: &'a FieldRef,
        array: &'a dyn Array,
        options: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        let meaning = *self;
        let mut cell_of: Box<dyn FnMut(usize) -> Cell> = match array.data_type() {
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_) => {
                let bytes = cast(array, &DataType::BinaryView)?;
                Box::new(move |row| meaning.cell(bytes.as_binary_view().value(row)))
            }
            // The moments are UTC already, and named zones would need their database. One past the calendar stays a number.
            kind @ (DataType::Timestamp(..) | DataType::Date32) => {
                let in_utc = if let DataType::Timestamp(unit, Some(_)) = kind {
                    &DataType::Timestamp(*unit, Some("+00:00".into()))
                } else {
                    kind
                };
                let (moments, numbers) = (cast(array, in_utc)?, cast(array, &DataType::Int64)?);
                let number = move |row| Cell::of(&numbers.as_primitive::<Int64Type>().value(row));
                Box::new(move |row| displayed(&moments, row).unwrap_or_else(|_| number(row)))
            }
            decimal if decimal.is_decimal() => Box::new(|row| displayed(array, row).unwrap_or_else(|_| Cell::null())),
            // The keys may be of any type.
            DataType::Map(..) => {
                let map = array.as_map();
                let mut keys = make_encoder(field, map.keys(), options)?;
                let mut values = make_encoder(field, map.values(), options)?;
                Box::new(move |row| {
                    let entries = (map.offsets()[row]..map.offsets()[row + 1]).map(|entry| entry as usize);
                    let mut member = |at| {
                        format!(
                            "{}:{}",
                            Value::Text(cell(&mut keys, at).as_str()).json(),
                            cell(&mut values, at).value().json()
                        )
                    };
                    Cell::Json(format!("{{{}}}", Vec::from_iter(entries.map(&mut member)).join(",")))
                })
            }
            _ => return Ok(None),
        };
        let writer = RowWriter(move |row, out: &mut Vec<u8>| cell_of(row).value().write_json(out));
        Ok(Some(NullableEncoder::new(Box::new(writer), array.nulls().cloned())))
    }
}

impl FixedBytes {
    fn cell(self, bytes: &[u8]) -> Cell {
        match (<[u8; 16]>::try_from(bytes), bytes.as_chunks()) {
            (Ok(uuid), _) if self.are_uuids => {
                let hex = format!("{:032x}", u128::from_be_bytes(uuid));
                Cell::Text([0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hex[part]).join("-"))
            }
            (_, (&[months, days, millis], [])) if self.are_intervals => {
                let [months, days, millis] = [months, days, millis].map(u32::from_le_bytes);
                Cell::Text(format!("P{months}M{days}DT{}S", f64::from(millis) / 1000.0))
            }
            _ => Cell::of_bytes(bytes),
        }
    }
}
