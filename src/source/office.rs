//! Word (docx) and OpenDocument (odt) texts: XML files in a zip archive.

use std::io::{BufReader, Cursor, Read};

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::Event;
use zip::ZipArchive;

use super::bounded;
use crate::error::{Error, Result};

/// The XML reader keeps the name of every open element.
const MAX_DEPTH: usize = 2_000;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// What an element means for the text.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Starts and ends a paragraph. `Paragraph(true)` also holds text directly.
    Paragraph(bool),
    Text,
    Character(char),
    /// Content that is not part of the finished text.
    Hidden,
    /// Read after the body, so that it does not split the sentence it hangs on.
    Note,
    Other,
}

fn word_role(name: &str) -> Role {
    match name {
        "p" => Role::Paragraph(false),
        "t" => Role::Text,
        "tab" | "ptab" => Role::Character('\t'),
        "br" | "cr" => Role::Character('\n'),
        "noBreakHyphen" => Role::Character('-'),
        // `pPr` has tab stops, and `Fallback` repeats a text box for older programs.
        "del" | "moveFrom" | "pPr" | "Fallback" | "rt" => Role::Hidden,
        "txbxContent" => Role::Note,
        _ => Role::Other,
    }
}

fn open_document_role(name: &str) -> Role {
    match name {
        "p" | "h" => Role::Paragraph(true),
        "s" => Role::Character(' '),
        "tab" => Role::Character('\t'),
        "line-break" => Role::Character('\n'),
        "tracked-changes" | "annotation" | "note-citation" | "title" | "desc" | "ruby-text" | "binary-data" => {
            Role::Hidden
        }
        "note-body" | "text-box" => Role::Note,
        _ => Role::Other,
    }
}

/// The text of a docx or odt file, or `None` for any other zip archive. No part may inflate to
/// more than `limit` bytes.
pub(super) fn text(bytes: &[u8], limit: usize) -> Result<Option<String>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let has = |name: &str| archive.index_for_name(name).is_some();
    // Word for the web numbers its main part.
    let word_body = ["word/document.xml", "word/document2.xml"].into_iter().find(|name| has(name));
    let (parts, role): (Vec<&str>, fn(&str) -> Role) = match word_body {
        Some(body) => {
            let parts = [body, "word/footnotes.xml", "word/endnotes.xml"];
            (parts.into_iter().filter(|name| has(name)).collect(), word_role)
        }
        None if is_open_document_text(&mut archive) => (vec!["content.xml"], open_document_role),
        None => return Ok(None),
    };
    let mut text = String::new();
    let mut budget = limit as u64;
    for name in parts {
        let part = archive.by_name(name).map_err(damaged)?;
        let too_large = || bounded::too_large(limit).at(name);
        if part.size() > budget {
            return Err(too_large());
        }
        // The size in the directory may be a lie.
        let mut part = part.take(budget.saturating_add(1));
        let outcome = read_part(&mut part, role, &mut text);
        budget = part.limit().checked_sub(1).ok_or_else(too_large)?;
        outcome.map_err(|error| error.at(name))?;
    }
    text.truncate(text.trim_end().len());
    Ok(Some(text))
}

fn is_open_document_text(archive: &mut Archive<'_>) -> bool {
    let kind = archive.by_name("mimetype").ok().and_then(|part| std::io::read_to_string(part.take(100)).ok());
    kind.is_some_and(|kind| kind.starts_with("application/vnd.oasis.opendocument.text"))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("damaged document: {cause}"))
}

/// What the open elements make of the text at hand.
#[derive(Clone, Copy, Default)]
struct ElementState {
    is_text: bool,
    hidden: bool,
    in_note: bool,
}

fn read_part(part: impl Read, role_of: fn(&str) -> Role, body: &mut String) -> Result<()> {
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(part));
    reader.config_mut().expand_empty_elements = true;
    let mut notes = String::new();
    let mut buffer = Vec::new();
    let mut context = ElementState::default();
    let mut open = Vec::new();
    loop {
        buffer.clear();
        let text = if context.in_note { &mut notes } else { &mut *body };
        let takes_text = context.is_text && !context.hidden;
        match reader.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(Error::new(format!("XML nested more than {MAX_DEPTH} elements deep")));
            }
            Event::Start(element) => {
                let role = if context.hidden { Role::Other } else { role_of(element.local_name().as_ref()) };
                open.push((role, context));
                match role {
                    Role::Paragraph(is_text) => {
                        end_paragraph(text);
                        context.is_text = is_text;
                    }
                    Role::Text => context.is_text = true,
                    Role::Character(character)
                        if character.is_whitespace() && (text.is_empty() || text.ends_with("\n\n")) => {}
                    Role::Character(character) => text.push(character),
                    Role::Hidden => context.hidden = true,
                    Role::Note => context = ElementState { in_note: true, ..ElementState::default() },
                    Role::Other => {}
                }
            }
            Event::End(_) => {
                let (role, outer) = open.pop().ok_or_else(|| damaged("an end tag too many"))?;
                if matches!(role, Role::Paragraph(_)) {
                    end_paragraph(text);
                }
                context = outer;
            }
            Event::Text(content) if takes_text => text.push_str(&content.xml10_content()),
            Event::CData(content) if takes_text => text.push_str(&content.xml10_content()),
            Event::GeneralRef(reference) if takes_text => match reference.resolve_char_ref().map_err(damaged)? {
                Some(character) => text.push(character),
                None => text.push_str(resolve_xml_entity(&reference).ok_or_else(|| damaged("an unknown entity"))?),
            },
            Event::Eof if open.is_empty() => break,
            Event::Eof => return Err(damaged("the XML is cut off")),
            _ => {}
        }
    }
    body.push_str(&notes);
    Ok(())
}

fn end_paragraph(text: &mut String) {
    text.truncate(text.trim_end().len());
    if !text.is_empty() {
        text.push_str("\n\n");
    }
}
