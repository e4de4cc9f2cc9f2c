//! Zip files: archives, and the packages that docx, xlsx, OpenDocument and EPUB files are.
//!
//! The zip library fails an entry that outgrows its declared size, so limits are checked on those
//! sizes before anything is inflated.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use percent_encoding::percent_decode_str;
use url::Url;
use zip::ZipArchive;
use zip::result::ZipError;

use super::open::{Nesting, OpenSource, Seekable};
use super::xml::{self, Node, damaged};
use super::{SourceOptions, bounded, zip_directory};
use crate::error::{Error, Result};

/// A docx with another in it, in a student's zip, in the zip of a whole class.
const MAX_DEPTH: usize = 4;
/// Text compresses up to ten times, and a bomb a thousand times at each level.
const MAX_RATIO: u64 = 100;

#[derive(PartialEq)]
pub(super) enum PackageKind {
    /// With the name of the main part.
    Word(String),
    OpenText,
    Epub,
    Xlsx,
    Ods,
    /// Slides, a drawing or the like.
    Other,
    Archive,
}

/// A link from one part of a docx or xlsx file to another.
pub(super) struct Relationship {
    pub(super) id: String,
    /// The last word of its type, such as `footnotes`.
    pub(super) kind: String,
    pub(super) target: String,
}

pub(super) struct Package {
    zip: ZipArchive<Box<dyn Seekable>>,
    /// The number of each entry, by its readable name.
    by_name: HashMap<String, usize>,
    /// The names of a docx's parts are the same in any case.
    by_lower_name: HashMap<String, usize>,
    inflated: u64,
    max_size: usize,
    nesting: Nesting,
}

impl OpenSource {
    pub(super) fn package(&mut self) -> Result<(Package, PackageKind)> {
        let package = Package::open(self.seekable()?, &self.nesting, self.max_size);
        package.and_then(|mut package| package.kind().map(|kind| (package, kind))).map_err(|error| error.at(&self.name))
    }
}

impl Package {
    pub(super) fn open(mut input: Box<dyn Seekable>, outer: &Nesting, max_size: usize) -> Result<Self> {
        if outer.depth == MAX_DEPTH {
            return Err(Error::new(format!("zip files nested more than {MAX_DEPTH} deep")));
        }
        let mut nesting = Nesting { depth: outer.depth + 1, ..outer.clone() };
        if outer.depth == 0 {
            let allowance = input.seek(SeekFrom::End(0))?.saturating_mul(MAX_RATIO).saturating_add(max_size as u64);
            nesting.allowance = Arc::new(allowance.into());
        }
        zip_directory::check(&mut input).map_err(damaged)?;
        let zip = ZipArchive::new(input).map_err(damaged)?;
        let sizes = (0..zip.len()).filter_map(|index| Some(zip.by_index_data(index).ok()?.size()));
        let inflated = sizes.fold(0, u64::saturating_add);
        let left = nesting.allowance.load(Relaxed).checked_sub(inflated);
        let bomb = || bounded::too_large(max_size).at(format_args!("a zip that inflates over {MAX_RATIO} times"));
        nesting.allowance.store(left.ok_or_else(bomb)?, Relaxed);
        let by_name: HashMap<_, _> = zip_directory::readable_names(&zip).into_iter().zip(0..).collect();
        let by_lower_name = by_name.iter().map(|(name, &index)| (name.to_lowercase(), index)).collect();
        Ok(Self { zip, by_name, by_lower_name, inflated, max_size, nesting })
    }

    /// Fails for a document or a workbook that is too large. An archive may be of any size.
    pub(super) fn kind(&mut self) -> Result<PackageKind> {
        let kind = self.recognise()?;
        if self.inflated > self.max_size as u64 && !matches!(kind, PackageKind::Archive | PackageKind::Other) {
            return Err(bounded::too_large(self.max_size));
        }
        Ok(kind)
    }

    fn recognise(&mut self) -> Result<PackageKind> {
        let main = self.relationships("")?.into_iter().find(|link| link.kind == "officeDocument");
        let usual = || Some("word/document.xml".to_owned()).filter(|name| self.has(name));
        if let Some(main) = main.map(|link| link.target).or_else(usual) {
            if main.ends_with(".bin") {
                return Ok(PackageKind::Other);
            }
            return Ok(match self.entry(&main).and_then(xml::root_name).map_err(|error| error.at(&main))?.as_str() {
                "document" => PackageKind::Word(main),
                "workbook" => PackageKind::Xlsx,
                _ => PackageKind::Other,
            });
        }
        let media_type = self.entry("mimetype").ok().and_then(|entry| io::read_to_string(entry.take(100)).ok());
        Ok(match media_type.unwrap_or_default().strip_prefix("application/vnd.oasis.opendocument.") {
            Some(kind) if kind.starts_with("text") => PackageKind::OpenText,
            Some(kind) if kind.starts_with("spreadsheet") => PackageKind::Ods,
            None if self.has("META-INF/container.xml") => PackageKind::Epub,
            None if !self.has("[Content_Types].xml") => PackageKind::Archive,
            _ => PackageKind::Other,
        })
    }

    /// The names of the files, in the order of a folder's.
    pub(super) fn files(&self) -> Vec<String> {
        let mut names: Vec<_> = self.by_name.keys().filter(|name| !name.ends_with('/')).cloned().collect();
        names.sort_by(|one, other| Path::new(one).cmp(Path::new(other)));
        names
    }

    /// Of entries with one name, the zip library shows only one.
    pub(super) fn has_duplicates(&self) -> bool {
        self.zip.has_duplicate_names() || self.by_name.len() < self.zip.len()
    }

    pub(super) fn is_link(&self, name: &str) -> bool {
        let entry = self.index(name).and_then(|index| self.zip.by_index_data(index).ok());
        // Links are executable. No checksum covers the one bit that tells a link from a file.
        entry.is_some_and(|entry| entry.is_symlink() && entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.index(name).is_some()
    }

    fn index(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).or_else(|| self.by_lower_name.get(&name.to_lowercase())).copied()
    }

    fn entry(&mut self, name: &str) -> Result<impl Read> {
        let index = self.index(name).ok_or_else(|| damaged("this part is missing"))?;
        match self.zip.by_index(index) {
            Ok(entry) if entry.size() > self.max_size as u64 => Err(bounded::too_large(self.max_size)),
            Ok(entry) => Ok(entry),
            Err(ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED)) => Err(Error::new("it needs a password")),
            Err(error @ (ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_))) => {
                Err(Error::new(format!("{error}; unpack the archive first")))
            }
            Err(error) => Err(damaged(error)),
        }
    }

    pub(super) fn walk_xml(&mut self, name: &str, visit: impl FnMut(Node<'_>) -> Result<()>) -> Result<()> {
        self.entry(name).and_then(|entry| xml::walk(entry, visit)).map_err(|error| error.at(name))
    }

    pub(super) fn bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        let limit = self.max_size;
        Ok(bounded::read_all(self.entry(name)?, limit).map_err(damaged)?.unwrap_or_default())
    }

    /// An entry as a source in its own right, which messages call `title`.
    pub(super) fn member(&mut self, name: &str, title: &str, options: &SourceOptions) -> Result<OpenSource> {
        let bytes = self.bytes(name).map_err(|error| error.at(title))?;
        OpenSource::in_memory(title, Path::new(name), bytes, self.nesting.clone(), options)
    }

    /// The links from a part to others in the package. The empty name stands for the package itself.
    pub(super) fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>> {
        let (folder, file) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
        let (name, mut links) = (format!("{folder}_rels/{file}.rels"), Vec::new());
        if self.has(&name) {
            self.walk_xml(&name, |node| {
                if let Node::Start(link) = node
                    && !link.is("TargetMode", "External")
                    && let [Some(id), Some(kind), Some(target)] = ["Id", "Type", "Target"].map(|it| link.attribute(it))
                {
                    let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
                    links.push(Relationship { id: id.into(), kind, target: resolve(folder, &target) });
                }
                Ok(())
            })?;
        }
        Ok(links)
    }

    /// For the libraries that open the zip themselves. They stop reading a part before its checksum, so that is
    /// verified here.
    pub(super) fn into_input(mut self) -> Result<Box<dyn Seekable>> {
        for name in self.files() {
            self.entry(&name)
                .and_then(|mut entry| io::copy(&mut entry, &mut io::sink()).map_err(damaged))
                .map_err(|error| error.at(&name))?;
        }
        let mut input = self.zip.into_inner();
        input.rewind()?;
        Ok(input)
    }
}

/// The name of the entry that `target`, a relative URL, means in `folder`.
pub(super) fn resolve(folder: &str, target: &str) -> String {
    let url = Url::parse(&format!("zip:/{folder}")).and_then(|base| base.join(target));
    url.map_or_else(
        |_| target.into(),
        |url| percent_decode_str(url.path().trim_matches('/')).decode_utf8_lossy().into(),
    )
}

/// The folders and the file in an entry's name.
pub(super) fn components(name: &str) -> impl Iterator<Item = &Path> {
    let names = Path::new(name).components().filter(|component| matches!(component, Component::Normal(_)));
    names.map(|component| Path::new(component.as_os_str()))
}
