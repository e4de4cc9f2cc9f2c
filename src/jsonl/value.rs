//! The value of a field, borrowed from where it stands.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Object, scan, write_string};
use crate::error::{Error, Result};
use crate::sys::PaddedStr;
use crate::sys::simd::{find_string_stop, push_spaced};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Value<'a> {
    /// One well-formed JSON value, exactly as it was written.
    Json(&'a str),
    /// A string that did not come from JSON.
    Text(&'a str),
    Integer(u64),
    Float(f64),
}

impl<'a> Value<'a> {
    pub const NULL: Self = Self::Json("null");

    /// Checks that `json` is one value, with no space around it.
    pub fn parse(json: &'a str) -> Option<Self> {
        (scan::value(json.as_bytes(), 0).ok()? == json.len()).then_some(Self::Json(json))
    }

    #[inline(always)]
    pub fn write_json(self, out: &mut Vec<u8>) {
        match self {
            Self::Json(json) => out.extend_from_slice(json.as_bytes()),
            Self::Text(text) => write_string(out, text),
            Self::Integer(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
            Self::Float(number) => serde_json::to_writer(out, &number).expect("a number, written to memory"),
        }
    }

    pub fn json(self) -> Cow<'a, str> {
        if let Self::Json(json) = self {
            return json.into();
        }
        let mut json = Vec::new();
        self.write_json(&mut json);
        String::from_utf8(json).expect("JSON is UTF-8").into()
    }

    /// The character that its JSON starts with; any digit for a number.
    fn mark(self) -> u8 {
        match self {
            Self::Json(json) => json.as_bytes()[0],
            Self::Text(_) => b'"',
            Self::Integer(_) | Self::Float(_) => b'0',
        }
    }

    pub fn is_null(self) -> bool {
        self.mark() == b'n'
    }

    pub fn is_string(self) -> bool {
        self.mark() == b'"'
    }

    pub fn is_array(self) -> bool {
        self.mark() == b'['
    }

    pub fn is_number(self) -> bool {
        self.mark().is_ascii_digit() || self.mark() == b'-' && self != Self::Json("-Infinity")
    }

    /// Whether this fits a table cell: neither an array nor an object.
    pub fn is_flat(self) -> bool {
        !matches!(self.mark(), b'[' | b'{')
    }

    /// What a message calls this value.
    pub fn describe(self) -> Cow<'a, str> {
        match self.mark() {
            b'"' => "a string".into(),
            b'[' => "an array".into(),
            b'{' => "an object".into(),
            _ if self.is_number() => "a number".into(),
            _ => self.json(),
        }
    }

    /// None unless it is a finite number.
    pub fn to_f64(self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(number),
            _ => self.json().parse().ok().filter(|number: &f64| number.is_finite()),
        }
    }

    /// A string's content, or anything else as JSON: so `1` and `"1"` give the same.
    pub fn to_text(self) -> Cow<'a, str> {
        let mut buffer = String::new();
        self.read_text(&mut buffer, push_plain).map_or(buffer.into(), Cow::Borrowed)
    }

    /// Like [`to_text`](Self::to_text), with `buffer` to hold a string that has escapes.
    #[inline]
    pub fn text(self, buffer: &'a mut String) -> &'a str {
        self.read_text(buffer, push_plain).unwrap_or(buffer)
    }

    /// The same words on the same lines as [`text`](Self::text), with more space between some.
    /// It is quicker where lines are short.
    pub fn spaced_text(self, buffer: &'a mut String) -> &'a str {
        self.read_text(buffer, push_spaced).unwrap_or(buffer)
    }

    /// The text where it stands, or None if it had to be put in `buffer`.
    #[inline]
    fn read_text(self, buffer: &mut String, push: impl Fn(&str, &mut String) -> usize) -> Option<&'a str> {
        match self {
            Self::Text(text) => return Some(text),
            Self::Json(json) if !self.is_string() => return Some(json),
            Self::Json(json) => match &json[1..json.len() - 1] {
                content if memchr::memchr(b'\\', content.as_bytes()).is_none() => return Some(content),
                content => unescape(content, buffer, push),
            },
            number => *buffer = number.json().into_owned(),
        }
        None
    }

    pub fn as_object(self) -> Option<Object<'a>> {
        let Self::Json(json) = self else { return None };
        json.starts_with('{').then(|| Object::scan(json).ok())?
    }

    /// The items of an array. Any other value has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let array = match self {
            Self::Json(json) if self.is_array() => json,
            _ => "[]",
        };
        let json = array.as_bytes();
        let mut next = Some(scan::skip_space(json, 1)).filter(|&at| json[at] != b']');
        std::iter::from_fn(move || {
            let start = next?;
            let end = scan::value(json, start).ok()?;
            let (at, more) = scan::separator(json, end, b']').ok()?;
            next = more.then_some(at);
            Some(Self::Json(&array[start..end]))
        })
    }

    /// Calls `each` with the [`text`](Self::text) of every item of an array of strings or numbers.
    #[inline]
    pub fn for_each_text(self, mut each: impl FnMut(PaddedStr)) -> Result<()> {
        let Self::Json(array) = self else { return Ok(()) };
        let (json, mut buffer) = (array.as_bytes(), String::new());
        let mut at = scan::skip_space(json, 1);
        let mut more = self.is_array() && json[at] != b']';
        while more {
            let start = scan::plain_strings(json, at, |content| each(PaddedStr::new(array, content)));
            let end = scan::value(json, start).expect("a value is well-formed");
            let item = Self::Json(&array[start..end]);
            if !item.is_string() && !item.is_number() {
                return Err(Error::bad_record(format!("holds {}, not a string", item.describe())));
            }
            each(item.text(&mut buffer).into());
            (at, more) = scan::separator(json, end, b']').expect("a value is well-formed");
        }
        Ok(())
    }
}

#[inline(always)]
fn push_plain(json: &str, out: &mut String) -> usize {
    let stop = find_string_stop(json.as_bytes(), 0);
    out.push_str(&json[..stop]);
    stop
}

/// `push` copies up to an escape that it leaves alone, and says how far that is.
fn unescape(content: &str, out: &mut String, push: impl Fn(&str, &mut String) -> usize) {
    out.clear();
    out.reserve(content.len() + 16);
    let bytes = content.as_bytes();
    let mut at = 0;
    loop {
        let stop = if bytes.get(at) == Some(&b'\\') { at } else { at + push(&content[at..], out) };
        let Some(&letter) = bytes.get(stop + 1) else { return };
        at = stop + 2;
        out.push(match letter {
            b'n' => '\n',
            b't' => '\t',
            b'r' => '\r',
            b'b' => '\x08',
            b'f' => '\x0c',
            b'u' => code_point(bytes, &mut at),
            other => char::from(other),
        });
    }
}

/// Reads the digits of a `\u` escape, and those of a second one if they make a surrogate pair.
fn code_point(bytes: &[u8], at: &mut usize) -> char {
    let unit = |at: usize| {
        let nibble = |digit: u8| u32::from((digit & 0xf) + 9 * (digit >> 6));
        bytes[at..at + 4].iter().fold(0, |unit, &digit| unit << 4 | nibble(digit))
    };
    let mut point = unit(*at);
    *at += 4;
    if (0xD800..0xDC00).contains(&point)
        && bytes[*at..].starts_with(b"\\u")
        && let low @ 0xDC00..0xE000 = unit(*at + 2)
    {
        point = 0x10000 + ((point - 0xD800) << 10) + (low - 0xDC00);
        *at += 6;
    }
    char::from_u32(point).unwrap_or(char::REPLACEMENT_CHARACTER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_json_is_judged_and_read_as_serde_json_does() {
        let seed = r#"{"a":[1,-2.5e+3,true,{"b":null},[],{}], "t":"x\n\u00e9\\ \"é\" \/","n":0}"#;
        let spare: Vec<char> = "{}[]\",:\\ 019.eE-+tnu\t".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let mut chars: Vec<char> = seed.chars().collect();
            for _ in 0..random.usize(1..3) {
                let at = random.usize(..chars.len());
                let insert = random.bool().then(|| spare[random.usize(..spare.len())]);
                chars.splice(at..at + random.usize(0..2), insert);
            }
            let json: String = chars.into_iter().collect();
            type RawMembers = std::collections::HashMap<String, Box<serde_json::value::RawValue>>;
            let (ours, theirs) = (Object::parse(&json), serde_json::from_str::<RawMembers>(&json));
            assert_eq!(ours.is_ok(), theirs.is_ok(), "{json}");
            for (name, raw) in theirs.iter().flatten() {
                let value = ours.as_ref().unwrap().get(name).unwrap();
                assert_eq!(value.json(), raw.get());
                if let Ok(text) = serde_json::from_str::<String>(raw.get()) {
                    assert_eq!(value.to_text(), text);
                    accepted += 1;
                }
            }
        }
        assert!(accepted > 1000);
    }

    #[test]
    fn spaced_text_has_the_same_words_on_the_same_lines() {
        let (alphabet, mut random) =
            (['\n', '\t', '\\', '"', '\r', '\u{1}', 'n', 't', 'é'], fastrand::Rng::with_seed(7));
        let words = |text: &str| -> Vec<Vec<String>> {
            text.split('\n').map(|line| line.split_whitespace().map(String::from).collect()).collect()
        };
        for _ in 0..5000 {
            let letters: Vec<char> = alphabet.into_iter().filter(|_| random.bool()).chain(['a']).collect();
            let text: String = (0..random.usize(..70)).map(|_| letters[random.usize(..letters.len())]).collect();
            let (json, mut buffer) = (serde_json::to_string(&text).unwrap(), String::new());
            let value = Value::parse(&json).unwrap();
            assert_eq!(value.to_text(), text);
            assert_eq!(words(value.spaced_text(&mut buffer)), words(&text), "{json}");
        }
    }

    #[test]
    fn long_arrays_of_strings_are_judged_and_read_as_serde_json_does() {
        let usual = ["\",\"", "a", "bé c", "\",\""];
        let unusual = [",", "\"", "\",\",\"", "\\\"", "\\n", "\\", "\t", "\", \"", "\"],[\"", "\",1,\"", "\":\""];
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(10), 0);
        for _ in 0..10_000 {
            let mut parts: Vec<&str> = (0..random.usize(..90)).map(|_| usual[random.usize(..usual.len())]).collect();
            for _ in 0..random.usize(..3) {
                parts.insert(random.usize(..=parts.len()), unusual[random.usize(..unusual.len())]);
            }
            let json = format!("[\"{}\"]", parts.concat());
            let (ours, theirs) = (Value::parse(&json), serde_json::from_str::<Vec<serde_json::Value>>(&json));
            assert_eq!(ours.is_some(), theirs.is_ok(), "{json}");
            let (Some(ours), Ok(theirs)) = (ours, theirs) else { continue };
            let mut items = Vec::new();
            ours.for_each_text(|item| items.push(item.to_string())).unwrap();
            let expected = theirs.iter().map(|item| item.as_str().map_or_else(|| item.to_string(), String::from));
            assert!(items.into_iter().eq(expected), "{json}");
            accepted += 1;
        }
        assert!(accepted > 3000);
    }

    #[test]
    fn surrogates_pair_up_or_are_replaced() {
        let value = Value::parse(r#""\ud83d\uDE00 \ud83d \ude00\ud83d\u0041""#).unwrap();
        assert_eq!(value.to_text(), "😀 \u{fffd} \u{fffd}\u{fffd}A");
    }
}
