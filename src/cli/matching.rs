//! Flags and notes that the commands which search have in common.

use std::path::PathBuf;

use clap::builder::PossibleValue;
use clap::{Args, ValueEnum};

use super::{ReadFlags, count, note, report_records, warn};
use crate::error::Result;
use crate::record::Method;
use crate::search::{Boilerplate, Corpus, MaxDf, Measure};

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
    max_df: Option<MaxDf>,
}

impl BoilerplateFlags {
    pub fn read(&self, read: &ReadFlags, method: &Method, documents: usize) -> Result<Boilerplate> {
        let mut boilerplate = Boilerplate { max_df: self.max_df, ..Boilerplate::default() };
        if !self.ignore.is_empty() {
            let tally = boilerplate.ignore(read.documents(&self.ignore, 0)?, method)?;
            report_records(&tally.records);
            if boilerplate.ignored.is_empty() {
                warn("--ignore found no n-grams to ignore");
            }
        }
        if self.max_df.is_some_and(|max_df| max_df.of(documents) == 0) && documents > 0 {
            warn(format_args!(
                "--max-df is less than one of {}, so nothing can match",
                count(documents as u64, "document")
            ));
        }
        Ok(boilerplate)
    }

    pub fn note(&self) -> BoilerplateNote {
        BoilerplateNote { due: self.ignore.is_empty() && self.max_df.is_none() }
    }
}

/// Suggests the flags once, to a user who gave neither.
pub(crate) struct BoilerplateNote {
    due: bool,
}

impl BoilerplateNote {
    pub fn give(&mut self) {
        if std::mem::take(&mut self.due) {
            note(
                "a few widespread n-grams drive most matches; if they are boilerplate, such as a footer, \
                 leave them out with --ignore FILE or --max-df 0.2 (index-info --top 20 shows them)",
            );
        }
    }
}

/// A document with too few words for an n-gram is never found inside a longer one.
pub(crate) fn warn_of_short_items(corpus: &Corpus, measure: Measure) {
    let short: u64 = corpus.parts().map(|(_, index)| u64::from(index.short_documents())).sum();
    if measure == Measure::Reverse && short > 0 {
        warn(format_args!(
            "{} shorter than one n-gram cannot be found inside longer texts; \
             index again with a smaller -n, --keep-stopwords or --chars",
            count(short, "indexed document")
        ));
    }
}

fn parse_max_df(text: &str) -> Result<MaxDf, String> {
    match text.parse::<f64>() {
        Ok(limit) if limit > 0.0 && (limit < 1.0 || limit.fract() == 0.0) => Ok(MaxDf(limit)),
        _ => Err("expected a number of documents, such as 100, or a fraction, such as 0.5".into()),
    }
}
