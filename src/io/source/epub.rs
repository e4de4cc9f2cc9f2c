//! EPUB books: web pages in a package, read in the order of its spine.

use std::collections::HashSet;

use quick_xml::events::Event;
use rbook::Epub;

use super::charset::Charset;
use super::content::FileContent;
use super::format::is_binary;
use super::html;
use super::package::Package;
use super::xml::damaged;
use crate::error::{Error, Result};

pub(super) fn read(package: Package, charset: &Charset) -> Result<FileContent> {
    let book = Epub::options().strict(false).skip_toc(true).read(package.into_input()?).map_err(damaged)?;
    let (mut chapters, mut seen) = (Vec::new(), HashSet::new());
    for item in book.spine().iter() {
        let missing = || damaged(format_args!("its chapter {:?} is missing", item.idref()));
        let entry = item.manifest_entry().ok_or_else(missing)?;
        let name = entry.href().as_str();
        if !entry.media_type().starts_with("image/") && seen.insert(name) {
            let text = entry.read_bytes().map_err(damaged).and_then(|bytes| chapter(bytes, charset));
            chapters.push(text.map_err(|error| error.at(name.trim_start_matches('/')))?);
        }
    }
    chapters.retain(|text| !text.is_empty());
    Ok(FileContent {
        title: book.metadata().title().map(|title| title.value().into()),
        text: chapters.join("\n\n"),
        ..FileContent::default()
    })
}

fn chapter(bytes: Vec<u8>, charset: &Charset) -> Result<String> {
    if is_binary(&charset.preview(&bytes)) {
        return Err(Error::new("the book is encrypted (DRM)"));
    }
    let markup = charset.decode_markup(&bytes)?;
    Ok(html::content(&as_html(&markup).map_err(damaged)?, false)?.text)
}

/// Rewrites XHTML so that an HTML parser reads the same text: empty elements get end tags, and CDATA sections become
/// escaped text. The parser would put the whole chapter inside `<title/>` or `<script/>`, and take CDATA for a comment.
fn as_html(markup: &str) -> quick_xml::Result<String> {
    let mut reader = quick_xml::Reader::from_str(markup);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends, config.allow_dangling_amp) = (false, true, true);
    let (mut html, mut copied) = (String::new(), 0);
    loop {
        let (start, event) = (reader.buffer_position() as usize, reader.read_event()?);
        let end = reader.buffer_position() as usize;
        match event {
            // To HTML, `</br>` is a second line break.
            Event::Empty(element) if element.name().as_ref() != "br" => {
                html.extend([&markup[std::mem::replace(&mut copied, end)..end], "</", element.name().as_ref(), ">"]);
            }
            Event::CData(text) => {
                html.extend([
                    &markup[std::mem::replace(&mut copied, end)..start],
                    &htmlize::escape_text(text.xml10_content()),
                ]);
            }
            Event::Eof => return Ok(html + &markup[copied..]),
            _ => {}
        }
    }
}
