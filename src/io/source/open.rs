//! A source as a stream of bytes, decompressed, with what is known about them.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use url::Url;

use super::charset::{self, Charset};
use super::http::Fetched;
use super::{SourceOptions, bounded, format};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::jsonl;
use crate::sys::{self, Stream, TempName};

/// Enough to hold a table's header under a long title.
const HEAD_BYTES: usize = 8 << 10;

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

/// A file for readers that must seek. A temporary one goes when this is dropped.
pub(super) enum OnDisk {
    InPlace(PathBuf),
    Copy(TempName),
}

impl OnDisk {
    pub(super) fn path(&self) -> &Path {
        match self {
            Self::InPlace(path) => path,
            Self::Copy(name) => name.path(),
        }
    }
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

    /// Takes note of a server's `Content-Type`.
    pub(super) fn served_as(mut self, media_type: Option<&str>) -> Self {
        self.charset.served = media_type.and_then(charset::of_media_type);
        self.media_type = media_type.and_then(|full| Some(full.split(';').next()?.trim().to_ascii_lowercase()));
        self
    }

    fn new(name: String, path: &Path, input: impl Read + Send + 'static, options: &SourceOptions) -> Result<Self> {
        let failed = |error| Error::io(&name, error);
        let mut rest = jsonl::decompressed(input).map_err(failed)?;
        let head = read_head(&mut rest).map_err(failed)?;
        Ok(Self {
            name,
            extension: format::extension(path),
            media_type: None,
            address: None,
            charset: Charset::new(options.encoding),
            in_place: None,
            max_size: options.max_size,
            nesting: Nesting::default(),
            head: Cursor::new(head),
            rest,
        })
    }

    pub(super) fn head(&self) -> &[u8] {
        self.head.get_ref()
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
            return Ok(OnDisk::InPlace(path));
        }
        let limit = self.max_size as u64;
        let create = |name: &Path| File::options().write(true).create_new(true).mode(0o600).open(name);
        let (mut copy, name) = TempName::file_in(&std::env::temp_dir(), create)
            .map_err(|error| Error::io("cannot make a temporary file", error))?;
        match io::copy(&mut self.take(limit.saturating_add(1)), &mut copy) {
            Ok(length) if length <= limit => Ok(OnDisk::Copy(name)),
            Ok(_) => Err(bounded::too_large(self.max_size).at(&self.name)),
            Err(error) => Err(Error::io(&self.name, error)),
        }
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

/// JSON shows in its first bytes, and a pipe may send no more until it has had an answer.
fn read_head(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut head, mut length) = (vec![0; HEAD_BYTES], 0);
    while length < HEAD_BYTES && !format::starts_json(&head[..length]) {
        match input.read(&mut head[length..])? {
            0 => break,
            count => length += count,
        }
    }
    head.truncate(length);
    Ok(head)
}
