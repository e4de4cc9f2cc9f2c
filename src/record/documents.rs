//! Reads records as documents, and keeps count of those that fall short.

use std::collections::BTreeSet;

use super::document::content;
use super::{Content, Document, FieldChoice, STAMP_FIELD, Stamp};
use crate::error::{Error, Result};
use crate::jsonl::{Batch, Record, Records, Skipped};
use crate::recipe::Recipe;

const FIELDS_LISTED: usize = 30;

#[derive(Debug, Clone, Default)]
pub(crate) struct DocumentOptions {
    pub fields: FieldChoice,
    /// Documents with fewer whitespace-separated words are dropped.
    pub min_words: usize,
}

/// What became of a run's records.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub records: Skipped,
    pub too_short: u64,
    /// Raw documents whose text is missing or null.
    pub without_text: u64,
    /// Whether any record had the text field, or what to use in its place.
    any_content: bool,
    /// The fields of the records without one.
    other_fields: BTreeSet<String>,
}

impl Tally {
    pub fn add(&mut self, later: Self) {
        self.records.add(later.records);
        self.too_short += later.too_short;
        self.without_text += later.without_text;
        self.any_content |= later.any_content;
        later.other_fields.into_iter().for_each(|name| self.saw_field(name));
    }

    fn saw_field(&mut self, name: String) {
        self.other_fields.insert(name);
        if self.other_fields.len() > FIELDS_LISTED {
            self.other_fields.pop_last();
        }
    }

    fn count(&mut self, document: &Document) {
        let (text, raw) = (document.text_field(), matches!(document.content, Content::Text));
        self.any_content |= text.is_some() || !raw;
        self.without_text += u64::from(raw && text.is_none_or(|text| text.is_null()));
        if !self.any_content {
            document.record.object.members().iter().for_each(|member| self.saw_field(member.name.to_string()));
        }
    }
}

#[derive(Default)]
struct Counted<B>(B, Tally);

impl<B: Batch> Batch for Counted<B> {
    fn is_full(&self) -> bool {
        self.0.is_full()
    }
}

/// One thread's memory of the last `_retold`, which is nearly always the next one too.
#[derive(Default)]
struct LastStamp(Option<(Option<String>, Stamp)>);

impl LastStamp {
    fn of(&mut self, record: &Record, choice: &FieldChoice) -> Result<&Stamp> {
        let value = record.object.get(STAMP_FIELD);
        let json = value.map(|value| value.json());
        let last = match self.0.take().filter(|(last, _)| last.as_deref() == json) {
            Some(last) => last,
            None => (json.map(str::to_owned), Stamp::read(value, choice)?),
        };
        Ok(&self.0.insert(last).1)
    }
}

pub(crate) struct Documents {
    records: Records,
    options: DocumentOptions,
}

impl Documents {
    pub fn new(records: Records, options: DocumentOptions) -> Self {
        Self { records, options }
    }

    /// The recipe that the first document has been through, unless it is raw text.
    pub fn first_recipe(&mut self) -> Result<Option<Recipe>> {
        let first = self.records.first(|object| content_recipe(object, &self.options.fields))?;
        Ok(first.flatten())
    }

    /// Like [`Records::process`], for the documents that have enough words.
    pub fn process<S, B: Batch>(
        self,
        threads: usize,
        init: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &Document, &mut B) -> Result<()> + Sync,
        mut sink: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<Tally> {
        let DocumentOptions { fields, min_words } = &self.options;
        let mut tally = Tally::default();
        let records = self.records.process(
            threads,
            || (init(), LastStamp::default(), String::new()),
            |(state, stamp, buffer), record, Counted(batch, tally): &mut Counted<B>| {
                let document = Document::new(record, stamp.of(record, fields)?)?;
                tally.count(&document);
                let has_words = document.text_field().is_some() || matches!(document.content, Content::Text);
                if *min_words > 0 && has_words && document.text(buffer).split_whitespace().nth(min_words - 1).is_none()
                {
                    tally.too_short += 1;
                    return Ok(());
                }
                work(state, &document, batch)
            },
            |Counted(batch, counted)| {
                tally.add(counted);
                sink(batch)
            },
        )?;
        if tally.without_text > 0 && !tally.any_content {
            let seen: Vec<_> = tally.other_fields.iter().map(|name| format!("{name:?}")).collect();
            return Err(Error::new(format!(
                "no record has the field {:?} (fields seen: {}); name the right one with --text-field",
                fields.over(Default::default()).text,
                if seen.is_empty() { "none".into() } else { seen.join(", ") },
            )));
        }
        Ok(Tally { records, ..tally })
    }
}

fn content_recipe(object: &crate::jsonl::Object, choice: &FieldChoice) -> Result<Option<Recipe>> {
    Ok(match content(object, &Stamp::read(object.get(STAMP_FIELD), choice)?)? {
        Content::Text => None,
        Content::Prepared(recipe, _) => Some(recipe),
    })
}
