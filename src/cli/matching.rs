//! The flags of the commands that search.

use std::path::PathBuf;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use crate::search::{MaxDf, Measure};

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

fn parse_max_df(text: &str) -> Result<MaxDf, String> {
    match text.parse::<f64>() {
        Ok(limit) if limit > 0.0 && (limit < 1.0 || limit.fract() == 0.0) => Ok(MaxDf(limit)),
        _ => Err("expected a number of documents, such as 100, or a fraction, such as 0.5".into()),
    }
}
