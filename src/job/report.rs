//! Reads pairs into a report.

use super::{AlignSettings, Context, Input, Output};
use crate::context::count;
use crate::error::Result;
use crate::io::input::{Operand, PairOrQuery};
use crate::io::sink::{PairSink, Sink};
use crate::report::{DEFAULT_LIMIT, DEFAULT_TITLE, Report, ShownAppearance, ShownFields, TextStyle, is_appearance};

/// The settings of [`report`].
#[non_exhaustive]
pub struct ReportSettings {
    /// The heading.
    pub title: String,
    /// The most pairs whose texts the report includes; 0 means no limit. The report's counts and totals cover every
    /// pair, whatever the limit is.
    pub limit: usize,
    /// Makes the report the evidence on the document of this id, with only excerpts of its matches.
    pub only: Option<String>,
    /// For the pairs that come without passages.
    pub alignment: AlignSettings,
    /// Present for word diffs in place of HTML.
    pub(crate) text_style: Option<TextStyle>,
    pub(crate) fields: ShownFields,
}

impl Default for ReportSettings {
    fn default() -> Self {
        Self {
            title: DEFAULT_TITLE.into(),
            limit: DEFAULT_LIMIT,
            only: None,
            alignment: AlignSettings::default(),
            text_style: None,
            fields: ShownFields::default(),
        }
    }
}

/// Writes the HTML report of `render-diff`. The input is two texts, pairs or totals that carry their
/// documents, or the output of `reprints`.
pub fn report(settings: ReportSettings, pairs: Input, output: Output, cx: &Context) -> Result<()> {
    let mut report = Report::new(settings.limit, output);
    report.only = settings.only;
    (report.title, report.text_style, report.fields) = (settings.title, settings.text_style, settings.fields);
    report.last_settings = describe(&settings.alignment);
    report.alignment = settings.alignment.into_options(cx)?;
    let mut records = pairs.open_as_given(cx)?;
    if !records.is_rows() && records.first(|record, _| Ok(is_appearance(&record.object)))? == Some(true) {
        let appearances = records.collect(|document| ShownAppearance::new(document, &report.fields))?;
        return report.show_clusters(appearances, cx).and_then(|()| report.finish(&[], cx));
    }
    records.for_each_pair_or_query(
        || (),
        |(), met, batch| match met {
            PairOrQuery::Pair(pair, _) => report.push(pair, batch),
            PairOrQuery::Query(id, document, provenance) => report.push_query(id, document, provenance, batch),
        },
        |batch| report.write(batch),
    )?;
    report.finish(&[], cx)
}

fn describe(settings: &AlignSettings) -> Vec<(&'static str, String)> {
    let language = settings.language.map(|language| ("Language", language.code().to_owned()));
    let spelling = settings.old_spelling.then(|| ("Spelling", "early modern variants folded".to_owned()));
    let shortest = settings.min_chars.map(|chars| ("Shortest passage", count(chars as u64, "character")));
    // The name alone, since a report may be published and a path is private.
    let ignored = settings.ignore.iter().flat_map(|input| &input.operands).filter_map(|operand| match operand {
        Operand::Path(path) => Some(("Ignored", path.file_name()?.display().to_string())),
        _ => None,
    });
    language.into_iter().chain(spelling).chain(shortest).chain(ignored).collect()
}
