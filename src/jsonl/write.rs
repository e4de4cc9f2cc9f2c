//! Appends JSON objects to a buffer.

use serde::Serialize;

use super::{Member, Object, Value};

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

    /// Starts a field, and returns the buffer for the caller to append its value to.
    pub fn field(&mut self, name: &str) -> &mut Vec<u8> {
        self.key(Value::Text(name))
    }

    /// The same for a name that needs no escapes. Floods of pairs make this a hot path.
    #[inline(always)]
    pub fn plain_field(&mut self, name: &'static str) -> &mut Vec<u8> {
        self.out.extend_from_slice(if std::mem::take(&mut self.empty) { b"\"" } else { b",\"" });
        self.out.extend_from_slice(name.as_bytes());
        self.out.extend_from_slice(b"\":");
        self.out
    }

    pub fn value(&mut self, name: &str, value: Value) -> &mut Self {
        value.write_json(self.field(name));
        self
    }

    pub fn serialize(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> &mut Self {
        serde_json::to_writer(self.field(name), value).expect("plain data, written to memory");
        self
    }

    /// Adds a field of another object, untouched.
    pub fn member(&mut self, member: &Member) {
        member.value.write_json(self.key(member.key));
    }

    /// Adds the fields of `object`, but for those in `except`, and with each `(old, new)` name replaced.
    pub fn copy(&mut self, object: &Object, except: &[&str], renames: &[(&str, &str)]) -> &mut Self {
        for member in object.members().iter().filter(|member| !except.contains(&&*member.name)) {
            match renames.iter().find(|(old, _)| *old == member.name) {
                Some((_, new)) => member.value.write_json(self.field(new)),
                None => self.member(member),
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

    fn key(&mut self, key: Value) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.empty) {
            self.out.push(b',');
        }
        key.write_json(self.out);
        self.out.push(b':');
        self.out
    }
}

pub(crate) fn write_string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("a string, written to memory");
}
