//! What `align` and `render-diff` share: their flags, and their two kinds of input.

use std::path::{Path, PathBuf};

use super::{ReadFlags, inputs_or_stdin, stdin_at_most_once};
use crate::error::Result;
use crate::job::{AlignSettings, Context, Input, Language};

/// The operands and flags of the commands that align.
#[derive(Debug, clap::Args)]
pub(crate) struct AlignFlags {
    /// Pairs with their documents; or two texts, as files or URLs [default: standard input]
    #[arg(value_name = "FILE")]
    pub operands: Vec<PathBuf>,

    /// The language for stems and stop words [default: that of the pair's search, else en]
    #[arg(short, long, value_name = "LANG")]
    pub language: Option<Language>,

    /// Read early modern spellings as the same words: vnto and unto, sonne and son [default: as the search did]
    #[arg(long)]
    old_spelling: bool,

    /// The shortest passage [default: 100 characters or 25 words, at most half the shorter text]
    #[arg(long, value_name = "N")]
    pub min_chars: Option<usize>,

    /// Compare letters, not words: for text with misread letters, and split and joined words
    #[arg(long)]
    ocr: bool,

    /// Documents whose text is boilerplate, as given to query; it is in no passage and no coverage
    #[arg(long, value_name = "FILE")]
    pub ignore: Vec<PathBuf>,
}

impl AlignFlags {
    /// The input, and every file that the run reads.
    pub fn input(&self, read: &ReadFlags, cx: &Context) -> Result<(Input, Vec<PathBuf>)> {
        let paths = inputs_or_stdin(&self.operands)?;
        // Only regular files are looked into: what is read from a pipe would be lost.
        let holds_pairs = |path: &Path| {
            path.is_file()
                && Input::paths([path])
                    .open_as_given(cx)
                    .and_then(|mut records| records.starts_with_pair())
                    .unwrap_or(false)
        };
        let input = match &paths[..] {
            [query, matched] if !(holds_pairs(query) && holds_pairs(matched)) => {
                Input::whole_files(paths.iter().map(|operand| operand.to_string_lossy().into_owned()).collect())
            }
            files => Input::paths(files),
        };
        let all = [&paths[..], &self.ignore].concat();
        stdin_at_most_once(&all).map(|()| (input.with_options(read.options(0)), all))
    }

    pub fn settings(&self, read: &ReadFlags) -> AlignSettings {
        let ignore = read.ignored(&self.ignore);
        AlignSettings {
            language: self.language,
            old_spelling: self.old_spelling,
            min_chars: self.min_chars,
            ocr: self.ocr,
            ignore,
            with_docs: false,
        }
    }
}
