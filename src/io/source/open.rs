//! A source as a stream of bytes, decompressed, with what is known about them.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use url::Url;

use super::charset::{self, Charset};
use super::http::Fetched;
use super::{SourceOptions, bounded, format};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::jsonl;
use crate::sys::{self, Removal, Stream, TempName};

/// Enough to hold a table's header under a long title.
const HEAD_BYTES: usize = 8 << 10;
/// How much of a table its character set, its delimiter and its header are judged by.
pub(super) const START_BYTES: usize = 1 << 20;

pub(super) struct OpenSource {
    /// What messages call it.
    pub(super) name: String,
    /// The file name's ending in lower case, less that of the compression.
    pub(super) extension: String,
    pub(super) media_type: Option<String>,
    /// Where a page was found, after redirects.
    pub(super) address: Option<Url>,
    pub(super) charset: Charset,
    /// A regular file that holds the bytes as they are, and its length.
    in_place: Option<(PathBuf, u64)>,
    pub(super) max_size: usize,
    pub(super) nesting: Nesting,
    /// The write-ahead log of a database in a zip.
    pub(super) database_log: Option<Vec<u8>>,
    head: Cursor<Vec<u8>>,
    rest: Box<dyn Read + Send>,
}

/// How deep in zip files a source lies, and how much the outermost may still inflate to.
#[derive(Clone, Default)]
pub(super) struct Nesting {
    pub(super) depth: usize,
    pub(super) allowance: Arc<AtomicU64>,
}

pub(super) trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// A file for readers that must seek.
pub(super) struct OnDisk {
    pub path: PathBuf,
    /// Removed when this is dropped.
    _temporary_files: Vec<TempName>,
}

impl OpenSource {
    pub(super) fn file(path: &Path, options: &SourceOptions, cx: &Context) -> Result<Self> {
        let stream = Stream::open(path)?;
        let (name, start) = (stream.name.clone(), stream.head().to_vec());
        let len = stream.regular_file().map(|(_, len)| len).filter(|_| !sys::is_standard(path));
        let mut opened = Self::new(name, path, cx.counting(stream), options)?;
        opened.in_place = len.filter(|_| opened.head().starts_with(&start)).map(|len| (path.to_owned(), len));
        Ok(opened)
    }

    pub(super) fn page(name: &str, fetched: Fetched, options: &SourceOptions, cx: &Context) -> Result<Self> {
        let Fetched { url, media_type, body } = fetched;
        let opened = Self::new(name.to_owned(), Path::new(url.path()), cx.counting(Cursor::new(body)), options)?;
        Ok(Self { address: Some(url), ..opened.served_as(media_type.as_deref()) })
    }

    /// A file that was taken out of another.
    pub(super) fn in_memory(
        name: &str,
        path: &Path,
        bytes: Vec<u8>,
        nesting: Nesting,
        options: &SourceOptions,
    ) -> Result<Self> {
        Ok(Self { nesting, ..Self::new(name.to_owned(), path, Cursor::new(bytes), options)? })
    }

    /// Takes note of a server's `FileContent-Type`.
    pub(super) fn served_as(mut self, media_type: Option<&str>) -> Self {
        self.charset.served = media_type.and_then(|full| charset::declared_in(full.as_bytes()));
        self.media_type = media_type.and_then(|full| Some(full.split(';').next()?.trim().to_ascii_lowercase()));
        self
    }

    pub(super) fn new(
        name: String,
        path: &Path,
        input: impl Read + Send + 'static,
        options: &SourceOptions,
    ) -> Result<Self> {
        let failed = |error| Error::io(&name, error);
        let mut rest = jsonl::decompressed(input).map_err(failed)?;
        let mut head = Vec::new();
        // JSON shows in its first bytes, and a pipe may send no more until it has had an answer.
        read_start(&mut rest, &mut head, HEAD_BYTES, format::starts_json).map_err(failed)?;
        Ok(Self {
            name,
            extension: jsonl::Compression::split_name(path).0,
            media_type: None,
            address: None,
            charset: Charset::new(options.encoding),
            in_place: None,
            max_size: options.max_size,
            nesting: Nesting::default(),
            database_log: None,
            head: Cursor::new(head),
            rest,
        })
    }

    pub(super) fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// The source as UTF-8, in the character set that its start is in. If the source `may_pause` for an answer after a
    /// line, the start ends there.
    pub(super) fn into_utf8(mut self, may_pause: bool) -> Result<impl Read + Send> {
        let is_enough = |start: &[u8]| may_pause && start.ends_with(b"\n");
        read_start(&mut self.rest, self.head.get_mut(), START_BYTES, is_enough)
            .map_err(|error| Error::io(&self.name, error))?;
        // UTF-8 passes unchanged, so that the reader of a row can name the line that does not fit.
        let encoding = Some(self.charset.choose(self.head())).filter(|&encoding| encoding != UTF_8);
        Ok(DecodeReaderBytesBuilder::new().encoding(encoding).utf8_passthru(true).strip_bom(true).build(self))
    }

    pub(super) fn read_all(&mut self) -> Result<Vec<u8>> {
        let limit = self.max_size;
        let length = self.in_place.as_ref().map_or(0, |(_, len)| *len);
        let bytes = if length > limit as u64 { Ok(None) } else { bounded::read_all(&mut *self, limit) };
        // The input may hold a copy of the whole in memory.
        self.rest = Box::new(io::empty());
        bytes.map_err(|error| Error::io(&self.name, error))?.ok_or_else(|| bounded::too_large(limit).at(&self.name))
    }

    /// The bytes for a reader that must seek: the file where it lies, or else a copy in memory.
    pub(super) fn seekable(&mut self) -> Result<Box<dyn Seekable>> {
        Ok(match &self.in_place {
            Some((path, _)) => {
                Box::new(io::BufReader::new(File::open(path).map_err(|error| Error::io(&self.name, error))?))
            }
            None => Box::new(Cursor::new(self.read_all()?)),
        })
    }

    pub(super) fn on_disk(&mut self) -> Result<OnDisk> {
        if let Some((path, _)) = self.in_place.take() {
            return Ok(OnDisk { path, _temporary_files: Vec::new() });
        }
        let limit = self.max_size as u64;
        let create = |name: &Path| File::options().write(true).create_new(true).mode(0o600).open(name);
        let (mut copy, name) = TempName::file_in(&tempfile::env::temp_dir(), create)
            .map_err(|error| Error::io("cannot make a temporary file", error))?;
        if io::copy(&mut self.take(limit.saturating_add(1)), &mut copy).map_err(|error| Error::io(&self.name, error))?
            > limit
        {
            return Err(bounded::too_large(self.max_size).at(&self.name));
        }
        let (path, mut files) = (name.path().to_owned(), vec![name]);
        if let Some(log) = &self.database_log {
            // SQLite makes the second file itself.
            files.extend(
                ["-wal", "-shm"].map(|end| TempName::new(format!("{}{end}", path.display()).into(), Removal::File)),
            );
            create(files[1].path())?.write_all(log)?;
        }
        Ok(OnDisk { path, _temporary_files: files })
    }
}

impl Read for OpenSource {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self.rest.read(buffer),
            count => Ok(count),
        }
    }
}

/// Extends `start` to `length` bytes, unless it `is_enough` or the input ends before that.
fn read_start(
    input: &mut impl Read,
    start: &mut Vec<u8>,
    length: usize,
    is_enough: impl Fn(&[u8]) -> bool,
) -> io::Result<()> {
    let mut buffer = [0; HEAD_BYTES];
    while start.len() < length && !is_enough(start) {
        match input.read(&mut buffer[..HEAD_BYTES.min(length - start.len())])? {
            0 => break,
            count => start.extend(&buffer[..count]),
        }
    }
    Ok(())
}
