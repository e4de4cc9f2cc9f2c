use std::path::PathBuf;

use clap::value_parser;

use crate::cli::{
    self, AnalysisFlags, BoilerplateFlags, CleaningFlags, Command, CommonFlags, MeasureFlag, MemoryFlags, ReadFlags,
    ShapeFlags,
};
use crate::error::{Error, Result};
use crate::job::dedup::{CutUnit, Earlier, Identity, KeepBy, SpanSettings, cut_spans_after, sweep};
use crate::job::{self, AnalysisSettings, Context, DedupSettings, Input, Keep};
use crate::record::{ReadOptions, TableUse, check_date_format};
use crate::sys;

/// The flags that say how alike two documents must be.
const SCORING: [&str; 16] = [
    "threshold",
    "measure",
    "min_shared",
    "ignore",
    "max_df",
    "n",
    "chars",
    "no_stem",
    "keep_stopwords",
    "stopwords",
    "dehyphenate",
    "old_spelling",
    "symbols",
    "operators",
    "no_operators",
    "against",
];

/// Drop the documents that repeat one already kept
///
/// Goes through the documents in --keep order, and drops one exactly when, as the query, it meets
/// the threshold against one that is kept: similarity never chains. The kept lines come out in
/// input order, byte for byte. Memory stays near --memory.
///
/// Documents are compared by their 5-grams of unstemmed words and operators. A document of several
/// fields or messages is a duplicate only if each field or message meets the threshold against its
/// counterpart in the kept document. For code, add --symbols.
///
/// With --against, it drops what matches an index instead, in one pass and in flat memory. To find
/// benchmark items inside longer documents, use decontaminate.
#[derive(Debug, clap::Parser)]
#[command(name = "dedup")]
#[command(mut_arg("language", |flag| flag.help("The language for stems and stop words, by code or name [default: none]").long_help(None)))]
#[command(mut_arg("n", |flag| flag.help("Words, or characters, in an n-gram [default: 5]")))]
pub(crate) struct Args {
    /// JSON lines at any stage, or files and folders that ingest reads [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The lowest score that makes a duplicate, from 0 to 1
    #[arg(short = 'm', long, value_name = "SCORE", default_value_t = 0.8, value_parser = cli::parse_threshold)]
    threshold: f64,

    /// How to score a pair, over distinct n-grams; reverse needs --against
    #[arg(long, value_enum, default_value = "jaccard")]
    measure: MeasureFlag,

    /// Count only pairs that share at least N n-grams
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_shared: u32,

    /// Which of several copies to keep: first, longest, or by a number or a date, max:FIELD or min:FIELD
    ///
    /// Ties go by input order, and documents without the field come last.
    #[arg(long, value_name = "RULE", default_value = "first", value_parser = parse_keep, conflicts_with = "against")]
    keep: KeepRule,

    /// How the dates of --keep are written, in strftime's terms, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT", requires = "keep", value_parser = check_date_format)]
    date_format: Option<String>,

    /// Drop only identical texts, with no analysis
    #[arg(long, conflicts_with_all = SCORING)]
    exact: bool,

    /// Drop only records that have the same value in this field; may be repeated, for a compound key
    #[arg(long, value_name = "FIELD", conflicts_with_all = SCORING)]
    key: Vec<String>,

    /// Also drop what matches INDEX, and add the kept documents to it; the first run creates it
    ///
    /// A run on the same files with the same content as an earlier run is a retry: it writes the same again, and adds
    /// nothing.
    #[arg(long, value_name = "INDEX", conflicts_with = "against")]
    state: Option<PathBuf>,

    /// Write no documents, but how many are kept and dropped at each threshold from -m to 1
    #[arg(long, conflicts_with_all = ["against", "exact", "key", "state", "spans", "out_dir", "dropped", "annotate"])]
    sweep: bool,

    /// Cut out every run of N words that has come before, in place of dropping documents
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = SCORING, conflicts_with_all = ["keep", "exact", "key", "annotate"])]
    spans: Option<u32>,

    /// With --spans: cut only lines whose every word would go
    #[arg(long, requires = "spans")]
    whole_lines: bool,

    /// With --spans: cut only sentences whose every word would go
    #[arg(long, requires = "spans", conflicts_with = "whole_lines")]
    whole_sentences: bool,

    /// Drop what matches this index, or file of documents, instead; may be repeated
    #[arg(long, value_name = "INDEX")]
    against: Vec<PathBuf>,

    #[command(flatten)]
    pub cleaning: CleaningFlags,
    #[command(flatten)]
    boilerplate: BoilerplateFlags,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    pub analysis: AnalysisFlags,
    #[command(flatten)]
    pub read: ReadFlags,
    #[command(flatten)]
    pub memory: MemoryFlags,
}

type KeepRule = (Keep, Option<KeepBy>);

fn parse_keep(text: &str) -> Result<KeepRule, String> {
    match text.split_once(':') {
        None if text == "first" => Ok((Keep::First, None)),
        None if text == "longest" => Ok((Keep::Longest, None)),
        Some((end @ ("max" | "min"), field)) if !field.is_empty() => {
            Ok((Keep::First, Some(KeepBy { field: field.into(), is_max: end == "max", date_format: None })))
        }
        _ => Err("expected first, longest, max:FIELD or min:FIELD".into()),
    }
}

impl Command for Args {
    const EXAMPLES: &str = "
# Remove near-duplicates from training data, with a reason for each
dedup --dropped why.jsonl docs.jsonl > clean.jsonl
# Keep the latest copy, and give each shard back under its own name
dedup --keep max:date --out-dir unique docs.jsonl new.jsonl
# Cut out the sentences that lie in a run of 20 words that has come before
dedup --spans 20 --whole-sentences docs.jsonl new.jsonl > cut.jsonl
";
    const WRITES_JSON_LINES: bool = true;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let (files, cx) = (cli::inputs_or_stdin(&self.files)?, self.memory.apply(cx)?);
        let inputs = self.analysis.with_inputs(&[&files[..], &self.against, &self.boilerplate.ignore].concat());
        cli::check_inputs(&inputs)?;
        let (input, state) = (Input::paths(&files).with_options(self.read_options()), self.state.as_deref());
        if self.sweep {
            return sweep(self.settings(), input, common.output(&inputs)?, &cx);
        }
        if state.is_some_and(|state| sys::is_stdout(state) || inputs.iter().any(|input| sys::same_output(state, input)))
        {
            return Err(Error::usage("--state needs a file of its own, which is no input and no stream"));
        }
        self.cleaning.run(common, (input, &files), &inputs, ("--state", state), &cx, |input, sink| {
            let Some(settings) = self.span_settings() else { return job::dedup(self.settings(), input, sink, &cx) };
            let earlier = state.map_or(Earlier::Runs(&[]), Earlier::State);
            cut_spans_after(settings, earlier, input, sink, &cx).map(|outcome| outcome.report(false, &cx))
        })
    }
}

impl Args {
    pub fn settings(&self) -> DedupSettings {
        DedupSettings {
            analysis: AnalysisSettings { is_for_dedup: true, ..self.analysis.settings(&self.shape) },
            measure: self.measure.0,
            threshold: self.threshold,
            keep: self.keep.0,
            against: self.read.optional_input(&self.against, self.analysis.min_words),
            ignore: self.read.ignored(&self.boilerplate.ignore),
            keep_by: self.keep.1.clone().map(|by| KeepBy { date_format: self.date_format.clone(), ..by }),
            identity: (!self.key.is_empty())
                .then(|| Identity::Fields(self.key.clone()))
                .or(self.exact.then_some(Identity::Text)),
            state: self.state.clone(),
            max_df: self.boilerplate.max_df,
            min_shared: self.min_shared,
            with_docs: self.cleaning.with_docs,
            annotate: self.cleaning.annotate,
        }
    }

    pub fn span_settings(&self) -> Option<SpanSettings> {
        let unit = match self {
            Self { whole_lines: true, .. } => CutUnit::Line,
            Self { whole_sentences: true, .. } => CutUnit::Sentence,
            _ => CutUnit::Word,
        };
        let (min_words, with_docs) = (self.analysis.min_words, self.cleaning.with_docs);
        self.spans.map(|words| SpanSettings {
            words: words as usize,
            unit,
            min_words,
            with_docs,
            ..SpanSettings::default()
        })
    }

    pub fn read_options(&self) -> ReadOptions {
        let table_use = if self.key.is_empty() { TableUse::Documents } else { TableUse::Keys(self.key.clone()) };
        ReadOptions { table_use, ..self.read.options(self.analysis.min_words) }
    }
}
