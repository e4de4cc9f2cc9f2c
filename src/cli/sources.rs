//! The flags of the commands that read files, folders and URLs.

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use encoding_rs::Encoding;

use super::inputs_or_stdin;
use crate::error::Result;
use crate::io::source::SourceList;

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

impl SourceFlags {
    pub fn list(&self) -> Result<SourceList> {
        let operands = if self.urls.is_some() { self.operands.clone() } else { inputs_or_stdin(&self.operands)? };
        let mut list = SourceList::new(&operands);
        (list.urls, list.connections) = (self.urls.clone(), self.connections.into());
        (list.options.encoding, list.options.timeout) = (self.encoding, self.timeout.unwrap_or(list.options.timeout));
        Ok(list)
    }
}

fn parse_encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("expected a name such as utf-8, windows-1252, koi8-r or shift_jis")
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, up to a day")
}
