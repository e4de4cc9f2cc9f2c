//! Tables that a caller holds in memory. A column that is the whole text is read where it lies.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatchReader, StringViewArray};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType};

use super::arrow::MAX_BATCH_ROWS;
use super::arrow_cells::cells;
use super::columns::{find_id, text_column};
use super::output::Table;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::io::source::SourceOptions;
use crate::io::source::event::{Event, EventBuffer};
use crate::io::source::failures::FailureLog;
use crate::parallel::{self, Emit};
use crate::record::{Cell, ReadOptions, RowBatch, TextColumn};

impl TextColumn for StringViewArray {
    fn text(&self, row: usize) -> &str {
        if self.is_null(row) { "" } else { self.value(row) }
    }
}

pub(crate) fn read(
    name: &str,
    batches: impl RecordBatchReader,
    all_columns: bool,
    read_options: &ReadOptions,
    cx: &Context,
    sink: Emit<RowBatch>,
) -> Result<()> {
    let (mut options, mut log, mut file) = (SourceOptions::default(), FailureLog::new(read_options), Arc::from(name));
    options.follow(read_options);
    let names: Vec<_> = batches.schema().fields().iter().map(|field| field.name().clone()).collect();
    let id = find_id(&names, &options).map(|place| place.column);
    let borrowed = text_column(&names, &options)
        .filter(|&column| !batches.schema().field(column).data_type().is_nested() && id != Some(column));
    let failed = |column: usize| {
        let place = format!("{name}: column {:?}", names[column]);
        move |error: ArrowError| Error::bad_record(error.to_string()).at(place)
    };

    let (mut table, events) = with_events(|events| Table::new(name, &names, &options, events))?;
    log.rows(events, None, &mut file, cx);
    let mut number = 0;
    for batch in batches {
        let batch = batch.map_err(|error| Error::new(error.to_string()).at(name))?;
        let texts = borrowed.map(|column| as_strings(batch.column(column)).map_err(failed(column))).transpose()?;
        let bytes = texts.as_ref().map_or(0, StringViewArray::total_buffer_bytes_used);
        let step = (RowBatch::BYTES * batch.num_rows() / bytes.max(1)).min(MAX_BATCH_ROWS);
        for rows in parallel::ranges(0..batch.num_rows(), step) {
            let mut columns = Vec::new();
            for (column, array) in batch.columns().iter().enumerate() {
                let is_read =
                    borrowed != Some(column) && (all_columns || id == Some(column) || table.holds_text(column));
                let read = is_read
                    .then(|| cells(array.slice(rows.start, rows.len()), Default::default()).map_err(failed(column)));
                columns.push(read.transpose()?.unwrap_or_default().into_iter());
            }
            let ((), events) = with_events(|events| {
                rows.clone().try_for_each(|_| {
                    number += 1;
                    let row = columns.iter_mut().map(|cells| cells.next().unwrap_or(Cell::Text(String::new())));
                    table.push(Ok(row.collect()), format_args!("{name}: row {number}"), events)
                })
            })?;
            let texts = texts.as_ref().map(|texts| Box::new(texts.slice(rows.start, rows.len())) as _);
            sink(log.rows(events, texts, &mut file, cx))?;
        }
    }
    let ((), events) = with_events(|events| table.finish(events))?;
    log.rows(events, None, &mut file, cx);
    log.finish(read_options.skip_bad, cx)
}

fn with_events<T>(work: impl FnOnce(&mut EventBuffer) -> Result<T>) -> Result<(T, Vec<Event>)> {
    let mut all = Vec::new();
    let mut gather = |events| {
        all.extend(events);
        Ok(())
    };
    let mut events = EventBuffer::new(&mut gather);
    let result = work(&mut events)?;
    events.flush()?;
    Ok((result, all))
}

/// Views point into the buffers of a column of strings or bytes, whatever its layout.
fn as_strings(array: &ArrayRef) -> Result<StringViewArray, ArrowError> {
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    Ok(cast_with_options(array, &DataType::Utf8View, &strict)?.as_string_view().clone())
}
