//! Keeps the notes that Arrow, pandas, Spark and Hugging Face make of a table's columns true when columns are added.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use serde_json::json;

use super::super::annotation::MOVES;
use crate::jsonl::{Object, ObjectWriter, Value};

const SPARK_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";

/// The columns that an output shard has and its input lacks.
#[derive(Clone)]
pub(super) struct AddedColumns {
    pub index: Option<RangeIndex>,
    /// Whether the columns of `--annotate` follow.
    pub annotate: bool,
}

/// A named index that pandas has saved as only a range. Once rows are dropped, it needs a column.
#[derive(Clone, serde::Deserialize)]
pub(super) struct RangeIndex {
    pub name: String,
    start: i64,
    step: i64,
}

impl RangeIndex {
    pub fn label(&self, row: u64) -> i64 {
        self.start.wrapping_add(self.step.wrapping_mul(row as i64))
    }
}

impl AddedColumns {
    /// `pandas` is the input's note of that name, and `names` are its columns.
    pub fn new(pandas: Option<&str>, names: &[impl AsRef<str>], annotate: bool) -> Self {
        let indexes = pandas.and_then(|json| Object::parse(json).ok()?.get("index_columns"));
        let index = indexes.and_then(|indexes| serde_json::from_str::<[RangeIndex; 1]>(&indexes.json()).ok());
        let is_free = |index: &RangeIndex| names.iter().all(|name| name.as_ref() != index.name);
        Self { index: index.map(|[index]| index).filter(is_free), annotate }
    }

    /// Each is of 64-bit integers or of strings, and may be null.
    pub fn fields(&self) -> Vec<Field> {
        let index = self.index.iter().map(|index| (&*index.name, DataType::Int64));
        let verdict =
            [(MOVES[0].0, DataType::Int64), (MOVES[1].0, DataType::Utf8)].into_iter().filter(|_| self.annotate);
        index.chain(verdict).map(|(name, kind)| Field::new(name, kind, true)).collect()
    }

    /// The name in the output of a column of the input.
    pub fn renamed<'a>(&self, name: &'a str) -> &'a str {
        MOVES.iter().find(|(old, _)| self.annotate && *old == name).map_or(name, |(_, new)| new)
    }

    pub fn schema(&self, input: &Schema) -> Schema {
        let own = input.fields().iter().map(|field| Field::clone(field).with_name(self.renamed(field.name())));
        let notes = input.metadata().iter().map(|(key, note)| (key.to_string(), self.note(key, note)));
        let fields: Vec<_> = own.chain(self.fields()).map(Arc::new).collect();
        Schema::new(fields).with_metadata(notes.collect::<HashMap<_, _>>())
    }

    /// The output's version of the input's `note`, which has this `key`.
    pub fn note(&self, key: &str, note: &str) -> String {
        let edited = match key {
            _ if self.fields().is_empty() => None,
            "huggingface" => with_field(note, "info", |info| self.dataset_info(&info.json())),
            SPARK_KEY => self.listed(note, "fields", |name, is_text| {
                json!({"name": name, "type": if is_text { "string" } else { "long" }, "nullable": true, "metadata": {}})
            }),
            "pandas" => self.pandas(note),
            _ => None,
        };
        edited.unwrap_or_else(|| note.to_owned())
    }

    /// Hugging Face's description of a dataset, with the new columns among its features.
    pub fn dataset_info(&self, info: &str) -> Option<String> {
        with_field(info, "features", |features| {
            let mut json = Vec::new();
            let mut writer = ObjectWriter::new(&mut json);
            features.as_object()?.members().iter().for_each(|own| _ = writer.value(self.renamed(&own.name), own.value));
            for field in self.fields() {
                let kind = if field.data_type() == &DataType::Utf8 { "string" } else { "int64" };
                writer.serialize(field.name(), &json!({"dtype": kind, "_type": "Value"}));
            }
            writer.end();
            String::from_utf8(json).ok()
        })
    }

    fn pandas(&self, note: &str) -> Option<String> {
        let note = self.listed(note, "columns", |name, is_text| {
            let (pandas, numpy) = if is_text { ("unicode", "object") } else { ("int64", "int64") };
            json!({"name": name, "field_name": name, "pandas_type": pandas, "numpy_type": numpy, "metadata": null})
        })?;
        match &self.index {
            Some(index) => with_field(&note, "index_columns", |_| Some(json!([index.name]).to_string())),
            None => Some(note),
        }
    }

    /// Edits a note whose field `list` has an object for each column. `describe` makes the object for a new column,
    /// given its name and whether it holds text.
    fn listed(&self, note: &str, list: &str, describe: impl Fn(&str, bool) -> serde_json::Value) -> Option<String> {
        let rename = |column: String, key| {
            with_field(&column, key, |name| name.is_string().then(|| json!(self.renamed(&name.to_text())).to_string()))
                .unwrap_or(column)
        };
        with_field(note, list, |columns| {
            let own =
                columns.items().map(|column| ["name", "field_name"].into_iter().fold(column.json().into(), rename));
            let new =
                self.fields().into_iter().map(|field| describe(field.name(), field.data_type() == &DataType::Utf8));
            Some(format!("[{}]", own.chain(new.map(|column| column.to_string())).collect::<Vec<_>>().join(",")))
        })
    }
}

/// A JSON object with the value of one field replaced by the JSON that `edit` makes of it. The order of fields stays,
/// since it is that of a struct's columns.
pub(super) fn with_field(object: &str, name: &str, edit: impl FnOnce(Value) -> Option<String>) -> Option<String> {
    let (object, mut json) = (Object::parse(object).ok()?, Vec::new());
    let (new, mut writer) = (edit(object.get(name)?)?, ObjectWriter::new(&mut json));
    for member in object.members() {
        writer.value(&member.name, if member.name == name { Value::Json(&new) } else { member.value });
    }
    writer.end();
    String::from_utf8(json).ok()
}
