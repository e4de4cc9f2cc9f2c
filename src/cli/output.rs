//! Opens a command's output: standard output, or the file of `-o`.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::io::sink::Output;
use crate::jsonl::Compression;
use crate::sys;

/// The extensions of formats that people may expect, and that no command writes.
const UNWRITTEN: [&str; 19] = [
    "7z", "arrow", "avro", "br", "db", "docx", "feather", "lz4", "ods", "orc", "pdf", "sqlite", "sqlite3", "tar",
    "tgz", "xls", "xlsx", "xml", "zip",
];

/// What a command writes to an output.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OutputContent {
    /// JSON lines, which become a table if the output's name asks for one.
    Records,
    /// CSV or TSV, by its delimiter.
    Table(u8),
    /// A value on each line, which any name but a report's suits.
    Lines,
    /// A page, text for a terminal, or an index.
    Report,
}

/// The delimiter that the name of a CSV or TSV file stands for.
pub(crate) fn delimiter_of(path: Option<&Path>) -> Option<u8> {
    match &*Compression::split_name(path?).0 {
        "csv" => Some(b','),
        "tsv" => Some(b'\t'),
        _ => None,
    }
}

/// Fails if the name of `path` promises a format that `content` cannot be given.
fn check_name(path: &Path, content: OutputContent) -> Result<()> {
    let extension = Compression::split_name(path).0;
    let fits = match &*extension {
        "csv" | "tsv" => match content {
            OutputContent::Table(delimiter) => Some(delimiter) == delimiter_of(Some(path)),
            other => other != OutputContent::Report,
        },
        "json" | "jsonl" | "ndjson" => matches!(content, OutputContent::Records | OutputContent::Lines),
        "parquet" => content == OutputContent::Records,
        "html" | "htm" => content == OutputContent::Report,
        other => !UNWRITTEN.contains(&other),
    };
    let advice = match content {
        _ if fits => return Ok(()),
        OutputContent::Records => "name it .jsonl, .csv, .tsv or .parquet",
        OutputContent::Table(_) => "--format names another format; leave that flag out, or change the name",
        OutputContent::Lines => "name it .txt",
        OutputContent::Report => "name it .html for a page, or .txt for text",
    };
    Err(Error::usage(format!("{} cannot be written as .{extension}: {advice}", path.display())))
}

/// Opens `path`, or else standard output, unless it is one of `inputs`.
pub(crate) fn open_output(path: Option<&Path>, content: OutputContent, inputs: &[PathBuf]) -> Result<Output<'static>> {
    if let Some(path) = path.filter(|path| !sys::is_stdout(path)) {
        refuse_inputs(path.metadata().ok(), inputs).and_then(|()| check_name(path, content))?;
        let delimiter = delimiter_of(Some(path)).filter(|_| content == OutputContent::Records);
        return delimiter.into_iter().try_fold(Output::file(path)?, Output::into_table);
    }
    let file = stdout().map_err(|error| Error::io("cannot write standard output", error))?;
    sys::widen_pipe(&file);
    refuse_inputs(file.metadata().ok(), inputs)?;
    Ok(Output::named("standard output", UnbufferedStdout(file)))
}

struct UnbufferedStdout(File);

impl Write for UnbufferedStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A crash on another thread waits for this lock, so that it cuts no line in two.
        let _lock = io::stdout().lock();
        self.0.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn refuse_inputs(output: Option<Metadata>, inputs: &[PathBuf]) -> Result<()> {
    let Some(output) = output.filter(Metadata::is_file) else { return Ok(()) };
    let same = |input: Metadata| (input.dev(), input.ino()) == (output.dev(), output.ino());
    #[cfg(feature = "sources")]
    let inputs = crate::io::source::SourceList::new(inputs).files();
    match inputs.iter().find(|input| sys::metadata(input).is_ok_and(same)) {
        Some(input) => Err(Error::usage(format!(
            "{} is both an input and the output; write to another file",
            sys::display_name(input)
        ))),
        None => Ok(()),
    }
}

fn stdout() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

pub(super) fn stdout_is_pipe() -> bool {
    stdout().and_then(|file| file.metadata()).is_ok_and(|metadata| sys::is_pipe(&metadata))
}
