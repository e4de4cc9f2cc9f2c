//! Reads records as pairs that carry their documents.

use std::borrow::Cow;

use serde::Deserialize;

use super::RecordReader;
use crate::error::{Error, Result};
use crate::jsonl::{Object, Record, Value};
use crate::parallel::Batch;
use crate::record::{Document, Fields, Pair, Provenance, Row, STAMP_FIELD, Side, Stamp, is_pair};

/// A pair's `_retold` field.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PairStamp {
    recipe: Option<String>,
    measure: Option<String>,
    threshold: Option<f64>,
    both_ways: bool,
    query_fields: Fields,
    match_fields: Fields,
}

impl RecordReader {
    pub fn starts_with_pair(&mut self) -> Result<bool> {
        let first = self.first(|record, options| Ok(is_pair(&record.object, &options.fields.over(Fields::default()))));
        Ok(first? == Some(true))
    }

    /// Like [`for_each_record`](Self::for_each_record), for pairs. Two files or strings make one pair.
    pub fn for_each_pair<S, B: Batch>(
        mut self,
        init: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &Pair, &[Document; 2], &mut B) -> Result<()> + Sync,
        mut sink: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        if self.is_rows() {
            let mut batch = B::default();
            self.with_two_documents(|documents| {
                let pair = Pair::new(documents.each_ref().map(|document| Side::of(document, true)), None);
                work(&mut init(), &pair, documents, &mut batch)
            })?;
            return sink(batch);
        }
        self.queries = Some(Default::default());
        let (choice, cx, has_features) = (self.options.fields.clone(), self.cx.clone(), self.has_features);
        let tally = self.for_each_record(
            init,
            |state, Record { object, .. }, out| {
                let stamp = object
                    .get(STAMP_FIELD)
                    .map_or(Ok(PairStamp::default()), |stamp| serde_json::from_str(&stamp.json()));
                let PairStamp { recipe, measure, threshold, both_ways, query_fields, match_fields } =
                    stamp.map_err(|_| Error::bad_record(format!("\"{STAMP_FIELD}\" is not as query writes it")))?;
                let documents = [
                    document_in(&object, "query_doc", choice.over(query_fields))?,
                    document_in(&object, "match_doc", choice.over(match_fields))?,
                ];
                let sides = [("query", &documents[0]), ("match", &documents[1])].map(|(name, document)| Side {
                    id: object.get(name).or(document.given_id).unwrap_or(Value::NULL),
                    ..Side::of(document, true)
                });
                let provenance = Provenance { recipe, measure, threshold, both_ways };
                let pair = Pair { provenance: Some(&provenance), record: Some(&object), ..Pair::new(sides, None) };
                work(state, &pair, &documents, &mut out.batch)?;
                documents.iter().for_each(|document| out.tally.count(document, has_features(document)));
                Ok(())
            },
            sink,
        )?;
        tally.report("document", &choice, &cx).map(drop)
    }

    fn with_two_documents(self, then: impl FnOnce(&[Document; 2]) -> Result<()>) -> Result<()> {
        let rows = self.collect(|document| {
            Ok(Row { title: document.field("title").map(Cow::into_owned), ..Row::new(document.id(), document.text()) })
        })?;
        let [query, matched] = &rows[..] else { return Err(Error::usage("a pair needs exactly two texts")) };
        then(&[query.document()?, matched.document()?])
    }
}

fn document_in<'a>(pair: &Object<'a>, name: &str, fields: Fields) -> Result<Document<'a>> {
    let Some(json) = pair.get(name) else {
        return Err(Error::new(match is_pair(pair, &fields) {
            true => "the pair comes without its documents: add --with-docs to the command that wrote it",
            false => "this is not a pair: pairs come from `query --with-docs`",
        }));
    };
    let (Value::Json(line), Some(object)) = (json, json.as_object()) else {
        return Err(Error::bad_record(format!("\"{name}\" is {}, not an object", json.describe())));
    };
    let record = Record { line: Some(line), ..Record::new(object, 0) };
    Document::with_any_id(record, Cow::Owned(Stamp::raw(fields))).map_err(|error| error.at(name))
}
