//! Lends a pair's `query_doc` to the later pairs of the same query, which `decontaminate` writes without one.

use std::sync::Arc;

use memchr::memmem;

use crate::jsonl::{LineChunk, Object, Value};

/// The JSON of the `query` and of the `query_doc` of an earlier pair.
pub(super) struct EarlierQuery([String; 2]);

impl EarlierQuery {
    fn of(line: &[u8]) -> Option<Arc<Self>> {
        let pair = Object::parse(str::from_utf8(line).ok()?).ok()?;
        Some(Arc::new(Self([pair.get("query")?.json().into(), pair.get("query_doc")?.json().into()])))
    }

    /// Adds the document to a `pair` of the same query.
    pub fn lend_to<'a>(&'a self, pair: &mut Object<'a>) {
        let [id, document] = &self.0;
        if pair.get("query") == Some(Value::Json(id)) && pair.get("match_doc").is_some() {
            pair.push("query_doc", Value::Json(document));
        }
    }
}

/// Goes through the chunks of an input in order, and remembers the last line that had a `query_doc`.
#[derive(Default)]
pub(super) struct QueryTracker {
    last_line: Vec<u8>,
    /// What that line holds, once a later line has needed it.
    last: Option<Option<Arc<EarlierQuery>>>,
}

impl QueryTracker {
    /// For each line of `chunk` that lacks a `query_doc`, the earlier pair's.
    pub fn follow(&mut self, chunk: &LineChunk) -> Vec<Option<Arc<EarlierQuery>>> {
        let (finder, mut holder) = (memmem::Finder::new(b"\"query_doc\""), None);
        let mut earlier_of = |line| {
            if finder.find(line).is_some() {
                (holder, self.last) = (Some(line), None);
                return None;
            }
            self.last.get_or_insert_with(|| EarlierQuery::of(holder.unwrap_or(&self.last_line))).clone()
        };
        let earlier = chunk.spans.iter().map(|span| earlier_of(&chunk.bytes[span.place.clone().ok()?])).collect();
        holder.into_iter().for_each(|line| line.clone_into(&mut self.last_line));
        earlier
    }
}
