//! Where bytes go: a writer, or a file that appears only on success.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::error::{Error, ErrorKind, Result};
use crate::sys::AtomicFile;

/// A file or a writer for a job's results. It is given whole batches, so it needs no buffer.
pub struct Output<'a> {
    name: String,
    /// The file that will be replaced, if any.
    pub(crate) replaces: Option<PathBuf>,
    target: Mutex<Destination<'a>>,
}

enum Destination<'a> {
    Atomic(AtomicFile),
    Writer(Box<dyn Write + Send + 'a>),
}

impl<'a> Output<'a> {
    /// A file that is replaced atomically, and only if the job succeeds.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        // A device or a named pipe cannot be replaced.
        let target = match path.metadata().is_ok_and(|existing| !existing.is_file()) {
            true => File::options().write(true).open(path).map(|file| Destination::Writer(Box::new(file))),
            false => AtomicFile::create(path).map(Destination::Atomic),
        };
        let target = target.map_err(|error| cannot_write(&name, error))?;
        Ok(Self {
            name,
            replaces: matches!(target, Destination::Atomic(_)).then(|| path.to_owned()),
            target: Mutex::new(target),
        })
    }

    /// Any writer, such as a `&mut Vec<u8>`.
    pub fn writer(writer: impl Write + Send + 'a) -> Self {
        Self::named("the output", writer)
    }

    pub(crate) fn named(name: &str, writer: impl Write + Send + 'a) -> Self {
        Self { name: name.to_owned(), replaces: None, target: Mutex::new(Destination::Writer(Box::new(writer))) }
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<()> {
        let written = match &mut *self.target.lock() {
            Destination::Atomic(file) => file.file().write_all(bytes),
            Destination::Writer(writer) => writer.write_all(bytes),
        };
        written.map_err(|error| cannot_write(&self.name, error))
    }

    /// Publishes a file. An output that is dropped instead leaves its target as it was.
    pub(crate) fn finish(self) -> Result<()> {
        let finished = match self.target.into_inner() {
            Destination::Atomic(file) => file.publish(),
            Destination::Writer(mut writer) => writer.flush(),
        };
        finished.map_err(|error| cannot_write(&self.name, error))
    }
}

fn cannot_write(name: &str, error: io::Error) -> Error {
    let closed = matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset);
    let kind = if closed { ErrorKind::ClosedPipe } else { ErrorKind::Io };
    Error::io(format_args!("cannot write {name}"), error).with_kind(kind)
}
