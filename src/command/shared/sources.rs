//! What the commands that read sources share: their flags, and their account of failures.

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use encoding_rs::Encoding;

use crate::cli::{self, CommonFlags, Output, ReadFlags};
use crate::error::{Error, Result};
use crate::progress;
use crate::source::{self, Document, Event, Options, Source};

pub(crate) fn with_read_flags(options: Options, read: &ReadFlags) -> Options {
    let fields = read.fields();
    Options { id_field: fields.id, text_field: fields.text, max_size: read.options().max_record, ..options }
}

/// What to read, and how to get at it.
#[derive(Debug, clap::Args)]
pub(crate) struct SourceFlags {
    /// Files, folders and http(s) URLs [default: standard input]
    #[arg(value_name = "SOURCE")]
    operands: Vec<PathBuf>,

    /// Also fetch the URLs in FILE: one a line, bare or as extract-links writes them
    #[arg(long, value_name = "FILE", help_heading = SOURCES)]
    urls: Option<PathBuf>,

    /// The character set of files without a byte-order mark [default: detect it]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding, help_heading = SOURCES)]
    encoding: Option<&'static Encoding>,

    /// Fetch this many URLs at a time, but never more than two from one host
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u8).range(1..), help_heading = SOURCES)]
    connections: u8,

    /// Give up on a request after this long [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = parse_timeout, help_heading = SOURCES)]
    timeout: Option<Duration>,
}

const SOURCES: &str = "Sources";

/// A run that is ready to read.
pub(crate) struct Run {
    pub sources: Box<dyn Iterator<Item = Result<Source>> + Send>,
    pub threads: usize,
    pub output: Output,
}

impl SourceFlags {
    pub fn options(&self) -> Options {
        let default = Options::default();
        Options { encoding: self.encoding, timeout: self.timeout.unwrap_or(default.timeout), ..default }
    }

    pub fn start(&self, common: &CommonFlags) -> Result<Run> {
        let operands = if self.urls.is_some() { self.operands.clone() } else { cli::inputs_or_stdin(&self.operands)? };
        let sources = source::expand(&operands);
        let files = files_of(&sources);
        let output = common.output(&[&files[..], self.urls.as_slice()].concat())?;
        let fetches = self.urls.is_some() || sources.iter().any(|source| matches!(source, Source::Url(..)));
        let sizes =
            files.iter().map(|file| file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len()));
        progress::begin("reading", sizes.sum::<Option<u64>>().filter(|_| !fetches));
        let listed = self.urls.as_deref().map(source::urls).transpose()?;
        Ok(Run {
            sources: Box::new(sources.into_iter().map(Ok).chain(listed.into_iter().flatten())),
            threads: if fetches { self.connections.into() } else { common.threads() },
            output,
        })
    }
}

pub(crate) fn files_of(sources: &[Source]) -> Vec<PathBuf> {
    sources.iter().filter_map(Source::path).map(PathBuf::from).collect()
}

fn parse_encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    source::encoding_by_name(name).ok_or("expected a name such as utf-8, windows-1252, koi8-r or shift_jis")
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, up to a day")
}

/// Tells the user what a run could not read, and decides whether it has failed.
#[derive(Default)]
pub(crate) struct Tally {
    read: u64,
    empty: u64,
    failed: u64,
    /// Some failure was a matter of flags, such as --text-field.
    misfit: bool,
    skipped: u64,
    first_skipped: Option<String>,
    /// Held back while it may turn out to be all that the run has to say.
    only_failure: Option<Error>,
}

impl Tally {
    /// The documents among `events`, as JSON lines.
    pub fn lines(&mut self, events: Vec<Event>) -> Vec<u8> {
        let mut lines = Vec::new();
        events.into_iter().filter_map(|event| self.record(event)).for_each(|document| document.write_line(&mut lines));
        lines
    }

    /// Counts or reports an event, and passes a document on.
    pub fn record(&mut self, event: Event) -> Option<Document> {
        match event {
            Event::Document(document) => {
                self.count_read();
                self.empty += u64::from(document.text.trim().is_empty());
                return Some(document);
            }
            Event::Failure(error) if self.read + self.failed == 0 => {
                (self.failed, self.only_failure) = (1, Some(error))
            }
            Event::Failure(error) => {
                self.failed += 1;
                self.only_failure.take().into_iter().chain([error]).for_each(cli::warn);
            }
            Event::Misfit(error) => {
                self.misfit = true;
                self.record(Event::Failure(error));
            }
            Event::Skipped(name) => {
                self.skipped += 1;
                cli::figure(format_args!("skipped {name}"));
                self.first_skipped.get_or_insert(name);
            }
            Event::Note(note) => cli::note(note),
        }
        None
    }

    pub fn count_read(&mut self) {
        self.read += 1;
        self.only_failure.take().into_iter().for_each(cli::warn);
    }

    pub fn finish(self, skip_bad: bool) -> Result<()> {
        cli::figure(format_args!("read {}", cli::count(self.read, "document")));
        if let Some(first) = &self.first_skipped {
            cli::note(format_args!("skipped {} of other kinds, such as {first}", cli::count(self.skipped, "file")));
        }
        if self.empty > 0 {
            cli::warn(format_args!("{} had no text", cli::count(self.empty, "document")));
        }
        let failed = cli::count(self.failed, "document");
        if self.failed == 0 {
            if self.read == 0 {
                cli::warn("found no documents");
            }
        } else if skip_bad && (self.read > 0 || !self.misfit) {
            self.only_failure.into_iter().for_each(cli::warn);
            cli::warn(format_args!("skipped {failed} that could not be read"));
        } else {
            let advice = if self.read > 0 { "; --skip-bad makes do with the rest" } else { "" };
            return Err(self.only_failure.unwrap_or_else(|| Error::new(format!("{failed} could not be read{advice}"))));
        }
        Ok(())
    }
}
