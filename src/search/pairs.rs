//! Chooses among a query's hits, and writes them as pair records.

use rustc_hash::FxHashMap;

use super::{Corpus, Found, Hit, Scoring};
use crate::error::Result;
use crate::index::{Doc, RecordReader, id_key};
use crate::jsonl::{Batch, Object, ObjectWriter};
use crate::recipe::Recipe;
use crate::record::{Document, Fields, PairSettings, STAMP_FIELD};

/// A pair's flat fields.
pub(crate) const PAIR_COLUMNS: [&str; 6] = ["query", "match", "score", "shared", "query_ngrams", "match_ngrams"];

/// Which of a query's hits become pairs.
#[derive(Debug, Clone, Default)]
pub(crate) struct Selection {
    pub top: Option<usize>,
    pub skip_same_id: bool,
    /// Pairs that agree on any of these fields are skipped.
    pub different: Vec<String>,
}

impl Selection {
    /// The number of best hits to keep, if scores alone decide which.
    pub(super) fn plain_top(&self) -> Option<usize> {
        self.top.filter(|_| !self.skip_same_id && self.different.is_empty())
    }
}

pub(crate) struct PairOptions<'a> {
    pub corpus: &'a Corpus,
    pub recipe: Recipe,
    pub scoring: Scoring,
    pub selection: Selection,
    pub with_docs: bool,
}

/// The pairs of some queries, as JSON lines.
#[derive(Default)]
pub(crate) struct Pairs {
    pub lines: Vec<u8>,
    pub count: u64,
    /// Whether a few widespread n-grams drove most matches of some query.
    pub boilerplate: bool,
    /// For each field of [`Selection::different`], whether a query with matches had it.
    pub had_field: Vec<bool>,
}

impl Batch for Pairs {
    fn is_full(&self) -> bool {
        self.lines.is_full()
    }
}

/// One document of a pair.
#[derive(Clone, Copy)]
pub(crate) struct PairSide<'a> {
    /// As JSON.
    pub id: &'a str,
    /// The original, or nothing if it is not needed.
    pub record: &'a [u8],
    pub fields: &'a Fields,
}

/// Appends a pair. With `settings` it carries them and both documents.
pub(crate) fn write_pair(
    out: &mut Vec<u8>,
    [query, matched]: [PairSide; 2],
    hit: &Hit,
    settings: Option<(Recipe, &Scoring)>,
) {
    // The names are written out, since floods of pairs make this a hot path.
    let mut number = itoa::Buffer::new();
    for part in ["{\"query\":", query.id, ",\"match\":", matched.id, ",\"score\":"] {
        out.extend_from_slice(part.as_bytes());
    }
    serde_json::to_writer(&mut *out, &hit.score).expect("a number, written to memory");
    for (name, count) in
        [(",\"shared\":", hit.shared), (",\"query_ngrams\":", hit.query_size), (",\"match_ngrams\":", hit.match_size)]
    {
        out.extend_from_slice(name.as_bytes());
        out.extend_from_slice(number.format(count).as_bytes());
    }
    let mut pair = ObjectWriter::resume(out);
    if let Some((recipe, scoring)) = settings {
        let settings = PairSettings {
            recipe: Some(recipe.to_string()),
            measure: Some(scoring.measure.name().into()),
            threshold: Some(scoring.threshold),
            query_fields: query.fields.clone(),
            match_fields: matched.fields.clone(),
        };
        pair.json("query_doc", query.record).json("match_doc", matched.record).value(STAMP_FIELD, &settings);
    }
    pair.end_line();
}

/// One thread's means of writing pairs.
pub(crate) struct PairWriter<'a> {
    options: &'a PairOptions<'a>,
    reader: RecordReader,
    query_record: Vec<u8>,
    /// What documents met lately have in the fields of [`Selection::different`].
    values: FxHashMap<Doc, Vec<Option<u128>>>,
}

impl<'a> PairWriter<'a> {
    const REMEMBERED_DOCUMENTS: usize = 1 << 17;

    pub fn new(options: &'a PairOptions<'a>) -> Self {
        Self { options, reader: RecordReader::default(), query_record: Vec::new(), values: FxHashMap::default() }
    }

    /// Writes the pairs of a query that was read from a stream.
    pub fn write_for_document(&mut self, document: &Document, found: &mut Found, pairs: &mut Pairs) -> Result<()> {
        if found.hits.is_empty() {
            return Ok(());
        }
        self.query_record.clear();
        if self.needs_records() {
            document.write_original(&mut self.query_record);
        }
        self.write(&document.id(), document.fields(), found, pairs)
    }

    /// Writes the pairs of a query that is itself in the corpus.
    pub(super) fn write_for_indexed(&mut self, doc: Doc, found: &mut Found, pairs: &mut Pairs) -> Result<()> {
        if found.hits.is_empty() {
            return Ok(());
        }
        let (index, doc) = self.options.corpus.locate(doc);
        self.query_record.clear();
        if self.needs_records() {
            self.query_record.extend_from_slice(self.reader.get(index, doc)?);
        }
        self.write(index.id(doc)?, index.fields(doc)?, found, pairs)
    }

    fn needs_records(&self) -> bool {
        self.options.with_docs || !self.options.selection.different.is_empty()
    }

    fn write(&mut self, id: &str, fields: &Fields, found: &mut Found, pairs: &mut Pairs) -> Result<()> {
        let PairOptions { corpus, recipe, scoring, selection, with_docs } = self.options;
        pairs.boilerplate |= found.looks_like_boilerplate(corpus.documents());
        let own_id = selection.skip_same_id.then(|| id_key(id));
        let own_values = field_values(&self.query_record, &selection.different)?;
        pairs.had_field.resize(own_values.len(), false);
        pairs.had_field.iter_mut().zip(&own_values).for_each(|(had, value)| *had |= value.is_some());
        found.hits.sort_unstable_by(Hit::best_first);
        let mut room = selection.top.unwrap_or(usize::MAX);
        for hit in &found.hits {
            if room == 0 {
                break;
            }
            let (index, doc) = corpus.locate(hit.doc);
            let match_id = index.id(doc)?;
            if own_id.is_some_and(|own| own == id_key(match_id)) || self.agrees(hit.doc, &own_values)? {
                continue;
            }
            let record = if *with_docs { self.reader.get(index, doc)? } else { &[] };
            let query = PairSide { id, record: &self.query_record, fields };
            let matched = PairSide { id: match_id, record, fields: index.fields(doc)? };
            write_pair(&mut pairs.lines, [query, matched], hit, with_docs.then_some((*recipe, scoring)));
            pairs.count += 1;
            room -= 1;
        }
        Ok(())
    }

    fn agrees(&mut self, doc: Doc, own_values: &[Option<u128>]) -> Result<bool> {
        if own_values.iter().all(Option::is_none) {
            return Ok(false);
        }
        if !self.values.contains_key(&doc) {
            if self.values.len() == Self::REMEMBERED_DOCUMENTS {
                self.values.clear();
            }
            let (index, local) = self.options.corpus.locate(doc);
            self.values.insert(doc, field_values(self.reader.get(index, local)?, &self.options.selection.different)?);
        }
        Ok(own_values.iter().zip(&self.values[&doc]).any(|(own, theirs)| own.is_some() && own == theirs))
    }
}

/// Values compare as ids do. A field that is missing or null agrees with nothing.
fn field_values(record: &[u8], names: &[String]) -> Result<Vec<Option<u128>>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let record = String::from_utf8_lossy(record);
    let object = Object::parse(&record)?;
    Ok(names
        .iter()
        .map(|name| object.find(name).filter(|value| !value.is_null()).map(|value| id_key(value.json())))
        .collect())
}
