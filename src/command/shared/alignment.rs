//! What `align` and `render-diff` share: their flags, and their two kinds of input.

use std::path::{Path, PathBuf};

use crate::align;
use crate::cli::{self, ReadFlags};
use crate::error::Result;
use crate::jsonl::Records;
use crate::recipe::{Language, Recipe};
use crate::record::{Fields, Pair};

/// The score of a pair that has no other: how much of either text is in the other.
pub(crate) fn score_of(coverage: [f64; 2]) -> f64 {
    coverage[0].max(coverage[1])
}

pub(crate) fn recipe_of(pair: &Pair) -> Result<Option<Recipe>> {
    pair.settings.recipe.as_deref().map(str::parse).transpose()
}

/// The operands and flags of the commands that align.
#[derive(Debug, clap::Args)]
pub(crate) struct AlignFlags {
    /// Pairs with their documents; or two texts, as files or URLs [default: standard input]
    #[arg(value_name = "FILE")]
    pub operands: Vec<PathBuf>,

    /// The language for stems and stop words [default: that of the pair's search, else en]
    #[arg(short, long, value_name = "LANG")]
    pub language: Option<Language>,

    /// The shortest passage [default: 100 characters or 25 words, at most half the shorter text]
    #[arg(long, value_name = "N")]
    pub min_chars: Option<usize>,

    /// Documents whose text is boilerplate, as given to query; it starts no passage
    #[arg(long, value_name = "FILE")]
    pub ignore: Vec<PathBuf>,
}

pub(crate) enum Input {
    Pairs(Vec<PathBuf>),
    Texts([String; 2]),
}

impl AlignFlags {
    pub fn input(&self) -> Result<Input> {
        let input = match &self.operands[..] {
            [query, matched] if !(holds_pairs(query) && holds_pairs(matched)) => {
                Input::Texts([query, matched].map(|operand| operand.to_string_lossy().into_owned()))
            }
            files => Input::Pairs(cli::inputs_or_stdin(files)?),
        };
        cli::stdin_at_most_once(&self.paths(&input)).map(|()| input)
    }

    /// Every file that the run reads.
    pub fn paths(&self, input: &Input) -> Vec<PathBuf> {
        let operands = if let Input::Pairs(files) = input { files } else { &self.operands };
        operands.iter().chain(&self.ignore).cloned().collect()
    }

    pub fn options(&self, read: &ReadFlags) -> Result<align::Options> {
        let mut ignored = Vec::new();
        if !self.ignore.is_empty() {
            let tally = read.documents(&self.ignore, 0)?.process(
                1,
                String::new,
                |buffer, document, texts: &mut Vec<String>| {
                    texts.push(document.text(buffer).to_owned());
                    Ok(())
                },
                |texts| {
                    ignored.extend(texts);
                    Ok(())
                },
            )?;
            cli::report_documents(&tally);
        }
        Ok(align::Options { language: self.language, min_chars: self.min_chars, ignored, ..Default::default() })
    }
}

/// Only regular files are looked into: what is read from a pipe would be lost.
fn holds_pairs(path: &Path) -> bool {
    let first = |mut records: Records| records.first(|object| Ok(Pair::is_pair(object, &Fields::default())));
    path.is_file() && matches!(Records::open(&[path.into()], Default::default()).and_then(first), Ok(Some(true)))
}
