//! Turns bytes into text: in the encoding that is declared for them, or else in the one that chardetng detects.

use std::sync::{Arc, LazyLock, OnceLock};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use super::event::Event;
use crate::error::{Error, Result};

/// How many bytes, from the first outside ASCII, the detector is given.
const SAMPLE: usize = 256 << 10;

/// The one call of the detector.
pub(super) fn detect(bytes: &[u8]) -> &'static Encoding {
    let ascii = Encoding::ascii_valid_up_to(bytes);
    let sample = &bytes[..bytes.len().min(ascii + SAMPLE)];
    // The detector would say the same, a hundred times more slowly. ISO-2022-JP is ASCII with escapes.
    if simdutf8::basic::from_utf8(sample).is_ok() && !sample.contains(&0x1B) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    // A text may be cut off within a character, but not within its only one outside ASCII.
    detector.feed(sample, sample.len() < ascii + 4);
    detector.guess(None, Utf8Detection::Allow)
}

/// The encoding that a media type, a page's `meta` tag or an XML declaration names.
pub(super) fn declared_in(text: &[u8]) -> Option<&'static Encoding> {
    const PATTERN: &str = r#"(?i-u)(?:(?:^[^<]*|<meta\s[^>]*)charset|^<\?xml[^>]*encoding)\s*=\s*["']?([\w.:-]+)"#;
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| Regex::new(PATTERN).expect("a fixed pattern"));
    Encoding::for_label_no_replacement(&DECLARATION.captures(text)?[1])
}

/// The kind of a message, and its text.
type Remark = (fn(String) -> Event, String);

/// How one source is decoded. A byte order mark overrules everything. Clones share their remarks.
#[derive(Clone, Default)]
pub(super) struct Charset {
    /// Named by the user, so bytes that do not fit are an error.
    flag: Option<&'static Encoding>,
    pub served: Option<&'static Encoding>,
    /// The first guess other than UTF-8, or else the first place where bytes did not fit.
    remark: Arc<OnceLock<Remark>>,
}

impl Charset {
    pub fn new(flag: Option<&'static Encoding>) -> Self {
        Self { flag, ..Self::default() }
    }

    pub fn decode(&self, bytes: &[u8]) -> Result<String> {
        let (text, encoding, has_errors) = self.choose(bytes).decode(bytes);
        if has_errors {
            let line = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default().split('\n').count();
            let place = format!("line {line} is not {}", encoding.name());
            if self.flag == Some(encoding) {
                return Err(Error::new(format!("{place}; try without --encoding")));
            }
            self.remark.get_or_init(|| (Event::Warning, format!("{place}, and what does not fit is read as \u{fffd}")));
        }
        Ok(text.into_owned())
    }

    /// Decodes HTML or XML, which may declare its encoding. A page that was saved as UTF-8 often keeps its old declaration.
    pub fn decode_markup(&self, bytes: &[u8]) -> Result<String> {
        let declared = || declared_in(bytes).map(Encoding::output_encoding).filter(|_| detect(bytes) != UTF_8);
        Self { served: self.served.or_else(declared), ..self.clone() }.decode(bytes)
    }

    /// Enough of a file's start to tell its format, which shows in ASCII alone.
    pub fn preview(&self, start: &[u8]) -> String {
        self.flag.or(self.served).unwrap_or(UTF_8).decode(start).0.into_owned()
    }

    /// What the user should know of how the source called `name` was decoded.
    pub fn remark(&self, name: &str) -> Option<Event> {
        self.remark.get().map(|(event, remark)| event(format!("{name}: {remark}; --encoding names another")))
    }

    pub fn choose(&self, bytes: &[u8]) -> &'static Encoding {
        Encoding::for_bom(bytes).map(|(marked, _)| marked).or(self.flag).or(self.served).unwrap_or_else(|| {
            let guess = detect(bytes);
            if guess != UTF_8 {
                self.remark.get_or_init(|| (Event::Note, format!("read as {}, which is a guess", guess.name())));
            }
            guess
        })
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, KOI8_R, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1254};

    use super::*;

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
            assert_eq!(charset.decode(&bytes[..]).unwrap(), text);
            assert_eq!(charset.remark("file").is_some(), encoding != UTF_8);
        }
    }

    #[test]
    fn bytes_that_do_not_fit_fail_under_the_flag_and_are_named_otherwise() {
        let bytes = b"one\ntwo \xE9\n";
        let error = Charset::new(Some(UTF_8)).decode(&bytes[..]).unwrap_err().to_string();
        assert!(error.starts_with("line 2 is not UTF-8"), "{error}");
        let served = Charset { served: Some(UTF_8), ..Charset::default() };
        assert_eq!(served.decode(bytes).unwrap(), "one\ntwo \u{fffd}\n");
        assert!(matches!(served.remark("page"), Some(Event::Warning(text)) if text.contains("line 2 is not UTF-8")));
    }
}
