//! Counts what a reader met, and tells the user of whatever fell short.

use std::collections::BTreeSet;

use crate::context::{Context, count};
use crate::error::Error;
use crate::record::{Document, FieldChoice, Fields, Layout};

/// The most names of fields that are gathered for the message that no record has a text.
const FIELDS_LISTED: usize = 30;

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Tally {
    pub read: u64,
    /// The sum of the records' hashes, each seeded with its position. It is 0 unless the options ask for it.
    pub digest: u128,
    pub(super) bad: u64,
    pub(super) first_bad: Option<String>,
    pub(super) too_short: u64,
    /// Documents whose text is missing or null, and that have nothing in its place.
    without_text: u64,
    /// Whether any document had the text field, or something in its place.
    any_content: bool,
    /// The fields seen until then.
    other_fields: BTreeSet<String>,
    /// The union of [`Document::text_fields_found`] over JSON lines.
    text_fields_found: u64,
    /// The fields that stood in for a missing `text`.
    layout: Layout,
}

impl Tally {
    pub fn add(&mut self, later: Self) {
        self.read += later.read;
        self.digest = self.digest.wrapping_add(later.digest);
        self.bad += later.bad;
        self.first_bad = self.first_bad.take().or(later.first_bad);
        self.too_short += later.too_short;
        self.without_text += later.without_text;
        self.any_content |= later.any_content;
        self.text_fields_found |= later.text_fields_found;
        self.layout = self.layout.union(later.layout);
        later.other_fields.into_iter().for_each(|name| self.saw_field(name));
    }

    /// `has_features` says whether the job can use something else of the document in place of a text.
    pub(super) fn count(&mut self, document: &Document, has_features: bool) {
        self.any_content |= document.text_fields_found != 0 || has_features;
        self.text_fields_found |= document.record.line.map_or(0, |_| document.text_fields_found);
        self.layout = self.layout.union(document.layout.unwrap_or_default());
        self.without_text += u64::from(!document.has_text() && !has_features);
        if !self.any_content {
            document.record.object.members().iter().for_each(|member| self.saw_field(member.name.to_string()));
        }
    }

    fn saw_field(&mut self, name: String) {
        self.other_fields.insert(name);
        if self.other_fields.len() > FIELDS_LISTED {
            self.other_fields.pop_last();
        }
    }

    pub fn check_any_good(self) -> crate::Result<Self> {
        match self.first_bad {
            Some(first) if self.bad == self.read => Err(Error::bad_record(first).at("every record is bad; the first")),
            _ => Ok(self),
        }
    }

    /// Fails if no document had a text field. `noun` is what the messages call a document.
    pub fn report(self, noun: &str, choice: &FieldChoice, cx: &Context) -> crate::Result<Self> {
        let fields = choice.over(Fields::default());
        let missing = fields.text_paths().zip(0..64).filter(|(_, at)| self.text_fields_found >> at & 1 == 0);
        let missing: Vec<_> = missing.map(|(path, _)| format!("{path:?}")).collect();
        let problem = format!("no {noun} has the field {}", missing.join(" or "));
        if self.without_text > 0 && !self.any_content {
            let seen: Vec<_> = self.other_fields.iter().map(|name| format!("{name:?}")).collect();
            let seen = if seen.is_empty() { "none".into() } else { seen.join(", ") };
            return Err(Error::new(format!("{problem} (fields seen: {seen}); name the right one with --text-field")));
        }
        if self.text_fields_found != 0 && !missing.is_empty() {
            cx.warn(problem);
        }
        if let Some(note) = self.layout.note() {
            cx.note(note);
        }
        cx.verbose(format_args!("read {}", count(self.read, "record")));
        if let Some(first) = &self.first_bad {
            cx.warn(format_args!("skipped {}; the first: {first}", count(self.bad, "bad record")));
        }
        if self.too_short > 0 {
            cx.note(format_args!("dropped {} with fewer words than --min-words", count(self.too_short, "document")));
        }
        if self.without_text > 0 {
            cx.warn(format_args!("{} had no text, and counted as empty", count(self.without_text, noun)));
        }
        Ok(self)
    }
}
