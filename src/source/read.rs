//! Opens one source and gives it to the reader of its format.

use std::path::Path;

use url::Url;

use super::event::{Event, EventBuffer};
use super::format::{self, FileFormat};
use super::html::{self, Links};
use super::http::{Client, Fetched};
use super::list::Source;
use super::open::{self, OpenSource};
use super::panic::catch_panic;
use super::{SourceOptions, office, pdf, table};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::parallel::Emit;
use crate::record::Row;
use crate::sys;

const NO_DOCUMENT: &str = "this is no text, page, docx, PDF, table or database; if it is an archive, unpack it first";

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
        let is_no_document = |path: &Path| format::of_extension(&open::extension(path)) == Some(FileFormat::NoDocument);
        Ok(Some(match source {
            Source::Ignored(_) => return Ok(None),
            Source::InFolder(path) if is_no_document(path) => return Ok(None),
            Source::Named(path) | Source::InFolder(path) => {
                let id = if sys::is_standard(path) { "-".into() } else { source.name() };
                (id, OpenSource::file(path, &self.options, &self.cx)?)
            }
            Source::Url(address, url) => {
                (address.clone(), OpenSource::page(address, self.fetch(address, url)?, &self.options, &self.cx)?)
            }
            Source::Broken(error) => return Err(error.clone()),
        }))
    }

    /// Gives `emit` all that the source holds. It fails only if the whole run must end.
    pub(super) fn read(&self, source: &Source, emit: Emit<Vec<Event>>) -> Result<()> {
        EventBuffer::gather(emit, |events| catch_panic(source, || self.read_rows(source, events)))
    }

    fn read_rows(&self, source: &Source, events: &mut EventBuffer) -> Result<()> {
        let no_document = |events: &mut EventBuffer| match source {
            Source::InFolder(_) | Source::Ignored(_) => events.push(Event::Skipped(source.name())),
            source => Err(Error::new(NO_DOCUMENT).at(source.name())),
        };
        let Some((id, opened)) = self.open(source)? else { return no_document(events) };
        let (name, charset) = (opened.name.clone(), opened.charset.clone());
        match format::recognise(&opened, &self.options) {
            FileFormat::Delimited => table::delimited::read(opened, &self.options, events),
            FileFormat::Json => table::json::read(opened, &self.options, events),
            FileFormat::Parquet => table::parquet::read(opened, &self.options, events),
            FileFormat::Sqlite => table::sqlite::read(opened, &self.options, events),
            format => match self.whole_document(opened, format, events)? {
                Some((title, text)) => events.push(Event::Row(Row { title, ..Row::new(id, text) })),
                None => no_document(events),
            },
        }?;
        charset.remarks(&name).into_iter().try_for_each(|remark| events.push(remark))
    }

    /// The title and the text of a file that is one document.
    fn whole_document(
        &self,
        mut opened: OpenSource,
        format: FileFormat,
        events: &mut EventBuffer,
    ) -> Result<Option<(Option<String>, String)>> {
        let SourceOptions { main_text, max_size, .. } = self.options;
        let bytes = match format {
            FileFormat::Unreadable(reason) => return Err(Error::new(reason).at(&opened.name)),
            FileFormat::NoDocument => return Ok(None),
            _ => opened.read_all()?,
        };
        let OpenSource { name, charset, .. } = &opened;
        let document = match format {
            FileFormat::Html => (charset.decode(bytes).and_then(|markup| html::content(&markup, main_text)))
                .map(|page| Some((page.title, page.text))),
            FileFormat::Zip => office::text(&bytes, max_size).map(|text| Some((None, text?))),
            FileFormat::Pdf => {
                let layer = pdf::text(&bytes, max_size, &self.cx.pdf_reader).map_err(|error| error.at(name))?;
                layer.notes().try_for_each(|note| events.push(Event::Note(format!("{name}: {note}"))))?;
                Ok(Some((None, layer.text)))
            }
            _ => charset.decode(bytes).map(|text| Some((None, text))),
        };
        document.map_err(|error| error.at(name))
    }

    /// The links of a page, or `None` for a file in a folder that is no page. `base` is the address
    /// of a saved page.
    pub(crate) fn links(&self, source: &Source, base: Option<&Url>) -> Result<Option<PageLinks>> {
        catch_panic(source, || self.read_links(source, base))
    }

    fn read_links(&self, source: &Source, base: Option<&Url>) -> Result<Option<PageLinks>> {
        let Some((id, mut opened)) = self.open(source)? else { return Ok(None) };
        match (format::recognise(&opened, &self.options), source) {
            // A piece of a page may look like any text.
            (FileFormat::Html, _) | (FileFormat::Text, Source::Named(_) | Source::Url(..)) => {}
            (_, Source::InFolder(_)) => return Ok(None),
            _ => return Err(Error::new("this is not a web page").at(&opened.name)),
        }
        let page = base.filter(|_| opened.address.is_none()).map_or(id, Url::to_string);
        let bytes = opened.read_all()?;
        let links = (opened.charset.decode(bytes))
            .and_then(|markup| html::links(&markup, opened.address.as_ref().or(base)))
            .map_err(|error| error.at(&opened.name))?;
        Ok(Some(PageLinks { page, links }))
    }
}
