//! The pairs that a report will show.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;

use super::ShownDocument;
use crate::context::count;
use crate::error::{Error, Result};
use crate::jsonl::Value;
use crate::recipe::Recipe;
use crate::record::{Alignment, Pair, Passage, Provenance, merged};

/// A setting lists this many different values at most.
const MAX_VALUES: usize = 8;

pub struct ShownPair {
    /// The query, then the match.
    pub(super) documents: [Arc<ShownDocument>; 2],
    /// Finite.
    pub(super) score: f64,
    /// Within the texts. Without it, the report aligns the pair.
    pub(super) alignment: Option<Alignment>,
    /// By which the pair was found.
    pub(super) recipe: Option<Recipe>,
    provenance: Provenance,
}

impl ShownPair {
    pub(super) fn new(pair: &Pair) -> Result<Self> {
        let documents = pair.documents()?.ok_or_else(|| Error::usage("a report needs pairs with their documents"))?;
        let documents = [0, 1].map(|side| Arc::new(ShownDocument::new(pair.sides[side].id, &documents[side])));
        let given = |name| pair.record?.get(name).filter(|value| !value.is_null());
        let score = pair.score().ok_or_else(|| {
            let found = given("score").map_or("missing".into(), |score| score.describe());
            Error::bad_record(format!("\"score\" is {found}, not a finite number"))
        })?;
        let alignment = match pair.alignment {
            Some(alignment) => Some(alignment.clone()),
            None => given_alignment(pair, documents.each_ref().map(|document| &*document.text))?,
        };
        let provenance = pair.provenance.cloned().unwrap_or_default();
        Ok(Self { documents, score, alignment, recipe: pair.recipe()?, provenance })
    }

    pub(super) fn texts(&self) -> [&str; 2] {
        self.documents.each_ref().map(|document| &*document.text)
    }
}

/// The passages and the ignored text of the record that a pair was read from.
pub(crate) fn given_alignment(pair: &Pair, texts: [&str; 2]) -> Result<Option<Alignment>> {
    let Some(passages) = given::<Vec<Passage>>(pair, "passages")? else { return Ok(None) };
    let (chars, mut ignored) = (texts.map(|text| text.chars().count()), [Vec::new(), Vec::new()]);
    for (side, name) in ["query", "match"].into_iter().enumerate() {
        let left_out: Vec<[usize; 2]> = given(pair, Pair::IGNORED_FIELDS[side])?.unwrap_or_default();
        let left_out = left_out.iter().map(|&[start, end]| start..end);
        let mut ranges = passages.iter().map(|passage| passage.ranges()[side].clone()).chain(left_out.clone());
        if let Some(range) = ranges.find(|range| range.start > range.end || range.end > chars[side]) {
            return Err(Error::bad_record(format!(
                "the passage from {} to {} does not lie in the {name}'s text of {}; run align again",
                range.start,
                range.end,
                count(chars[side] as u64, "character")
            )));
        }
        ignored[side] = merged(left_out);
    }
    Ok(Some(Alignment::new(passages, chars, ignored)))
}

fn given<T: DeserializeOwned>(pair: &Pair, name: &str) -> Result<Option<T>> {
    let json = pair.record.and_then(|record| record.get(name)).unwrap_or(Value::NULL);
    serde_json::from_str(&json.json())
        .map_err(|_| Error::bad_record(format!("\"{name}\" is not as align writes it; run align again, or remove it")))
}

/// Holds the best of the pairs that it is given, and each of their documents once.
#[derive(Default)]
pub(super) struct Shortlist {
    pub settings: Vec<(&'static str, Vec<String>)>,
    pub pairs: Vec<ShownPair>,
    /// Of pairs with the same score, the earlier stay.
    limit: usize,
    documents: FxHashSet<Arc<ShownDocument>>,
    added: usize,
}

impl Shortlist {
    /// Keeps `limit` pairs, or all if it is 0.
    pub fn new(limit: usize) -> Self {
        Self { limit: if limit == 0 { usize::MAX } else { limit }, ..Self::default() }
    }

    /// Lists a setting at the foot of the report. One name may have several values.
    pub fn setting(&mut self, name: &'static str, value: String) {
        match self.settings.iter_mut().find(|(known, _)| *known == name) {
            Some((_, values)) if values.contains(&value) || values.len() > MAX_VALUES => {}
            Some((_, values)) => values.push(if values.len() == MAX_VALUES { "…".into() } else { value }),
            None => self.settings.push((name, vec![value])),
        }
    }

    pub fn add(&mut self, mut pair: ShownPair) {
        let Provenance { recipe, measure, threshold } = std::mem::take(&mut pair.provenance);
        for (name, value) in
            [("Score", measure), ("Threshold", threshold.map(|least| least.to_string())), ("Recipe", recipe)]
        {
            value.into_iter().for_each(|value| self.setting(name, value));
        }
        for document in &mut pair.documents {
            match self.documents.get(document) {
                Some(known) => *document = Arc::clone(known),
                None => drop(self.documents.insert(Arc::clone(document))),
            }
        }
        self.pairs.push(pair);
        self.added += 1;
        if self.pairs.len() >= self.limit.saturating_mul(2) {
            self.keep_best();
        }
    }

    /// How many pairs are beyond the limit.
    pub fn left_out(&self) -> usize {
        self.added.saturating_sub(self.limit)
    }

    pub fn keep_best(&mut self) {
        self.pairs.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.pairs.truncate(self.limit);
        self.documents = self.pairs.iter().flat_map(|pair| pair.documents.clone()).collect();
    }
}
