//! Which characters do these bytes stand for?

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Error, Result};

/// How much text, from the first byte outside ASCII, a guess is based on.
const SAMPLE: usize = 256 << 10;
/// With fewer bytes outside ASCII than this, statistics mistake French for Latvian.
const THIN_EVIDENCE: usize = 24;

/// What is known of an encoding besides the bytes themselves.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints {
    /// The user's choice, which only a byte-order mark overrules.
    pub(crate) forced: Option<&'static Encoding>,
    /// The `Content-Type` header's.
    pub(crate) transport: Option<&'static Encoding>,
    /// The page's own claim, often left over from before it was saved.
    pub(crate) declared: Option<&'static Encoding>,
}

/// Looks up a WHATWG label, or the spellings that Python and iconv use.
pub(crate) fn by_name(name: &str) -> Option<&'static Encoding> {
    let name = name.trim().to_ascii_lowercase();
    let label = match name.as_str() {
        "utf-8-sig" => "utf-8",
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "macroman" | "mac-roman" | "mac_roman" => "macintosh",
        other => other,
    };
    [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
}

/// Reads the `charset` parameter of a media type such as `text/html; charset=koi8-r`.
pub(crate) fn of_media_type(media_type: &str) -> Option<&'static Encoding> {
    let media_type = media_type.to_ascii_lowercase();
    let (_, rest) = media_type.split_once("charset")?;
    let value = rest.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    by_name(value.split([';', '"', '\'', ' ', '/', '>', ',']).next()?)
}

/// Recognises mostly Latin text in UTF-16 by where the zero bytes fall.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let units = || bytes.chunks_exact(2).take(512);
    let is_text = |byte: u8| byte >= b' ' || byte.is_ascii_whitespace();
    let mostly = |low: usize| {
        let latin = units().filter(|unit| unit[1 - low] == 0 && is_text(unit[low]));
        latin.count() * 4 > units().count() * 3
    };
    if units().any(|unit| unit == [0, 0]) {
        return None;
    }
    [(0, UTF_16LE), (1, UTF_16BE)].into_iter().find(|&(low, _)| mostly(low)).map(|(_, found)| found)
}

/// Decodes a whole text, without its byte-order mark.
pub(crate) fn decode(bytes: impl Into<Vec<u8>>, hints: Hints) -> Result<String> {
    let mut bytes = bytes.into();
    let encoding = detect(&bytes, hints);
    if encoding == UTF_8 && Encoding::for_bom(&bytes).is_none() {
        match String::from_utf8(bytes) {
            Ok(text) => return Ok(text),
            Err(error) => bytes = error.into_bytes(),
        }
    }
    let mut text = String::new();
    Converter::new(encoding, hints).convert(&bytes, true, &mut text).map_err(Error::new)?;
    Ok(text)
}

fn detect(bytes: &[u8], hints: Hints) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    // Decompression has already turned UTF-16 with a mark into UTF-8, which has no zero bytes.
    let can_be = |encoding: &&'static Encoding| {
        ![UTF_16LE, UTF_16BE].contains(encoding)
            || bytes.contains(&0)
            || str::from_utf8(bytes).is_err_and(|error| error.error_len().is_some())
    };
    if let Some(encoding) = hints.forced.filter(can_be).or_else(|| unmarked_utf16(bytes)) {
        return encoding;
    }
    let ascii = Encoding::ascii_valid_up_to(bytes);
    let sample = &bytes[ascii.saturating_sub(64)..bytes.len().min(ascii + SAMPLE)];
    let is_legacy = |encoding: &&'static Encoding| *encoding != UTF_8;
    if let Some(encoding) = hints.transport.filter(is_legacy).filter(can_be) {
        return encoding;
    }
    // A page that can be read as ASCII is not UTF-16, whatever it says.
    let declared = hints.declared.filter(|encoding| encoding.output_encoding() != UTF_8);
    if ascii == bytes.len() {
        return declared.unwrap_or(UTF_8);
    }
    if is_mostly_utf8(sample) {
        return UTF_8;
    }
    let western = is_plausibly_western(sample);
    if let Some(encoding) = declared.filter(|&encoding| encoding != WINDOWS_1252 || western) {
        return encoding;
    }
    if western && sample.iter().filter(|byte| !byte.is_ascii()).count() < THIN_EVIDENCE {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    detector.guess(None, Utf8Detection::Deny)
}

/// Legacy text forms a valid UTF-8 sequence only now and then, by accident.
fn is_mostly_utf8(sample: &[u8]) -> bool {
    let (mut valid, mut invalid) = (0, 0);
    for chunk in sample.utf8_chunks() {
        valid += chunk.valid().bytes().filter(|&byte| byte >= 0xC0).count();
        invalid += chunk.invalid().len();
    }
    valid >= invalid
}

/// Read as Windows-1252, other alphabets give long runs of accents, or symbols inside words.
fn is_plausibly_western(sample: &[u8]) -> bool {
    let is_accented = |byte: &u8| *byte >= 0xC0;
    let is_symbol = |byte: u8| matches!(byte, 0x81 | 0x8D | 0x8F | 0x90 | 0x9D | 0xA1..=0xAC | 0xAF | 0xB1..=0xB3 | 0xB6 | 0xB8..=0xBF);
    let is_letter = |byte: u8| byte.is_ascii_alphabetic() || byte >= 0xC0;
    !sample.windows(3).any(|three| {
        three.iter().all(is_accented)
            || three.iter().all(|byte| (0x80..0x91).contains(byte) && *byte != 0x85)
            || (is_letter(three[0]) && is_symbol(three[1]) && is_letter(three[2]))
            || (three[0] == three[2] && matches!(three[0], 0x81..=0x83) && !three[1].is_ascii())
    })
}

/// Turns bytes into text, a piece at a time.
struct Converter {
    decoder: Decoder,
    /// The user named the encoding, so bytes that do not fit are an error.
    strict: bool,
    line: usize,
}

impl Converter {
    fn new(encoding: &'static Encoding, hints: Hints) -> Self {
        let decoder = encoding.new_decoder_with_bom_removal();
        Self { decoder, strict: hints.forced == Some(encoding), line: 1 }
    }

    fn convert(&mut self, mut bytes: &[u8], last: bool, text: &mut String) -> Result<(), String> {
        use encoding_rs::DecoderResult::{InputEmpty, Malformed, OutputFull};
        let encoding = self.decoder.encoding();
        let start = text.len();
        let lines = |text: &str| memchr::memchr_iter(b'\n', &text.as_bytes()[start..]).count();
        // The decoder touches all of its output buffer at each call, so it gets a small one.
        let mut piece = String::with_capacity(4096);
        text.reserve(bytes.len());
        loop {
            piece.clear();
            let (outcome, read) = self.decoder.decode_to_string_without_replacement(bytes, &mut piece, last);
            text.push_str(&piece);
            match outcome {
                InputEmpty => break,
                OutputFull => {}
                Malformed(..) if self.strict => {
                    let line = self.line + lines(text);
                    return Err(format!("line {line} is not {}; try without --encoding", encoding.name()));
                }
                // Stray bytes in UTF-8 were nearly always pasted in from Windows.
                Malformed(length, after) if encoding == UTF_8 => {
                    let end = read.saturating_sub(after.into());
                    let stray = &bytes[end.saturating_sub(length.into())..end];
                    text.push_str(&WINDOWS_1252.decode_without_bom_handling(stray).0);
                    if stray.len() < length.into() {
                        text.push(char::REPLACEMENT_CHARACTER);
                    }
                }
                Malformed(..) => text.push(char::REPLACEMENT_CHARACTER),
            }
            bytes = &bytes[read..];
        }
        self.line += lines(text);
        Ok(())
    }
}

/// A stream of any length as UTF-8. The encoding is settled where the stream leaves ASCII, which
/// in a large table may be a long way down.
pub(crate) struct Utf8Reader<R> {
    inner: R,
    hints: Hints,
    converter: Option<Converter>,
    raw: Vec<u8>,
    text: String,
    given: usize,
    ended: bool,
}

impl<R: Read> Utf8Reader<R> {
    pub(crate) fn new(inner: R, hints: Hints) -> Self {
        Self { inner, hints, converter: None, raw: Vec::new(), text: String::new(), given: 0, ended: false }
    }

    fn read_more(&mut self) -> io::Result<()> {
        let read = self.inner.by_ref().take(SAMPLE as u64).read_to_end(&mut self.raw)?;
        self.ended = read < SAMPLE;
        Ok(())
    }

    fn refill(&mut self) -> io::Result<()> {
        self.raw.clear();
        self.text.clear();
        self.given = 0;
        self.read_more()?;
        let is_plain = self.raw.is_ascii() && !self.raw.contains(&0) && self.hints.forced.is_none();
        if self.converter.is_none() && !is_plain {
            if !self.ended {
                self.read_more()?;
            }
            self.converter = Some(Converter::new(detect(&self.raw, self.hints), self.hints));
        }
        match &mut self.converter {
            Some(converter) => converter.convert(&self.raw, self.ended, &mut self.text).map_err(io::Error::other),
            None => {
                self.text.push_str(&String::from_utf8_lossy(&self.raw));
                Ok(())
            }
        }
    }
}

impl<R: Read> Read for Utf8Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.given == self.text.len() && !self.ended {
            self.refill()?;
        }
        let given = (&self.text.as_bytes()[self.given..]).read(buffer)?;
        self.given += given;
        Ok(given)
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, KOI8_R, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251};

    use super::*;

    fn streamed(bytes: &[u8]) -> String {
        io::read_to_string(Utf8Reader::new(bytes, Hints::default())).unwrap()
    }

    #[test]
    fn undeclared_encodings_are_detected() {
        for (encoding, text) in [
            (WINDOWS_1252, "naïve"),
            (WINDOWS_1252, "It’s £5 – “cheap” ……… 20 €"),
            (WINDOWS_1252, "¿Dónde está el niño? Größe, œuvre, Øre"),
            (WINDOWS_1250, "Zażółć gęślą jaźń, powiedział młody człowiek."),
            (WINDOWS_1251, "Привет, это письмо из Москвы."),
            (KOI8_R, "Привет, это письмо из Москвы."),
            (SHIFT_JIS, "これは日本語の文章です。"),
            (GBK, "这是一篇关于天气的中文文章，今天天气很好。"),
            (UTF_8, "Ωμέγα 🙂"),
        ] {
            let bytes = encoding.encode(text).0;
            assert_eq!(decode(&*bytes, Hints::default()).unwrap(), text);
            assert_eq!(streamed(&bytes), text);
        }
    }

    #[test]
    fn utf16_needs_no_mark() {
        let bytes: Vec<u8> = "id\ttext é".encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert_eq!(streamed(&bytes), "id\ttext é");
    }

    #[test]
    fn a_stray_windows_byte_does_not_spoil_utf8() {
        let text = decode(b"caf\xC3\xA9 na\xC3\xAFve it\x92s", Hints::default()).unwrap();
        assert_eq!(text, "café naïve it’s");
    }

    #[test]
    fn the_first_accent_may_come_anywhere_in_a_stream() {
        for length in [SAMPLE - 1, SAMPLE, 3 * SAMPLE + 7] {
            for encoding in [UTF_8, WINDOWS_1252] {
                let text = "a".repeat(length) + "é fin";
                assert!(streamed(&encoding.encode(&text).0) == text, "{length} {encoding:?}");
            }
        }
    }

    #[test]
    fn a_wrong_choice_names_the_line() {
        let hints = Hints { forced: Some(UTF_8), ..Hints::default() };
        let error = decode(b"one\ntwo \xE9\n", hints).unwrap_err().to_string();
        assert!(error.starts_with("line 2 is not UTF-8"), "{error}");
    }
}
