//! The PDF library shows what it can of a damaged file, as a viewer should, and says nothing. Here
//! a text that is short of a page must not pass for whole, so the damage is looked for first.

use std::io::{self, Read};

use flate2::read::ZlibDecoder;
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::object::dict::keys::{CONTENTS, COUNT, PARENT};
use hayro_interpret::hayro_syntax::object::{Array, Dict, Object, Stream};
use hayro_interpret::hayro_syntax::page::Page;
use memchr::memmem;

use crate::io::source::http::coding::is_zlib;

/// The most bytes that the content of one page may inflate to.
const MAX_PAGE_BYTES: u64 = 128 << 20;
/// A page's parents may form a ring.
const MAX_TREE_HEIGHT: usize = 64;

pub(super) fn check_end(bytes: &[u8]) -> Result<(), String> {
    match memmem::rfind(bytes, b"%%EOF") {
        Some(end) if memmem::find(&bytes[end..], b" obj").is_none() => Ok(()),
        _ => Err("its end is missing".into()),
    }
}

pub(super) fn check_pages(pdf: &Pdf) -> Result<(), String> {
    let pages = pdf.pages();
    let first = pages.first().map(|page| page.raw().clone());
    let root = std::iter::successors(first, |node| node.get::<Dict<'_>>(PARENT)).take(MAX_TREE_HEIGHT).last();
    if let Some(declared) = root.and_then(|root| root.get::<usize>(COUNT)).filter(|&count| count > pages.len()) {
        return Err(format!("only {} of its {declared} pages can be found", pages.len()));
    }
    (1..)
        .zip(pages.iter())
        .try_for_each(|(number, page)| check_page(page).map_err(|fault| format!("page {number} {fault}")))
}

fn check_page(page: &Page<'_>) -> Result<(), String> {
    let (streams, declared): (Vec<Stream<'_>>, _) = match page.raw().get::<Array<'_>>(CONTENTS) {
        Some(parts) => (parts.iter().collect(), parts.raw_iter().count()),
        None => (page.raw().get(CONTENTS).into_iter().collect(), usize::from(declares_content(page.raw()))),
    };
    if streams.len() < declared {
        return Err("has lost its content".into());
    }
    streams.iter().try_for_each(check_stream)
}

/// A blank page has no entry for its content, or a null.
fn declares_content(page: &Dict<'_>) -> bool {
    page.get_ref(CONTENTS).is_some()
        || page.contains_key(CONTENTS) && !matches!(page.get(CONTENTS), Some(Object::Null(_)))
}

fn check_stream(stream: &Stream<'_>) -> Result<(), String> {
    let raw = stream.raw_data();
    let is_sound = if is_zlib(&raw) && stream.filters().len() == 1 {
        match io::copy(&mut ZlibDecoder::new(&raw[..]).take(MAX_PAGE_BYTES + 1), &mut io::sink()) {
            Ok(length) if length > MAX_PAGE_BYTES => {
                return Err(format!("inflates to more than {} MiB", MAX_PAGE_BYTES >> 20));
            }
            Ok(_) => true,
            // Some writers leave the checksum off.
            Err(error) => error.kind() == io::ErrorKind::UnexpectedEof,
        }
    } else {
        stream.decoded().is_ok()
    };
    if is_sound { Ok(()) } else { Err("cannot be decompressed".into()) }
}
