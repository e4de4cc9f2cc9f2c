//! Writes the pairs that a comparison of all against all finds.

use std::io::Write;

use rustc_hash::FxHashSet;

use super::ranking::Match;
use crate::error::Result;
use crate::jsonl::{ObjectWriter, Value};
use crate::parallel::Emit;
use crate::record::{Document, Fields, PairSettings, STAMP_FIELD, write_document};

const PIECE_BYTES: usize = 1 << 20;

/// What a pair tells of one document.
pub(crate) struct Entry {
    /// As JSON.
    pub id: String,
    /// The original record and the names of its fields, if pairs are to carry it.
    original: Option<Box<(Vec<u8>, Fields)>>,
}

impl Entry {
    pub fn of_document(document: &Document, with_original: bool) -> Self {
        let original = with_original.then(|| {
            let mut json = Vec::new();
            document.write_original(&mut json);
            Box::new((json, document.fields().clone()))
        });
        Self { id: document.id().into_owned(), original }
    }

    /// For a file or a page. With `text`, pairs carry a record made of all three.
    pub fn of_operand(id: &str, text: Option<&str>, title: Option<&str>) -> Self {
        let original = text.map(|text| {
            let mut json = Vec::new();
            write_document(&mut json, id, title, text);
            Box::new((json, Fields::default()))
        });
        Self { id: serde_json::Value::from(id).to_string(), original }
    }
}

/// As JSON.
pub(crate) fn first_repeated_id(entries: &[Entry]) -> Option<&str> {
    let mut seen = FxHashSet::default();
    entries.iter().map(|entry| entry.id.as_str()).find(|id| !seen.insert(Value::parse(id).map(Value::to_text)))
}

/// How a measure's value is written.
#[derive(Clone, Copy)]
pub(crate) struct Report {
    /// The field that holds the value.
    pub measure: &'static str,
    pub compressor: Option<&'static str>,
    /// A line holds the value and nothing else.
    pub bare: bool,
}

impl Report {
    /// Appends a line with the fields that `before` writes, the value, and those that `after` writes.
    #[inline]
    pub fn write(
        self,
        value: f64,
        out: &mut Vec<u8>,
        before: impl FnOnce(&mut ObjectWriter),
        after: impl FnOnce(&mut ObjectWriter),
    ) {
        if self.bare {
            return writeln!(out, "{value}").expect("a number, written to memory");
        }
        let mut pair = ObjectWriter::new(out);
        before(&mut pair);
        pair.value(self.measure, &value);
        if let Some(compressor) = self.compressor {
            pair.value("compressor", compressor);
        }
        after(&mut pair);
        pair.end_line();
    }
}

pub(crate) struct Listing {
    pub entries: Vec<Entry>,
    pub report: Report,
    pub recipe: Option<String>,
    pub threshold: f64,
}

impl Listing {
    /// Appends a line for each match to `out`, which goes to `emit` whenever it grows large.
    pub fn write(&self, query: usize, matches: &[Match], out: &mut Vec<u8>, emit: Emit<Vec<u8>>) -> Result<()> {
        let query = &self.entries[query];
        for found in matches {
            let other = &self.entries[found.other];
            let head = |pair: &mut ObjectWriter| {
                pair.json("query", &query.id).json("match", &other.id).value("score", &found.score);
            };
            self.report.write(found.value, out, head, |pair| self.write_documents(query, other, pair));
            if out.len() >= PIECE_BYTES {
                emit(std::mem::take(out))?;
            }
        }
        Ok(())
    }

    fn write_documents(&self, query: &Entry, other: &Entry, pair: &mut ObjectWriter) {
        let (Some(query), Some(other)) = (&query.original, &other.original) else { return };
        let settings = PairSettings {
            recipe: self.recipe.clone(),
            measure: Some(self.report.measure.into()),
            threshold: Some(self.threshold),
            query_fields: query.1.clone(),
            match_fields: other.1.clone(),
        };
        pair.json("query_doc", &query.0).json("match_doc", &other.0).value(STAMP_FIELD, &settings);
    }
}
