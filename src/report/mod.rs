//! The sink that shows pairs to a person: as one HTML file, or as word diffs for a terminal.

mod clusters;
mod comparison;
mod diff;
mod document;
mod html;
mod overview;
mod shortlist;
mod tables;
mod terminal;
mod totals;
mod views;

use clusters::ShownCluster;
pub(crate) use clusters::{ShownAppearance, is_appearance};
use comparison::PairDiff;
use document::ShownDocument;
pub(crate) use document::ShownFields;
#[cfg(feature = "sources")]
pub(crate) use document::url_of;
pub(crate) use shortlist::given_alignment;
use shortlist::{Shortlist, ShownPair};
pub(crate) use terminal::TextStyle;

use parking_lot::Mutex;

use crate::align::{AlignOptions, Aligner};
use crate::context::{Context, count};
use crate::error::Result;
use crate::parallel::Batch;
use crate::record::{Alignment, Pair};
use crate::sink::{Output, PairSink, Sink};
use crate::sys::Publication;

pub(crate) const DEFAULT_LIMIT: usize = 1000;
pub(crate) const DEFAULT_TITLE: &str = "Shared text";

/// Writes the HTML report of the 1,000 best pairs, which must carry their documents.
pub fn html_report<'a>(title: &str, output: Output<'a>) -> impl PairSink + use<'a> {
    Report { title: title.to_owned(), ..Report::new(DEFAULT_LIMIT, output) }
}

pub(crate) struct Report<'a> {
    pub title: String,
    /// Present for word diffs in place of HTML.
    pub text_style: Option<TextStyle>,
    /// For the pairs that come without passages.
    pub alignment: AlignOptions,
    /// Listed after those that the pairs bring.
    pub last_settings: Vec<(&'static str, String)>,
    pub fields: ShownFields,
    limit: usize,
    shortlist: Mutex<Shortlist>,
    clusters: Vec<ShownCluster>,
    output: Output<'a>,
}

impl<'a> Report<'a> {
    /// Shows `limit` pairs, or all if it is 0.
    pub fn new(limit: usize, output: Output<'a>) -> Self {
        Self {
            title: DEFAULT_TITLE.into(),
            text_style: None,
            alignment: AlignOptions::default(),
            last_settings: Vec::new(),
            fields: ShownFields::default(),
            clusters: Vec::new(),
            limit,
            shortlist: Mutex::new(Shortlist::new(limit)),
            output,
        }
    }

    /// Shows reprinted texts, in place of pairs.
    pub fn show_clusters(&mut self, appearances: Vec<ShownAppearance>, cx: &Context) -> Result<()> {
        let shortlist = self.shortlist.get_mut();
        (self.clusters, shortlist.left_out) = clusters::largest(appearances, shortlist.limit);
        let pairs: Vec<_> = self.clusters.iter().flat_map(ShownCluster::pairs).collect();
        // The records do not say whether they were misread, and letters suit clean text too.
        self.alignment.ocr = true;
        let align = |aligner: &mut Aligner, index: usize| aligner.align(pairs[index].texts(), None);
        let alignments = comparison::collect(pairs.len(), &self.alignment, cx, align)?;
        let aligned = |(pair, alignment): (ShownPair, Alignment)| ShownPair {
            score: alignment.coverage[0],
            alignment: Some(alignment),
            ..pair
        };
        shortlist.pairs = pairs.into_iter().zip(alignments).map(aligned).collect();
        Ok(())
    }

    /// Lists a setting before those that the pairs bring.
    #[cfg(feature = "sources")]
    pub fn setting(&mut self, name: &'static str, value: impl ToString) {
        self.shortlist.get_mut().setting(name, value.to_string());
    }
}

#[derive(Default)]
pub struct ReportBatch(Vec<ShownPair>);

impl Batch for ReportBatch {
    fn is_full(&self) -> bool {
        self.0.len() >= 32 || self.0.iter().flat_map(ShownPair::texts).map(str::len).sum::<usize>() >= 1 << 20
    }
}

impl Sink for Report<'_> {
    type Batch = ReportBatch;

    fn write(&self, batch: ReportBatch) -> Result<()> {
        let mut shortlist = self.shortlist.lock();
        batch.0.into_iter().for_each(|pair| shortlist.add(pair));
        Ok(())
    }

    fn prepare(self, _: &[&str], cx: &Context) -> Result<Publication> {
        let mut shortlist = self.shortlist.into_inner();
        if self.clusters.is_empty() {
            shortlist.keep_best();
        }
        warn_of_fields(&shortlist, &self.fields, cx);
        if let Some(style) = self.text_style {
            let render = |aligner: &mut Aligner, index: usize| {
                let pair = &shortlist.pairs[index];
                let text = terminal::render(pair, &PairDiff::new(pair, aligner)?, style, aligner)?;
                Ok(if index == 0 { text } else { format!("\n{text}") })
            };
            let write = |text: String| self.output.write(text.as_bytes());
            comparison::for_each(shortlist.pairs.len(), &self.alignment, cx, render, write)?;
        } else {
            let limit = (self.limit > 0).then(|| ("Most pairs", self.limit.to_string()));
            self.last_settings.into_iter().chain(limit).for_each(|(name, value)| shortlist.setting(name, value));
            self.output
                .write(html::render(&shortlist, &self.clusters, &self.title, &self.alignment, cx)?.as_bytes())?;
        }
        if shortlist.left_out > 0 {
            let pairs = count(shortlist.left_out as u64, if self.clusters.is_empty() { "pair" } else { "appearance" });
            cx.note(format_args!("left out {pairs} beyond the best {}; --limit 0 shows all", self.limit));
        }
        self.output.prepare()
    }
}

fn warn_of_fields(shortlist: &Shortlist, fields: &ShownFields, cx: &Context) {
    let documents = || shortlist.pairs.iter().flat_map(|pair| &pair.documents);
    let named = [("title", &fields.title), ("url", &fields.url), ("date", &fields.date), ("source", &fields.source)];
    for (at, (flag, name)) in named.into_iter().enumerate() {
        let is_empty = |document: &ShownDocument| {
            [&document.title, &document.url, &document.date, &document.source][at].is_empty()
        };
        if let Some(name) =
            name.as_ref().filter(|_| !shortlist.pairs.is_empty() && documents().all(|document| is_empty(document)))
        {
            cx.warn(format_args!("--{flag}-field {name}: no document of the report has that field"));
        }
    }
    if let Some(document) = documents().find(|document| document.moment.is_none() && !document.date.is_empty()) {
        cx.note(format_args!(
            "dates such as {:?} cannot be read, and sort last; --date-format says how they are written",
            document.date
        ));
    }
}

impl PairSink for Report<'_> {
    fn push(&self, pair: &Pair, batch: &mut ReportBatch) -> Result<()> {
        ShownPair::new(pair, &self.fields).map(|shown| batch.0.push(shown))
    }
}
