//! The names in a zip's directory: whether they are intact, and what they say.

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom};

use zip::ZipArchive;

use super::charset::detect;
use super::open::Seekable;
use crate::error::{Error, Result};

/// No checksum covers the directory of a zip, and a part whose name is damaged there would pass for absent. So each name
/// is compared with its copy before the entry's data, and no entry may follow the last that the directory counts.
pub(super) fn check(input: &mut Box<dyn Seekable>) -> Result<()> {
    /// Where the name starts in the header before an entry's data.
    const NAME_OFFSET: u64 = 30;
    let zip = ZipArchive::new(&mut *input).map_err(io::Error::from)?;
    let entries = (0..zip.len()).filter_map(|index| zip.by_index_data(index).ok());
    let entries = Vec::from_iter(
        entries.map(|entry| (entry.name_raw().to_vec(), entry.header_start(), entry.central_header_start())),
    );
    let last = entries.iter().map(|entry| entry.2 + 1).max().unwrap_or(zip.central_directory_start());
    let mut read_at = |start, length| {
        input.seek(SeekFrom::Start(start))?;
        let mut bytes = Vec::new();
        input.take(length).read_to_end(&mut bytes).map(|_| bytes)
    };
    for (name, start, _) in &entries {
        let copy = read_at(start.saturating_add(NAME_OFFSET), name.len() as u64)?;
        // Some programs write the two names with different slashes, or in different code pages.
        let differences = copy.iter().zip(name).filter(|pair| !matches!(pair, (b'/', b'\\') | (b'\\', b'/')));
        let differing_bits: u32 = differences.map(|(a, b)| (a ^ b).count_ones()).sum();
        if differing_bits == 1 || differing_bits > 0 && name.is_ascii() {
            return Err(Error::new(format!("the name {:?} differs from its copy", String::from_utf8_lossy(name))));
        }
    }
    let has_more = memchr::memmem::find(&read_at(last, u16::MAX.into())?, b"PK\x01\x02").is_some();
    if has_more { Err(Error::new("its directory has more entries than it counts")) } else { Ok(()) }
}

/// The name of each entry, with `/` between its folders. A name that is not UTF-8 is in the code page of its author's
/// system. The detector knows no Western code page of DOS, so a name of mostly ASCII letters is read as the zip standard says.
pub(super) fn readable_names(zip: &ZipArchive<Box<dyn Seekable>>) -> Vec<String> {
    let is_western = |name: &str| {
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let (ascii, others): (Vec<_>, Vec<_>) =
            stem.chars().filter(|char| !char.is_ascii() || char.is_alphabetic()).partition(char::is_ascii);
        others.len() < ascii.len() && others.iter().all(|letter| ('À'..='ÿ').contains(letter))
    };
    let names = Vec::from_iter(zip.file_names().map(Result::unwrap_or_default).zip(zip.file_names_raw()));
    let is_legacy = |name: &str, raw: &[u8]| str::from_utf8(raw).is_err() && !is_western(name);
    let legacy = Vec::from_iter(names.iter().filter(|(name, raw)| is_legacy(name, raw)).map(|(_, raw)| *raw));
    // A short file name is too little for the detector, so the encoding is detected from all legacy names together. That
    // encoding is used if over a third of the names, each taken alone, give the same; otherwise each name keeps its own.
    let common = Some(detect(&legacy.join(&b'\n')))
        .filter(|&common| 3 * legacy.iter().filter(|raw| detect(raw) == common).count() > legacy.len());
    let readable = |(name, raw): &(Cow<'_, str>, &[u8])| match is_legacy(name, raw) {
        true => common.unwrap_or_else(|| detect(raw)).decode(raw).0.replace('\\', "/"),
        false => str::from_utf8(raw).unwrap_or(name).replace('\\', "/"),
    };
    names.iter().map(readable).collect()
}
