//! The one document type, whatever format it was read from.

use std::borrow::Cow;
use std::ops::Range;

use super::fields::{ID, TEXT};
use super::layout::{Layout, find_loosely, for_each_message_text};
use super::parts::{JoinedText, PARTS_FIELD, split_by_lengths};
use super::stamp::{MOVES, Rename};
use super::{FieldChoice, Fields, STAMP_FIELD, Stamp, is_pair};
use crate::analysis::recipe::Recipe;
use crate::error::{Error, Result};
use crate::jsonl::{Object, ObjectWriter, Record, Value};

/// Starts a packed row. No UTF-8 has this byte.
const PACKED_ROW: u8 = 0xff;

/// What a document's n-grams are to be made from.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Content<'a> {
    Text,
    /// The array that the recipe has led to so far.
    Prepared(Recipe, Value<'a>),
}

/// A document: its id, its text and its other fields, borrowed from the input.
#[derive(Clone)]
pub struct Document<'a> {
    pub(crate) record: Record<'a>,
    pub(crate) content: Content<'a>,
    stamp: Cow<'a, Stamp>,
    /// The id that the record has itself. None if it is missing or null.
    pub(crate) given_id: Option<Value<'a>>,
    text: Text<'a>,
    /// A bit for each path of [`Fields::text`] that leads to a string or a null.
    pub(crate) text_fields_found: u64,
    /// Present if the record has no `text`, and its text comes from a usual layout.
    pub(crate) layout: Option<Layout>,
}

#[derive(Clone)]
enum Text<'a> {
    Missing,
    /// A string, where it stands in the record.
    Field(Value<'a>),
    /// A string that was joined before this run, and the bytes of its parts.
    Split(Value<'a>, Vec<Range<usize>>),
    /// The strings of several places.
    Joined(JoinedText),
}

impl<'a> Text<'a> {
    /// Adds the next string of a record. A lone string is not copied.
    fn push(&mut self, value: Value<'a>) {
        if let Self::Field(first) = self {
            let mut joined = JoinedText::default();
            joined.push(&first.to_text());
            *self = Self::Joined(joined);
        }
        match self {
            Self::Joined(joined) => joined.push(&value.to_text()),
            _ => *self = Self::Field(value),
        }
    }
}

impl<'a> Document<'a> {
    /// The id, a numeric one as its digits. Without one it is the position in the input, from 1.
    pub fn id(&self) -> Cow<'a, str> {
        self.id_value().to_text()
    }

    /// Empty if the record has none.
    pub fn text(&self) -> Cow<'a, str> {
        match &self.text {
            Text::Missing => "".into(),
            Text::Field(string) | Text::Split(string, _) => string.to_text(),
            Text::Joined(joined) => joined.text.clone().into(),
        }
    }

    /// A field by its name or dotted path: a string's content, or anything else as JSON.
    pub fn field(&self, path: &str) -> Option<Cow<'a, str>> {
        self.record.object.find(path).map(Value::to_text)
    }

    pub(crate) fn new(record: Record<'a>, stamp: Cow<'a, Stamp>) -> Result<Self> {
        let id = record.object.find(&stamp.fields.id);
        if let Some(id) = id.filter(|id| !id.is_string() && !id.is_number() && !id.is_null()) {
            return Err(wrong_type(&stamp.fields.id, id, "a string or a number"));
        }
        let document = Self::with_any_id(record, stamp)?;
        if document.text_fields_found == 0 && is_pair(&document.record.object, document.fields()) {
            return Err(Error::new("this is a pair, not a document; pairs go to align or render-diff"));
        }
        Ok(document)
    }

    /// Finds the id and the text. This is the one rule for JSON records, under `ingest` as under every other command.
    ///
    /// The text is in the named fields. By default that is `text`, or else a usual layout. A record with neither is read
    /// as a table's row would be: its names may be in any case, `id` too, and a synonym such as `body` serves.
    ///
    /// The id's type is not checked, which suits the documents inside a pair, whose ids are only shown.
    pub(crate) fn with_any_id(record: Record<'a>, stamp: Cow<'a, Stamp>) -> Result<Self> {
        let (object, fields) = (&record.object, &stamp.fields);
        let (mut text, mut text_fields_found) = find_text(object, fields)?;
        let (mut layout, mut given_id) = (None, object.find(&fields.id));
        if matches!(text, Text::Missing) && fields.text == TEXT && !has_own_features(object, &stamp) {
            let exact = Layout::of_exact_names(object);
            layout = exact.or_else(|| Layout::of_loose_names(object));
            for_each_layout_text(object, layout, &mut |value| text.push(value));
            layout = layout.filter(|_| !matches!(text, Text::Missing));
            text_fields_found |= u64::from(layout.is_some());
            if exact.is_none() && layout.is_some() && fields.id == ID {
                given_id = given_id
                    .or_else(|| Some(find_loosely(object, ID)?.1).filter(|id| id.is_string() || id.is_number()));
            }
        }
        let content = content(object, &stamp, !matches!(text, Text::Missing))?;
        let given_id = given_id.filter(|id| !id.is_null());
        Ok(Self { record, content, stamp, given_id, text, text_fields_found, layout })
    }

    pub(crate) fn read(record: Record<'a>, choice: &FieldChoice) -> Result<Self> {
        let stamp = Stamp::read(&record, choice)?;
        Self::new(record, Cow::Owned(stamp))
    }

    pub(crate) fn fields(&self) -> &Fields {
        &self.stamp.fields
    }

    /// The names, as the record writes them, of the field that is the whole id and of the field that is the whole text.
    #[cfg(feature = "sources")]
    pub(crate) fn whole_fields(&self) -> [Option<&str>; 2] {
        let (object, fields) = (&self.record.object, self.fields());
        let named = |name: &str| {
            find_loosely(object, name)
                .filter(|&(written, value)| written == name && value.is_flat())
                .map(|field| field.0)
        };
        let found = |name, taken: Option<Value>| {
            find_loosely(object, name).filter(|field| Some(field.1) == taken).map(|field| field.0)
        };
        let text = match self.layout.map(|layout| Vec::from_iter(layout.fields())).as_deref() {
            None => named(&fields.text),
            Some([name]) => found(name, Some(self.text_value())),
            Some(_) => None,
        };
        [named(&fields.id).or_else(|| found(&fields.id, self.given_id)), text]
    }

    pub(crate) fn id_value(&self) -> Value<'a> {
        self.given_id.unwrap_or(Value::Integer(self.record.position))
    }

    pub(crate) fn has_text(&self) -> bool {
        !matches!(self.text, Text::Missing)
    }

    /// A string, which is empty if the record has no text.
    pub(crate) fn text_value(&self) -> Value<'_> {
        match &self.text {
            Text::Missing => Value::Text(""),
            Text::Field(string) | Text::Split(string, _) => *string,
            Text::Joined(joined) => Value::Text(&joined.text),
        }
    }

    /// The bytes of the text that each part takes. Empty unless the text has two parts or more.
    pub(crate) fn parts(&self) -> &[Range<usize>] {
        match &self.text {
            _ if self.recipe() == Some(Recipe::Features) => &[],
            Text::Split(_, parts) | Text::Joined(JoinedText { parts, .. }) if parts.len() > 1 => parts,
            _ => &[],
        }
    }

    /// Calls `each` with every part as a raw document of its own, or with this document if it has no parts.
    pub(crate) fn for_each_part(&self, mut each: impl FnMut(&Document) -> Result<()>) -> Result<()> {
        if self.parts().is_empty() {
            return each(self);
        }
        let (text, record, stamp) = (self.text_value().to_text(), self.record.clone(), Cow::Borrowed(&*self.stamp));
        let mut part = Document { record, stamp, content: Content::Text, text: Text::Missing, ..*self };
        self.parts().iter().try_for_each(|bytes| {
            part.text = Text::Field(Value::Text(&text[bytes.clone()]));
            each(&part)
        })
    }

    /// See [`Value::spaced_text`].
    pub(crate) fn spaced_text<'b>(&'b self, buffer: &'b mut String) -> &'b str {
        self.text_value().spaced_text(buffer)
    }

    /// The recipe that it has been through, unless it is raw text.
    pub(crate) fn recipe(&self) -> Option<Recipe> {
        match self.content {
            Content::Text => None,
            Content::Prepared(recipe, _) => Some(recipe),
        }
    }

    /// Appends the bytes that [`LazyDocument::Packed`] reads: the line itself, if there is one.
    pub(crate) fn pack(&self, out: &mut Vec<u8>) {
        if self.record.line.is_some() {
            return self.write_as_read(out);
        }
        let fields: Vec<_> = self.record.object.members().iter().map(|member| (&*member.name, member.value)).collect();
        out.push(PACKED_ROW);
        bincode::serialize_into(out, &fields).expect("plain data, written to memory");
    }

    /// A hash of the whole record and its position.
    pub(crate) fn digest(&self) -> u128 {
        let mut bytes = Vec::new();
        self.write_as_read(&mut bytes);
        xxhash_rust::xxh3::xxh3_128_with_seed(&bytes, self.record.position)
    }

    /// Appends a JSON line: the very bytes that were read, if they were one.
    pub(crate) fn write_as_read(&self, out: &mut Vec<u8>) {
        match self.record.line {
            Some(line) => out.extend_from_slice(line.as_bytes()),
            None => self.write_fields(&mut ObjectWriter::new(out), &[]).end(),
        }
        out.push(b'\n');
    }

    /// Appends the record as it was before any stage, with its id and without a line feed.
    pub(crate) fn write_original(&self, out: &mut Vec<u8>) {
        let moves_back: Vec<_> = self.stamp.moved.iter().map(|&(name, moved)| (moved, name)).collect();
        self.write_except(&mut ObjectWriter::new(out), self.stage_fields(), &moves_back).end();
    }

    /// Appends the record as the stage of `recipe` writes it. `items` appends the array's items,
    /// each with a comma after it.
    pub(crate) fn write_stage(
        &self,
        recipe: Recipe,
        out: &mut Vec<u8>,
        items: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let moves = if self.stamp.recipe.is_none() { self.moves_needed()? } else { Vec::new() };
        let start = out.len();
        let mut writer = ObjectWriter::new(out);
        let array = self.write_except(&mut writer, self.stage_fields(), &moves).field(array_field(recipe));
        array.push(b'[');
        items(array).inspect_err(|_| array.truncate(start))?;
        array.pop_if(|last| *last == b',');
        array.push(b']');
        self.stamp.write_next(recipe, &moves, writer.field(STAMP_FIELD));
        writer.end_line();
        Ok(())
    }

    /// Writes the record's fields with some renamed, and its id if it has none.
    pub(crate) fn write_fields<'w, 'o>(
        &self,
        writer: &'w mut ObjectWriter<'o>,
        renames: &[Rename],
    ) -> &'w mut ObjectWriter<'o> {
        self.write_except(writer, Vec::new(), renames)
    }

    fn write_except<'s, 'w, 'o>(
        &'s self,
        writer: &'w mut ObjectWriter<'o>,
        mut left_out: Vec<&'s str>,
        renames: &[Rename],
    ) -> &'w mut ObjectWriter<'o> {
        if self.given_id.is_none() {
            writer.value(&self.fields().id, self.id_value());
            left_out.push(&self.fields().id);
        }
        writer.copy(&self.record.object, &left_out, renames)
    }

    fn stage_fields(&self) -> Vec<&'static str> {
        self.stamp.recipe.map_or(Vec::new(), |recipe| vec![STAMP_FIELD, array_field(recipe)])
    }

    fn moves_needed(&self) -> Result<Vec<Rename>> {
        let has = |name| self.record.object.get(name).is_some();
        let moves: Vec<_> = MOVES.into_iter().filter(|(name, _)| has(name)).collect();
        match moves.iter().find(|(_, moved)| has(moved)) {
            Some((name, moved)) => Err(Error::bad_record(format!(
                "the record's own \"{name}\" must move to \"{moved}\", which is taken; rename one of them"
            ))),
            None => Ok(moves),
        }
    }
}

/// A document that is parsed only if its fields are asked for. Most are just copied to the output.
#[derive(Clone, Copy)]
pub(crate) enum LazyDocument<'a> {
    Parsed(&'a Document<'a>),
    /// Put aside earlier in this run by [`Document::pack`].
    Packed {
        bytes: &'a [u8],
        position: u64,
        choice: &'a FieldChoice,
    },
    /// An original record from an index file.
    Indexed {
        json: &'a [u8],
        fields: &'a Fields,
    },
}

impl<'a> LazyDocument<'a> {
    pub fn parse(self) -> Result<Document<'a>> {
        let of_json = |json, position| {
            let line = simdutf8::basic::from_utf8(json).map_err(|_| Error::new("a stored record is not UTF-8"))?;
            Ok::<_, Error>(Record { line: Some(line), ..Record::new(Object::parse(line)?, position) })
        };
        match self {
            Self::Parsed(document) => Ok(document.clone()),
            Self::Packed { bytes: [PACKED_ROW, packed @ ..], position, choice } => {
                let fields: Vec<_> = bincode::deserialize(packed).map_err(|error| Error::new(error.to_string()))?;
                Document::read(Record::new(fields.into_iter().collect(), position), choice)
            }
            Self::Packed { bytes, position, choice } => {
                Document::read(of_json(&bytes[..bytes.len() - 1], position)?, choice)
            }
            Self::Indexed { json, fields } => Document::read(of_json(json, 0)?, &fields.clone().into()),
        }
    }

    pub fn parse_if_packed(self) -> Result<Option<Document<'a>>> {
        matches!(self, Self::Packed { .. }).then(|| self.parse()).transpose()
    }

    pub fn write_original(self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Parsed(document) => document.write_original(out),
            Self::Packed { .. } => self.parse()?.write_original(out),
            Self::Indexed { json, .. } => out.extend_from_slice(json),
        }
        Ok(())
    }

    pub fn write_as_read(self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Parsed(document) => document.write_as_read(out),
            Self::Packed { bytes, .. } if bytes[0] != PACKED_ROW => out.extend_from_slice(bytes),
            _ => self.parse()?.write_as_read(out),
        }
        Ok(())
    }
}

#[inline]
fn find_text<'a>(object: &Object<'a>, fields: &Fields) -> Result<(Text<'a>, u64)> {
    if let Some(string) = object.get(&fields.text).filter(|value| value.is_string()) {
        let parts = object.get(PARTS_FIELD).and_then(|lengths| split_by_lengths(&string.to_text(), lengths));
        return Ok((parts.map_or(Text::Field(string), |parts| Text::Split(string, parts)), 1));
    }
    let (mut text, mut found, mut wrong) = (Text::Missing, 0, None);
    for (at, path) in fields.text_paths().enumerate() {
        object.for_each_at(path, &mut |value| {
            found |= 1 << at.min(63);
            if value.is_string() {
                text.push(value);
            } else if !value.is_null() {
                wrong.get_or_insert_with(|| wrong_text_type(path, value));
            }
        });
    }
    wrong.map_or(Ok((text, found)), Err)
}

/// Visits the texts in the fields of `layout`, in the order in which they are joined.
pub(super) fn for_each_layout_text<'a>(object: &Object<'a>, layout: Option<Layout>, visit: &mut dyn FnMut(Value<'a>)) {
    let fields = layout.unwrap_or_default().fields();
    fields.filter_map(|name| find_loosely(object, name)).for_each(|(_, value)| for_each_message_text(value, visit));
}

/// Whether the record brings `ngrams` that no stage made from a text.
fn has_own_features(object: &Object, stamp: &Stamp) -> bool {
    stamp.recipe.is_none_or(|recipe| recipe == Recipe::Features) && object.get("ngrams").is_some_and(Value::is_array)
}

fn array_field(recipe: Recipe) -> &'static str {
    if matches!(recipe, Recipe::Tokens(_)) { "tokens" } else { "ngrams" }
}

fn content<'a>(object: &Object<'a>, stamp: &Stamp, has_text: bool) -> Result<Content<'a>> {
    let recipe = stamp.recipe.unwrap_or(Recipe::Features);
    let name = array_field(recipe);
    match object.get(name) {
        _ if stamp.recipe.is_none() && has_text => Ok(Content::Text),
        Some(array) if array.is_array() => Ok(Content::Prepared(recipe, array)),
        _ if stamp.recipe.is_none() => Ok(Content::Text),
        Some(other) => Err(wrong_type(name, other, "an array")),
        None => {
            Err(Error::bad_record(format!("\"{name}\" is missing, though \"{STAMP_FIELD}\" says that it was made")))
        }
    }
}

fn wrong_text_type(field: &str, found: Value) -> Error {
    let advice = if found.is_flat() { "" } else { "; --text-field reaches into those, as in messages[].content" };
    wrong_type(field, found, &format!("a string{advice}"))
}

fn wrong_type(field: &str, found: Value, expected: &str) -> Error {
    Error::bad_record(format!("\"{field}\" is {}, not {expected}", found.describe()))
}
