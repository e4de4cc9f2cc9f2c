//! JSON values as checked slices of the line that they stand in.

use std::borrow::Cow;

use super::scan::{self, Fault};
use crate::error::{Error, Result};
use crate::sys::PaddedStr;
use crate::sys::simd::{find_string_stop, push_spaced};

/// One well-formed JSON value, exactly as it was written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Value<'a>(&'a str);

impl<'a> Value<'a> {
    /// Checks that `json` is one value, with no space around it.
    pub fn parse(json: &'a str) -> Option<Self> {
        (scan::value(json.as_bytes(), 0).ok()? == json.len()).then_some(Self(json))
    }

    pub fn json(self) -> &'a str {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_number(self) -> bool {
        self.0.ends_with(|last: char| last.is_ascii_digit())
    }

    /// Whether this fits a table cell: neither an array nor an object.
    pub fn is_flat(self) -> bool {
        !self.0.starts_with(['[', '{'])
    }

    /// What a message calls this value.
    pub fn describe(self) -> &'a str {
        match self.0.as_bytes()[0] {
            b'"' => "a string",
            b'[' => "an array",
            b'{' => "an object",
            _ if self.is_number() => "a number",
            _ => self.0,
        }
    }

    /// A string's content, or anything else as written: so `1` and `"1"` give the same.
    pub fn to_text(self) -> Cow<'a, str> {
        let mut buffer = String::new();
        self.plain_text().map_or_else(
            || {
                self.text(&mut buffer);
                Cow::Owned(buffer)
            },
            Cow::Borrowed,
        )
    }

    /// Like [`to_text`](Self::to_text), with `buffer` to hold a string that has escapes.
    #[inline]
    pub fn text<'b>(self, buffer: &'b mut String) -> &'b str
    where
        'a: 'b,
    {
        self.plain_text().unwrap_or_else(|| unescape(self.0, buffer, push_plain))
    }

    /// The same words on the same lines as [`text`](Self::text), with more space between some.
    /// It is quicker where lines are short.
    pub fn spaced_text<'b>(self, buffer: &'b mut String) -> &'b str
    where
        'a: 'b,
    {
        self.plain_text().unwrap_or_else(|| unescape(self.0, buffer, push_spaced))
    }

    #[inline]
    fn plain_text(self) -> Option<&'a str> {
        if !self.is_string() {
            return Some(self.0);
        }
        let content = &self.0[1..self.0.len() - 1];
        memchr::memchr(b'\\', content.as_bytes()).is_none().then_some(content)
    }

    pub fn as_object(self) -> Option<Object<'a>> {
        self.0.starts_with('{').then(|| Object::scan(self.0).ok())?
    }

    /// Calls `each` with the [`text`](Self::text) of every item of an array of strings or numbers.
    #[inline]
    pub fn for_each_text(self, mut each: impl FnMut(PaddedStr)) -> Result<()> {
        let (json, mut buffer) = (self.0.as_bytes(), String::new());
        let mut at = scan::skip_space(json, 1);
        let mut more = self.is_array() && json[at] != b']';
        while more {
            let start = scan::plain_strings(json, at, |content| each(PaddedStr::new(self.0, content)));
            let end = scan::value(json, start).expect("a value is well-formed");
            let item = Self(&self.0[start..end]);
            if !item.is_string() && !item.is_number() {
                return Err(Error::bad_record(format!("holds {}, not a string", item.describe())));
            }
            each(item.text(&mut buffer).into());
            (at, more) = scan::separator(json, end, b']').expect("a value is well-formed");
        }
        Ok(())
    }
}

/// One field of an [`Object`].
#[derive(Debug, Clone)]
pub(crate) struct Member<'a> {
    pub name: Cow<'a, str>,
    /// The name as it was written.
    pub key: Value<'a>,
    pub value: Value<'a>,
}

/// A JSON object, split into its fields and no further.
#[derive(Debug, Clone)]
pub(crate) struct Object<'a> {
    members: Vec<Member<'a>>,
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        Self::scan(json).map_err(|fault| Error::bad_record(explain(json, &fault)))
    }

    fn scan(text: &'a str) -> Result<Self, Fault> {
        let json = text.as_bytes();
        let mut at = scan::skip_space(json, 0);
        if json.get(at) != Some(&b'{') {
            return Err(Fault { at, expected: "a JSON object" });
        }
        at = scan::skip_space(json, at + 1);
        let mut members = Vec::with_capacity(8);
        let mut more = json.get(at) != Some(&b'}');
        at += usize::from(!more);
        while more {
            let (key_end, start) = scan::key(json, at)?;
            let end = scan::value(json, start)?;
            let key = Value(&text[at..key_end]);
            members.push(Member { name: key.to_text(), key, value: Value(&text[start..end]) });
            (at, more) = scan::separator(json, end, b'}')?;
        }
        match scan::skip_space(json, at) {
            at if at < json.len() => Err(Fault { at, expected: "a line break after the record" }),
            _ => Ok(Self { members }),
        }
    }

    pub fn members(&self) -> &[Member<'a>] {
        &self.members
    }

    /// Of repeated names the last counts, as in jq and Python.
    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        self.members.iter().rfind(|member| member.name == name).map(|member| member.value)
    }

    /// The field called `path`, or else the one that its dots lead to.
    pub fn find(&self, path: &str) -> Option<Value<'a>> {
        self.get(path).or_else(|| {
            let mut dots = path.match_indices('.');
            dots.find_map(|(dot, _)| self.get(&path[..dot])?.as_object()?.find(&path[dot + 1..]))
        })
    }
}

fn explain(json: &str, fault: &Fault) -> String {
    let (before, after) = json.split_at(json.floor_char_boundary(fault.at));
    if after.trim().is_empty() {
        return format!("the record is cut short: expected {}", fault.expected);
    }
    let found: String = after.chars().take(20).collect();
    let column = before.chars().count() + 1;
    format!("bad JSON at column {column}: expected {}, found `{}`", fault.expected, found.trim_end())
}

#[inline(always)]
fn push_plain(json: &str, out: &mut String) -> usize {
    let stop = find_string_stop(json.as_bytes(), 0);
    out.push_str(&json[..stop]);
    stop
}

/// `push` copies up to an escape that it leaves alone, and says how far that is.
fn unescape<'a>(string: &str, out: &'a mut String, push: impl Fn(&str, &mut String) -> usize) -> &'a str {
    let content = &string[1..string.len() - 1];
    out.clear();
    out.reserve(content.len() + 16);
    let bytes = content.as_bytes();
    let mut at = 0;
    loop {
        let stop = if bytes.get(at) == Some(&b'\\') { at } else { at + push(&content[at..], out) };
        let Some(&letter) = bytes.get(stop + 1) else { return out };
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
            type Fields = std::collections::HashMap<String, Box<serde_json::value::RawValue>>;
            let (ours, theirs) = (Object::parse(&json), serde_json::from_str::<Fields>(&json));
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

    #[test]
    fn a_literal_dotted_name_comes_before_a_path() {
        let object = Object::parse(r#"{"a":{"b":1,"c":{"d":2}},"a.b":3}"#).unwrap();
        let found = ["a.b", "a.c.d", "a.x"].map(|path| object.find(path).map(Value::json));
        assert_eq!(found, [Some("3"), Some("2"), None]);
    }
}
