//! The sink that shows pairs to a person: as one HTML file, or as word diffs for a terminal.

mod comparison;
mod diff;
mod document;
mod html;
mod overview;
mod shortlist;
mod terminal;

use comparison::PairDiff;
use document::ShownDocument;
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
use crate::record::Pair;
use crate::sink::{Output, PairSink, Sink};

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
    limit: usize,
    shortlist: Mutex<Shortlist>,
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
            limit,
            shortlist: Mutex::new(Shortlist::new(limit)),
            output,
        }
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

    fn finish(self, _: &[&str], cx: &Context) -> Result<()> {
        let mut shortlist = self.shortlist.into_inner();
        shortlist.keep_best();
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
            self.output.write(html::render(&shortlist, &self.title, &self.alignment, cx)?.as_bytes())?;
        }
        if shortlist.left_out() > 0 {
            let pairs = count(shortlist.left_out() as u64, "pair");
            cx.note(format_args!("left out {pairs} beyond the best {}; --limit 0 shows all", self.limit));
        }
        self.output.finish()
    }
}

impl PairSink for Report<'_> {
    fn push(&self, pair: &Pair, batch: &mut ReportBatch) -> Result<()> {
        ShownPair::new(pair).map(|shown| batch.0.push(shown))
    }
}
