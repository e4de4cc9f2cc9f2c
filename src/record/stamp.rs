//! The `_retold` field of a document: what `normalise` and `ngrams` tell later stages.

use serde::Deserialize;

use super::fields::{ID, TEXT};
use super::{FieldChoice, Fields};
use crate::analysis::recipe::Recipe;
use crate::error::{Error, Result};
use crate::jsonl::{ObjectWriter, Record};

pub(crate) const STAMP_FIELD: &str = "_retold";

/// A field's name, and its new one.
pub(super) type Rename = (&'static str, &'static str);
/// The fields that stages write, and where a user's own fields of those names go meanwhile.
pub(super) const MOVES: [Rename; 2] = [("tokens", "tokens_orig"), ("ngrams", "ngrams_orig")];

#[derive(Debug, Clone, Default)]
pub(crate) struct Stamp {
    /// None for a record that no stage has touched.
    pub recipe: Option<Recipe>,
    pub fields: Fields,
    /// Which of [`MOVES`] were made.
    pub(super) moved: Vec<Rename>,
}

impl Stamp {
    /// `choice` applies to JSON lines only: a row has its id and text under the usual names.
    pub fn read(record: &Record, choice: &FieldChoice) -> Result<Self> {
        #[derive(Deserialize)]
        struct WrittenStamp {
            recipe: String,
            id_field: Option<String>,
            text_field: Option<String>,
            #[serde(default)]
            moved: Vec<String>,
        }
        let chosen = |carried| if record.line.is_some() { choice.over(carried) } else { Fields::default() };
        let Some(stamp) = record.object.get(STAMP_FIELD) else { return Ok(Self::raw(chosen(Fields::default()))) };
        let written: WrittenStamp = serde_json::from_str(&stamp.json())
            .map_err(|_| Error::bad_record(format!("\"{STAMP_FIELD}\" is not as normalise or ngrams writes it")))?;
        let carried = FieldChoice { id: written.id_field, text: written.text_field };
        Ok(Self {
            recipe: Some(written.recipe.parse()?),
            fields: chosen(carried.over(Fields::default())),
            moved: MOVES.into_iter().filter(|(name, _)| written.moved.iter().any(|moved| moved == name)).collect(),
        })
    }

    pub fn raw(fields: Fields) -> Self {
        Self { recipe: None, fields, moved: Vec::new() }
    }

    /// Appends the stamp of the next stage, which follows `recipe` and makes the `moves`.
    pub(super) fn write_next(&self, recipe: Recipe, moves: &[Rename], out: &mut Vec<u8>) {
        let mut stamp = ObjectWriter::new(out);
        stamp.serialize("recipe", &format_args!("{recipe}"));
        for (name, field, default) in [("id_field", &self.fields.id, ID), ("text_field", &self.fields.text, TEXT)] {
            if field != default {
                stamp.serialize(name, field);
            }
        }
        let moved: Vec<_> = moves.iter().chain(&self.moved).map(|(name, _)| name).collect();
        if !moved.is_empty() {
            stamp.serialize("moved", &moved);
        }
        stamp.end();
    }
}
