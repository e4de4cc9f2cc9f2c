//! Appends JSON objects to a buffer.

use serde::Serialize;

use super::Object;

/// Writes one object, field by field.
#[must_use = "the object stays open until `end` or `end_line`"]
pub(crate) struct ObjectWriter<'a> {
    out: &'a mut Vec<u8>,
    empty: bool,
}

impl<'a> ObjectWriter<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        out.push(b'{');
        Self { out, empty: true }
    }

    /// Goes on with an object whose brace and first fields are in `out` already.
    pub fn resume(out: &'a mut Vec<u8>) -> Self {
        Self { out, empty: false }
    }

    /// Starts a field, and returns the buffer for the caller to append its value to.
    pub fn field(&mut self, name: &str) -> &mut Vec<u8> {
        self.separate();
        write_string(self.out, name);
        self.out.push(b':');
        self.out
    }

    /// Adds a field whose value is JSON already.
    pub fn json(&mut self, name: &str, json: impl AsRef<[u8]>) -> &mut Self {
        self.field(name).extend_from_slice(json.as_ref());
        self
    }

    pub fn value(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> &mut Self {
        serde_json::to_writer(self.field(name), value).expect("plain data, written to memory");
        self
    }

    /// Adds the fields of `object` untouched, but for those named in `except`.
    pub fn copy(&mut self, object: &Object, except: &[&str]) -> &mut Self {
        self.copy_renamed(object, except, &[])
    }

    /// Like [`copy`](Self::copy), with each `(old, new)` name replaced.
    pub fn copy_renamed(&mut self, object: &Object, except: &[&str], names: &[(&str, &str)]) -> &mut Self {
        for member in object.members().iter().filter(|member| !except.contains(&&*member.name)) {
            if let Some((_, new)) = names.iter().find(|(old, _)| *old == member.name) {
                self.json(new, member.value.json());
            } else {
                self.separate();
                self.out.extend_from_slice(member.key.json().as_bytes());
                self.out.push(b':');
                self.out.extend_from_slice(member.value.json().as_bytes());
            }
        }
        self
    }

    pub fn end(&mut self) {
        self.out.push(b'}');
    }

    pub fn end_line(&mut self) {
        self.out.extend_from_slice(b"}\n");
    }

    fn separate(&mut self) {
        if !std::mem::take(&mut self.empty) {
            self.out.push(b',');
        }
    }
}

pub(crate) fn write_string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("a string, written to memory");
}
