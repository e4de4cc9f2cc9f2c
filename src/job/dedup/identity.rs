//! What makes two documents the very same, whatever analysis leaves of them.

use xxhash_rust::xxh3::Xxh3;

use super::state::KeyMaker;
use crate::analysis::recipe::Recipe;
use crate::error::Result;
use crate::index::{Doc, Posting};
use crate::jsonl::Value;
use crate::record::{Document, Pair, Provenance, Reason, Side};
use crate::retrieve::sets::{Hit, Scoring};

#[derive(Debug, Clone)]
pub(crate) enum Identity {
    /// The same text, in the same parts.
    Text,
    /// The same values at each of these paths.
    Fields(Vec<String>),
}

impl Identity {
    /// None for a text that is blank or a field that is missing, which is the same as nothing else.
    pub(crate) fn key(&self, document: &Document) -> Option<u128> {
        let mut key = Xxh3::new();
        match self {
            Self::Text => {
                add_value(document.text_value(), &mut key).then_some(())?;
                document.parts().iter().for_each(|part| key.update(&(part.end as u64).to_le_bytes()));
            }
            Self::Fields(paths) => {
                for path in paths {
                    let mut is_filled = false;
                    document.record.object.for_each_at(path, &mut |value| is_filled |= add_value(value, &mut key));
                    is_filled.then(|| key.update(&u64::MAX.to_le_bytes()))?;
                }
            }
        }
        Some(key.digest128())
    }
}

impl KeyMaker for Identity {
    type State = ();

    fn label(&self) -> String {
        match self {
            Self::Text => "text".into(),
            Self::Fields(paths) => format!("fields {}", serde_json::json!(paths)),
        }
    }

    fn state(&self) {}

    fn add_keys(&self, (): &mut (), document: &Document, doc: Doc, keys: &mut Vec<Posting>) -> Result<()> {
        keys.extend(self.key(document).map(|key| Posting { hash: key as u64, doc }));
        Ok(())
    }
}

/// Adds a value and its length to a key, and says whether the value is more than null or white space.
fn add_value(value: Value, key: &mut Xxh3) -> bool {
    let text = if value.is_null() { "".into() } else { value.to_text() };
    key.update(&(text.len() as u64).to_le_bytes());
    key.update(text.as_bytes());
    !text.trim_start().is_empty()
}

/// The match with an identical document, which has no n-grams to count.
pub(crate) fn identical(doc: Doc) -> Hit {
    Hit { doc, shared: 0, query_size: 0, match_size: 0, score: 1.0 }
}

/// Makes the pairs that say why documents were dropped.
pub(crate) struct Reasons {
    similar: Provenance,
    identical: Provenance,
}

impl Reasons {
    pub fn new(scoring: Scoring, recipe: Option<Recipe>, identity: Option<&Identity>) -> Self {
        let same = if matches!(identity, Some(Identity::Fields(_))) { Reason::SameKey } else { Reason::SameText };
        let similar = Provenance::new(recipe, scoring.measure.name(), scoring.threshold);
        Self {
            identical: Provenance { reason: Some(same), measure: None, threshold: None, ..similar.clone() },
            similar: Provenance { reason: Some(Reason::Similar), ..similar },
        }
    }

    /// `sides` are the dropped document and the kept document.
    pub fn pair<'a>(&'a self, hit: Hit, sides: [Side<'a>; 2]) -> Pair<'a> {
        hit.pair(sides, Some(if hit.query_size == 0 { &self.identical } else { &self.similar }))
    }
}
