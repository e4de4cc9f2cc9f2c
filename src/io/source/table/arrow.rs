//! Arrow files, in the stream format that Hugging Face `datasets` saves and in the file format (Feather).

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use arrow_array::RecordBatchReader;
use arrow_array::cast::AsArray;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;

use super::arrow_cells::{FixedBytes, cells};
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
    let batches = ArrowFile::open(&on_disk.path).map_err(failed)?.batches;
    read_batches(&opened, batches, &[], failed, options, events)
}

/// Reads the rows of a Parquet or Arrow file. `fixed_bytes` has an entry for each column, or none.
pub(super) fn read_batches(
    OpenSource { name, charset, .. }: &OpenSource,
    batches: impl RecordBatchReader,
    fixed_bytes: &[FixedBytes],
    failed: impl Fn(ArrowError) -> Error,
    options: &SourceOptions,
    events: &mut EventBuffer<'_>,
) -> Result<()> {
    let names: Vec<_> = batches.schema().fields().iter().map(|field| field.name().clone()).collect();
    let (mut table, mut number) = (Table::new(name, &names, options, events)?, 0);
    for batch in batches {
        let batch = batch.map_err(&failed)?;
        for rows in parallel::ranges(0..batch.num_rows(), MAX_BATCH_ROWS) {
            let mut columns = Vec::new();
            for (at, array) in batch.slice(rows.start, rows.len()).columns().iter().enumerate() {
                let column = match array.as_binary_opt::<i32>().filter(|_| table.holds_text(at)) {
                    Some(texts) => {
                        texts.iter().map(|text| charset.decode(text.unwrap_or_default()).map(Cell::Text)).collect()
                    }
                    None => cells(array.clone(), fixed_bytes.get(at).copied().unwrap_or_default()).map_err(&failed),
                };
                columns.push(column?.into_iter());
            }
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
