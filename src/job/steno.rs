//! Searches one collection for the articles of another, straight into a report.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::collection::{Collection, Loader, Searched};
use super::search::overlaps;
use super::{AnalysisSettings, Context, Input, Output, Pair};
use crate::context::count;
use crate::error::Result;
use crate::io::sink::{PairSink, Sink};
use crate::report::{Report, ReportBatch, url_of};
use crate::retrieve::filter::PairFilter;
use crate::retrieve::sets::{Boilerplate, Finder, Measure, PairSelector, Scoring, self_join};
use crate::sys::Publication;

pub(crate) struct StenoSettings {
    pub analysis: AnalysisSettings,
    pub threshold: f64,
    pub limit: usize,
    pub date_format: Option<String>,
    /// The paths of the indexed collection and of the queries.
    pub operands: [PathBuf; 2],
}

pub(crate) fn steno_similar(
    settings: &StenoSettings,
    [indexed, queries]: [Input; 2],
    output: Output,
    cx: &Context,
) -> Result<()> {
    let [first, second] = &settings.operands;
    let is_one_collection = first == second || same_file::is_same_file(first, second).unwrap_or(false);
    let (scoring, min_words) = (Scoring::new(Measure::Containment, settings.threshold, 1)?, indexed.options.min_words);
    let searched = if is_one_collection { Searched::SetsAmongThemselves } else { Searched::Sets };
    let loader = Loader { searched: searched(&settings.analysis), keep_documents: true, allow_empty: true };
    let (corpus, postings) = loader.load(Collection::open(indexed, cx)?, cx)?;
    cx.verbose(format_args!("indexed {}", count(corpus.documents() as u64, "document")));

    // The names alone, since a report may be published and a path is private.
    let name = |operand: &Path| operand.file_name().unwrap_or(operand.as_os_str()).display().to_string();
    let mut report = Report::new(settings.limit, output);
    report.fields.date_format.clone_from(&settings.date_format);
    report.setting("Indexed", name(first));
    report.setting("Queries", name(second));
    report.setting("Score", scoring.measure.name());
    report.setting("Threshold", scoring.threshold);
    report.setting("Recipe", corpus.recipe.recipe);
    report.setting("Fewest words", min_words);

    let sink =
        WithoutSelfMatches { report, operands: settings.operands.clone(), is_one_collection, found: AtomicU64::new(0) };
    let (selector, nothing) =
        (PairSelector::new(&corpus, scoring, PairFilter::default(), true, cx), Boilerplate::default());
    match is_one_collection {
        true => self_join(&overlaps(&corpus, postings, &nothing, cx)?, &selector, &sink, &cx.within_budget())?,
        false => {
            Finder::new(&corpus, scoring, nothing, cx.cache_bytes())?.pairs(queries.open(cx)?, &selector, &sink)?
        }
    }
    corpus.recipe.report(cx);
    sink.finish(&[], cx)
}

/// Keeps an article's match with itself out of the report.
struct WithoutSelfMatches<'a> {
    report: Report<'a>,
    operands: [PathBuf; 2],
    is_one_collection: bool,
    found: AtomicU64,
}

impl Sink for WithoutSelfMatches<'_> {
    type Batch = ReportBatch;

    fn write(&self, batch: ReportBatch) -> Result<()> {
        self.report.write(batch)
    }

    fn prepare(self, columns: &[&str], cx: &Context) -> Result<Publication> {
        cx.verbose(format_args!("found {}", count(self.found.into_inner(), "pair")));
        self.report.prepare(columns, cx)
    }
}

impl PairSink for WithoutSelfMatches<'_> {
    fn push(&self, pair: &Pair, batch: &mut ReportBatch) -> Result<()> {
        let [query, matched] = pair.ids();
        if query == matched {
            // A file in a folder that the other operand names too has its path for an id on both sides.
            let is_one_file = self.operands.iter().all(|operand| Path::new(&*query).starts_with(operand));
            let urls = pair.documents()?.map(|documents| documents.each_ref().map(url_of));
            if self.is_one_collection || is_one_file || urls.is_some_and(|[one, other]| !one.is_empty() && one == other)
            {
                return Ok(());
            }
        }
        self.found.fetch_add(1, Relaxed);
        self.report.push(pair, batch)
    }
}
