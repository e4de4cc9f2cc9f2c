//! Reads pairs into a report.

use super::{AlignSettings, Context, Input, Output, Pair};
use crate::align::Aligner;
use crate::context::count;
use crate::error::Result;
use crate::input::Operand;
use crate::record::Provenance;
use crate::report::{
    DEFAULT_LIMIT, DEFAULT_TITLE, Report, ShownAppearance, ShownFields, TextStyle, given_alignment, is_appearance,
};
use crate::sink::{PairSink, Sink};

/// The settings of [`report`].
#[non_exhaustive]
pub struct ReportSettings {
    /// The heading.
    pub title: String,
    /// Shows the pairs with the highest scores, up to this many; 0 shows all.
    pub limit: usize,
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
            alignment: AlignSettings::default(),
            text_style: None,
            fields: ShownFields::default(),
        }
    }
}

/// Writes the HTML report of `render-diff`. The input is two texts, pairs that carry their documents,
/// or the output of `reprints`.
pub fn report(settings: ReportSettings, pairs: Input, output: Output, cx: &Context) -> Result<()> {
    let mut report = Report::new(settings.limit, output);
    (report.title, report.text_style, report.fields) = (settings.title, settings.text_style, settings.fields);
    report.last_settings = describe(&settings.alignment);
    report.alignment = settings.alignment.into_options(cx)?;
    let mut records = pairs.open_as_given(cx)?;
    if !records.is_rows() && records.first(|record, _| Ok(is_appearance(&record.object)))? == Some(true) {
        let appearances = records.collect(|document| ShownAppearance::new(document, &report.fields))?;
        return report.show_clusters(appearances, cx).and_then(|()| report.finish(&[], cx));
    }
    records.for_each_pair(
        || Aligner::new(&report.alignment),
        |aligner, pair, documents, batch| {
            if pair.record.and_then(|record| record.get("score")).is_some_and(|score| !score.is_null()) {
                return report.push(pair, batch);
            }
            let texts = documents.each_ref().map(|document| document.text());
            let texts = [&*texts[0], &*texts[1]];
            let given = given_alignment(pair, texts)?;
            let alignment = given.map_or_else(|| aligner.align(texts, pair.recipe()?), Ok)?;
            let measure = Some("the greater of the two coverages".into());
            let provenance = Provenance { measure, ..pair.provenance.cloned().unwrap_or_default() };
            let score = Some(alignment.score());
            report.push(&Pair { score, alignment: Some(&alignment), provenance: Some(&provenance), ..*pair }, batch)
        },
        |batch| report.write(batch),
    )?;
    report.finish(&[], cx)
}

fn describe(settings: &AlignSettings) -> Vec<(&'static str, String)> {
    let language = settings.language.map(|language| ("Language", language.code().to_owned()));
    let shortest = settings.min_chars.map(|chars| ("Shortest passage", count(chars as u64, "character")));
    // The name alone, since a report may be published and a path is private.
    let ignored = settings.ignore.iter().flat_map(|input| &input.operands).filter_map(|operand| match operand {
        Operand::Path(path) => Some(("Ignored", path.file_name()?.display().to_string())),
        _ => None,
    });
    language.into_iter().chain(shortest).chain(ignored).collect()
}
