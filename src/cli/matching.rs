//! The flags of the commands that search.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::inputs_or_stdin;
use crate::error::{Error, Result};
use crate::record::{Moment, check_date_format};
use crate::retrieve::filter::PairFilter;
use crate::retrieve::sets::{MaxDf, Measure};
use crate::sys;

/// [`Measure`] as a flag's value. The wrapper keeps clap out of the library's interface.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MeasureFlag(pub Measure);

impl ValueEnum for MeasureFlag {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self(Measure::Containment), Self(Measure::Reverse), Self(Measure::Jaccard), Self(Measure::Cosine)]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.0.name()).help(match self.0 {
            Measure::Containment => "shared / query_ngrams: how much of the query is in the match",
            Measure::Reverse => "shared / match_ngrams: how much of the match is in the query",
            Measure::Jaccard => "shared / the n-grams of either: whether they are the same document",
            Measure::Cosine => "shared / sqrt(query_ngrams * match_ngrams)",
        }))
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Boilerplate")]
pub(crate) struct BoilerplateFlags {
    /// Leave the n-grams of the documents in FILE out of both sides of every score
    #[arg(long, value_name = "FILE")]
    pub ignore: Vec<PathBuf>,

    /// Do the same with n-grams found in more than N indexed documents; below 1, N is a fraction
    #[arg(long, value_name = "N", value_parser = parse_max_df)]
    pub max_df: Option<MaxDf>,
}

pub(crate) fn parse_max_df(text: &str) -> Result<MaxDf, String> {
    match text.parse::<f64>() {
        Ok(limit) if limit > 0.0 && (limit < 1.0 || limit.fract() == 0.0) => Ok(MaxDf(limit)),
        _ => Err("expected a number of documents, such as 100, or a fraction, such as 0.5".into()),
    }
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Fields and dates")]
pub(crate) struct FilterFlags {
    /// Skip pairs whose two ids are the same
    #[arg(long)]
    skip_same_id: bool,

    /// Skip pairs that agree on this field, such as the publisher
    #[arg(long, value_name = "FIELD")]
    different: Vec<String>,

    /// Keep a pair only if the match's date in this field is before the query's, or has no time to tell by
    #[arg(long, value_name = "FIELD")]
    earlier: Option<String>,

    /// With --earlier: at most this long before, such as 36h or 7d
    #[arg(long, value_name = "SPAN", requires = "earlier", value_parser = parse_span)]
    within: Option<Moment>,

    /// How dates are written, in strftime's terms, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT", requires = "earlier", value_parser = check_date_format)]
    date_format: Option<String>,

    /// Copy these fields of both documents to the pair, as query_A, match_A and so on
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    fields: Vec<String>,
}

impl FilterFlags {
    /// `taken` are the names that the command's own fields have after `query_`.
    pub fn filter(&self, taken: &[&str]) -> Result<PairFilter> {
        let Self { skip_same_id, different, earlier, within, date_format, fields: given } = self.clone();
        let mut fields: Vec<String> = Vec::new();
        for field in given.iter().map(|field| field.trim()).filter(|field| !field.is_empty()) {
            if field == "doc" || taken.contains(&field) {
                return Err(Error::usage(format!("--fields {field}: pairs have a query_{field} of their own")));
            }
            fields.extend((!fields.iter().any(|known| known == field)).then(|| field.to_owned()));
        }
        Ok(PairFilter { best: None, skip_same_id, different, earlier, within, date_format, fields })
    }
}

fn parse_span(text: &str) -> Result<Moment, String> {
    let span =
        humantime::parse_duration(text).ok().and_then(|span| span.as_millis().try_into().ok()).filter(|&span| span > 0);
    span.ok_or_else(|| "expected a number and one of s, m, h, d, w and y, such as 36h or 7d".into())
}

/// The files that hold the queries of a search in `collection`. There are none if it is compared with itself.
pub(crate) fn query_files(collection: &Path, files: &[PathBuf], each_other: bool) -> Result<Vec<PathBuf>> {
    match (each_other, files.first()) {
        (true, None) => Ok(Vec::new()),
        (true, Some(file)) => {
            Err(Error::usage(format!("--self takes no queries; to compare {0} too, write --also {0}", file.display())))
        }
        (false, None) if sys::is_standard(collection) => {
            Err(Error::usage("no queries: name a file of them after -, or add --self to compare the input with itself"))
        }
        (false, _) => inputs_or_stdin(files).map_err(|_| {
            Error::usage(
                "no queries: name a file, pipe one in, or add --self to compare the indexed documents with each other",
            )
        }),
    }
}
