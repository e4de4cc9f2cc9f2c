//! Reads a source that is one document.

use mail_parser::MessageParser;

use super::event::{Event, EventBuffer};
use super::format::FileFormat;
use super::html::{self, PageContent};
use super::office::{TextBuilder, open_document, rtf, word};
use super::open::OpenSource;
use super::package::{Package, PackageKind};
use super::recognise::recognise;
use super::{SourceOptions, bounded, epub, pdf};
use crate::context::Context;
use crate::error::{Error, Result};

const NO_DOCUMENT: &str =
    "this is no text, page, document, table or database; if it is an archive other than zip, unpack it first";
const HIDDEN_TEXT: &str = "it has hidden text, which is left out";

#[derive(Clone, Copy)]
pub(super) struct DocumentReader<'a> {
    pub(super) options: &'a SourceOptions,
    pub(super) cx: &'a Context,
}

impl DocumentReader<'_> {
    pub(super) fn read(
        self,
        opened: &mut OpenSource,
        format: FileFormat,
        events: &mut EventBuffer<'_>,
    ) -> Result<PageContent> {
        let bytes = match format {
            FileFormat::Unreadable(reason) => return Err(Error::new(reason).at(&opened.name)),
            FileFormat::NoDocument => return Err(Error::new(NO_DOCUMENT).at(&opened.name)),
            FileFormat::Zip => {
                let (package, kind) = opened.package()?;
                return self.read_package(opened, package, kind, events);
            }
            _ => opened.read_all()?,
        };
        let (OpenSource { name, charset, .. }, SourceOptions { main_text, max_size, .. }) = (&*opened, self.options);
        match format {
            FileFormat::Html => charset.decode(bytes).and_then(|markup| html::content(&markup, *main_text)),
            FileFormat::Mhtml => {
                let message = MessageParser::default().parse(&bytes);
                let markup = message.as_ref().and_then(|message| message.body_html(0));
                let markup = markup.ok_or_else(|| Error::new("damaged MHTML: it holds no page"));
                markup.and_then(|markup| html::content(&markup, *main_text))
            }
            FileFormat::Rtf => rtf::read(&bytes).and_then(|text| visible_text(name, text, events)),
            FileFormat::Pdf => pdf::text(&bytes, *max_size, &self.cx.pdf_reader).and_then(|layer| {
                layer.notes().try_for_each(|note| events.push(Event::Note(format!("{name}: {note}"))))?;
                Ok(untitled(layer.text))
            }),
            _ => charset.decode(bytes).map(untitled),
        }
        .map_err(|error| error.at(name))
    }

    pub(super) fn read_package(
        self,
        opened: &OpenSource,
        mut package: Package,
        kind: PackageKind,
        events: &mut EventBuffer<'_>,
    ) -> Result<PageContent> {
        let name = &opened.name;
        let text = match kind {
            PackageKind::Word(main) => {
                let (limit, mut total) = (self.options.max_size, 0);
                word::read(&mut package, &main, &mut |package, part| {
                    let text = self.read_embedded(name, package, part, events)?;
                    total += text.len();
                    if total > limit { Err(bounded::too_large(limit)) } else { Ok(text) }
                })
            }
            PackageKind::OpenText => open_document::read(&mut package),
            PackageKind::Epub => return epub::read(package, &opened.charset).map_err(|error| error.at(name)),
            _ => Err(Error::new("this zip file holds no docx, odt or EPUB document")),
        };
        text.and_then(|text| visible_text(name, text, events)).map_err(|error| error.at(name))
    }

    /// The whole text of a file within the document called `name`. The flags are not about it.
    fn read_embedded(self, name: &str, package: &mut Package, part: &str, events: &mut EventBuffer) -> Result<String> {
        let options = SourceOptions { max_size: self.options.max_size, ..SourceOptions::default() };
        let mut opened = package.member(part, &format!("{name}/{part}"), &options)?;
        let format = recognise(&opened, &options);
        let content = DocumentReader { options: &options, ..self }.read(&mut opened, format, events)?;
        events.extend(opened.charset.remarks(&opened.name))?;
        Ok(content.text)
    }
}

fn visible_text(name: &str, text: TextBuilder, events: &mut EventBuffer<'_>) -> Result<PageContent> {
    if text.has_hidden_text {
        events.push(Event::Warning(format!("{name}: {HIDDEN_TEXT}")))?;
    }
    Ok(PageContent {
        has_hidden_text: text.has_hidden_text,
        block_quotes: text.block_quotes(),
        ..untitled(text.finish())
    })
}

fn untitled(text: String) -> PageContent {
    PageContent { text, ..PageContent::default() }
}
