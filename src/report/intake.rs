//! Turns a pair into what a report keeps of it. Any number of threads do this at once.

use serde::de::DeserializeOwned;
use unicode_segmentation::UnicodeSegmentation;

use super::inventory::ListedPair;
use super::{ReadDocument, ShownFields};
use crate::analysis::Offsets;
use crate::context::count;
use crate::error::{Error, Result};
use crate::jsonl::Value;
use crate::parallel::Batch;
use crate::record::{Alignment, Pair, Passage, PassageKind, Provenance, Reason, merged};

/// The score of a pair that came without one, or that stands for both ways round.
const GREATER_COVERAGE: &str = "the greater of the two coverages";

pub(super) enum Entry {
    Pair(Box<ReadPair>),
    Query(Box<ReadDocument>, Provenance),
}

#[derive(Default)]
pub struct ReportBatch {
    pub(super) entries: Vec<Entry>,
    text_bytes: usize,
}

impl ReportBatch {
    pub(super) fn push(&mut self, entry: Entry) {
        self.text_bytes += match &entry {
            Entry::Pair(pair) => pair.documents.iter().map(|document| document.text.len()).sum(),
            Entry::Query(document, _) => document.text.len(),
        };
        self.entries.push(entry);
    }
}

impl Batch for ReportBatch {
    fn is_full(&self) -> bool {
        self.entries.len() >= 32 || self.text_bytes >= 1 << 20
    }
}

pub(super) struct ReadPair {
    /// The query, then the match.
    pub documents: [ReadDocument; 2],
    /// The inventory fills in the numbers of its documents.
    pub listed: ListedPair,
    pub provenance: Provenance,
}

impl ReadPair {
    /// `align` is called if the pair comes without passages.
    pub fn new(pair: &Pair, fields: &ShownFields, align: impl FnOnce([&str; 2]) -> Result<Alignment>) -> Result<Self> {
        let documents = pair.documents()?.ok_or_else(|| Error::usage("a report needs pairs with their documents"))?;
        let mut provenance = pair.provenance.cloned().unwrap_or_default();
        let documents =
            [0, 1].map(|side| ReadDocument::new(pair.sides[side].id, &documents[side], fields, &provenance));
        let texts = documents.each_ref().map(|document| &*document.text);
        let field = |name| pair.record?.get(name).filter(|value| !value.is_null());
        if let Some(score) = field("score").filter(|_| pair.score().is_none()) {
            return Err(Error::bad_record(format!("\"score\" is {}, not a finite number", score.describe())));
        }
        let alignment = match pair.alignment {
            Some(alignment) => alignment.clone(),
            None => given_alignment(pair, texts)?.map_or_else(|| align(texts), Ok)?,
        };
        let score = pair.score().filter(|_| !provenance.both_ways).unwrap_or_else(|| {
            provenance.measure = Some(GREATER_COVERAGE.into());
            alignment.score()
        });
        let is_match_a_query = provenance.both_ways && alignment.coverage[1] >= provenance.threshold.unwrap_or(0.0);
        let listed = ListedPair {
            score: (!matches!(provenance.reason, Some(Reason::SameKey | Reason::SameText))).then_some(score),
            is_query: [true, is_match_a_query],
            is_given: provenance.given,
            reason: provenance.reason,
            benchmark: pair.benchmark.map(Into::into).or_else(|| Some(field("benchmark")?.to_text().into_owned())),
            shared_words: shared_words(texts[0], &alignment),
            ..ListedPair::new([0; 2], alignment)
        };
        Ok(Self { documents, listed, provenance })
    }
}

fn shared_words(query: &str, alignment: &Alignment) -> usize {
    let offsets = Offsets::code_points(query);
    alignment.copied(0).iter().map(|range| query[offsets.to_bytes(range)].unicode_words().count()).sum()
}

/// The passages and the ignored text of the record that a pair was read from.
fn given_alignment(pair: &Pair, texts: [&str; 2]) -> Result<Option<Alignment>> {
    let Some(mut passages) = given::<Vec<Passage>>(pair, "passages")? else { return Ok(None) };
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
    let offsets = texts.map(Offsets::code_points);
    for passage in &mut passages {
        // Passages from other programs may not say how close they are.
        let [ours, theirs] =
            [0, 1].map(|side| texts[side][offsets[side].to_bytes(&passage.ranges()[side])].split_whitespace());
        let kind =
            passage.kind.unwrap_or_else(|| if ours.eq(theirs) { PassageKind::Verbatim } else { PassageKind::Edited });
        (passage.kind, passage.query_text, passage.match_text) = (Some(kind), None, None);
    }
    Ok(Some(Alignment::new(passages, chars, ignored)))
}

fn given<T: DeserializeOwned>(pair: &Pair, name: &str) -> Result<Option<T>> {
    let json = pair.record.and_then(|record| record.get(name)).unwrap_or(Value::NULL);
    serde_json::from_str(&json.json())
        .map_err(|_| Error::bad_record(format!("\"{name}\" is not as align writes it; run align again, or remove it")))
}
