//! One document: its id, its text, what earlier stages added, and the original under all that.

use std::borrow::Cow;

use serde::Deserialize;

use super::fields::{ID, TEXT};
use super::{FieldChoice, Fields, STAMP_FIELD};
use crate::error::{Error, Result};
use crate::jsonl::{Object, ObjectWriter, Record, Value};
use crate::recipe::Recipe;

/// The fields that stages write, and where a user's own fields of those names go meanwhile.
const MOVES: [(&str, &str); 2] = [("tokens", "tokens_orig"), ("ngrams", "ngrams_orig")];

/// What a record's `_retold` field says.
#[derive(Debug, Clone)]
pub(crate) struct Stamp {
    /// None for a record that no stage has touched.
    pub recipe: Option<Recipe>,
    pub fields: Fields,
    /// Which of [`MOVES`] were made.
    moved: Vec<(&'static str, &'static str)>,
}

impl Stamp {
    pub fn read(stamp: Option<Value>, choice: &FieldChoice) -> Result<Self> {
        #[derive(Deserialize)]
        struct Written {
            recipe: String,
            id_field: Option<String>,
            text_field: Option<String>,
            #[serde(default)]
            moved: Vec<String>,
        }
        let Some(stamp) = stamp else {
            return Ok(Self { recipe: None, fields: choice.over(Fields::default()), moved: Vec::new() });
        };
        let written: Written = serde_json::from_str(stamp.json())
            .map_err(|_| Error::bad_record(format!("\"{STAMP_FIELD}\" is not as normalise or ngrams writes it")))?;
        let carried = FieldChoice { id: written.id_field, text: written.text_field };
        Ok(Self {
            recipe: Some(written.recipe.parse()?),
            fields: choice.over(carried.over(Fields::default())),
            moved: MOVES.into_iter().filter(|(name, _)| written.moved.iter().any(|moved| moved == name)).collect(),
        })
    }
}

/// What a document's n-grams are to be made from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Content<'a> {
    Text,
    /// The array that the recipe has led to so far.
    Prepared(Recipe, Value<'a>),
}

pub(crate) struct Document<'a> {
    pub record: &'a Record<'a>,
    pub content: Content<'a>,
    stamp: &'a Stamp,
    id: Option<Value<'a>>,
    /// A string, or null.
    text: Option<Value<'a>>,
}

impl<'a> Document<'a> {
    pub fn new(record: &'a Record<'a>, stamp: &'a Stamp) -> Result<Self> {
        let (object, fields) = (&record.object, &stamp.fields);
        let id = object.find(&fields.id).filter(|id| !id.is_null());
        if let Some(id) = id.filter(|id| !id.is_string() && !id.is_number()) {
            return Err(wrong_type(&fields.id, id, "a string or a number"));
        }
        let text = text_field(object, fields)?;
        if text.is_none() && super::Pair::is_pair(object, fields) {
            return Err(Error::new("this is a pair, not a document; pairs go to align or render-diff"));
        }
        Ok(Self { record, content: content(object, stamp)?, stamp, id, text })
    }

    /// Reads a record again that was put aside as `line`, and hands it to `then`.
    pub fn reread<T>(
        line: &[u8],
        position: u64,
        choice: &FieldChoice,
        then: impl FnOnce(&Document) -> Result<T>,
    ) -> Result<T> {
        let line = str::from_utf8(line).map_err(|_| Error::new("a stored record is not UTF-8"))?;
        let record = Record { object: Object::parse(line)?, line, position, file: "", line_number: 0, offset: None };
        then(&Document::new(&record, &Stamp::read(record.object.get(STAMP_FIELD), choice)?)?)
    }

    pub fn fields(&self) -> &'a Fields {
        &self.stamp.fields
    }

    /// The id as JSON: as it was written, or else the record's position.
    pub fn id(&self) -> Cow<'a, str> {
        self.id.map_or_else(|| self.record.position.to_string().into(), |id| id.json().into())
    }

    /// Empty if the record has none. `buffer` is for a text with escapes.
    pub fn text<'b>(&'b self, buffer: &'b mut String) -> &'b str {
        self.text.filter(|text| !text.is_null()).map_or("", |text| text.text(buffer))
    }

    /// Like [`text`](Self::text), for a caller that wants the words and not their places.
    pub fn spaced_text<'b>(&'b self, buffer: &'b mut String) -> &'b str {
        self.text.filter(|text| !text.is_null()).map_or("", |text| text.spaced_text(buffer))
    }

    /// The text field as it stands: a string, null, or absent.
    pub(super) fn text_field(&self) -> Option<Value<'a>> {
        self.text
    }

    /// Appends the record as it was before any stage, with its id and without a line feed.
    pub fn write_original(&self, out: &mut Vec<u8>) {
        let moves_back: Vec<_> = self.stamp.moved.iter().map(|&(name, moved)| (moved, name)).collect();
        self.write_fields(&mut ObjectWriter::new(out), &moves_back).end();
    }

    /// Appends the record as the stage of `recipe` writes it. `items` appends the array's items,
    /// each with a comma after it.
    pub fn write_stage(
        &self,
        recipe: Recipe,
        out: &mut Vec<u8>,
        items: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let moves = if self.stamp.recipe.is_none() { self.moves_needed()? } else { Vec::new() };
        let start = out.len();
        let mut writer = ObjectWriter::new(out);
        self.write_fields(&mut writer, &moves);
        let array = writer.field(array_field(recipe));
        array.push(b'[');
        if let Err(error) = items(array) {
            array.truncate(start);
            return Err(error);
        }
        array.pop_if(|last| *last == b',');
        array.push(b']');
        let mut stamp = ObjectWriter::new(writer.field(STAMP_FIELD));
        stamp.value("recipe", &format_args!("{recipe}"));
        let fields = self.fields();
        for (name, field, default) in [("id_field", &fields.id, ID), ("text_field", &fields.text, TEXT)] {
            if field != default {
                stamp.value(name, field);
            }
        }
        let moved: Vec<_> = moves.iter().chain(&self.stamp.moved).map(|(name, _)| name).collect();
        if !moved.is_empty() {
            stamp.value("moved", &moved);
        }
        stamp.end();
        writer.end_line();
        Ok(())
    }

    fn moves_needed(&self) -> Result<Vec<(&'static str, &'static str)>> {
        let has = |name| self.record.object.get(name).is_some();
        let moves: Vec<_> = MOVES.into_iter().filter(|(name, _)| has(name)).collect();
        match moves.iter().find(|(_, moved)| has(moved)) {
            Some((name, moved)) => Err(Error::bad_record(format!(
                "the record's own \"{name}\" must move to \"{moved}\", which is taken; rename one of them"
            ))),
            None => Ok(moves),
        }
    }

    /// Writes the record's fields with some renamed, and its id if it has none.
    pub fn write_with_id<'w, 'o>(
        &self,
        writer: &'w mut ObjectWriter<'o>,
        renames: &[(&str, &str)],
    ) -> &'w mut ObjectWriter<'o> {
        self.write_except(writer, Vec::new(), renames)
    }

    /// The same, without the fields that stages added.
    fn write_fields<'w, 'o>(
        &self,
        writer: &'w mut ObjectWriter<'o>,
        renames: &[(&str, &str)],
    ) -> &'w mut ObjectWriter<'o> {
        let added = self.stamp.recipe.map_or(Vec::new(), |recipe| vec![STAMP_FIELD, array_field(recipe)]);
        self.write_except(writer, added, renames)
    }

    fn write_except<'w, 'o>(
        &self,
        writer: &'w mut ObjectWriter<'o>,
        mut left_out: Vec<&'a str>,
        renames: &[(&str, &str)],
    ) -> &'w mut ObjectWriter<'o> {
        if self.id.is_none() {
            writer.value(&self.fields().id, &self.record.position);
            left_out.push(&self.fields().id);
        }
        writer.copy_renamed(&self.record.object, &left_out, renames)
    }
}

fn array_field(recipe: Recipe) -> &'static str {
    if matches!(recipe, Recipe::Tokens(_)) { "tokens" } else { "ngrams" }
}

pub(super) fn content<'a>(object: &Object<'a>, stamp: &Stamp) -> Result<Content<'a>> {
    let recipe = stamp.recipe.unwrap_or(Recipe::Features);
    let name = array_field(recipe);
    match object.get(name) {
        Some(_) if stamp.recipe.is_none() && object.find(&stamp.fields.text).is_some_and(|text| !text.is_null()) => {
            Ok(Content::Text)
        }
        Some(array) if array.is_array() => Ok(Content::Prepared(recipe, array)),
        _ if stamp.recipe.is_none() => Ok(Content::Text),
        Some(other) => Err(wrong_type(name, other, "an array")),
        None => {
            Err(Error::bad_record(format!("\"{name}\" is missing, though \"{STAMP_FIELD}\" says that it was made")))
        }
    }
}

pub(super) fn text_field<'a>(object: &Object<'a>, fields: &Fields) -> Result<Option<Value<'a>>> {
    match object.find(&fields.text) {
        Some(text) if !text.is_string() && !text.is_null() => Err(wrong_type(&fields.text, text, "a string")),
        text => Ok(text),
    }
}

fn wrong_type(field: &str, found: Value, expected: &str) -> Error {
    Error::bad_record(format!("\"{field}\" is {}, not {expected}", found.describe()))
}
