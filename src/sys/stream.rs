//! An input operand, opened: a file, a pipe, or `-`.

use std::fs::{File, Metadata};
use std::io::{self, Cursor, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The number of bytes at the start of a stream that are read ahead, to tell its format.
const HEAD_BYTES: u64 = 8;

/// An open input whose first bytes can be looked at without using them up.
pub(crate) struct Stream {
    pub name: String,
    path: PathBuf,
    head: Cursor<Vec<u8>>,
    file: File,
    /// That of a regular file, when it was opened.
    len: Option<u64>,
}

impl Stream {
    pub fn open(path: &Path) -> Result<Self> {
        let name = display_name(path);
        let mut head = Vec::new();
        let opened = open(path).and_then(|file| {
            let len = file.metadata().ok().filter(Metadata::is_file).map(|found| found.len());
            if len.is_none() {
                widen_pipe(&file);
                // One byte tells a JSON line, which may be all that a coprocess has sent so far.
                (&file).take(1).read_to_end(&mut head)?;
            }
            if len.is_some() || head.first().is_some_and(|&first| first != b'{') {
                (&file).take(HEAD_BYTES - head.len() as u64).read_to_end(&mut head)?;
            }
            Ok((file, len))
        });
        match opened {
            Ok((file, len)) => Ok(Self { name, path: path.to_owned(), head: Cursor::new(head), file, len }),
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => {
                Err(Error::new(format!("{name} is a folder: turn its files into documents with `ingest {name}`")))
            }
            Err(error) => Err(Error::io(name, error)),
        }
    }

    /// Enough of the start to tell what kind of input this is.
    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// The file behind the stream and its length, unless it is a pipe or the like.
    pub fn regular_file(&self) -> Option<(&File, u64)> {
        Some((&self.file, self.len?))
    }

    pub fn version(&self) -> Option<FileVersion> {
        Some(FileVersion(self.path.clone(), self.file.metadata().ok()?))
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 => self.file.read(buffer),
            count => Ok(count),
        }
    }
}

/// The size and time that a file had when it was opened, to tell whether it was written into since.
#[derive(Clone)]
pub(crate) struct FileVersion(PathBuf, Metadata);

impl FileVersion {
    /// Whether `file` is the metadata of the same file, be it changed or not.
    pub fn is_of(&self, file: &Metadata) -> bool {
        (file.dev(), file.ino()) == (self.1.dev(), self.1.ino())
    }

    /// A file that was renamed over it, or its removal, does no harm to those who have it open.
    pub fn check(&self) -> Result<()> {
        self.check_unless(|_| false)
    }

    /// The same, but a change passes if it `is_harmless`, which is given the file's present length.
    pub fn check_unless(&self, is_harmless: impl Fn(u64) -> bool) -> Result<()> {
        let path = &self.0;
        match metadata(path) {
            Ok(now) if self.is_of(&now) && !self.has_size_and_time_of(&now) && !is_harmless(now.len()) => {
                Err(Error::io(display_name(path), io::Error::other(CHANGED_IN_USE)))
            }
            _ => Ok(()),
        }
    }

    /// Whether the path still leads to the same file, with the same size and time.
    #[cfg(feature = "python")]
    pub fn is_current(&self) -> bool {
        metadata(&self.0).is_ok_and(|now| self.is_of(&now) && self.has_size_and_time_of(&now))
    }

    fn has_size_and_time_of(&self, file: &Metadata) -> bool {
        (file.len(), file.mtime(), file.mtime_nsec()) == (self.1.len(), self.1.mtime(), self.1.mtime_nsec())
    }
}

pub(crate) const CHANGED_IN_USE: &str =
    "the file was written into while in use; replace it with -o or `mv`, not with `cp` or `>`";

fn open(path: &Path) -> io::Result<File> {
    if is_standard(path) { Ok(io::stdin().as_fd().try_clone_to_owned()?.into()) } else { File::open(path) }
}

/// Looks at an input operand without opening it, which would disturb a named pipe.
pub(crate) fn metadata(path: &Path) -> io::Result<Metadata> {
    if is_standard(path) { open(path)?.metadata() } else { path.metadata() }
}

pub(crate) fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(crate) fn is_stdout(path: &Path) -> bool {
    is_standard(path) || path == "/dev/stdout"
}

/// Whether two outputs, which need not exist yet, would end up in one place.
pub(crate) fn same_output(one: &Path, other: &Path) -> bool {
    let place = |path: &Path| {
        let path = if is_stdout(path) { Path::new("/dev/stdout") } else { path };
        let in_folder = || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).filter(|place| place != "/dev/null")
    };
    place(one).is_some_and(|one| Some(one) == place(other))
}

/// What messages call an input operand. Bytes that are not UTF-8 are written as `\xe9`, so that
/// two files never get one name.
pub(crate) fn display_name(path: &Path) -> String {
    if is_standard(path) {
        return "standard input".into();
    }
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// Some shells and runtimes make their pipes from sockets.
pub(crate) fn is_pipe(metadata: &Metadata) -> bool {
    metadata.file_type().is_fifo() || metadata.file_type().is_socket()
}

/// A larger pipe means fewer switches between stages. On anything else this does nothing.
pub(crate) fn widen_pipe(_file: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(_file, 1 << 20);
}
