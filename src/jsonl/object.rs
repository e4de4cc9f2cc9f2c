//! The fields of a record.

use std::borrow::Cow;

use super::Value;
use super::scan::{self, Fault};
use crate::error::{Error, Result};

/// One field of an [`Object`].
#[derive(Debug, Clone)]
pub(crate) struct Member<'a> {
    pub name: Cow<'a, str>,
    /// The name as it was written.
    pub key: Value<'a>,
    pub value: Value<'a>,
}

/// Named values, in order: a JSON object that is split into its fields and no further, or a row.
#[derive(Debug, Clone)]
pub(crate) struct Object<'a> {
    members: Vec<Member<'a>>,
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        Self::scan(json).map_err(|fault| Error::bad_record(explain(json, &fault)))
    }

    pub(super) fn scan(text: &'a str) -> Result<Self, Fault> {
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
            let key = Value::Json(&text[at..key_end]);
            members.push(Member { name: key.to_text(), key, value: Value::Json(&text[start..end]) });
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

    pub fn push(&mut self, name: &'a str, value: Value<'a>) {
        self.members.push(Member { name: Cow::Borrowed(name), key: Value::Text(name), value });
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

    /// Visits every value that `path` reaches, in order, nulls too. It is read as by
    /// [`find`](Self::find), and brackets select items of an array: all of them in `messages[].content`, the second
    /// in `messages[1].content`, and those with a given value in `messages[role=user].content`.
    pub fn for_each_at(&self, path: &str, visit: &mut dyn FnMut(Value<'a>)) {
        self.follow(path, visit);
    }

    /// Whether `path` reached anything.
    fn follow(&self, path: &str, visit: &mut dyn FnMut(Value<'a>)) -> bool {
        let mut ends = std::iter::once(path.len()).chain(path.match_indices(['.', '[']).map(|(at, _)| at));
        ends.any(|end| self.get(&path[..end]).is_some_and(|value| follow_steps(value, &path[end..], visit)))
    }
}

/// `steps` is what is left of a path after the name that led to `value`.
fn follow_steps<'a>(value: Value<'a>, steps: &str, visit: &mut dyn FnMut(Value<'a>)) -> bool {
    if steps.is_empty() {
        visit(value);
        true
    } else if let Some((selector, rest)) = steps.strip_prefix('[').and_then(|steps| steps.split_once(']')) {
        let selected = value.items().enumerate().filter(|&(index, item)| selects(selector, index, item));
        selected.fold(false, |reached, (_, item)| follow_steps(item, rest, visit) | reached)
    } else {
        steps.strip_prefix('.').is_some_and(|path| value.as_object().is_some_and(|object| object.follow(path, visit)))
    }
}

/// Whether the `selector` between a path's brackets takes the array's `item` that stands at `index`.
fn selects(selector: &str, index: usize, item: Value) -> bool {
    match selector.split_once('=') {
        Some((name, wanted)) => {
            item.as_object().and_then(|item| item.find(name)).is_some_and(|has| has.to_text() == wanted)
        }
        None => selector.is_empty() || selector.parse() == Ok(index),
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

impl<'a> FromIterator<(&'a str, Value<'a>)> for Object<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a str, Value<'a>)>>(fields: I) -> Self {
        let member = |(name, value)| Member { name: Cow::Borrowed(name), key: Value::Text(name), value };
        Self { members: fields.into_iter().map(member).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_dotted_name_comes_before_a_path() {
        let object = Object::parse(r#"{"a":{"b":1,"c":{"d":2}},"a.b":3}"#).unwrap();
        let found = ["a.b", "a.c.d", "a.x"].map(|path| object.find(path).map(Value::json));
        assert_eq!(found, [Some("3".into()), Some("2".into()), None]);
    }

    #[test]
    fn a_path_passes_through_arrays() {
        let json = r#"{"m":[ {"c":"a"} , {"x":1}, {"c":null}, 7, {"c":["b", "c"]} ],"n":[[1,2],[ ],[3]],
            "k[].c":"literal","k":[{"c":"nested"}],"a.b":[{"c.d":4}]}"#;
        let object = Object::parse(json).unwrap();
        let reached = |path| {
            let mut found = Vec::new();
            object.for_each_at(path, &mut |value| found.push(value.json()));
            found.join(" ")
        };
        assert_eq!(reached("m[].c"), r#""a" null ["b", "c"]"#);
        assert_eq!(reached("m[].c[]"), r#""b" "c""#);
        assert_eq!(reached("n[][]"), "1 2 3");
        assert_eq!(reached("k[].c"), r#""literal""#);
        assert_eq!(reached("a.b[].c.d"), "4");
        assert_eq!(
            ["m[0].c", "m[4].c[1]", "m[x=1]", "m[c=a].c"].map(reached),
            [r#""a""#, r#""c""#, r#"{"x":1}"#, r#""a""#]
        );
        assert_eq!(["m.c", "m[5]", "m[c=b]", "m[c]", "m[]c", "x[]", ""].map(reached), [""; 7]);
    }
}
