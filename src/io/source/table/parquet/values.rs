//! Cells from Parquet's values. The row reader applies only the older logical types, so the schema
//! is walked beside each value for the others.

use std::sync::Arc;

use chrono::{DateTime, NaiveTime, SecondsFormat, TimeDelta, Utc};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::errors::Result;
use parquet::record::Field;
use parquet::schema::types::{Type, TypePtr};

use crate::jsonl::ObjectWriter;
use crate::record::Cell;

/// The schema with its intervals as plain bytes, since the row reader refuses them.
pub(super) fn without_intervals(node: &TypePtr) -> Result<TypePtr> {
    let mut copy = Type::clone(node);
    if let Type::GroupType { fields, .. } = &mut copy {
        *fields = fields.iter().map(without_intervals).collect::<Result<_>>()?;
    } else if is_interval(node) {
        let bytes = Type::primitive_type_builder(node.name(), node.get_physical_type()).with_length(12);
        copy = bytes.with_repetition(node.get_basic_info().repetition()).build()?;
    }
    Ok(Arc::new(copy))
}

fn is_interval(node: &Type) -> bool {
    node.get_basic_info().converted_type() == ConvertedType::INTERVAL
}

pub(super) fn cell(field: &Field, mut node: &Type) -> Cell {
    // Lists and maps wrap their items in groups of one field, in several layouts.
    while let Type::GroupType { fields, .. } = node
        && let [only] = &fields[..]
    {
        node = only;
    }
    let child = |index: usize, siblings: usize| match node {
        Type::GroupType { fields, .. } if fields.len() == siblings => &*fields[index],
        _ => node,
    };
    match field {
        Field::Group(row) => object(
            (row.get_column_iter().enumerate())
                .map(|(index, (name, value))| (name.clone(), cell(value, child(index, row.len())))),
        ),
        Field::MapInternal(map) => object(map.entries().iter().map(|(key, value)| {
            (cell(key, child(0, 2)).into_text().unwrap_or_else(|| key.to_string()), cell(value, child(1, 2)))
        })),
        Field::ListInternal(list) => {
            let items: Vec<_> =
                list.elements().iter().map(|item| cell(item, node).value().json().into_owned()).collect();
            Cell::Json(format!("[{}]", items.join(",")))
        }
        _ => scalar(field, node),
    }
}

fn scalar(field: &Field, node: &Type) -> Cell {
    let logical = node.get_basic_info().logical_type_ref();
    let timestamp = |moment: Option<DateTime<Utc>>, raw: i64| {
        let Some(moment) = moment else { return Cell::of(&raw) };
        let text = moment.to_rfc3339_opts(SecondsFormat::AutoSi, true);
        let is_local = matches!(logical, Some(LogicalType::Timestamp(kind)) if !kind.is_adjusted_to_u_t_c);
        Cell::Text(if is_local { text.trim_end_matches('Z').to_owned() } else { text })
    };
    match *field {
        Field::Str(ref text) => Cell::Text(text.clone()),
        Field::Bytes(ref bytes) => match (logical, bytes.data().as_chunks(), <[u8; 16]>::try_from(bytes.data())) {
            (Some(LogicalType::Uuid), _, Ok(uuid)) => {
                let hex = format!("{:032x}", u128::from_be_bytes(uuid));
                Cell::Text([0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hex[part]).join("-"))
            }
            (_, (&[months, days, millis], []), _) if is_interval(node) => {
                let [months, days, millis] = [months, days, millis].map(u32::from_le_bytes);
                Cell::Text(format!("P{months}M{days}DT{}S", f64::from(millis) / 1000.0))
            }
            _ => Cell::of_bytes(bytes.data()),
        },
        Field::Float16(number) => Cell::of(&number.to_f32()),
        Field::Float(number) => Cell::of(&number),
        Field::Double(number) => Cell::of(&number),
        Field::Long(nanos) if matches!(logical, Some(LogicalType::Timestamp(kind)) if kind.unit == TimeUnit::NANOS) => {
            timestamp(Some(DateTime::from_timestamp_nanos(nanos)), nanos)
        }
        Field::Long(nanos) if matches!(logical, Some(LogicalType::Time(kind)) if kind.unit == TimeUnit::NANOS) => {
            Cell::Text((NaiveTime::MIN + TimeDelta::nanoseconds(nanos)).to_string())
        }
        Field::TimestampMicros(micros) => timestamp(DateTime::from_timestamp_micros(micros), micros),
        Field::TimestampMillis(millis) => timestamp(DateTime::from_timestamp_millis(millis), millis),
        Field::Decimal(_) => Cell::Text(field.to_string().trim_end_matches('.').to_owned()),
        Field::Date(_) | Field::TimeMillis(_) | Field::TimeMicros(_) => Cell::Text(field.to_string()),
        // Null, the booleans and the integers are displayed as JSON writes them.
        _ => Cell::Json(field.to_string()),
    }
}

fn object(fields: impl Iterator<Item = (String, Cell)>) -> Cell {
    let mut json = Vec::new();
    let mut object = ObjectWriter::new(&mut json);
    for (name, cell) in fields {
        object.value(&name, cell.value());
    }
    object.end();
    Cell::Json(String::from_utf8_lossy(&json).into_owned())
}
