//! Where bytes go: a writer, or a file that appears only on success, in the form that its name asks for.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;
use lzma_rust2::{XzOptions, XzWriter};
use parking_lot::Mutex;

use crate::error::{Error, ErrorKind, Result};
use crate::jsonl::Compression;
use crate::sys::{AtomicFile, Publication, Ready};

/// A file or a writer for a job's results. It is given whole batches, so it needs no buffer.
pub struct Output<'a> {
    name: String,
    /// The file that will be replaced, if any.
    pub(crate) replaces: Option<PathBuf>,
    encoder: Mutex<BoxedEncoder<'a>>,
}

pub(super) type BoxedEncoder<'a> = Box<dyn Encoder + 'a>;

/// A writer that has something to do after its last byte.
pub(super) trait Encoder: Write + Send {
    /// Gives the file that is still to be published, unless the bytes went straight to their place.
    fn finish(self: Box<Self>) -> io::Result<Option<Ready>>;

    /// Names the columns of a table that turns out to have no records.
    fn set_columns(&mut self, _: &[&str]) {}
}

impl<'a> Output<'a> {
    /// A file that is replaced atomically, and only if the job succeeds. It is compressed if its
    /// name ends in `.gz`, `.zst`, `.xz` or `.bz2`, and JSON lines become a table if it ends in `.parquet`.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let (extension, compression) = Compression::split_name(path.as_ref());
        let output = Self::index_file(path)?.through(|file| compress(file, compression))?;
        if extension == "parquet" { output.through(parquet) } else { Ok(output) }
    }

    /// The same output, which takes JSON lines and writes them as CSV with this `delimiter`.
    pub(crate) fn into_table(self, delimiter: u8) -> Result<Self> {
        self.through(|file| {
            TableEncoder::boxed(file, move |lines, _, file| super::csv_records::convert(lines, file, delimiter))
        })
    }

    fn through(self, wrap: impl FnOnce(BoxedEncoder<'a>) -> io::Result<BoxedEncoder<'a>>) -> Result<Self> {
        let encoder = wrap(self.encoder.into_inner()).map_err(|error| cannot_write(&self.name, error))?;
        Ok(Self { encoder: Mutex::new(encoder), ..self })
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

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<()> {
        self.encoder.lock().write_all(bytes).map_err(|error| cannot_write(&self.name, error))
    }

    /// See [`Encoder::set_columns`].
    pub(super) fn with_columns(mut self, columns: &[&str]) -> Self {
        self.encoder.get_mut().set_columns(columns);
        self
    }

    /// Publishes a file. An output that is dropped instead leaves its target as it was.
    pub(crate) fn finish(self) -> Result<()> {
        self.prepare()?.publish()
    }

    /// Ends the writing, so that the file can be published together with others.
    pub(crate) fn prepare(self) -> Result<Publication> {
        let ready = self.encoder.into_inner().finish().map_err(|error| cannot_write(&self.name, error))?;
        Ok(ready.map(|ready| Publication::of(&self.name, ready)).unwrap_or_default())
    }
}

/// `bytes` as one whole stream. Such streams, end to end, are a valid file in each of the compressions.
pub(super) fn compressed(bytes: Vec<u8>, compression: Option<Compression>) -> io::Result<Vec<u8>> {
    if compression.is_none() {
        return Ok(bytes);
    }
    let mut stream = Vec::new();
    let mut encoder = compress(Box::new(BufWriter::with_capacity(0, &mut stream)), compression)?;
    encoder.write_all(&bytes)?;
    encoder.finish().map(|_| stream)
}

fn compress(file: BoxedEncoder<'_>, compression: Option<Compression>) -> io::Result<BoxedEncoder<'_>> {
    Ok(match compression {
        Some(Compression::Gzip) => Box::new(GzEncoder::new(file, flate2::Compression::default())),
        Some(Compression::Zstd) => {
            let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            Box::new(encoder)
        }
        Some(Compression::Xz) => Box::new(XzWriter::new(file, XzOptions::default())?),
        Some(Compression::Bzip2) => Box::new(BzEncoder::new(file, bzip2::Compression::default())),
        None => file,
    })
}

#[cfg(feature = "sources")]
fn parquet(file: BoxedEncoder<'_>) -> io::Result<BoxedEncoder<'_>> {
    TableEncoder::boxed(file, super::parquet::convert)
}

#[cfg(not(feature = "sources"))]
fn parquet(_: BoxedEncoder<'_>) -> io::Result<BoxedEncoder<'_>> {
    Err(io::Error::other("this build has no Parquet"))
}

impl<W: Write + Send> Encoder for BufWriter<W> {
    fn finish(mut self: Box<Self>) -> io::Result<Option<Ready>> {
        self.flush().map(|()| None)
    }
}

impl Encoder for AtomicFile {
    fn finish(self: Box<Self>) -> io::Result<Option<Ready>> {
        (*self).finish().map(Some)
    }
}

/// Each compressor has a `finish` of its own, which gives back the encoder that it writes to.
macro_rules! compressors_are_encoders {
    ($($compressor:ty),*) => {$(
        impl Encoder for $compressor {
            fn finish(self: Box<Self>) -> io::Result<Option<Ready>> {
                (*self).finish()?.finish()
            }
        }
    )*};
}

compressors_are_encoders!(
    GzEncoder<BoxedEncoder<'_>>,
    zstd::Encoder<'static, BoxedEncoder<'_>>,
    XzWriter<BoxedEncoder<'_>>,
    BzEncoder<BoxedEncoder<'_>>
);

/// Turns JSON lines into a table. Its columns depend on every record, so all lines are set aside first.
struct TableEncoder<'a, F> {
    lines: BufWriter<File>,
    file: BoxedEncoder<'a>,
    convert: F,
    columns: Vec<String>,
}

impl<'a, F: FnOnce(&File, &[&str], &mut (dyn Write + Send)) -> io::Result<()> + Send + 'a> TableEncoder<'a, F> {
    fn boxed(file: BoxedEncoder<'a>, convert: F) -> io::Result<BoxedEncoder<'a>> {
        Ok(Box::new(Self {
            lines: BufWriter::new(tempfile::tempfile()?),
            file,
            convert,
            columns: vec!["id".into(), "text".into()],
        }))
    }
}

impl<F> Write for TableEncoder<'_, F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lines.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.lines.flush()
    }
}

impl<F: FnOnce(&File, &[&str], &mut (dyn Write + Send)) -> io::Result<()> + Send> Encoder for TableEncoder<'_, F> {
    fn finish(mut self: Box<Self>) -> io::Result<Option<Ready>> {
        self.lines.flush()?;
        (self.convert)(self.lines.get_ref(), &Vec::from_iter(self.columns.iter().map(String::as_str)), &mut self.file)?;
        self.file.finish()
    }

    fn set_columns(&mut self, columns: &[&str]) {
        self.columns = columns.iter().map(|&name| name.into()).collect();
    }
}

pub(super) fn cannot_write(name: &str, error: io::Error) -> Error {
    let closed = matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset);
    let kind = if closed { ErrorKind::ClosedPipe } else { ErrorKind::Io };
    Error::io(format_args!("cannot write {name}"), error).with_kind(kind)
}
