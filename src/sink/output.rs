//! Where bytes go: a writer, or a file that appears only on success, in the form that its name asks for.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::write::GzEncoder;
use parking_lot::Mutex;

use crate::error::{Error, ErrorKind, Result};
use crate::sys::AtomicFile;

/// A file or a writer for a job's results. It is given whole batches, so it needs no buffer.
pub struct Output<'a> {
    name: String,
    /// The file that will be replaced, if any.
    pub(crate) replaces: Option<PathBuf>,
    encoder: Mutex<Box<dyn Encoder + 'a>>,
}

/// A writer that has something to do after its last byte.
pub(super) trait Encoder: Write + Send {
    fn finish(self: Box<Self>) -> io::Result<()>;
}

impl<'a> Output<'a> {
    /// A file that is replaced atomically, and only if the job succeeds. It is compressed if its
    /// name ends in `.gz` or `.zst`, and JSON lines become a table if it ends in `.parquet`.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let Self { name, replaces, encoder } = Self::index_file(path)?;
        let encoder = encode(encoder.into_inner(), path.extension().unwrap_or_default())
            .map_err(|error| cannot_write(&name, error))?;
        Ok(Self { name, replaces, encoder: Mutex::new(encoder) })
    }

    /// The same for an index, which is read in place and so is never compressed, whatever its name.
    pub fn index_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let failed = |error| cannot_write(&name, error);
        // A device or a named pipe cannot be replaced.
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Ok(Self::named(&name, File::options().write(true).open(path).map_err(failed)?));
        }
        let file = AtomicFile::create(path).map_err(failed)?;
        Ok(Self { name, replaces: Some(path.to_owned()), encoder: Mutex::new(Box::new(file)) })
    }

    /// Any writer, such as a `&mut Vec<u8>`.
    pub fn writer(writer: impl Write + Send + 'a) -> Self {
        Self::named("the output", writer)
    }

    pub(crate) fn named(name: &str, writer: impl Write + Send + 'a) -> Self {
        Self {
            name: name.to_owned(),
            replaces: None,
            encoder: Mutex::new(Box::new(BufWriter::with_capacity(0, writer))),
        }
    }

    /// A file that is written in place, in the form of a name that ends in `extension`.
    pub(super) fn encoded(name: &str, file: File, extension: &str) -> Result<Self> {
        let encoder =
            encode(Box::new(BufWriter::new(file)), extension.as_ref()).map_err(|error| cannot_write(name, error))?;
        Ok(Self { name: name.to_owned(), replaces: None, encoder: Mutex::new(encoder) })
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<()> {
        self.encoder.lock().write_all(bytes).map_err(|error| cannot_write(&self.name, error))
    }

    /// Publishes a file. An output that is dropped instead leaves its target as it was.
    pub(crate) fn finish(self) -> Result<()> {
        self.encoder.into_inner().finish().map_err(|error| cannot_write(&self.name, error))
    }
}

fn encode<'a>(file: Box<dyn Encoder + 'a>, extension: &OsStr) -> io::Result<Box<dyn Encoder + 'a>> {
    Ok(match extension.to_ascii_lowercase().to_str() {
        Some("gz") => Box::new(GzEncoder::new(file, flate2::Compression::default())),
        Some("zst") => {
            let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            Box::new(encoder)
        }
        #[cfg(feature = "sources")]
        Some("parquet") => Box::new(super::parquet::ParquetEncoder::new(file)?),
        #[cfg(not(feature = "sources"))]
        Some("parquet") => return Err(io::Error::other("this build has no Parquet")),
        _ => file,
    })
}

impl<W: Write + Send> Encoder for BufWriter<W> {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.flush()
    }
}

impl Encoder for AtomicFile {
    fn finish(self: Box<Self>) -> io::Result<()> {
        self.publish()
    }
}

impl Encoder for GzEncoder<Box<dyn Encoder + '_>> {
    fn finish(self: Box<Self>) -> io::Result<()> {
        (*self).finish()?.finish()
    }
}

impl Encoder for zstd::Encoder<'static, Box<dyn Encoder + '_>> {
    fn finish(self: Box<Self>) -> io::Result<()> {
        (*self).finish()?.finish()
    }
}

pub(super) fn cannot_write(name: &str, error: io::Error) -> Error {
    let closed = matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset);
    let kind = if closed { ErrorKind::ClosedPipe } else { ErrorKind::Io };
    Error::io(format_args!("cannot write {name}"), error).with_kind(kind)
}
