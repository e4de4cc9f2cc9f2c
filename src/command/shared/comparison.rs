//! What `cosine` and `ncd` share: their flags, their three kinds of input, and the pass over pairs.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::pairs::read_pairs;
use crate::cli::{self, CommonFlags, FormatFlags, Output, ReadFlags};
use crate::compare::{self, Entry, Listing, Report, Selection};
use crate::error::{Error, Kind, Result};
use crate::jsonl::{Object, ObjectWriter, Records};
use crate::record::{Fields, Pair};
use crate::source;

#[derive(Debug, Args)]
pub(crate) struct ComparisonFlags {
    /// Two or more files or URLs, each one document; or one file of records [default: standard input]
    #[arg(value_name = "OPERAND")]
    operands: Vec<PathBuf>,

    /// Report only pairs that score at least this [default: 0]
    #[arg(short = 'm', long, value_name = "SCORE", value_parser = cli::parse_threshold)]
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
    #[command(flatten)]
    pub common: CommonFlags,
}

pub(crate) enum Input {
    /// Files or URLs, each one document.
    Operands(Vec<String>),
    Documents(Records),
    Pairs(Records),
}

/// What a measure makes of one pair.
pub(crate) struct Measured {
    pub value: f64,
    pub report: Report,
    /// Whether each document had features in place of a text.
    pub substitutes: [bool; 2],
}

impl ComparisonFlags {
    /// `added` names the fields that the command's pairs have after their score.
    pub fn open(&self, added: &[&str]) -> Result<(Input, Output)> {
        let paths = cli::inputs_or_stdin(&self.operands)?;
        let output = self.format.apply(self.common.output(&paths)?, &[&["query", "match", "score"], added].concat());
        let input = if paths.len() > 1 { Input::Operands(operand_names(&paths)?) } else { self.records(&paths)? };
        Ok((input, output))
    }

    fn records(&self, paths: &[PathBuf]) -> Result<Input> {
        if paths.iter().any(|path| source::is_url(&path.to_string_lossy())) {
            return Err(Error::usage("a URL is one document: name a second file or URL to compare it with"));
        }
        let mut records = self.read.records(paths)?;
        let fields = self.fields();
        let first = records.first(|object| Ok(Pair::is_pair(object, &fields)));
        let advice = |error| Error::new(format!("{error} (to compare whole files, name two or more)"));
        match first.map_err(|error| if error.kind() == Kind::BadRecord { advice(error) } else { error })? {
            Some(true) if self.threshold.is_some() || self.best.is_some() => Err(Error::usage(
                "-m and -k choose among documents, but the input is pairs, which all come out with a field added; \
                 give those flags to the command that wrote them",
            )),
            Some(true) => Ok(Input::Pairs(records)),
            _ => Ok(Input::Documents(records)),
        }
    }

    pub fn operand_document(&self, operand: &str) -> Result<source::Document> {
        source::operand_document(operand, self.read.options().max_record)
    }

    pub fn operand_bytes(&self, operand: &str) -> Result<Vec<u8>> {
        source::operand_bytes(operand, self.read.options().max_record)
    }

    pub fn fields(&self) -> Fields {
        self.read.fields().over(Fields::default())
    }

    pub fn selection(&self) -> Selection {
        let best = self.best.map(|best| best as usize);
        Selection { threshold: self.threshold.unwrap_or(0.0), best, input_order: self.value }
    }

    pub fn report(&self, measure: &'static str, compressor: Option<&'static str>) -> Report {
        Report { measure, compressor, bare: self.value }
    }

    /// Gets ready to write the pairs of `entries`, and tells the user what is amiss with them.
    pub fn listing(&self, entries: Vec<Entry>, report: Report, recipe: Option<String>) -> Listing {
        if let Some(id) = compare::first_repeated_id(&entries).filter(|_| self.operands.len() < 2) {
            cli::warn(format_args!("kept the documents with a repeated id; the first: {id}"));
        }
        if entries.len() == 1 {
            cli::note("there is only one document, so there are no pairs");
        }
        Listing { entries, report, recipe, threshold: self.selection().threshold }
    }

    /// Writes every pair with what `measure` makes of it.
    pub fn annotate<S>(
        &self,
        pairs: Records,
        output: &mut Output,
        init: impl Fn() -> S + Sync,
        measure: impl Fn(&mut S, &Pair) -> Result<Measured> + Sync,
    ) -> Result<()> {
        let work = |state: &mut S, object: &Object, pair: &Pair, lines: &mut Vec<u8>| {
            let Measured { value, report, substitutes } = measure(state, pair)?;
            let replaced = [report.measure, report.compressor.map_or(report.measure, |_| "compressor")];
            let copy = |pair: &mut ObjectWriter| {
                pair.copy(object, &replaced);
            };
            report.write(value, lines, copy, |_| ());
            Ok(substitutes)
        };
        read_pairs(pairs, (&self.read, &self.common), init, work, |lines| output.write(&lines))
    }
}

fn operand_names(paths: &[PathBuf]) -> Result<Vec<String>> {
    let name = |path: &PathBuf| {
        let unusable = || Error::usage(format!("{}: an operand's name is its id, so it must be UTF-8", path.display()));
        path.to_str().map(str::to_owned).ok_or_else(unusable)
    };
    let names = paths.iter().map(name).collect::<Result<Vec<_>>>()?;
    cli::stdin_at_most_once(paths)?;
    if names.iter().all(|name| name.contains(".jsonl")) {
        cli::note("each file counts as one document; to compare the records in them, pipe them in with `cat`");
    }
    Ok(names)
}
