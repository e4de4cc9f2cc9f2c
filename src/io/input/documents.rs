//! Reads records as documents.

use std::borrow::Cow;

use super::tally::Tally;
use super::{Outbox, RecordReader};
use crate::analysis::recipe::Recipe;
use crate::error::Result;
use crate::jsonl::Record;
use crate::parallel::Batch;
use crate::record::{Document, FieldChoice, STAMP_FIELD, Stamp, TableUse};

impl RecordReader {
    /// The recipe that the first document has been through, unless it is raw text.
    pub fn first_recipe(&mut self) -> Result<Option<Recipe>> {
        Ok(self.first(|record, options| Ok(Document::read(record, &options.fields)?.recipe()))?.flatten())
    }

    /// Like [`for_each_record`](Self::for_each_record), for the documents that have enough words.
    pub fn for_each_document<S, B: Batch>(
        self,
        init: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &Document, &mut Outbox<B>) -> Result<()> + Sync,
        sink: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<Tally> {
        let (options, cx, has_features) = (self.options.clone(), self.cx.clone(), self.has_features);
        let names = self.names.clone();
        let needs_text = options.table_use == TableUse::Documents;
        let tally = self.for_each_record(
            || (init(), StampCache::default(), String::new()),
            |(state, stamps, buffer), record, out| {
                let stamp = stamps.get(&record, &options.fields)?;
                let mut document = Document::new(record, Cow::Borrowed(stamp))?;
                if options.may_lack_fields && document.text_fields_found == 0 {
                    document = Document::read(document.record, &FieldChoice::default())?;
                }
                out.tally.count(&document, document.recipe().is_some() || !needs_text || has_features(&document));
                if options.wants_digest {
                    out.tally.digest = out.tally.digest.wrapping_add(document.digest());
                }
                let counts_words =
                    options.min_words > 0 && (document.text_fields_found != 0 || document.recipe().is_none());
                if counts_words
                    && document.text_value().text(buffer).split_whitespace().nth(options.min_words - 1).is_none()
                {
                    out.tally.too_short += 1;
                    return Ok(());
                }
                work(state, &document, out)
            },
            sink,
        )?;
        if options.piece.is_some() {
            Ok(tally)
        } else {
            tally.report("record", &options.fields, &cx).map_err(|error| error.at(names))
        }
    }

    /// What `make` makes of every document, in input order.
    pub fn collect<T: Send>(self, make: impl Fn(&Document) -> Result<T> + Sync) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.for_each_document(
            || (),
            |(), document, out: &mut Outbox<Vec<T>>| make(document).map(|made| out.batch.push(made)),
            |batch| {
                all.extend(batch);
                Ok(())
            },
        )?;
        Ok(all)
    }
}

/// The stamp of a thread's last record, which is nearly always that of the next too.
#[derive(Default)]
struct StampCache(Option<(Option<String>, bool, Stamp)>);

impl StampCache {
    fn get(&mut self, record: &Record, choice: &FieldChoice) -> Result<&Stamp> {
        let (json, is_line) = (record.object.get(STAMP_FIELD).map(|value| value.json()), record.line.is_some());
        let last = match self.0.take().filter(|last| (last.0.as_deref(), last.1) == (json.as_deref(), is_line)) {
            Some(last) => last,
            None => (json.map(Cow::into_owned), is_line, Stamp::read(record, choice)?),
        };
        Ok(&self.0.insert(last).2)
    }
}
