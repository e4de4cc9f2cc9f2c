use std::path::PathBuf;

use clap::value_parser;

use crate::cli::{
    self, AnalysisFlags, BoilerplateFlags, CleaningFlags, Command, CommonFlags, MeasureFlag, MemoryFlags, ReadFlags,
    ShapeFlags,
};
use crate::error::Result;
use crate::job::dedup::{Identity, KeepBy, SpanSettings, cut_spans, sweep};
use crate::job::{self, Context, DedupSettings, Keep};

/// The flags that say how alike two documents must be.
const SCORING: [&str; 13] = [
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
    "symbols",
    "against",
];

/// Drop the documents that repeat one already kept
///
/// Goes through the documents in --keep order, and drops one exactly when, as the query, it meets
/// the threshold against one that is kept: similarity never chains. The kept lines come out in
/// input order, byte for byte. Memory stays near --memory.
///
/// For training data, give -l none: the default analysis drops stop words, "not" among them. For
/// code, add --symbols.
///
/// With --against, it drops what matches an index instead, in one pass and in flat memory. To find
/// benchmark items inside longer documents, use decontaminate.
#[derive(Debug, clap::Parser)]
#[command(name = "dedup")]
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

    /// Drop only identical texts, with no analysis
    #[arg(long, conflicts_with_all = SCORING)]
    exact: bool,

    /// Drop only records that have the same value in this field
    #[arg(long, value_name = "FIELD", conflicts_with_all = SCORING)]
    key: Option<String>,

    /// Also drop what matches INDEX, and add the kept documents to it; the first run creates it
    #[arg(long, value_name = "INDEX", conflicts_with_all = ["against", "max_df"])]
    state: Option<PathBuf>,

    /// Write no documents, but how many are kept and dropped at each threshold from -m to 1
    #[arg(long, conflicts_with_all = ["against", "exact", "key", "state", "spans", "out_dir", "dropped", "annotate"])]
    sweep: bool,

    /// Cut out every run of N words that has come before, in place of dropping documents
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = SCORING, conflicts_with_all = ["keep", "exact", "key", "state", "annotate"])]
    spans: Option<u32>,

    /// With --spans: cut only lines whose every word would go
    #[arg(long, requires = "spans")]
    whole_lines: bool,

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
            Ok((Keep::First, Some(KeepBy { field: field.into(), is_max: end == "max" })))
        }
        _ => Err("expected first, longest, max:FIELD or min:FIELD".into()),
    }
}

impl Command for Args {
    const EXAMPLES: &str = "
# Remove near-duplicates from training data, with a reason for each
dedup -l none -m 0.8 --dropped why.jsonl docs.jsonl > clean.jsonl
# Keep the latest copy, and give each shard back under its own name
dedup -l none --keep max:date --out-dir unique docs.jsonl new.jsonl
# Cut out every run of 20 words that has come before
dedup --spans 20 docs.jsonl new.jsonl > cut.jsonl
";
    const WRITES_JSON_LINES: bool = true;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let (files, min_words, cx) =
            (cli::inputs_or_stdin(&self.files)?, self.analysis.min_words, self.memory.apply(cx)?);
        let mut inputs = self.analysis.with_inputs(&[&files[..], &self.against, &self.boilerplate.ignore].concat());
        cli::check_inputs(&inputs)?;
        inputs.extend(self.state.clone());
        let mut input = self.read.input(&files, min_words);
        if self.sweep {
            return sweep(self.settings(), input, common.output(&inputs)?, &cx);
        }
        let sink = self.cleaning.writer(common, &files, &mut input, &inputs)?;
        match self.span_settings() {
            Some(settings) => cut_spans(settings, &[], input, sink, &cx).map(|outcome| outcome.report(false, &cx)),
            None => job::dedup(self.settings(), input, sink, &cx),
        }
    }
}

impl Args {
    pub fn settings(&self) -> DedupSettings {
        DedupSettings {
            analysis: self.analysis.settings(&self.shape),
            measure: self.measure.0,
            threshold: self.threshold,
            keep: self.keep.0,
            against: self.read.optional_input(&self.against, self.analysis.min_words),
            ignore: self.read.optional_input(&self.boilerplate.ignore, 0),
            keep_by: self.keep.1.clone(),
            identity: self.key.clone().map(Identity::Field).or(self.exact.then_some(Identity::Text)),
            state: self.state.clone(),
            max_df: self.boilerplate.max_df,
            min_shared: self.min_shared,
            with_docs: self.cleaning.with_docs,
            annotate: self.cleaning.annotate,
        }
    }

    pub fn span_settings(&self) -> Option<SpanSettings> {
        let (whole_lines, with_docs) = (self.whole_lines, self.cleaning.with_docs);
        self.spans.map(|words| SpanSettings { words: words as usize, whole_lines, with_docs })
    }
}
