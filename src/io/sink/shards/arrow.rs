//! Copies the kept rows of an Arrow file, and the files that make Arrow shards a saved Hugging Face dataset.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchReader, StringArray, UInt32Array};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{DataType, SchemaRef};

use super::metadata::{AddedColumns, with_field};
use super::rows::{AnyResult, Copier, KeptRow, TableSettings};
use crate::io::source::{ArrowFile, text_columns};
use crate::jsonl::Value;
use crate::record::InputFile;
use crate::sys::AtomicFolder;

enum Writer {
    File(FileWriter<BufWriter<File>>),
    Stream(StreamWriter<BufWriter<File>>),
}

pub(super) struct ArrowCopier {
    batches: Box<dyn RecordBatchReader + Send>,
    batch: Option<RecordBatch>,
    writer: Writer,
    schema: SchemaRef,
    text_columns: Vec<usize>,
    added: AddedColumns,
}

impl ArrowCopier {
    pub fn open(input: &Path, output: File, settings: &TableSettings) -> AnyResult<Box<dyn Copier>> {
        let ArrowFile { batches, is_stream } = ArrowFile::open(input)?;
        let original = batches.schema();
        let names: Vec<_> = original.fields().iter().map(|field| field.name()).collect();
        let added = AddedColumns::new(original.metadata().get("pandas").map(|note| &**note), &names, settings.annotate);
        let (schema, text_columns) =
            (Arc::new(added.schema(&original)), text_columns(&names, settings.text_fields.as_deref()));
        let writer = match is_stream {
            true => Writer::Stream(StreamWriter::try_new_buffered(output, &schema)?),
            false => Writer::File(FileWriter::try_new_buffered(output, &schema)?),
        };
        Ok(Box::new(Self { batches, batch: None, writer, schema, text_columns, added }))
    }
}

impl Copier for ArrowCopier {
    fn next_group(&mut self) -> AnyResult<Option<u64>> {
        self.batch = self.batches.next().transpose()?;
        Ok(self.batch.as_ref().map(|batch| batch.num_rows() as u64))
    }

    fn copy(&mut self, rows: &mut [KeptRow], first: u64) -> AnyResult<()> {
        let (batch, indices) =
            (self.batch.as_ref().ok_or("no batch is open")?, UInt32Array::from_iter(rows.iter().map(|row| row.index)));
        let mut columns = arrow_select::take::take_arrays(batch.columns(), &indices, None)?;
        for &at in &self.text_columns {
            if columns[at].data_type().is_string() && rows.iter().any(KeptRow::has_cuts) {
                let old = arrow_cast::cast(&columns[at], &DataType::Utf8)?;
                let cut = |(old, row): (Option<&str>, &mut KeptRow)| {
                    old.map(|old| row.cut(old.as_bytes()).unwrap_or(old.into()))
                };
                let new: StringArray = old.as_string::<i32>().iter().zip(&mut *rows).map(cut).collect();
                columns[at] = arrow_cast::cast(&new, columns[at].data_type())?;
            }
        }
        if let Some(index) = &self.added.index {
            columns.push(Arc::new(Int64Array::from_iter(
                rows.iter().map(|row| index.label(first + u64::from(row.index))),
            )));
        }
        if self.added.annotate {
            columns.push(Arc::new(rows.iter().map(|row| row.cluster).collect::<Int64Array>()) as ArrayRef);
            columns.push(Arc::new(rows.iter().map(|row| row.duplicate_of.as_deref()).collect::<StringArray>()));
        }
        let batch = RecordBatch::try_new(self.schema.clone(), columns)?;
        Ok(match &mut self.writer {
            Writer::File(writer) => writer.write(&batch),
            Writer::Stream(writer) => writer.write(&batch),
        }?)
    }

    fn finish(self: Box<Self>) -> AnyResult<()> {
        let mut file = match self.writer {
            Writer::File(writer) => writer.into_inner(),
            Writer::Stream(writer) => writer.into_inner(),
        }?;
        Ok(file.flush()?)
    }
}

/// Copies the files that `datasets.load_from_disk` needs beside these Arrow `shards`, and in the folder above them.
pub(super) fn copy_dataset_files<'a>(
    shards: impl Iterator<Item = &'a InputFile>,
    folder: &AtomicFolder,
    annotate: bool,
) -> io::Result<()> {
    let mut files = BTreeMap::new();
    for InputFile { path, name, .. } in shards {
        for (level, file) in [(1, "state.json"), (1, "dataset_info.json"), (2, "dataset_dict.json")] {
            let places = name.ancestors().zip(path.ancestors()).nth(level);
            files.extend(places.map(|(name, path)| (name.join(file), path.join(file))));
        }
    }
    for (name, path) in files.into_iter().filter(|(_, path)| path.is_file()) {
        let old = fs::read_to_string(path)?;
        // `datasets` takes equal fingerprints for equal rows, and would reuse what it had cached for the input.
        let new_fingerprint = |_: Value| Some(format!("\"{:016x}\"", xxhash_rust::xxh3::xxh3_64(old.as_bytes())));
        let new = with_field(&old, "_fingerprint", new_fingerprint)
            .or_else(|| AddedColumns { index: None, annotate }.dataset_info(&old).filter(|_| annotate));
        folder.create_file(&name)?.write_all(new.as_ref().unwrap_or(&old).as_bytes())?;
    }
    Ok(())
}
