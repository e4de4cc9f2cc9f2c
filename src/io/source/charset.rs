//! Turns bytes into text: in the encoding that the user or the server names, or else chardetng's.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::{Arc, OnceLock};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding, UTF_8};

use super::event::Event;
use crate::error::{Error, Result};

/// How much text, from the first byte outside ASCII, a guess is based on.
const SAMPLE: usize = 256 << 10;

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

/// How one source is decoded. A byte order mark overrules everything. Clones share their remarks.
#[derive(Clone, Default)]
pub(super) struct Charset {
    /// Named by the user, so bytes that do not fit are an error.
    flag: Option<&'static Encoding>,
    pub served: Option<&'static Encoding>,
    /// The first guess other than UTF-8.
    guessed: Arc<OnceLock<&'static Encoding>>,
    /// The first place where bytes did not fit.
    misfit: Arc<OnceLock<String>>,
}

impl Charset {
    pub fn new(flag: Option<&'static Encoding>) -> Self {
        Self { flag, ..Self::default() }
    }

    pub fn decode(&self, bytes: Vec<u8>) -> Result<String> {
        let (text, encoding, has_errors) = self.choose(&bytes).decode(&bytes);
        if has_errors {
            self.report_misfit(encoding, &text, 1).map_err(Error::new)?;
        }
        Ok(text.into_owned())
    }

    /// Enough of a file's start to tell its format, which shows in ASCII alone.
    pub fn preview(&self, start: &[u8]) -> String {
        self.flag.or(self.served).unwrap_or(UTF_8).decode(start).0.into_owned()
    }

    /// A stream of any length as UTF-8.
    pub fn reader<R: Read>(&self, input: R) -> Utf8Reader<R> {
        let input = BufReader::with_capacity(SAMPLE, input);
        Utf8Reader { input, charset: self.clone(), decoder: None, ready: Cursor::default(), line: 1, ended: false }
    }

    /// What the user should know of how the source called `name` was decoded.
    pub fn remarks(&self, name: &str) -> Vec<Event> {
        let guess = |found: &&'static Encoding| {
            format!("{name}: read as {}, which is a guess; --encoding names another", found.name())
        };
        let misfit =
            |place| format!("{name}: {place}, and what does not fit is read as \u{fffd}; --encoding names another");
        self.guessed
            .get()
            .map(guess)
            .map(Event::Note)
            .into_iter()
            .chain(self.misfit.get().map(misfit).map(Event::Warning))
            .collect()
    }

    fn choose(&self, bytes: &[u8]) -> &'static Encoding {
        Encoding::for_bom(bytes).map(|(marked, _)| marked).or(self.flag).or(self.served).unwrap_or_else(|| {
            let sample = &bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE)];
            if is_utf8(sample) {
                return UTF_8;
            }
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(sample, false);
            let guess = detector.guess(None, Utf8Detection::Deny);
            self.guessed.get_or_init(|| guess);
            guess
        })
    }

    /// `text` starts on `line`, and has a replacement character.
    fn report_misfit(&self, encoding: &'static Encoding, text: &str, line: usize) -> Result<(), String> {
        let before = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let place = format!("line {} is not {}", line + before.matches('\n').count(), encoding.name());
        if self.flag == Some(encoding) {
            return Err(format!("{place}; try without --encoding"));
        }
        self.misfit.get_or_init(|| place);
        Ok(())
    }
}

/// chardetng rules UTF-8 out for one stray byte, such as a page gets from a pasted advert.
fn is_utf8(sample: &[u8]) -> bool {
    if simdutf8::basic::from_utf8(sample).is_ok() {
        return true;
    }
    let strays: usize = sample.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    sample.iter().filter(|byte| !byte.is_ascii()).count() > 32 * strays
}

/// The encoding is chosen where the stream leaves ASCII, which in a large table may be a long way down.
pub(super) struct Utf8Reader<R> {
    input: BufReader<R>,
    charset: Charset,
    decoder: Option<Decoder>,
    ready: Cursor<Vec<u8>>,
    line: usize,
    ended: bool,
}

impl<R: Read> Utf8Reader<R> {
    fn decode_more(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = self.input.fill_buf()?.to_vec();
        self.input.consume(bytes.len());
        self.ended = bytes.is_empty();
        if self.decoder.is_none() && (!bytes.is_ascii() || self.charset.flag.or(self.charset.served).is_some()) {
            // Whole lines of UTF-8 need no more evidence, for which a pipe might wait.
            if !bytes.ends_with(b"\n") {
                self.input.by_ref().take(SAMPLE as u64).read_until(b'\n', &mut bytes)?;
            }
            if str::from_utf8(&bytes).is_err() {
                self.input.by_ref().take(SAMPLE as u64).read_to_end(&mut bytes)?;
            }
            self.decoder = Some(self.charset.choose(&bytes).new_decoder());
        }
        if let Some(decoder) = &mut self.decoder {
            let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
            if let (_, _, true) = decoder.decode_to_string(&bytes, &mut text, self.ended) {
                self.charset.report_misfit(decoder.encoding(), &text, self.line).map_err(io::Error::other)?;
            }
            bytes = text.into_bytes();
        }
        self.line += memchr::memchr_iter(b'\n', &bytes).count();
        Ok(bytes)
    }
}

impl<R: Read> Read for Utf8Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() && !self.ended {
            self.ready = Cursor::new(self.decode_more()?);
        }
        self.ready.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, KOI8_R, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1254};

    use super::*;

    fn streamed(bytes: &[u8]) -> String {
        io::read_to_string(Charset::default().reader(bytes)).unwrap()
    }

    #[test]
    fn undeclared_encodings_are_detected_and_named() {
        for (encoding, text) in [
            (WINDOWS_1252, "It’s “cheap” – at 20 €…"),
            (WINDOWS_1252, "¿Dónde está el niño? Größe, œuvre, Øre"),
            (WINDOWS_1252, "Un café"),
            (WINDOWS_1250, "Příští týden přijede na nádraží nový vlak."),
            (WINDOWS_1254, "Yarın sabah kapıları açacağız, şimdi değil."),
            (WINDOWS_1251, "Привет, это письмо из Москвы."),
            (KOI8_R, "Привет, это письмо из Москвы."),
            (SHIFT_JIS, "これは日本語の文章です。"),
            (GBK, "这是一篇关于天气的中文文章，今天天气很好。"),
            (UTF_8, "Ωμέγα 🙂"),
        ] {
            let (bytes, charset) = (encoding.encode(text).0, Charset::default());
            assert_eq!(charset.decode(bytes.to_vec()).unwrap(), text);
            assert_eq!(charset.remarks("file").len(), usize::from(encoding != UTF_8));
            assert_eq!(streamed(&bytes), text);
        }
    }

    #[test]
    fn one_stray_byte_does_not_garble_a_text_in_utf8() {
        let text = "Größe ".repeat(20);
        assert_eq!(Charset::default().decode([text.as_bytes(), b"\xe4 x"].concat()).unwrap(), text + "\u{fffd} x");
    }

    #[test]
    fn the_first_accent_may_come_anywhere_in_a_stream() {
        for length in [SAMPLE - 1, SAMPLE, 3 * SAMPLE + 7] {
            for encoding in [UTF_8, WINDOWS_1252] {
                let text = "a".repeat(length) + "é fin, déjà vu à côté";
                assert!(streamed(&encoding.encode(&text).0) == text, "{length} {encoding:?}");
            }
        }
    }

    #[test]
    fn bytes_that_do_not_fit_fail_under_the_flag_and_are_named_otherwise() {
        let bytes = b"one\ntwo \xE9\n";
        let error = Charset::new(Some(UTF_8)).decode(bytes.to_vec()).unwrap_err().to_string();
        assert!(error.starts_with("line 2 is not UTF-8"), "{error}");
        let served = Charset { served: Some(UTF_8), ..Charset::default() };
        assert_eq!(io::read_to_string(served.reader(&bytes[..])).unwrap(), "one\ntwo \u{fffd}\n");
        assert!(matches!(&served.remarks("page")[..], [Event::Warning(text)] if text.contains("line 2 is not UTF-8")));
    }
}
