//! Walks through the XML of a document, in UTF-8 or UTF-16. Names are given without their prefixes.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::ink::Colour;
use crate::error::{Error, Result};

/// The XML reader keeps the name of every open element.
const MAX_DEPTH: usize = 2_000;

pub(super) enum Node<'a> {
    Start(Element<'a>),
    /// The end of the innermost open element.
    End,
    Text(&'a str),
}

pub(super) struct Element<'a>(BytesStart<'a>);

impl Element<'_> {
    pub(super) fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    pub(super) fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        let mut attributes = self.0.attributes();
        let found = attributes.with_checks(false).flatten().find(|found| found.key.local_name().as_ref() == name);
        found?.normalized_value(XmlVersion::Implicit1_0).ok()
    }

    /// An attribute of the form `RRGGBB` or `#RRGGBB`.
    pub(super) fn colour(&self, attribute: &str) -> Option<Colour> {
        let [_, rgb @ ..] =
            u32::from_str_radix(self.attribute(attribute)?.trim_start_matches('#'), 16).ok()?.to_be_bytes();
        Some(Colour::Rgb(rgb))
    }

    pub(super) fn is(&self, attribute: &str, value: &str) -> bool {
        self.attribute(attribute).is_some_and(|found| found == value)
    }
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("damaged document: {cause}"))
}

fn reader(input: impl Read) -> Reader<impl BufRead> {
    let utf8 = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut reader = Reader::from_reader(BufReader::new(utf8));
    reader.config_mut().expand_empty_elements = true;
    reader
}

pub(super) fn root_name(input: impl Read) -> Result<String> {
    let mut reader = reader(input);
    loop {
        match reader.read_event_into(&mut Vec::new()).map_err(damaged)? {
            Event::Start(root) => return Ok(Element(root).name().to_owned()),
            Event::Eof => return Err(damaged("the XML is empty")),
            _ => {}
        }
    }
}

pub(super) fn walk(input: impl Read, mut visit: impl FnMut(Node<'_>) -> Result<()>) -> Result<()> {
    let (mut reader, mut buffer, mut depth) = (reader(input), Vec::new(), 0);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(_) if depth == MAX_DEPTH => {
                return Err(Error::new(format!("XML nested more than {MAX_DEPTH} elements deep")));
            }
            Event::Start(element) => {
                depth += 1;
                visit(Node::Start(Element(element)))
            }
            Event::End(_) => {
                depth = depth.checked_sub(1).ok_or_else(|| damaged("an end tag too many"))?;
                visit(Node::End)
            }
            Event::Text(content) => visit(Node::Text(&content.xml10_content())),
            Event::CData(content) => visit(Node::Text(&content.xml10_content())),
            // Editions take the names of HTML's entities from a DTD.
            Event::GeneralRef(name) => match htmlize::unescape(format!("&{};", &*name)) {
                unknown if unknown.len() > 1 && unknown.ends_with(';') => {
                    Err(damaged(format_args!("the entity {unknown} is unknown")))
                }
                text => visit(Node::Text(&text)),
            },
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => Err(damaged("the XML is cut off")),
            _ => Ok(()),
        }?;
    }
}
