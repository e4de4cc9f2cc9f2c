//! The sink that shows pairs to a person: as one HTML file, or as word diffs for a terminal.
//!
//! `intake` gives every pair its passages, and `inventory` keeps the figures of them all. `totals`, `publishers` and
//! `tables` are worked out from all those figures. `selection` chooses only which texts are shown. For `--only`,
//! `evidence` narrows the report to one document after the totals have been counted.

mod clusters;
mod comparison;
mod diff;
mod document;
mod evidence;
mod html;
mod intake;
mod inventory;
mod overview;
mod publishers;
mod rewordings;
mod selection;
mod shared_words;
mod tables;
mod terminal;
mod totals;
mod views;
mod wording;

use std::borrow::Cow;

use parking_lot::Mutex;

pub(crate) use self::clusters::{ShownAppearance, is_appearance};
pub(crate) use self::document::ShownFields;
#[cfg(feature = "sources")]
pub(crate) use self::document::url_of;
use self::document::{DocumentFacts, ReadDocument};
pub(crate) use self::intake::ReportBatch;
use self::intake::{Entry, ReadPair};
use self::inventory::{Contents, Inventory};
pub(crate) use self::terminal::TextStyle;
use crate::align::{AlignOptions, Aligner};
use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::io::sink::{Output, PairSink, Sink};
use crate::jsonl::Value;
use crate::record::{Document, Pair, Provenance};
use crate::sys::Publication;

/// The default of `--limit`: the number of pairs whose texts a report holds.
pub(crate) const DEFAULT_LIMIT: usize = 1000;
pub(crate) const DEFAULT_TITLE: &str = "Shared text";

/// Writes the HTML report of pairs, which must carry their documents. It holds the texts of 1,000 pairs at most.
pub fn html_report<'a>(title: &str, output: Output<'a>) -> impl PairSink + use<'a> {
    Report { title: title.to_owned(), ..Report::new(DEFAULT_LIMIT, output) }
}

pub(crate) struct Report<'a> {
    pub title: String,
    /// Present for word diffs in place of HTML.
    pub text_style: Option<TextStyle>,
    /// The id of the one document that the report is the evidence on.
    pub only: Option<String>,
    /// For the pairs that come without passages.
    pub alignment: AlignOptions,
    /// Listed after those that the pairs bring.
    pub last_settings: Vec<(&'static str, String)>,
    pub fields: ShownFields,
    limit: usize,
    inventory: Mutex<Inventory>,
    /// The aligners that no thread is using.
    aligners: Mutex<Vec<Aligner<'static>>>,
    output: Output<'a>,
}

impl<'a> Report<'a> {
    /// Holds the texts of `limit` pairs, or of all if it is 0.
    pub fn new(limit: usize, output: Output<'a>) -> Self {
        Self {
            title: DEFAULT_TITLE.into(),
            text_style: None,
            only: None,
            alignment: AlignOptions::default(),
            last_settings: Vec::new(),
            fields: ShownFields::default(),
            limit,
            inventory: Mutex::default(),
            aligners: Mutex::default(),
            output,
        }
    }

    /// Shows reprinted texts, in place of pairs.
    pub fn show_clusters(&mut self, appearances: Vec<ShownAppearance>, cx: &Context) -> Result<()> {
        if self.only.is_some() {
            return Err(Error::usage("--only needs pairs or totals, and this is the output of reprints"));
        }
        // The records do not say whether they were misread, and letters suit clean text too.
        self.alignment.ocr = true;
        clusters::add_all(appearances, self.inventory.get_mut(), &self.alignment, cx)
    }

    /// Lists a query, whether or not it has pairs.
    pub fn push_query(
        &self,
        id: Value,
        query: &Document,
        provenance: &Provenance,
        batch: &mut ReportBatch,
    ) -> Result<()> {
        batch.push(Entry::Query(ReadDocument::new(id, query, &self.fields, provenance).into(), provenance.clone()));
        Ok(())
    }

    /// Lists a setting before those that the pairs bring.
    #[cfg(feature = "sources")]
    pub fn setting(&mut self, name: &'static str, value: impl ToString) {
        self.inventory.get_mut().contents.add_setting(name, value.to_string());
    }
}

impl Sink for Report<'_> {
    type Batch = ReportBatch;

    fn write(&self, batch: ReportBatch) -> Result<()> {
        let mut inventory = self.inventory.lock();
        batch.entries.into_iter().try_for_each(|entry| inventory.add(entry))
    }

    fn prepare(self, _: &[&str], cx: &Context) -> Result<Publication> {
        let (mut contents, texts) = self.inventory.into_inner().finish()?;
        warn_of_fields(&contents, &self.fields, cx);
        contents.totals = totals::of_queries(&contents, &texts)?;
        match &self.only {
            Some(id) => contents = evidence::on(id, contents, &texts)?,
            None => selection::hold_texts(&mut contents, &texts, self.limit)?,
        }
        if let Some(style) = self.text_style {
            let held: Vec<_> = contents.pairs.iter().filter(|pair| pair.is_held).collect();
            let render = |aligner: &mut Aligner, index: usize| {
                let text = terminal::render(&contents, held[index], style, &self.alignment, aligner)?;
                Ok(if index == 0 { text } else { format!("\n{text}") })
            };
            let write = |text: String| self.output.write(text.as_bytes());
            comparison::for_each(held.len(), &self.alignment, cx, render, write)?;
        } else {
            self.last_settings.into_iter().for_each(|(name, value)| contents.add_setting(name, value));
            self.output.write(html::render(&contents, &self.title, &self.alignment, cx)?.as_bytes())?;
        }
        if let left_out @ 1.. = contents.pairs_without_texts() {
            let pairs = count(left_out as u64, contents.kind().wording().compared);
            cx.note(format_args!("left out the texts of {pairs} beyond the best {}; --limit 0 holds all", self.limit));
        }
        self.output.prepare()
    }
}

fn warn_of_fields(contents: &Contents, fields: &ShownFields, cx: &Context) {
    let documents = || contents.documents.iter().map(|document| &document.facts);
    let named = [("title", &fields.title), ("url", &fields.url), ("date", &fields.date), ("source", &fields.source)];
    for (at, (flag, name)) in named.into_iter().enumerate() {
        let is_empty = |facts: &DocumentFacts| [&facts.title, &facts.url, &facts.date, &facts.source][at].is_empty();
        if let Some(name) = name.as_ref().filter(|_| !contents.documents.is_empty() && documents().all(is_empty)) {
            cx.warn(format_args!("--{flag}-field {name}: no document of the report has that field"));
        }
    }
    if let Some(facts) = documents().find(|facts| facts.period.is_none() && !facts.date.is_empty()) {
        cx.note(format_args!(
            "dates such as {:?} cannot be read, and sort last; --date-format says how they are written",
            facts.date
        ));
    }
}

impl PairSink for Report<'_> {
    fn push(&self, pair: &Pair, batch: &mut ReportBatch) -> Result<()> {
        let align = |texts: [&str; 2]| {
            let idle = self.aligners.lock().pop();
            let mut aligner = idle.unwrap_or_else(|| Aligner::with(Cow::Owned(self.alignment.clone())));
            let alignment = aligner.align(texts, pair.recipe()?);
            self.aligners.lock().push(aligner);
            alignment
        };
        ReadPair::new(pair, &self.fields, align).map(|pair| batch.push(Entry::Pair(Box::new(pair))))
    }
}
