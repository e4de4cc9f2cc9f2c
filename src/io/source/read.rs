//! Opens one source and gives it to the reader of its format.

use std::path::Path;

use url::Url;

use super::content::FileContent;
use super::document::DocumentReader;
use super::event::{Event, EventBuffer};
use super::format::{self, FileFormat};
use super::html::{self, Links};
use super::http::{Client, Fetched};
use super::list::{self, Source};
use super::open::OpenSource;
use super::package::{self, Package, PackageKind};
use super::panic::catch_panic;
use super::place::SourcePlace;
use super::recognise::recognise;
use super::{SourceOptions, dataset, table, warc};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::parallel::Emit;
use crate::sys;

/// Reads sources, on any number of threads at once.
pub(crate) struct SourceReader {
    options: SourceOptions,
    client: Client,
    cx: Context,
}

/// The links of one page.
pub(crate) struct PageLinks {
    /// The page's address as the user gave it, or else its path.
    pub(crate) page: String,
    pub(crate) links: Links,
}

impl SourceReader {
    pub(crate) fn new(options: SourceOptions, cx: &Context) -> Self {
        Self { client: Client::new(options.timeout), options, cx: cx.clone() }
    }

    /// A source's bytes, with only HTTP's content encoding taken off.
    pub(super) fn fetch(&self, address: &str, url: &Url) -> Result<Fetched> {
        self.client.get(url).map_err(|error| error.at(address))
    }

    /// The source's id and its content, or `None` for a file in a folder whose name is enough to
    /// show that it is no document.
    fn open(&self, source: &Source) -> Result<Option<(String, OpenSource)>> {
        Ok(Some(match source {
            Source::Ignored(_) => return Ok(None),
            Source::InFolder { path, .. } if is_no_document(path) => return Ok(None),
            Source::Named(path) | Source::InFolder { path, .. } => {
                let id = if sys::is_standard(path) { "-".into() } else { source.name() };
                (id, OpenSource::file(path, &self.options, &self.cx)?)
            }
            Source::Url(address, url) => {
                (address.clone(), OpenSource::page(address, self.fetch(address, url)?, &self.options, &self.cx)?)
            }
            Source::Broken(error) => return Err(error.clone()),
        }))
    }

    /// Gives `emit` all that the sources hold. It fails only if the whole run must end.
    pub(super) fn read(&self, sources: &[Source], emit: Emit<Vec<Event>>) -> Result<()> {
        let mut events = EventBuffer::new(emit);
        for source in sources {
            let name = source.name();
            events.partition =
                if let Source::InFolder { partition, .. } = source { partition.clone() } else { Default::default() };
            events.push(Event::Start(name.as_str().into()))?;
            events.attempt(|events| catch_panic(&name, || self.read_rows(source, events)))?;
        }
        events.flush()
    }

    fn read_rows(&self, source: &Source, events: &mut EventBuffer) -> Result<()> {
        let Some((id, opened)) = self.open(source)? else { return events.push(Event::Skipped(source.name())) };
        let place = match source {
            Source::Named(_) => SourcePlace::of(&id, 0),
            Source::InFolder { depth, .. } => SourcePlace::of(&id, *depth),
            _ => SourcePlace::default(),
        };
        self.read_file(id, opened, &place, events)
    }

    /// What is no document is skipped if it is in a folder, and a failure if the user named it.
    fn read_file(
        &self,
        id: String,
        mut opened: OpenSource,
        place: &SourcePlace,
        events: &mut EventBuffer,
    ) -> Result<()> {
        let (name, charset, options) = (opened.name.clone(), opened.charset.clone(), &self.options);
        let (documents, in_folder) = (DocumentReader { options, cx: &self.cx }, place.is_in_folder);
        events.file_fields = options.name_fields.as_ref().map(|fields| fields.of(&id)).unwrap_or_default();
        let push_document = |id: String, content: FileContent, events: &mut EventBuffer| {
            events.file_fields.0.extend(place.fields(&id));
            events.push(Event::Row(content.into_row(Some(&id))))
        };
        match recognise(&opened, options) {
            FileFormat::NoDocument | FileFormat::Index if in_folder => events.push(Event::Skipped(name.clone())),
            FileFormat::Delimited => table::delimited::read(opened, options, events),
            FileFormat::Json => table::json::read(opened, options, events),
            FileFormat::Parquet => table::parquet::read(opened, options, events),
            FileFormat::Arrow => table::arrow::read(opened, options, events),
            FileFormat::Sqlite => table::sqlite::read(opened, options, events),
            FileFormat::Warc => warc::read(opened, documents, events),
            FileFormat::Zip => {
                let is_named_zip = format::of_extension(&opened.extension) == Some(FileFormat::Zip);
                match opened.package()? {
                    // Programs and their data often come in zip files of other names.
                    (_, PackageKind::Archive | PackageKind::Other) if in_folder && !is_named_zip => {
                        events.push(Event::Skipped(name.clone()))
                    }
                    (package, PackageKind::Archive) if opened.extension == "zip" || !is_named_zip => {
                        self.read_archive([&id, &name], place, package, events)
                    }
                    (package, kind @ (PackageKind::Xlsx | PackageKind::Ods)) => {
                        table::workbook::read(&name, package, &kind, options, events)
                    }
                    (package, kind) => documents
                        .read_package(&opened, package, kind, events)
                        .and_then(|content| push_document(id, content, events)),
                }
            }
            format => {
                documents.read(&mut opened, format, events).and_then(|content| push_document(id, content, events))
            }
        }?;
        events.extend(charset.remark(&name))
    }

    /// Reads a zip as the folder that it stands for.
    fn read_archive(
        &self,
        [id, name]: [&str; 2],
        place: &SourcePlace,
        mut archive: Package,
        events: &mut EventBuffer,
    ) -> Result<()> {
        let files = archive.files();
        let are_data =
            dataset::are_data(&Vec::from_iter(files.iter().map(Into::into))).map_err(|error| error.at(name))?;
        let is_housekeeping = |file: &str| package::components(file).any(list::is_housekeeping);
        let wrappers = place.wrappers(files.iter().map(String::as_str).filter(|file| !is_housekeeping(file)));
        for (file, is_data) in files.into_iter().zip(are_data) {
            let title = format!("{name}/{file}");
            let is_ignored = is_housekeeping(&file)
                || archive.is_link(&file)
                || list::database_of(&file).is_some_and(|database| archive.has(database));
            if is_ignored || !is_data || is_no_document(Path::new(&file)) {
                events.push(Event::Skipped(title))?;
                continue;
            }
            events.attempt(|events| {
                let (mut opened, log) = (archive.member(&file, &title, &self.options)?, format!("{file}-wal"));
                opened.database_log =
                    archive.has(&log).then(|| archive.bytes(&log).map_err(|error| error.at(&title))).transpose()?;
                let place = place.of_member(&file, wrappers);
                catch_panic(&title, || self.read_file(format!("{id}/{file}"), opened, &place, events))
            })?;
        }
        match archive.has_duplicates() {
            true => Err(Error::new("several of its files have one name, and only one of them is read").at(name)),
            false => Ok(()),
        }
    }

    /// The links of a page, or `None` for a file in a folder that is no page. `base` is the address
    /// of a saved page.
    pub(crate) fn links(&self, source: &Source, base: Option<&Url>) -> Result<Option<PageLinks>> {
        catch_panic(&source.name(), || self.read_links(source, base))
    }

    fn read_links(&self, source: &Source, base: Option<&Url>) -> Result<Option<PageLinks>> {
        let Some((id, mut opened)) = self.open(source)? else { return Ok(None) };
        match (recognise(&opened, &self.options), source) {
            // A piece of a page may look like any text.
            (FileFormat::Html, _) | (FileFormat::Text, Source::Named(_) | Source::Url(..)) => {}
            (_, Source::InFolder { .. }) => return Ok(None),
            _ => return Err(Error::new("this is not a web page").at(&opened.name)),
        }
        let page = base.filter(|_| opened.address.is_none()).map_or(id, Url::to_string);
        let bytes = opened.read_all()?;
        let links = (opened.charset.decode_markup(&bytes))
            .and_then(|markup| html::links(&markup, opened.address.as_ref().or(base)))
            .map_err(|error| error.at(&opened.name))?;
        Ok(Some(PageLinks { page, links }))
    }
}

fn is_no_document(path: &Path) -> bool {
    format::of_name(path) == Some(FileFormat::NoDocument)
}
