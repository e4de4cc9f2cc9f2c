//! Where a command's data goes: standard output, or a file that appears only on success.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::table::Table;
use crate::error::{Error, Kind, Result};
use crate::sys::{self, AtomicFile};

enum Target {
    Stdout(File),
    /// A device or a named pipe, which cannot be replaced.
    Direct(File, String),
    Atomic(AtomicFile, String),
}

/// An unbuffered output: give it whole batches.
pub(crate) struct Output {
    target: Target,
    table: Option<Table>,
}

impl Output {
    /// Opens `path`, or else standard output, unless it is one of `inputs`.
    pub fn open(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self> {
        let target = match path.filter(|path| !sys::is_stdout(path)) {
            None => {
                let file = stdout().map_err(stdout_error)?;
                sys::widen_pipe(&file);
                refuse_inputs(file.metadata().ok(), inputs)?;
                Target::Stdout(file)
            }
            Some(path) => {
                let (name, existing) = (path.display().to_string(), path.metadata().ok());
                let failed = |error| Error::io(format_args!("cannot write {}", path.display()), error);
                refuse_inputs(existing.clone(), inputs)?;
                if existing.is_some_and(|existing| !existing.is_file()) {
                    Target::Direct(File::options().write(true).open(path).map_err(failed)?, name)
                } else {
                    Target::Atomic(AtomicFile::create(path).map_err(failed)?, name)
                }
            }
        };
        Ok(Self { target, table: None })
    }

    pub(super) fn with_table(self, table: Option<Table>) -> Self {
        Self { table, ..self }
    }

    /// For an output that is to be a table, `bytes` are whole JSON lines.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.table {
            Some(table) => self.target.write(&table.rows(bytes)?),
            None => self.target.write(bytes),
        }
    }

    /// Publishes a file. An output that is dropped instead leaves its target as it was.
    pub fn finish(self) -> Result<()> {
        if let Some(table) = self.table {
            self.target.write(&table.finish()?)?;
        }
        match self.target {
            Target::Atomic(file, name) => file.publish().map_err(|error| cannot_write(&name, error)),
            _ => Ok(()),
        }
    }
}

impl Target {
    fn write(&self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Stdout(file) => (&mut &*file).write_all(bytes).map_err(stdout_error),
            Self::Direct(file, name) => (&mut &*file).write_all(bytes).map_err(|error| cannot_write(name, error)),
            Self::Atomic(file, name) => file.file().write_all(bytes).map_err(|error| cannot_write(name, error)),
        }
    }
}

fn refuse_inputs(output: Option<Metadata>, inputs: &[PathBuf]) -> Result<()> {
    let Some(output) = output.filter(Metadata::is_file) else { return Ok(()) };
    let same = |input: Metadata| (input.dev(), input.ino()) == (output.dev(), output.ino());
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

pub(super) fn stdout_error(error: io::Error) -> Error {
    cannot_write("standard output", error)
}

fn cannot_write(name: &str, error: io::Error) -> Error {
    let closed = matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset);
    Error::io(format_args!("cannot write {name}"), error).with_kind(if closed {
        Kind::ClosedPipe
    } else {
        Kind::Failure
    })
}
