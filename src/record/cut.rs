//! Writes a document with spans of its text cut out, and every other byte as it was.

use std::ops::Range;

use super::document::for_each_layout_text;
use super::parts::{BETWEEN, JoinedText, PARTS_FIELD, is_blank};
use super::{Document, Layout, without};
use crate::error::{Error, Result};
use crate::jsonl::{Object, Value};

impl Document<'_> {
    /// Each part of the text, before and after the `cuts`.
    pub(crate) fn parts_without(&self, cuts: &[Range<usize>]) -> Vec<[String; 2]> {
        let text = self.text();
        let whole = 0..text.len();
        let parts = if self.parts().is_empty() { std::slice::from_ref(&whole) } else { self.parts() };
        parts.iter().map(|part| [text[part.clone()].to_owned(), left_of(&text, part, cuts)]).collect()
    }

    /// Appends a JSON line. `cuts` are ordered byte ranges of the text.
    pub(crate) fn write_without(&self, cuts: &[Range<usize>], out: &mut Vec<u8>) -> Result<()> {
        let mut line = Vec::new();
        self.write_as_read(&mut line);
        let line = simdutf8::basic::from_utf8(&line).map_err(|_| Error::new("a stored record is not UTF-8"))?;
        let (object, text, mut strings) = (Object::parse(line.trim_end())?, self.text(), Vec::new());
        match self.layout {
            Some(_) => for_each_layout_text(&object, self.layout, &mut |value| strings.push(value)),
            None => {
                self.fields().text_paths().for_each(|path| object.for_each_at(path, &mut |value| strings.push(value)))
            }
        }
        let is_part = |value: &Value| !value.is_null() && !is_blank(&value.to_text());
        strings.retain(is_part);

        // Each value of the line that changes, with its new JSON.
        let (mut changes, mut start) = (Vec::new(), 0);
        if let (&[whole], Some(lengths), [_, ..]) = (&strings[..], object.get(PARTS_FIELD), self.parts()) {
            let mut joined = JoinedText::default();
            self.parts().iter().for_each(|part| joined.push(&left_of(&text, part, cuts)));
            changes = vec![(whole, Value::Text(&joined.text).json().into_owned()), (lengths, joined.lengths_json())];
            // A table's row still has the columns that its text was joined from.
            strings.clear();
            let layout = Layout::of(|name| object.get(name).is_some());
            for_each_layout_text(&object, layout, &mut |value| strings.extend(Some(value).filter(is_part)));
            if !strings.iter().map(|string| string.to_text()).eq(self.parts().iter().map(|part| &text[part.clone()])) {
                strings.clear();
            }
        }
        for string in strings {
            let bytes = start..start + string.to_text().len();
            let left = left_of(&text, &bytes, cuts);
            if string.is_string() && left.len() < bytes.len() {
                changes.push((string, Value::Text(&left).json().into_owned()));
            }
            start = bytes.end + BETWEEN.len();
        }

        let place_in_line = |value: Value| {
            let (json, line) = (value.json(), line.as_ptr().addr());
            json.as_ptr().addr() - line..json.as_ptr().addr() - line + json.len()
        };
        let mut changes: Vec<_> = changes.into_iter().map(|(old, new)| (place_in_line(old), new)).collect();
        changes.sort_by_key(|(place, _)| place.start);
        changes.dedup_by_key(|(place, _)| place.start);
        let mut copied = 0;
        for (place, new) in changes {
            out.extend_from_slice(&line.as_bytes()[copied..place.start]);
            out.extend_from_slice(new.as_bytes());
            copied = place.end;
        }
        out.extend_from_slice(&line.as_bytes()[copied..]);
        Ok(())
    }
}

/// What the `cuts` leave of some `bytes` of `text`.
pub(crate) fn left_of(text: &str, bytes: &Range<usize>, cuts: &[Range<usize>]) -> String {
    without(std::slice::from_ref(bytes), cuts).into_iter().map(|left| &text[left]).collect()
}
