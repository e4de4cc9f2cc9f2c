//! Opens one source and gives it to the reader of its format.

use std::path::Path;

use url::Url;

use super::contain::contained;
use super::format::{self, Format};
use super::found::{Findings, Found};
use super::html::{self, Links};
use super::http::{Client, Fetched};
use super::open::{self, Opened};
use super::{Document, Options, Source, charset, office, pdf, table};
use crate::error::{Error, Result};

const NO_DOCUMENT: &str = "this is no text, page, docx, PDF, table or database; if it is an archive, unpack it first";

/// Reads sources, on any number of threads at once.
pub(crate) struct Reader {
    options: Options,
    client: Client,
}

/// The links of one page.
pub(crate) struct PageLinks {
    /// The page's address as the user gave it, or else its path.
    pub(crate) page: String,
    pub(crate) links: Links,
}

impl Reader {
    pub(crate) fn new(options: Options) -> Self {
        Self { client: Client::new(options.timeout), options }
    }

    /// A source's bytes, with only HTTP's content encoding taken off.
    pub(super) fn fetch(&self, address: &str, url: &Url) -> Result<Fetched> {
        self.client.get(url).map_err(|error| error.context(address))
    }

    /// The source's id and its content, or `None` for a file in a folder whose name is enough to
    /// show that it is no document.
    fn open(&self, source: &Source) -> Result<Option<(String, Opened)>> {
        let is_no_document = |path: &Path| format::of_extension(&open::extension(path)) == Some(Format::NoDocument);
        Ok(Some(match source {
            Source::Ignored(_) => return Ok(None),
            Source::InFolder(path) if is_no_document(path) => return Ok(None),
            Source::Named(path) | Source::InFolder(path) => {
                (path.display().to_string(), Opened::file(path, &self.options)?)
            }
            Source::Url(address, url) => {
                (address.clone(), Opened::page(address, self.fetch(address, url)?, &self.options)?)
            }
            Source::Broken(error) => return Err(error.clone()),
        }))
    }

    pub(super) fn documents(&self, source: &Source, findings: &mut Findings<'_>) -> Result<()> {
        let document = match self.open(source)? {
            None => None,
            Some((id, opened)) => match format::recognise(&opened, &self.options) {
                Format::Delimited => return table::delimited::read(opened, &self.options, findings),
                Format::Json => return table::json::read(opened, &self.options, findings),
                Format::Parquet => return table::parquet::read(opened, &self.options, findings),
                Format::Sqlite => return table::sqlite::read(opened, &self.options, findings),
                format => self.whole_document(id, opened, format, findings)?,
            },
        };
        findings.push(match (document, source) {
            (Some(document), _) => Found::Document(document),
            (None, Source::InFolder(path) | Source::Ignored(path)) => Found::Skipped(path.display().to_string()),
            (None, source) => return Err(Error::new(NO_DOCUMENT).context(source.name())),
        })
    }

    fn whole_document(
        &self,
        id: String,
        mut opened: Opened,
        format: Format,
        findings: &mut Findings<'_>,
    ) -> Result<Option<Document>> {
        let Options { main_text, max_size, .. } = self.options;
        let untitled = |text| Document { text, ..Document::default() };
        let document = match format {
            Format::Text => charset::decode(opened.read_all()?, opened.hints).map(untitled).map(Some),
            Format::Html => html::decode(opened.read_all()?, opened.hints)
                .and_then(|markup| html::content(&markup, main_text))
                .map(|page| Some(Document { title: page.title, ..untitled(page.text) })),
            Format::Zip => office::text(&opened.read_all()?, max_size).map(|text| text.map(untitled)),
            Format::Pdf => {
                let layer = pdf::text(&opened.read_all()?, max_size).map_err(|error| error.context(&opened.name))?;
                if layer.scanned_pages > 0 {
                    let (name, pages) = (&opened.name, layer.scanned_pages);
                    findings.push(Found::Note(format!(
                        "{name}: {pages} of its pages may need OCR: a picture and no text"
                    )))?;
                }
                Ok(Some(untitled(layer.text)))
            }
            Format::Unreadable(reason) => Err(Error::new(reason)),
            _ => Ok(None),
        };
        let document = document.map_err(|error| error.context(&opened.name))?;
        Ok(document.map(|document| Document { id, ..document }))
    }

    /// The links of a page, or `None` for a file in a folder that is no page. `base` is the address
    /// of a saved page.
    pub(crate) fn links(&self, source: &Source, base: Option<&Url>) -> Result<Option<PageLinks>> {
        contained(source, || self.read_links(source, base))
    }

    fn read_links(&self, source: &Source, base: Option<&Url>) -> Result<Option<PageLinks>> {
        let Some((id, mut opened)) = self.open(source)? else { return Ok(None) };
        match (format::recognise(&opened, &self.options), source) {
            // A piece of a page may look like any text.
            (Format::Html, _) | (Format::Text, Source::Named(_) | Source::Url(..)) => {}
            (_, Source::InFolder(_)) => return Ok(None),
            _ => return Err(Error::new("this is not a web page").context(&opened.name)),
        }
        let page = base.filter(|_| opened.address.is_none()).map_or(id, Url::to_string);
        let links = html::decode(opened.read_all()?, opened.hints)
            .and_then(|markup| html::links(&markup, opened.address.as_ref().or(base)))
            .map_err(|error| error.context(&opened.name))?;
        Ok(Some(PageLinks { page, links }))
    }
}
