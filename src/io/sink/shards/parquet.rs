//! Copies the kept rows of a Parquet file column by column, as physical values and levels.
//!
//! No value is interpreted, so the schema, the metadata and every type come back as their writer made them. A trip
//! through Arrow's types would wrap INT96 timestamps outside 1677 to 2262, and lose UUID, JSON and an interval's months.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ArrowSchemaConverter, encode_arrow_schema};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::{ColumnDescriptor, Type, TypePtr};

use super::categories::CategoryChunk;
use super::metadata::AddedColumns;
use super::rows::{AnyResult, Copier, KeptRow, TableSettings};
use crate::io::source::text_columns;

/// The most rows of one column that are decoded at a time.
const MAX_BATCH_ROWS: usize = 1024;
/// About the most bytes of one column that are decoded at a time.
const BATCH_BYTES: usize = 8 << 20;

type GroupWriter<'a> = SerializedRowGroupWriter<'a, File>;

pub(super) struct ParquetCopier {
    reader: SerializedFileReader<File>,
    writer: SerializedFileWriter<File>,
    /// The number of row groups that have been reached.
    groups: usize,
    /// Top-level columns, by their numbers.
    text_columns: Vec<usize>,
    categorical_columns: Vec<usize>,
    added: AddedColumns,
}

impl ParquetCopier {
    pub fn open(input: &Path, output: File, settings: &TableSettings) -> AnyResult<Box<dyn Copier>> {
        let reader = SerializedFileReader::new(File::open(input)?)?;
        let (file, first_group) = (reader.metadata().file_metadata(), reader.metadata().row_groups().first());
        let notes = file.key_value_metadata().map_or(&[][..], Vec::as_slice);
        let note = |key: &str| notes.iter().find(|note| note.key == key)?.value.as_deref();
        let names: Vec<_> = file.schema().get_fields().iter().map(|field| field.name()).collect();
        let added = AddedColumns::new(note("pandas"), &names, settings.annotate);
        let arrow_schema = note(ARROW_SCHEMA_META_KEY)
            .and_then(|text| arrow_ipc::convert::try_schema_from_ipc_buffer(&BASE64_STANDARD.decode(text).ok()?).ok());
        let edit = |KeyValue { key, value }: &KeyValue| match &**key {
            _ if added.fields().is_empty() => Some(KeyValue::new(key.clone(), value.clone())),
            ARROW_SCHEMA_META_KEY => {
                Some(KeyValue::new(key.clone(), encode_arrow_schema(&added.schema(arrow_schema.as_ref()?))))
            }
            _ => Some(KeyValue::new(key.clone(), value.as_ref().map(|value| added.note(key, value)))),
        };
        let mut properties = WriterProperties::builder()
            .set_key_value_metadata(file.key_value_metadata().map(|notes| notes.iter().filter_map(edit).collect()))
            .set_sorting_columns(first_group.and_then(|group| group.sorting_columns().cloned()))
            // A categorical column has no page index, and readers expect one of all columns or of none.
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        for column in first_group.iter().flat_map(|group| group.columns()) {
            properties = properties.set_compression(column.compression());
            properties = properties.set_column_compression(column.column_path().clone(), column.compression());
        }
        let is_categorical = |&at: &usize| {
            let field = arrow_schema.as_ref().and_then(|schema| schema.fields().get(at));
            field.is_some_and(|field| matches!(field.data_type(), arrow_schema::DataType::Dictionary(..)))
        };
        let categorical_columns = (0..names.len()).filter(is_categorical).collect();
        let text_columns = text_columns(&names, settings.text_fields.as_deref());
        let writer =
            SerializedFileWriter::new(output, with_columns(file.schema(), &added)?, properties.build().into())?;
        Ok(Box::new(Self { reader, writer, groups: 0, text_columns, categorical_columns, added }))
    }
}

impl Copier for ParquetCopier {
    fn next_group(&mut self) -> AnyResult<Option<u64>> {
        self.groups += 1;
        Ok(self.reader.metadata().row_groups().get(self.groups - 1).map(|group| group.num_rows() as u64))
    }

    fn copy(&mut self, rows: &mut [KeptRow], first: u64) -> AnyResult<()> {
        let (input, schema) = (self.reader.get_row_group(self.groups - 1)?, self.writer.schema_descr().clone());
        let mut output = self.writer.next_row_group()?;
        for (leaf, chunk) in input.metadata().columns().iter().enumerate() {
            let (column, root) = (schema.column(leaf), schema.get_column_root_idx(leaf));
            let row_bytes = (chunk.uncompressed_size() / input.metadata().num_rows().max(1)).max(1) as usize;
            let source = KeptValues {
                column: &column,
                rows: &mut *rows,
                batch_rows: (BATCH_BYTES / row_bytes).clamp(1, MAX_BATCH_ROWS),
            };
            let is_text = self.text_columns.contains(&root);
            let cut = |row: &mut KeptRow, value: &mut ByteArray| {
                if let Some(left) = is_text.then(|| row.cut(value.data())).flatten() {
                    *value = left.into_bytes().into();
                }
            };
            match input.get_column_reader(leaf)? {
                ColumnReader::ByteArrayColumnReader(reader)
                    if self.categorical_columns.contains(&root) && column.max_rep_level() == 0 =>
                {
                    let mut categories = CategoryChunk::new(&mut *input.get_column_page_reader(leaf)?, column.clone())?;
                    source.for_each_batch(reader, cut, |batch| categories.push(&batch.values, &batch.definitions))?;
                    categories.write(&mut output)
                }
                ColumnReader::ByteArrayColumnReader(reader) => source.copy(reader, cut, &mut output),
                ColumnReader::BoolColumnReader(reader) => source.copy(reader, |_, _| (), &mut output),
                ColumnReader::Int32ColumnReader(reader) => source.copy(reader, |_, _| (), &mut output),
                ColumnReader::Int64ColumnReader(reader) => source.copy(reader, |_, _| (), &mut output),
                ColumnReader::Int96ColumnReader(reader) => source.copy(reader, |_, _| (), &mut output),
                ColumnReader::FloatColumnReader(reader) => source.copy(reader, |_, _| (), &mut output),
                ColumnReader::DoubleColumnReader(reader) => source.copy(reader, |_, _| (), &mut output),
                ColumnReader::FixedLenByteArrayColumnReader(reader) => source.copy(reader, |_, _| (), &mut output),
            }?;
        }
        if let Some(index) = &self.added.index {
            write_optional::<Int64Type>(rows, |row| Some(index.label(first + u64::from(row.index))), &mut output)?;
        }
        if self.added.annotate {
            write_optional::<Int64Type>(rows, |row| row.cluster, &mut output)?;
            write_optional::<ByteArrayType>(rows, |row| row.duplicate_of.as_deref().map(Into::into), &mut output)?;
        }
        Ok(output.close().map(drop)?)
    }

    fn finish(self: Box<Self>) -> AnyResult<()> {
        Ok(self.writer.close().map(drop)?)
    }
}

/// Consecutive entries of a column. Each entry has its levels, and only an entry that is not null has a value.
/// A column that cannot be null has no definition levels, and a column outside any list has no repetition levels.
#[derive(Default)]
struct Entries<T> {
    values: Vec<T>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

/// The entries of one column chunk that belong to the kept rows.
struct KeptValues<'a> {
    column: &'a ColumnDescriptor,
    rows: &'a mut [KeptRow],
    batch_rows: usize,
}

impl KeptValues<'_> {
    /// Writes them as the next column of `output`. `edit` may change each value.
    fn copy<T: DataType>(
        self,
        reader: ColumnReaderImpl<T>,
        edit: impl Fn(&mut KeptRow, &mut T::T),
        output: &mut GroupWriter,
    ) -> AnyResult<()> {
        let mut writer = output.next_column()?.ok_or("the schema has too few columns")?;
        self.for_each_batch(reader, edit, |Entries { values, definitions, repetitions }| {
            let [definitions, repetitions] =
                [definitions, repetitions].map(|levels| Some(&levels[..]).filter(|levels| !levels.is_empty()));
            Ok(writer.typed::<T>().write_batch(values, definitions, repetitions).map(drop)?)
        })?;
        Ok(writer.close()?)
    }

    fn for_each_batch<T: DataType>(
        self,
        mut reader: ColumnReaderImpl<T>,
        edit: impl Fn(&mut KeptRow, &mut T::T),
        mut each: impl FnMut(&Entries<T::T>) -> AnyResult<()>,
    ) -> AnyResult<()> {
        let (mut wanted, mut rows_started) = (self.rows.iter_mut().peekable(), 0);
        while wanted.peek().is_some() {
            let (mut read, mut kept, mut row) = (Entries::default(), Entries::default(), None);
            let (_, _, entries) = reader.read_records(
                self.batch_rows,
                Some(&mut read.definitions),
                Some(&mut read.repetitions),
                &mut read.values,
            )?;
            if entries == 0 {
                return Err("a column of its input has too few rows".into());
            }
            let mut values = read.values.into_iter();
            for entry in 0..entries {
                let (definition, repetition) = (read.definitions.get(entry), read.repetitions.get(entry));
                if repetition.is_none_or(|&level| level == 0) {
                    row = wanted.next_if(|row| row.index == rows_started);
                    rows_started += 1;
                }
                let value = definition
                    .is_none_or(|&level| level == self.column.max_def_level())
                    .then(|| values.next())
                    .flatten();
                let Some(row) = &mut row else { continue };
                if let Some(mut value) = value {
                    edit(row, &mut value);
                    kept.values.push(value);
                }
                kept.definitions.extend(definition);
                kept.repetitions.extend(repetition);
            }
            if !kept.values.is_empty() || !kept.definitions.is_empty() {
                each(&kept)?;
            }
        }
        Ok(())
    }
}

/// Writes a new top-level column, in which a value may be null.
fn write_optional<T: DataType>(
    rows: &[KeptRow],
    value_of: impl Fn(&KeptRow) -> Option<T::T>,
    output: &mut GroupWriter,
) -> AnyResult<()> {
    let values: Vec<_> = rows.iter().map(value_of).collect();
    let definitions: Vec<_> = values.iter().map(|value| i16::from(value.is_some())).collect();
    let mut writer = output.next_column()?.ok_or("the schema has too few columns")?;
    writer.typed::<T>().write_batch(&Vec::from_iter(values.into_iter().flatten()), Some(&definitions), None)?;
    Ok(writer.close()?)
}

/// The `root` of a schema with the `added` columns at its end.
fn with_columns(root: &Type, added: &AddedColumns) -> AnyResult<TypePtr> {
    let new = ArrowSchemaConverter::new().convert(&arrow_schema::Schema::new(added.fields()))?;
    let own = root.get_fields().iter().map(|column| renamed(column, added.renamed(column.name())));
    let fields = own.chain(new.root_schema().get_fields().iter().cloned().map(Ok)).collect::<AnyResult<_>>()?;
    Ok(Arc::new(Type::GroupType { basic_info: root.get_basic_info().clone(), fields }))
}

fn renamed(column: &TypePtr, name: &str) -> AnyResult<TypePtr> {
    let info = column.get_basic_info();
    let (logical, id) = (info.logical_type_ref().cloned(), info.has_id().then(|| info.id()));
    Ok(Arc::new(match **column {
        _ if name == column.name() => return Ok(column.clone()),
        Type::PrimitiveType { physical_type, type_length, scale, precision, .. } => {
            let builder = Type::primitive_type_builder(name, physical_type).with_repetition(info.repetition());
            let builder = builder.with_length(type_length).with_scale(scale).with_precision(precision).with_id(id);
            builder.with_converted_type(info.converted_type()).with_logical_type(logical).build()?
        }
        Type::GroupType { ref fields, .. } => {
            let builder = Type::group_type_builder(name).with_repetition(info.repetition()).with_fields(fields.clone());
            builder.with_id(id).with_converted_type(info.converted_type()).with_logical_type(logical).build()?
        }
    }))
}
