//! The results of jobs: pairs of documents, and verdicts on single ones.

use std::borrow::Cow;

use super::{Alignment, Document, Fields, LazyDocument, Passage, Provenance, STAMP_FIELD, Total};
use crate::analysis::recipe::Recipe;
use crate::error::Result;
use crate::jsonl::{Member, Object, Value};

/// Two documents, the query and the match, and what a job found out about them.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub(crate) sides: [Side<'a>; 2],
    pub(crate) score: Option<f64>,
    /// The distinct n-grams of both, of the query and of the match.
    pub(crate) ngrams: Option<[u32; 3]>,
    pub(crate) measurement: Option<Measurement>,
    pub(crate) alignment: Option<&'a Alignment>,
    /// Makes the pair a row of a table, which shows this one of its passages.
    pub(crate) row: Option<&'a Passage>,
    pub(crate) copied: Option<CopiedFields<'a>>,
    /// That of the item which is the match.
    pub(crate) benchmark: Option<&'a str>,
    /// Whether an earlier pair, or the total around this pair, carries the query, so that this pair need not.
    pub(crate) omits_query_doc: bool,
    pub(crate) provenance: Option<&'a Provenance>,
    /// The record that the pair was read from, whose fields pass through.
    pub(crate) record: Option<&'a Object<'a>>,
}

/// One document of a pair.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub id: Value<'a>,
    /// With the names of its id and text, if the pair carries it.
    pub document: Option<(LazyDocument<'a>, &'a Fields)>,
}

impl<'a> Side<'a> {
    pub fn of(document: &'a Document<'a>, carry: bool) -> Self {
        Self { id: document.id_value(), document: carry.then(|| (LazyDocument::Parsed(document), document.fields())) }
    }
}

/// Fields of the two documents that a pair repeats.
#[derive(Clone, Copy)]
pub(crate) struct CopiedFields<'a> {
    /// For each field, its name in the pair for each document.
    pub names: &'a [[String; 2]],
    /// For each document, the JSON of each field.
    pub values: [&'a [String]; 2],
}

/// What `cosine` or `ncd` makes of a pair.
#[derive(Clone, Copy)]
pub(crate) struct Measurement {
    /// The field that holds the value.
    pub name: &'static str,
    pub value: f64,
    pub compressor: Option<&'static str>,
}

/// A result that gives its fields to a [`FieldVisitor`].
pub(crate) trait Visit {
    fn visit(&self, visitor: &mut impl FieldVisitor) -> Result<()>;
}

/// Receives a result's fields in their order. Every format that writes pairs is one of these.
pub(crate) trait FieldVisitor {
    fn flat(&mut self, name: &'static str, value: Value);
    /// A field that a user has named.
    fn named(&mut self, name: &str, value: Value);
    /// A field of the record that the pair was read from.
    fn passed(&mut self, member: &Member);
    /// An array or an object, which `write_json` appends.
    fn nested(&mut self, name: &'static str, write_json: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()>;
}

impl<'a> Pair<'a> {
    pub(crate) const COLUMNS: [&'static str; 3] = ["query", "match", "score"];
    pub(crate) const NGRAM_COLUMNS: [&'static str; 3] = ["shared", "query_ngrams", "match_ngrams"];
    pub(crate) const COVERAGE_COLUMNS: [&'static str; 2] = ["query_coverage", "match_coverage"];
    pub(crate) const PASSAGE_COLUMNS: [&'static str; 8] =
        ["kind", "query_text", "match_text", "query_start", "query_end", "match_start", "match_end", "rarity"];
    pub(crate) const CITATION_COLUMNS: [&'static str; 4] = ["query_line", "match_line", "query_page", "match_page"];
    pub(crate) const DOCUMENT_FIELDS: [&'static str; 2] = ["query_doc", "match_doc"];
    pub(crate) const IGNORED_FIELDS: [&'static str; 2] = ["query_ignored", "match_ignored"];

    /// The ids of the query and the match; numeric ones as their digits.
    pub fn ids(&self) -> [Cow<'a, str>; 2] {
        self.sides.map(|side| side.id.to_text())
    }

    /// From 0 to 1, and higher for more alike. Only a pair that was read without a score has none.
    pub fn score(&self) -> Option<f64> {
        self.score.or_else(|| self.record?.get("score")?.to_f64())
    }

    /// The passages that [`align`](crate::job::align) found, in the query's order.
    pub fn passages(&self) -> &'a [Passage] {
        self.alignment.map_or(&[], |alignment| &alignment.passages)
    }

    /// The name of the benchmark whose item is the match, in a pair of [`decontaminate`](crate::job::decontaminate()).
    pub fn benchmark(&self) -> Option<&'a str> {
        self.benchmark
    }

    /// The query and the match, if the pair carries them: see `with_docs` in the settings.
    pub fn documents(&self) -> Result<Option<[Document<'a>; 2]>> {
        let [Some((query, _)), Some((matched, _))] = self.sides.map(|side| side.document) else { return Ok(None) };
        Ok(Some([query.parse()?, matched.parse()?]))
    }

    pub(crate) fn new(sides: [Side<'a>; 2], score: Option<f64>) -> Self {
        Self {
            sides,
            score,
            ngrams: None,
            measurement: None,
            alignment: None,
            row: None,
            copied: None,
            benchmark: None,
            omits_query_doc: false,
            provenance: None,
            record: None,
        }
    }

    pub(crate) fn recipe(&self) -> Result<Option<Recipe>> {
        self.provenance.and_then(|provenance| provenance.recipe.as_deref()).map(str::parse).transpose()
    }

    /// Whether a job has found a new value for this field of the record.
    fn replaces(&self, name: &str) -> bool {
        self.measurement.is_some_and(|new| name == new.name || name == "compressor" && new.compressor.is_some())
            || self.alignment.is_some()
                && (name == "passages" || [Self::COVERAGE_COLUMNS, Self::IGNORED_FIELDS].as_flattened().contains(&name))
    }
}

impl Visit for Pair<'_> {
    /// The one place that says which fields a pair has, and in what order.
    #[inline(always)]
    fn visit(&self, visitor: &mut impl FieldVisitor) -> Result<()> {
        if let Some(record) = self.record {
            record
                .members()
                .iter()
                .filter(|member| !self.replaces(&member.name))
                .for_each(|member| visitor.passed(member));
        } else {
            visitor.flat(Self::COLUMNS[0], self.sides[0].id);
            visitor.flat(Self::COLUMNS[1], self.sides[1].id);
            visitor.flat(
                Self::COLUMNS[2],
                self.row.map_or(self.score, |passage| passage.score).map_or(Value::NULL, Value::Float),
            );
        }
        if let Some([shared, query, matched]) = self.ngrams {
            visitor.flat(Self::NGRAM_COLUMNS[0], Value::Integer(shared.into()));
            visitor.flat(Self::NGRAM_COLUMNS[1], Value::Integer(query.into()));
            visitor.flat(Self::NGRAM_COLUMNS[2], Value::Integer(matched.into()));
        }
        if let Some(Measurement { name, value, compressor }) = self.measurement {
            visitor.flat(name, Value::Float(value));
            compressor.into_iter().for_each(|compressor| visitor.flat("compressor", Value::Text(compressor)));
        }
        self.benchmark.into_iter().for_each(|benchmark| visitor.flat("benchmark", Value::Text(benchmark)));
        if let Some(passage) = self.row {
            let texts =
                [passage.kind.map(|kind| kind.name()), passage.query_text.as_deref(), passage.match_text.as_deref()];
            let places = [passage.query_start, passage.query_end, passage.match_start, passage.match_end];
            let values = texts
                .map(|text| text.map_or(Value::NULL, Value::Text))
                .into_iter()
                .chain(places.map(|at| Value::Integer(at as u64)));
            let values = values.chain([passage.rarity.map_or(Value::NULL, Value::Float)]);
            Self::PASSAGE_COLUMNS.into_iter().zip(values).for_each(|(name, value)| visitor.flat(name, value));
            // A row without pages has their columns too, since all rows of one search must have the same columns.
            let citation = [passage.query_line, passage.match_line, passage.query_page, passage.match_page];
            for (name, number) in Self::CITATION_COLUMNS.into_iter().zip(citation) {
                visitor.flat(name, number.map_or(Value::NULL, |number| Value::Integer(number as u64)));
            }
        }
        if let Some(CopiedFields { names, values }) = self.copied {
            for (at, names) in names.iter().enumerate() {
                names.iter().zip(values).for_each(|(name, values)| visitor.named(name, Value::Json(&values[at])));
            }
        }
        if let (None, Some(query), Some(matched)) = (self.record, self.sides[0].document, self.sides[1].document) {
            if !self.omits_query_doc {
                visitor.nested(Self::DOCUMENT_FIELDS[0], |out| query.0.write_original(out))?;
            }
            visitor.nested(Self::DOCUMENT_FIELDS[1], |out| matched.0.write_original(out))?;
            if let Some(provenance) = self.provenance {
                visitor.nested(STAMP_FIELD, |out| provenance.write_json([query.1, matched.1], out))?;
            }
        }
        if let Some(Alignment { passages, coverage, ignored, .. }) = self.alignment {
            visitor.flat(Self::COVERAGE_COLUMNS[0], Value::Float(coverage[0]));
            visitor.flat(Self::COVERAGE_COLUMNS[1], Value::Float(coverage[1]));
            visitor.nested("passages", |out| write_json(passages, out))?;
            for (name, ranges) in Self::IGNORED_FIELDS.into_iter().zip(ignored).filter(|side| !side.1.is_empty()) {
                let ranges: Vec<_> = ranges.iter().map(|range| [range.start, range.end]).collect();
                visitor.nested(name, |out| write_json(&ranges, out))?;
            }
        }
        Ok(())
    }
}

pub(super) fn write_json(value: &impl serde::Serialize, out: &mut Vec<u8>) -> Result<()> {
    Ok(serde_json::to_writer(out, value).map_err(std::io::Error::from)?)
}

/// Tells pairs, with or without their documents, and totals that carry pairs, from documents.
pub(crate) fn is_pair(object: &Object, fields: &Fields) -> bool {
    let has = |name| object.get(name).is_some();
    has("query_doc") && (has("match_doc") || has(Total::PAIRS_FIELD))
        || has("query") && has("match") && fields.text_paths().all(|path| object.find(path).is_none())
}

/// What a job that cleans, such as [`dedup`](crate::job::dedup), decided about one document.
pub struct Verdict<'a> {
    pub(crate) document: LazyDocument<'a>,
    pub(crate) position: u64,
    pub(crate) is_duplicate: bool,
    /// Absent if the sink has no use for it.
    pub(crate) reason: Option<&'a Pair<'a>>,
    /// The position of the document that is kept for it, unless that is in an index.
    pub(crate) cluster: Option<u64>,
}

impl<'a> Verdict<'a> {
    /// The document itself.
    pub fn document(&self) -> Result<Document<'a>> {
        self.document.parse()
    }

    /// Its position in the input, from 1.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// None if the document is kept. Otherwise it is the query of this pair, with its best match.
    pub fn duplicate_of(&self) -> Option<&'a Pair<'a>> {
        self.reason
    }

    pub(crate) fn kept(document: LazyDocument<'a>, position: u64) -> Self {
        Self { document, position, is_duplicate: false, reason: None, cluster: Some(position) }
    }
}
