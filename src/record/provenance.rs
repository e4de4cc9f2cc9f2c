//! How a pair was found: the `_retold` field of a pair that carries its documents.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::Fields;
use crate::analysis::recipe::Recipe;
use crate::error::Result;

/// Pairs from other programs have none of this.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Provenance {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipe: Option<String>,
    pub measure: Option<String>,
    pub threshold: Option<f64>,
    /// Whether each two documents come once, so that the match is a query too.
    #[serde(skip_serializing_if = "Not::not")]
    pub both_ways: bool,
    /// Whether the match was given as a source, and is not a fellow query.
    #[serde(skip_serializing_if = "Not::not")]
    pub given: bool,
    /// The field of `--earlier`, and its `--date-format`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_format: Option<String>,
    /// Present if the pair says why `dedup` or `decontaminate` removed its query, or a part of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
}

/// Why a document, or a part of it, was removed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    /// Its score against a kept document meets the threshold.
    Similar,
    SameText,
    /// It has the same values in the fields of `--key`. The texts were not compared.
    SameKey,
    RepeatedSpan,
    /// It holds an item's question, its answer, or a run of `--min-run` of its words.
    Question,
    Answer,
    Run,
}

/// The whole `_retold` field.
#[derive(Serialize, Deserialize)]
pub(crate) struct PairStamp<P = Provenance, F: Default = Fields> {
    #[serde(flatten)]
    pub provenance: P,
    #[serde(default)]
    pub query_fields: F,
    #[serde(default)]
    pub match_fields: F,
}

impl Provenance {
    pub fn new(recipe: Option<Recipe>, measure: &str, threshold: f64) -> Self {
        Self {
            recipe: recipe.map(|recipe| recipe.to_string()),
            measure: Some(measure.into()),
            threshold: Some(threshold),
            ..Self::default()
        }
    }

    pub(super) fn write_json(&self, fields: [&Fields; 2], out: &mut Vec<u8>) -> Result<()> {
        let stamp = PairStamp { provenance: self, query_fields: Some(fields[0]), match_fields: Some(fields[1]) };
        super::pair::write_json(&stamp, out)
    }
}
