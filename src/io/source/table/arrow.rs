//! Arrow files, in the stream format that Hugging Face `datasets` saves and in the file format (Feather).

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatchReader};
use arrow_cast::cast;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_json::writer::{EncoderOptions, make_encoder};
use arrow_schema::{ArrowError, DataType, Field};

use super::output::Table;
use crate::error::{Error, Result};
use crate::io::source::event::EventBuffer;
use crate::io::source::open::OpenSource;
use crate::io::source::{SourceOptions, bounded};
use crate::parallel;
use crate::record::Cell;

/// How many rows of a batch are turned into cells at a time.
pub(super) const MAX_BATCH_ROWS: usize = 512;

pub(crate) struct ArrowFile {
    pub batches: Box<dyn RecordBatchReader + Send>,
    pub is_stream: bool,
}

impl ArrowFile {
    pub fn open(path: &Path) -> Result<Self, ArrowError> {
        let (mut file, mut start) = (File::open(path)?, [0; 6]);
        file.read_exact(&mut start).and_then(|()| file.rewind())?;
        Ok(match &start {
            b"ARROW1" => Self { batches: Box::new(FileReader::try_new_buffered(file, None)?), is_stream: false },
            _ => Self { batches: Box::new(StreamReader::try_new_buffered(file, None)?), is_stream: true },
        })
    }
}

pub(in crate::io::source) fn read(
    mut opened: OpenSource,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let (on_disk, name) = (opened.on_disk()?, &opened.name);
    let failed = |error: ArrowError| Error::new(format!("this Arrow file cannot be read: {error}")).at(name);
    let batches = ArrowFile::open(on_disk.path()).map_err(failed)?.batches;
    let names: Vec<_> = batches.schema().fields().iter().map(|field| field.name().clone()).collect();
    let (mut table, mut number) = (Table::new(name, &names, options, events)?, 0);
    for batch in batches {
        let batch = batch.map_err(failed)?;
        for rows in parallel::ranges(0..batch.num_rows(), MAX_BATCH_ROWS) {
            let columns =
                batch.columns().iter().map(|array| Ok(cells(array.slice(rows.start, rows.len()))?.into_iter()));
            let mut columns: Vec<_> = columns.collect::<Result<_, _>>().map_err(failed)?;
            for _ in rows {
                let row: Vec<Cell> = columns.iter_mut().filter_map(Iterator::next).collect();
                let fits = row.iter().map(|cell| cell.as_str().len()).sum::<usize>() <= options.max_size;
                let row = if fits { Ok(row) } else { Err(bounded::too_large(options.max_size)) };
                number += 1;
                table.push(row, format_args!("{name}: row {number}"), events)?;
            }
        }
    }
    table.finish(events)
}

pub(super) fn cells(array: ArrayRef) -> Result<Vec<Cell>, ArrowError> {
    let array = match array.data_type() {
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => {
            let bytes = cast(&array, &DataType::BinaryView)?;
            return Ok(bytes
                .as_binary_view()
                .iter()
                .map(|cell| cell.map_or_else(Cell::null, Cell::of_bytes))
                .collect());
        }
        // The moments are UTC already, and named zones would need their database.
        DataType::Timestamp(unit, Some(_)) => cast(&array, &DataType::Timestamp(*unit, Some("+00:00".into())))?,
        _ => array,
    };
    let field = Arc::new(Field::new("", array.data_type().clone(), true));
    let options = EncoderOptions::default().with_explicit_nulls(true);
    let mut encoder = make_encoder(&field, &array, &options)?;
    let cell = |row| {
        if encoder.is_null(row) {
            return Cell::null();
        }
        let mut json = Vec::new();
        encoder.encode(row, &mut json);
        serde_json::from_slice(&json)
            .map_or_else(|_| Cell::Json(String::from_utf8_lossy(&json).into_owned()), Cell::Text)
    };
    Ok((0..array.len()).map(cell).collect())
}
