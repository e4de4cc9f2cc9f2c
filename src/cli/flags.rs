//! The flags that several commands share, so that each means the same everywhere.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, value_parser};

use super::output::{OutputContent, delimiter_of, open_output};
use crate::error::{Error, Result};
use crate::io::sink::{Csv, PairWriter};
use crate::job::{AnalysisSettings, Context, Input, Language, Output};
use crate::record::{FieldChoice, NameFields, ReadOptions};
use crate::sys;

pub(super) const GENERAL: &str = "General";
const MAX_THREADS: i64 = 1024;
const MIN_MEMORY: usize = 1 << 20;

#[derive(Debug, Args)]
#[command(next_help_heading = GENERAL)]
pub(crate) struct CommonFlags {
    /// Write to FILE, which changes only if the run succeeds; its name decides the format and compression
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Threads to use; the output is the same for any number [default: all cores]
    #[arg(short = 'j', long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,

    /// Print only warnings and errors
    #[arg(short, long, overrides_with = "verbose")]
    pub quiet: bool,

    /// Print figures about the run
    #[arg(short, long)]
    pub verbose: bool,

    /// The value of `--temp-dir`, for the commands that have that flag.
    #[arg(skip)]
    pub(super) scratch_folder: Option<PathBuf>,
}

impl CommonFlags {
    pub fn context(&self) -> Context {
        self.threads.into_iter().fold(Context::default(), |cx, threads| cx.with_threads(threads.into()))
    }

    /// The command's output for JSON lines, unless it is one of `inputs`: every file that the run reads.
    pub fn output(&self, inputs: &[PathBuf]) -> Result<Output<'static>> {
        self.output_for(OutputContent::Records, inputs)
    }

    pub fn output_for(&self, content: OutputContent, inputs: &[PathBuf]) -> Result<Output<'static>> {
        open_output(self.output.as_deref(), content, inputs)
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Input")]
pub(crate) struct ReadFlags {
    /// The field, or dotted path, that holds a document's id [default: id]
    #[arg(long, value_name = "FIELD")]
    id_field: Option<String>,

    /// The field, or path such as messages[].content, that holds a document's text [default: text]
    ///
    /// Repeat --text-field to read several fields. A path may select elements of an array, as messages[1].content and
    /// messages[role=user].content do. The strings found are joined by a blank line. Without --text-field, a record
    /// that has no text field is read in the usual layouts of chat and instruction data.
    #[arg(long, value_name = "FIELD")]
    text_field: Vec<String>,

    /// Make a field of each named group of REGEX that matches a file's path, such as '/(?<student>[^/_]+)_'
    #[arg(long, value_name = "REGEX", value_parser = NameFields::parse)]
    name_fields: Option<NameFields>,

    /// Go on past input that cannot be read, and count it
    #[arg(long)]
    skip_bad: bool,

    /// Refuse a record larger than this, counted after decompression
    #[arg(long, value_name = "SIZE", default_value = "256M", value_parser = parse_size)]
    max_record: usize,
}

impl ReadFlags {
    pub fn options(&self, min_words: usize) -> ReadOptions {
        let text = (!self.text_field.is_empty()).then(|| self.text_field.join("\n"));
        let fields = FieldChoice { id: self.id_field.clone(), text };
        ReadOptions {
            fields,
            name_fields: self.name_fields.clone(),
            skip_bad: self.skip_bad,
            max_record: self.max_record,
            min_words,
            ..ReadOptions::default()
        }
    }

    pub fn input(&self, paths: &[PathBuf], min_words: usize) -> Input {
        Input::paths(paths).with_options(self.options(min_words))
    }

    /// For a flag that may be left out.
    pub fn optional_input(&self, paths: &[PathBuf], min_words: usize) -> Option<Input> {
        (!paths.is_empty()).then(|| self.input(paths, min_words))
    }

    /// The documents of `--ignore`, if there are any. A prompt is often in other fields than the documents that repeat it.
    pub fn ignored(&self, paths: &[PathBuf]) -> Option<Input> {
        let mut options = ReadOptions { may_lack_fields: true, ..self.options(0) };
        options.fields.id = None;
        (!paths.is_empty()).then(|| Input::paths(paths).with_options(options))
    }

    /// The one query of `--text`, which has the id "text", or else the queries in `files`, if there are any.
    pub fn queries(&self, files: &[PathBuf], text: Option<String>, min_words: usize) -> Option<Input> {
        text.map(|text| Input::texts([("text", text)])).or_else(|| self.optional_input(files, min_words))
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Analysis")]
pub(crate) struct AnalysisFlags {
    /// The language for stems and stop words, by code or name [default: en]
    ///
    /// One of ar, da, de, el, en, es, fi, fr, hu, it, la, nl, no, pt, ro, ru, sv, ta and tr; or none,
    /// which neither stems nor removes stop words.
    #[arg(short, long, value_name = "LANG")]
    language: Option<Language>,

    /// Leave words unstemmed
    #[arg(long)]
    no_stem: bool,

    /// Keep stop words
    #[arg(long, conflicts_with = "stopwords")]
    keep_stopwords: bool,

    /// Remove the words in FILE, in place of the language's stop words
    #[arg(long, value_name = "FILE")]
    pub stopwords: Option<PathBuf>,

    /// Drop documents with fewer whitespace-separated words
    #[arg(short = 's', long, value_name = "WORDS", default_value_t = 0)]
    pub min_words: usize,

    /// Join words broken at a line end, for OCR and PDF text
    #[arg(long)]
    dehyphenate: bool,

    /// Read early modern spellings as the same words: vnto and unto, sonne and son, & and "and"
    #[arg(long)]
    old_spelling: bool,

    /// Keep operators and other symbols as tokens, for code and mathematics
    #[arg(long)]
    symbols: bool,

    /// Keep an arithmetic or comparison sign as a word, if it stands between digits or between spaces
    #[arg(long, conflicts_with = "no_operators")]
    operators: bool,

    /// Leave those signs out, as every command but dedup does by default
    #[arg(long)]
    no_operators: bool,
}

impl AnalysisFlags {
    pub fn settings(&self, shape: &ShapeFlags) -> AnalysisSettings {
        let Self { language, no_stem, keep_stopwords, dehyphenate, symbols, old_spelling, .. } = *self;
        let (stopwords, ngram_size, chars) = (self.stopwords.clone(), shape.n, shape.chars);
        AnalysisSettings {
            language,
            ngram_size,
            symbols,
            old_spelling,
            operators: (self.operators || self.no_operators).then_some(self.operators),
            is_for_dedup: false,
            no_stem,
            keep_stopwords,
            stopwords,
            dehyphenate,
            chars,
        }
    }

    /// `inputs` and the file that these flags name.
    pub fn with_inputs(&self, inputs: &[PathBuf]) -> Vec<PathBuf> {
        inputs.iter().chain(&self.stopwords).cloned().collect()
    }
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Analysis")]
pub(crate) struct ShapeFlags {
    /// Words, or characters, in an n-gram [default: 3]
    #[arg(short, long = "ngram-size", value_name = "N", value_parser = value_parser!(u8).range(1..=255))]
    n: Option<u8>,

    /// Make n-grams of characters, not of words
    #[arg(long)]
    chars: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Memory")]
pub(crate) struct MemoryFlags {
    /// Hold about this much in memory, and the rest in temporary files
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = parse_memory)]
    memory: usize,

    /// Where temporary files go [default: $TMPDIR, or /tmp]
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
}

impl MemoryFlags {
    pub fn apply(&self, cx: Context) -> Result<Context> {
        let cx = cx.with_memory(self.memory, self.temp_dir.clone().unwrap_or_else(std::env::temp_dir));
        // A wrong folder is better found now than an hour into the run.
        if self.temp_dir.is_some() {
            cx.budget.temp_file()?;
        }
        Ok(cx)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum PairFormat {
    Jsonl,
    Csv,
    Tsv,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = GENERAL)]
pub(crate) struct FormatFlags {
    /// How to write results; a table has a header, and of a pair only the flat fields [default: by the file's name, else jsonl]
    #[arg(long, value_enum)]
    format: Option<PairFormat>,
}

impl FormatFlags {
    /// Whether the pairs that go to `path`, or to standard output, are a table.
    pub fn is_table(&self, path: Option<&Path>) -> bool {
        self.delimiter(path).is_some()
    }

    fn delimiter(&self, path: Option<&Path>) -> Option<u8> {
        match self.format {
            Some(PairFormat::Jsonl) => None,
            Some(PairFormat::Csv) => Some(b','),
            Some(PairFormat::Tsv) => Some(b'\t'),
            None => delimiter_of(path),
        }
    }

    /// Opens `path`, or else standard output, for pairs. See [`open_output`].
    pub fn sink(&self, path: Option<&Path>, inputs: &[PathBuf]) -> Result<PairWriter<'static>> {
        match self.delimiter(path) {
            Some(delimiter) => {
                Ok(PairWriter::Csv(Csv::new(open_output(path, OutputContent::Table(delimiter), inputs)?, delimiter)))
            }
            None => self.records(path, inputs).map(PairWriter::JsonLines),
        }
    }

    /// Opens `path`, or else standard output, for JSON lines. If a table is wanted, they become one with a column for
    /// every field that any of them has.
    pub fn records(&self, path: Option<&Path>, inputs: &[PathBuf]) -> Result<Output<'static>> {
        match self.delimiter(path) {
            Some(delimiter) => open_output(path, OutputContent::Table(delimiter), inputs)?.into_table(delimiter),
            None if delimiter_of(path).is_some() => Err(Error::usage(
                "--format jsonl does not fit a file named .csv or .tsv; leave it out, or change the name",
            )),
            None => open_output(path, OutputContent::Records, inputs),
        }
    }
}

/// The files named, or else standard input, unless a person would have to type it.
pub(crate) fn inputs_or_stdin(files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    match files {
        [] if std::io::stdin().is_terminal() => {
            Err(Error::usage("no input: name a file or pipe one in (see --help), or give - to type it"))
        }
        [] => Ok(vec!["-".into()]),
        files => Ok(files.to_vec()),
    }
}

pub(crate) fn stdin_at_most_once(inputs: &[PathBuf]) -> Result<()> {
    match inputs.iter().filter(|path| sys::is_standard(path)).count() {
        0 | 1 => Ok(()),
        _ => Err(Error::usage("standard input can be read only once; name a file for its other use")),
    }
}

/// For a command that opens some of its inputs only after long work.
pub(crate) fn check_inputs(inputs: &[PathBuf]) -> Result<()> {
    stdin_at_most_once(inputs)?;
    inputs
        .iter()
        .try_for_each(|path| sys::metadata(path).map(drop).map_err(|error| Error::io(sys::display_name(path), error)))
}

/// The value of `-m`.
pub(crate) fn parse_threshold(text: &str) -> Result<f64, String> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(share) if (0.0..=1.0).contains(&share) && !text.ends_with('%') => Ok(share.abs()),
        Ok(percent) if (0.0..=100.0).contains(&percent) => {
            Err(format!("scores run from 0 to 1; for {percent}% write {}", percent / 100.0))
        }
        _ => Err("expected a number from 0 to 1, such as 0.4".into()),
    }
}

fn parse_size(text: &str) -> Result<usize, String> {
    let size = parse_size::Config::new().with_binary().parse_size(text).ok().and_then(|size| size.try_into().ok());
    size.filter(|&size| size > 0).ok_or_else(|| "expected a size, such as 500K, 256M or 2G".into())
}

fn parse_memory(text: &str) -> Result<usize, String> {
    let bytes = parse_size(text)?;
    if bytes < MIN_MEMORY { Err("the least is 1M; a size has a unit, as in 512M or 4G".into()) } else { Ok(bytes) }
}
