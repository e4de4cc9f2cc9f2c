//! Finds every document that a query shares enough n-grams with.

use super::collection::{Collection, Loader, Searched, read_boilerplate, warn_of_short_documents};
use super::{AnalysisSettings, Context, Input, Pair};
use crate::corpus::Corpus;
use crate::error::Result;
use crate::index::Postings;
use crate::io::sink::PairSink;
use crate::retrieve::filter::PairFilter;
use crate::retrieve::sets::{Boilerplate, Finder, MaxDf, Measure, Overlaps, PairSelector, Scoring, self_join};

/// The settings of [`search`].
#[non_exhaustive]
pub struct SearchSettings {
    /// How text becomes n-grams.
    pub analysis: AnalysisSettings,
    /// How a pair is scored.
    pub measure: Measure,
    /// The lowest score to report, from 0 to 1.
    pub threshold: f64,
    /// The number of best matches that each query gets. None gives all matches.
    pub best: Option<usize>,
    /// Makes pairs carry their documents.
    pub with_docs: bool,
    /// Documents whose n-grams count on neither side of a score.
    pub ignore: Option<Input>,
    pub(crate) max_df: Option<MaxDf>,
    pub(crate) min_shared: u32,
    /// All of the [filter](Self::filter) but `best`.
    pub(crate) conditions: PairFilter,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Self {
            analysis: AnalysisSettings::default(),
            measure: Measure::Containment,
            threshold: 0.4,
            best: None,
            with_docs: false,
            ignore: None,
            max_df: None,
            min_shared: 1,
            conditions: PairFilter::default(),
        }
    }
}

impl SearchSettings {
    pub(crate) fn scoring(&self) -> Result<Scoring> {
        Scoring::new(self.measure, self.threshold, self.min_shared)
    }

    pub(crate) fn filter(&self) -> PairFilter {
        PairFilter { best: self.best, ..self.conditions.clone() }
    }

    pub(crate) fn flag_with_documents(&self) -> Option<&'static str> {
        self.conditions.flag_with_documents(self.with_docs)
    }
}

/// Gives `sink` every match of every query in `collection`, as `query` does. Without `queries`, the
/// collection's documents are compared with each other. Its files may be indexes or documents.
pub fn search(
    settings: SearchSettings,
    collection: Input,
    queries: Option<Input>,
    sink: impl PairSink,
    cx: &Context,
) -> Result<()> {
    search_in(settings, Collection::open(collection, cx)?, queries, sink, cx)
}

/// [`search`] in a collection whose indexes are open already.
pub(crate) fn search_in(
    settings: SearchSettings,
    collection: Collection,
    queries: Option<Input>,
    sink: impl PairSink,
    cx: &Context,
) -> Result<()> {
    let (scoring, filter, flag) = (settings.scoring()?, settings.filter(), settings.flag_with_documents());
    let SearchSettings { analysis, measure, with_docs, ignore, max_df, .. } = settings;
    let loader = Loader {
        searched: if queries.is_none() { Searched::SetsAmongThemselves(&analysis) } else { Searched::Sets(&analysis) },
        keep_documents: flag.is_some(),
        allow_empty: false,
    };
    let (corpus, postings) = loader.load(collection, cx)?;
    flag.map_or(Ok(()), |flag| corpus.need_documents(flag))?;

    let mut selector = PairSelector::new(&corpus, scoring, filter, with_docs, cx);
    selector.may_suggest_boilerplate = (ignore.is_none() && max_df.is_none()).into();
    let boilerplate = read_boilerplate(ignore, max_df, &corpus.recipe, corpus.documents(), cx)?;
    warn_of_short_documents(&corpus, measure, cx);
    match queries {
        Some(queries) => {
            Finder::new(&corpus, scoring, boilerplate, cx.cache_bytes())?.pairs(queries.open(cx)?, &selector, &sink)?
        }
        None => self_join(&overlaps(&corpus, postings, &boilerplate, cx)?, &selector, &sink, &cx.within_budget())?,
    }
    corpus.recipe.report(cx);
    selector.report();
    corpus.check_unchanged()?;
    sink.finish(&[&Pair::COLUMNS[..], &Pair::NGRAM_COLUMNS, &selector.judge.columns()].concat(), cx)
}

pub(super) fn overlaps(
    corpus: &Corpus,
    postings: Option<Postings>,
    boilerplate: &Boilerplate,
    cx: &Context,
) -> Result<Overlaps> {
    let postings = postings.map_or_else(|| corpus.postings(|hash| boilerplate.ignored.contains(&hash), cx), Ok)?;
    Overlaps::new(postings, corpus.sizes()?, boilerplate, &cx.within_budget())
}
