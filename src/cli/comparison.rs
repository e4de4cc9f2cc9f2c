//! What `cosine` and `ncd` share: their flags, and their two kinds of operand.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::{CommonFlags, FormatFlags, OutputContent, ReadFlags, inputs_or_stdin, parse_threshold, stdin_at_most_once};
use crate::error::{Error, Result};
use crate::io::sink::PairWriter;
use crate::io::source;
use crate::job::{CompareSettings, Context, Input, Output};

#[derive(Debug, Args)]
pub(crate) struct ComparisonFlags {
    /// Two or more files or URLs, each one document; or one file of records [default: standard input]
    #[arg(value_name = "OPERAND")]
    operands: Vec<PathBuf>,

    /// Report only pairs that score at least this [default: 0]
    #[arg(short = 'm', long, value_name = "SCORE", value_parser = parse_threshold)]
    threshold: Option<f64>,

    /// Give each document its best N of all the others; a pair may then appear twice
    #[arg(short = 'k', long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    best: Option<u32>,

    /// Put both documents in each pair, for align and render-diff
    #[arg(long)]
    pub with_docs: bool,

    /// Print the bare number for each pair, in input order: 1 with 2, 1 with 3, 2 with 3
    #[arg(long, conflicts_with_all = ["threshold", "best", "with_docs", "format"])]
    value: bool,

    #[command(flatten)]
    pub read: ReadFlags,
    #[command(flatten)]
    format: FormatFlags,
}

impl ComparisonFlags {
    pub fn output(&self, common: &CommonFlags) -> Result<Output<'static>> {
        common.output(&inputs_or_stdin(&self.operands)?)
    }

    pub fn sink(&self, common: &CommonFlags) -> Result<PairWriter<'static>> {
        let inputs = inputs_or_stdin(&self.operands)?;
        match self.value {
            true => common.output_for(OutputContent::Lines, &inputs).map(PairWriter::Values),
            false => self.format.sink(common.output.as_deref(), &inputs),
        }
    }

    pub fn is_reformatted(&self) -> bool {
        self.value || self.format.is_table(None)
    }

    /// The operands, if there are several and so each is one document.
    pub fn whole_files(&self, cx: &Context) -> Result<Option<Vec<String>>> {
        if self.operands.len() < 2 {
            return Ok(None);
        }
        let name = |path: &PathBuf| {
            let unusable =
                || Error::usage(format!("{}: an operand's name is its id, so it must be UTF-8", path.display()));
            path.to_str().map(str::to_owned).ok_or_else(unusable)
        };
        let names = self.operands.iter().map(name).collect::<Result<Vec<_>>>()?;
        stdin_at_most_once(&self.operands)?;
        if names.iter().all(|name| name.contains(".jsonl")) {
            cx.note("each file counts as one document; to compare the records in them, pipe them in with `cat`");
        }
        Ok(Some(names))
    }

    pub fn input(&self, cx: &Context) -> Result<Input> {
        let input = match self.whole_files(cx)? {
            Some(names) => Input::whole_files(names),
            None if self.operands.iter().any(|path| source::is_url(&path.to_string_lossy())) => {
                return Err(Error::usage("a URL is one document: name a second file or URL to compare it with"));
            }
            None => Input::paths(inputs_or_stdin(&self.operands)?),
        };
        Ok(input.with_options(self.read.options(0)))
    }

    pub fn settings(&self) -> CompareSettings {
        let (best, input_order) = (self.best.map(|best| best as usize), self.value);
        CompareSettings {
            threshold: self.threshold,
            best,
            with_docs: self.with_docs,
            input_order,
            ..Default::default()
        }
    }
}
