//! From operands, folders and lists of URLs to single sources.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use url::Url;
use walkdir::{DirEntry, WalkDir};

use super::dataset;
use crate::error::{Error, ErrorKind, Result};
use crate::jsonl::{self, FAILURE_FIELD, Object};
use crate::record::Partition;
use crate::sys::{self, Stream};

/// No address is this long, so the file is something else.
const MAX_URL_BYTES: u64 = 1 << 20;

pub(super) enum Source {
    /// A file that the user named, or `-`.
    Named(PathBuf),
    /// A file met in a folder, which need not be a document.
    InFolder {
        path: PathBuf,
        /// The fields that the folders above the file give.
        partition: Partition,
        /// The number of components of `path` below the operand.
        depth: usize,
    },
    /// The address as the user wrote it, which is the page's id, and parsed.
    Url(String, Url),
    /// Met in a folder, and not worth opening.
    Ignored(PathBuf),
    /// A file or an address that could not even be listed.
    Broken(Error),
}

impl Source {
    /// A file or a URL. Folders are the business of [`expand`].
    pub(super) fn of(operand: &Path) -> Self {
        match operand.to_str().filter(|operand| super::is_url(operand)) {
            Some(address) => Self::of_address(address),
            None => Self::Named(operand.to_owned()),
        }
    }

    fn of_address(address: &str) -> Self {
        match Url::parse(address) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Self::Url(address.to_owned(), url),
            Err(cause) if super::is_url(address) => Self::Broken(Error::new(cause.to_string()).at(address)),
            _ => Self::Broken(Error::new("an address must start with http:// or https://").at(address)),
        }
    }

    /// What messages call the source.
    pub(super) fn name(&self) -> String {
        match self {
            Self::Named(path) | Self::InFolder { path, .. } | Self::Ignored(path) => sys::display_name(path),
            Self::Url(address, _) => address.clone(),
            Self::Broken(error) => error.to_string(),
        }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::Named(path) | Self::InFolder { path, .. } => Some(path),
            _ => None,
        }
    }
}

/// The sources that the operands stand for: a folder's files come sorted by name, depth first.
pub(super) fn expand(operands: &[PathBuf]) -> Vec<Source> {
    let mut sources = Vec::new();
    for operand in operands {
        if operand.is_dir() && !sys::is_standard(operand) {
            sources.extend(data_in(operand));
        } else {
            sources.push(Source::of(operand));
        }
    }
    sources
}

/// A folder's files, of which those that are no data are ignored.
fn data_in(folder: &Path) -> Vec<Source> {
    let sources = list_folder(folder);
    let relative = |source: &Source| match source {
        Source::InFolder { path, .. } | Source::Ignored(path) => path.strip_prefix(folder).unwrap_or(path).to_owned(),
        _ => PathBuf::new(),
    };
    let paths: Vec<_> = sources.iter().map(relative).collect();
    let are_data = match dataset::are_data(&paths) {
        Ok(are_data) => are_data,
        Err(error) => return vec![Source::Broken(error.at(folder.display()))],
    };
    let judge = |((source, relative), is_data): ((Source, PathBuf), bool)| match source {
        Source::InFolder { path, .. } if !is_data => Source::Ignored(path),
        Source::InFolder { path, .. } if dataset::is_packed_shard(&path) => {
            let advice =
                "this looks like data, in a packing that cannot be read; unpack it, or use gzip, zstd, xz or bzip2";
            Source::Broken(Error::new(advice).at(path.display()))
        }
        Source::InFolder { path, depth, .. } => {
            Source::InFolder { path, partition: dataset::partition(&relative), depth }
        }
        other => other,
    };
    sources.into_iter().zip(paths).zip(are_data).map(judge).collect()
}

fn list_folder(folder: &Path) -> Vec<Source> {
    let mut sources = Vec::new();
    let mut entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let is_folder = |entry: &DirEntry| entry.file_type().is_dir();
        sources.push(match entry {
            Ok(entry) if is_housekeeping(entry.path()) => {
                if is_folder(&entry) {
                    entries.skip_current_dir();
                }
                Source::Ignored(entry.into_path())
            }
            Ok(entry) if is_folder(&entry) => continue,
            Ok(entry) if entry.path().to_str().and_then(database_of).is_some_and(|file| Path::new(file).is_file()) => {
                Source::Ignored(entry.into_path())
            }
            Ok(entry) if entry.file_type().is_file() => {
                Source::InFolder { depth: entry.depth(), path: entry.into_path(), partition: Partition::default() }
            }
            Ok(entry) => Source::Ignored(entry.into_path()),
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                match error.into_io_error() {
                    Some(error) if path == folder || !is_housekeeping(&path) => {
                        Source::Broken(Error::io(path.display(), error))
                    }
                    // A link back to a folder that is being read, or an editor's lock.
                    _ => Source::Ignored(path),
                }
            }
        });
    }
    sources
}

/// Dot files, and what Word, Windows, macOS and Spark leave beside documents.
pub(super) fn is_housekeeping(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.')
        || name.starts_with("~$")
        || matches!(&*name, "__MACOSX" | "Thumbs.db" | "desktop.ini" | "_SUCCESS")
}

/// The database that a file of this name would belong to, as one of SQLite's own files. Those are never opened as
/// documents: closing one would release the locks of a thread that reads its database.
pub(super) fn database_of(file: &str) -> Option<&str> {
    ["-wal", "-shm", "-journal"].iter().find_map(|ending| file.strip_suffix(ending))
}

/// The addresses in a file, as they arrive: one a line, bare or as the `url` of a JSON object.
/// An `Err` is a failure of the list itself.
pub(super) fn urls(path: &Path) -> Result<impl Iterator<Item = Result<Source>> + Send + use<>> {
    let stream = Stream::open(path)?;
    let name = stream.name.clone();
    let mut input = BufReader::new(jsonl::decoded(stream).map_err(|error| Error::io(&name, error))?);
    let (mut number, mut failed) = (0, false);
    Ok(std::iter::from_fn(move || {
        while !failed {
            number += 1;
            let place = format!("{name}:{number}");
            let mut line = Vec::new();
            let source = match input.by_ref().take(MAX_URL_BYTES).read_until(b'\n', &mut line) {
                Ok(0) => break,
                Ok(length) if length as u64 == MAX_URL_BYTES => Err(Error::new("this line is too long for an address")),
                Ok(_) => match listed(&String::from_utf8_lossy(&line)).transpose() {
                    Some(source) => source,
                    None => continue,
                },
                Err(error) => Err(Error::io("cannot be read", error)),
            };
            return Some(match source {
                Ok(Source::Broken(error)) => Ok(Source::Broken(error.at(place))),
                Err(error) if error.kind() == ErrorKind::BadRecord => Ok(Source::Broken(error.at(place))),
                source => {
                    failed = source.is_err();
                    source.map_err(|error| error.at(place))
                }
            });
        }
        None
    }))
}

fn listed(line: &str) -> Result<Option<Source>> {
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.is_empty() || line.starts_with('#') {
        return Ok(None);
    }
    if !line.starts_with('{') {
        return Ok(Some(Source::of_address(line.trim_matches('"'))));
    }
    let object = Object::parse(line)?;
    if let Some(cause) = object.get(FAILURE_FIELD) {
        return Err(Error::upstream(&cause.to_text()));
    }
    let address = object.get("url").ok_or_else(|| Error::bad_record("this object has no url"))?;
    Ok(Some(Source::of_address(&address.to_text())))
}
