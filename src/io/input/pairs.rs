//! Reads records as pairs that carry their documents.

use std::borrow::Cow;

use super::{RecordReader, Tally};
use crate::error::{Error, Result};
use crate::jsonl::{Object, Record, Value};
use crate::parallel::Batch;
use crate::record::{
    Document, FILE_FIELD, Fields, Pair, PairStamp, Provenance, Row, STAMP_FIELD, Side, Stamp, Total, is_pair,
};

/// What a reader of pairs meets.
#[derive(Clone, Copy)]
pub(crate) enum PairOrQuery<'r, 'a> {
    Pair(&'r Pair<'r>, &'r [Document<'a>; 2]),
    /// The query of a total. Its pairs, if it has any, come next.
    Query(Value<'a>, &'r Document<'a>, &'r Provenance),
}

impl RecordReader {
    pub fn starts_with_pair(&mut self) -> Result<bool> {
        let first = self.first(|record, options| Ok(is_pair(&record.object, &options.fields.over(Fields::default()))));
        Ok(first? == Some(true))
    }

    /// Like [`for_each_record`](Self::for_each_record), for pairs, be they records or carried by totals. Two files or
    /// strings make one pair.
    pub fn for_each_pair<S, B: Batch>(
        self,
        init: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &Pair, &[Document; 2], &mut B) -> Result<()> + Sync,
        sink: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let only_pairs = |state: &mut S, met: PairOrQuery, batch: &mut B| match met {
            PairOrQuery::Pair(pair, documents) => work(state, pair, documents, batch),
            PairOrQuery::Query(..) => Ok(()),
        };
        self.for_each_pair_or_query(init, only_pairs, sink)
    }

    pub fn for_each_pair_or_query<S, B: Batch>(
        mut self,
        init: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, PairOrQuery, &mut B) -> Result<()> + Sync,
        mut sink: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        if self.is_rows() {
            let mut batch = B::default();
            self.with_two_documents(|documents| {
                let pair = Pair::new(documents.each_ref().map(|document| Side::of(document, true)), None);
                work(&mut init(), PairOrQuery::Pair(&pair, documents), &mut batch)
            })?;
            return sink(batch);
        }
        self.queries = Some(Default::default());
        let (choice, cx, has_features) = (self.options.fields.clone(), self.cx.clone(), self.has_features);
        let [query_doc, match_doc] = Pair::DOCUMENT_FIELDS;
        let work_on_pair = |state: &mut S, object: &Object, batch: &mut B, tally: &mut Tally| {
            let PairStamp { provenance, query_fields, match_fields } = stamp_of(object)?;
            let documents = [
                document_in(object, query_doc, choice.over(query_fields))?,
                document_in(object, match_doc, choice.over(match_fields))?,
            ];
            let sides = [("query", &documents[0]), ("match", &documents[1])].map(|(name, document)| Side {
                id: object.get(name).or(document.given_id).unwrap_or(Value::NULL),
                ..Side::of(document, true)
            });
            let pair = Pair { provenance: Some(&provenance), record: Some(object), ..Pair::new(sides, None) };
            work(state, PairOrQuery::Pair(&pair, &documents), batch)?;
            documents.iter().for_each(|document| tally.count(document, has_features(document)));
            Ok(())
        };
        let tally = self.for_each_record(
            init,
            |state, Record { object, .. }, out| {
                let pairs =
                    object.get(Total::PAIRS_FIELD).filter(|pairs| pairs.is_array() && object.get(match_doc).is_none());
                let Some(pairs) = pairs else { return work_on_pair(state, &object, &mut out.batch, &mut out.tally) };
                let PairStamp { provenance, query_fields, .. } = stamp_of(&object)?;
                let query = document_in(&object, query_doc, choice.over(query_fields))?;
                work(
                    state,
                    PairOrQuery::Query(object.get("query").unwrap_or(Value::NULL), &query, &provenance),
                    &mut out.batch,
                )?;
                out.tally.count(&query, has_features(&query));
                pairs.items().try_for_each(|pair| {
                    let mut pair =
                        pair.as_object().ok_or_else(|| Error::new("\"pairs\" is not as passages writes it"))?;
                    pair.push(query_doc, object.get(query_doc).unwrap_or(Value::NULL));
                    work_on_pair(state, &pair, &mut out.batch, &mut out.tally).and_then(|()| out.send_if_full())
                })
            },
            sink,
        )?;
        tally.report("document", &choice, &cx).map(drop)
    }

    fn with_two_documents(self, then: impl FnOnce(&[Document; 2]) -> Result<()>) -> Result<()> {
        let rows = self.collect(|document| {
            let other_fields =
                Vec::from_iter(document.record.object.get(FILE_FIELD).map(|file| (FILE_FIELD.into(), file.into())));
            Ok(Row {
                title: document.field("title").map(Cow::into_owned),
                other_fields,
                ..Row::new(document.id(), document.text())
            })
        })?;
        let [query, matched] = &rows[..] else { return Err(Error::usage("a pair needs exactly two texts")) };
        then(&[query.document()?, matched.document()?])
    }
}

fn stamp_of(pair: &Object) -> Result<PairStamp> {
    let json = pair.get(STAMP_FIELD).map_or("{}".into(), Value::json);
    serde_json::from_str(&json).map_err(|_| Error::bad_record(format!("\"{STAMP_FIELD}\" is not as query writes it")))
}

fn document_in<'a>(pair: &Object<'a>, name: &str, fields: Fields) -> Result<Document<'a>> {
    let Some(json) = pair.get(name) else {
        return Err(Error::new(match is_pair(pair, &fields) {
            true => "the pair comes without its documents: add --with-docs to the command that wrote it",
            false if pair.get("query").and(pair.get("sources")).is_some() => {
                "the total comes without its documents: add --with-docs to the command that wrote it"
            }
            false => "this is not a pair: pairs come from `query --with-docs`",
        }));
    };
    let (Value::Json(line), Some(object)) = (json, json.as_object()) else {
        return Err(Error::bad_record(format!("\"{name}\" is {}, not an object", json.describe())));
    };
    let record = Record { line: Some(line), ..Record::new(object, 0) };
    Document::with_any_id(record, Cow::Owned(Stamp::raw(fields))).map_err(|error| error.at(name))
}
