//! Reads a source that is one document.

use mail_parser::MessageParser;
use serde_json::Value;

use super::content::FileContent;
use super::event::{Event, EventBuffer};
use super::format::FileFormat;
use super::office::{TextBuilder, open_document, rtf, word};
use super::open::OpenSource;
use super::package::{Package, PackageKind};
use super::recognise::recognise;
use super::{SourceOptions, bounded, epub, html, pdf, tei};
use crate::context::Context;
use crate::error::{Error, Result};

const NO_DOCUMENT: &str =
    "this is no text, page, document, table or database; if it is an archive other than zip, unpack it first";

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
    ) -> Result<FileContent> {
        let bytes = match format {
            FileFormat::Unreadable(reason) => return Err(Error::new(reason).at(&opened.name)),
            FileFormat::NoDocument | FileFormat::Index => return Err(Error::new(NO_DOCUMENT).at(&opened.name)),
            FileFormat::Zip => {
                let (package, kind) = opened.package()?;
                return self.read_package(opened, package, kind, events);
            }
            _ => opened.read_all()?,
        };
        let (OpenSource { name, charset, .. }, SourceOptions { main_text, max_size, .. }) = (&*opened, self.options);
        let content = match format {
            FileFormat::Html => charset.decode_markup(&bytes).and_then(|markup| html::content(&markup, *main_text)),
            FileFormat::Tei => charset.decode_markup(&bytes).and_then(|markup| tei::read(&markup)),
            FileFormat::Notebook => charset.decode(&bytes).and_then(|json| notebook(&json)),
            FileFormat::Mhtml => {
                let message = MessageParser::default().parse(&bytes);
                let markup = message.as_ref().and_then(|message| message.body_html(0));
                let markup = markup.ok_or_else(|| Error::new("damaged MHTML: it holds no page"));
                markup.and_then(|markup| html::content(&markup, *main_text))
            }
            FileFormat::Rtf => rtf::read(&bytes).map(TextBuilder::finish),
            FileFormat::Pdf => pdf::text(&bytes, *max_size, &self.cx.pdf_reader).and_then(|layer| {
                layer.notes().try_for_each(|note| events.push(Event::Note(format!("{name}: {note}"))))?;
                Ok(FileContent { has_hidden_text: layer.has_hidden_text, ..FileContent::untitled(layer.text) })
            }),
            _ => charset.decode(&bytes).map(FileContent::untitled),
        };
        warn_of_hidden_text(name, content, events)
    }

    pub(super) fn read_package(
        self,
        opened: &OpenSource,
        mut package: Package,
        kind: PackageKind,
        events: &mut EventBuffer<'_>,
    ) -> Result<FileContent> {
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
        warn_of_hidden_text(name, text.map(TextBuilder::finish), events)
    }

    /// The whole text of a file within the document called `name`. The flags are not about it.
    fn read_embedded(self, name: &str, package: &mut Package, part: &str, events: &mut EventBuffer) -> Result<String> {
        let options = SourceOptions { max_size: self.options.max_size, ..SourceOptions::default() };
        let mut opened = package.member(part, &format!("{name}/{part}"), &options)?;
        let format = recognise(&opened, &options);
        let content = DocumentReader { options: &options, ..self }.read(&mut opened, format, events)?;
        events.extend(opened.charset.remark(&opened.name))?;
        Ok(content.text)
    }
}

fn warn_of_hidden_text(name: &str, content: Result<FileContent>, events: &mut EventBuffer<'_>) -> Result<FileContent> {
    let content = content.map_err(|error| error.at(name))?;
    if content.has_hidden_text {
        events.push(Event::Warning(format!("{name}: it has hidden text, which is left out")))?;
    }
    Ok(content)
}

/// The cells of a Jupyter notebook, without their outputs. A cell's source is a string, or a list of lines.
fn notebook(json: &str) -> Result<FileContent> {
    let notebook: Value =
        serde_json::from_str(json).map_err(|error| Error::new(format!("damaged notebook: {error}")))?;
    let cells = notebook["cells"].as_array().ok_or_else(|| Error::new("this is no Jupyter notebook of format 4"))?;
    let sources =
        cells.iter().map(|cell| cell["source"].as_array().map_or(std::slice::from_ref(&cell["source"]), Vec::as_slice));
    let texts = sources.map(|lines| lines.iter().filter_map(Value::as_str).collect::<String>());
    Ok(FileContent::untitled(texts.filter(|text| !text.trim().is_empty()).collect::<Vec<_>>().join("\n\n")))
}
