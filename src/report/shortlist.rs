//! The pairs that a report will show.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;

use super::{ShownDocument, ShownFields};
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
    /// Whether the match counts as a query too: the pair came both ways round, or stands for both.
    pub(super) both_ways: bool,
    pub(super) provenance: Provenance,
}

impl ShownPair {
    pub(super) fn new(pair: &Pair, fields: &ShownFields) -> Result<Self> {
        let documents = pair.documents()?.ok_or_else(|| Error::usage("a report needs pairs with their documents"))?;
        let documents = [0, 1].map(|side| Arc::new(ShownDocument::new(pair.sides[side].id, &documents[side], fields)));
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
        Ok(Self { documents, score, alignment, recipe: pair.recipe()?, both_ways: provenance.both_ways, provenance })
    }

    /// The sides that are queries.
    pub(super) fn queries(&self) -> Range<usize> {
        0..1 + usize::from(self.both_ways)
    }

    /// Pairs with the highest are shown. Which of two documents came first in the input must not decide that.
    fn rank(&self) -> f64 {
        self.alignment.as_ref().filter(|_| self.provenance.both_ways).map_or(self.score, Alignment::score)
    }

    fn mirrors(&self, other: &Self) -> bool {
        let ignored =
            |pair: &Self, side: usize| pair.alignment.as_ref().map(|alignment| alignment.ignored[side].clone());
        !self.both_ways && [0, 1].map(|side| ignored(self, side)) == [1, 0].map(|side| ignored(other, side))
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

/// What all the pairs of one query say, be they shown or not.
#[derive(Default)]
pub(super) struct QuerySum {
    pub pairs: usize,
    /// By the pairs that came with their passages.
    pub copied: Vec<Range<usize>>,
}

/// Holds the best of the pairs that it is given, and each of their documents once.
#[derive(Default)]
pub(super) struct Shortlist {
    pub settings: Vec<(&'static str, Vec<String>)>,
    pub pairs: Vec<ShownPair>,
    /// Of pairs with the same score, the earlier stay.
    pub limit: usize,
    documents: FxHashSet<Arc<ShownDocument>>,
    /// By the key of each query.
    pub sums: FxHashMap<u64, QuerySum>,
    /// How many pairs were beyond the limit.
    pub left_out: usize,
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
        let Provenance { recipe, measure, threshold, .. } = pair.provenance.clone();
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
        for side in pair.queries() {
            let sum = self.sums.entry(pair.documents[side].key).or_default();
            let copied = pair.alignment.iter().flat_map(|alignment| alignment.copied(side));
            *sum = QuerySum { pairs: sum.pairs + 1, copied: merged(sum.copied.drain(..).chain(copied)) };
        }
        self.pairs.push(pair);
        if self.pairs.len() >= self.limit.saturating_mul(3) {
            self.keep_best();
        }
    }

    /// Sorts the pairs, makes one of two that mirror each other, and drops those beyond the limit.
    pub fn keep_best(&mut self) {
        self.pairs.sort_by(|a, b| b.rank().total_cmp(&a.rank()));
        let (mut places, mut kept) = (FxHashMap::<_, usize>::default(), Vec::<ShownPair>::new());
        for pair in self.pairs.drain(..) {
            let [query, matched] = pair.documents.each_ref().map(Arc::as_ptr);
            match places.get(&[matched, query]).filter(|&&at| query != matched && kept[at].mirrors(&pair)) {
                Some(&at) => kept[at].both_ways = true,
                None if kept.len() == self.limit => self.left_out += 1,
                None => {
                    places.insert([query, matched], kept.len());
                    kept.push(pair);
                }
            }
        }
        self.pairs = kept;
        self.documents = self.pairs.iter().flat_map(|pair| pair.documents.clone()).collect();
    }
}
