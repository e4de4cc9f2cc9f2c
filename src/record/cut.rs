//! Writes a document with parts of its text cut out, and every other byte as it was.

use std::ops::Range;

use super::{Document, without};
use crate::error::{Error, Result};
use crate::jsonl::{Object, Value};

/// What stands between the strings of a text that is in several places.
const BETWEEN: usize = "\n\n".len();

impl Document<'_> {
    /// Appends a JSON line. `cuts` are ordered byte ranges of the text.
    pub(crate) fn write_without(&self, cuts: &[Range<usize>], out: &mut Vec<u8>) -> Result<()> {
        let mut line = Vec::new();
        self.write_as_read(&mut line);
        let line = simdutf8::basic::from_utf8(&line).map_err(|_| Error::new("a stored record is not UTF-8"))?;
        let (object, mut strings, mut offset) = (Object::parse(line.trim_end())?, Vec::new(), 0);
        for path in self.fields().text_paths() {
            object.for_each_at(path, &mut |value| {
                let Value::Json(json) = value else { return };
                if value.is_string() {
                    let text = value.to_text();
                    let left = without(std::slice::from_ref(&(offset..offset + text.len())), cuts);
                    let new: String = left.iter().map(|part| &text[part.start - offset..part.end - offset]).collect();
                    let start = json.as_ptr().addr() - line.as_ptr().addr();
                    strings.extend((new.len() < text.len()).then_some((start..start + json.len(), new)));
                    offset += text.len() + BETWEEN;
                }
            });
        }
        strings.sort_by_key(|string| string.0.start);
        strings.dedup_by_key(|string| string.0.start);
        let mut copied = 0;
        for (place, new) in strings {
            out.extend_from_slice(&line.as_bytes()[copied..place.start]);
            Value::Text(&new).write_json(out);
            copied = place.end;
        }
        out.extend_from_slice(&line.as_bytes()[copied..]);
        Ok(())
    }
}
