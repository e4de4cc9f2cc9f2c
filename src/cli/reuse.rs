//! The flags that `passages` and `reprints` share.

use std::path::PathBuf;

use clap::value_parser;

use super::ReadFlags;
use super::matching::parse_max_df;
use crate::align::MIN_RUN;
use crate::job::{Language, ReuseSettings};
use crate::retrieve::sets::MaxDf;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Passages")]
pub(crate) struct ReuseFlags {
    /// A run of this many words that two documents share is always found; no passage is shorter
    #[arg(long, value_name = "WORDS", default_value_t = MIN_RUN as u16, value_parser = value_parser!(u16).range(2..=1000))]
    min_run: u16,

    /// Compare letters, not words: for text with misread letters, and split and joined words
    #[arg(long)]
    ocr: bool,

    /// The language for stems and stop words, which help to find edited text [default: the index's, else en]
    #[arg(short, long, value_name = "LANG")]
    language: Option<Language>,

    /// Read early modern spellings as the same words: vnto and unto, sonne and son [default: as the index does]
    #[arg(long)]
    old_spelling: bool,

    /// Leave out the text under the n-grams of the documents in FILE, such as a question or a footer
    #[arg(long, value_name = "FILE")]
    pub ignore: Vec<PathBuf>,

    /// Leave out runs of --min-run words that more than N documents have; below 1, N is a fraction
    #[arg(long, value_name = "N", value_parser = parse_max_df)]
    max_df: Option<MaxDf>,
}

impl ReuseFlags {
    pub fn settings(&self, read: &ReadFlags) -> ReuseSettings {
        let Self { ocr, language, old_spelling, max_df, .. } = *self;
        ReuseSettings {
            min_run: self.min_run.into(),
            ocr,
            language,
            old_spelling,
            ignore: read.ignored(&self.ignore),
            max_df,
        }
    }
}
