//! The fields that a file's path gives its records, as the folder `lang=en` does.

use super::Cell;
use crate::jsonl::{LineChunk, Object, Value};

#[derive(Clone, Default)]
pub(crate) struct Partition(pub Vec<(String, Cell)>);

impl Partition {
    /// The fields that are `wanted` as members of a JSON object, each with a comma after it.
    pub fn members(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<u8> {
        let mut json = Vec::new();
        for (name, value) in self.0.iter().filter(|(name, _)| is_wanted(name)) {
            Value::Text(name).write_json(&mut json);
            json.push(b':');
            value.value().write_json(&mut json);
            json.push(b',');
        }
        json
    }

    /// Puts the fields at the start of every record that lacks them. With `always`, every record gets all of them, so
    /// that a shard's writer can take the same bytes out again. A record's own field comes later, and so counts.
    pub fn add_to(&self, chunk: &mut LineChunk, always: bool) {
        let old = std::mem::take(&mut chunk.bytes);
        for span in &mut chunk.spans {
            let Ok(place) = &mut span.place else { continue };
            let (line, start) = (&old[place.clone()], chunk.bytes.len());
            let record = str::from_utf8(line).ok().and_then(|line| Object::parse(line).ok());
            let (opening, rest) = line.split_at(memchr::memchr(b'{', line).map_or(0, |brace| brace + 1));
            let record = record.filter(|record| !record.members().is_empty());
            let added = record.map(|record| self.members(|name| always || record.get(name).is_none()));
            chunk.bytes.extend([opening, &added.unwrap_or_default(), rest].concat());
            (*place, span.offset) = (start..chunk.bytes.len(), None);
        }
    }
}
