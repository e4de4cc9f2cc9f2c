//! The fingerprints of some documents, all made in the same way.

use super::fingerprint::{Crowding, FINGERPRINT_FIELD, Fingerprint};
use super::listing::Entry;
use crate::error::Result;
use crate::jsonl::{Batch, ObjectWriter};
use crate::recipe::Recipe;

#[derive(Default)]
pub(crate) struct Gathered {
    pub entries: Vec<Entry>,
    pub fingerprints: Vec<Fingerprint>,
    /// The records of fingerprints that are written out, and not kept.
    pub lines: Vec<u8>,
    pub crowding: Crowding,
    pub without_text: u64,
    /// The first recipe, and the id of its document.
    recipe: Option<(Recipe, String)>,
}

impl Batch for Gathered {
    fn is_full(&self) -> bool {
        self.lines.len() >= 1 << 18
    }
}

impl Gathered {
    pub fn keep(&mut self, entry: Entry, fingerprint: Fingerprint) -> Result<()> {
        self.see(&entry.id, &fingerprint)?;
        self.entries.push(entry);
        self.fingerprints.push(fingerprint);
        Ok(())
    }

    /// `id` is JSON.
    pub fn write(&mut self, id: &str, fingerprint: &Fingerprint, bits: u32) -> Result<()> {
        self.see(id, fingerprint)?;
        let mut record = ObjectWriter::new(&mut self.lines);
        let text = record.json("id", id).field(FINGERPRINT_FIELD);
        text.push(b'"');
        fingerprint.encode(bits, text);
        text.push(b'"');
        record.end_line();
        Ok(())
    }

    /// Takes on what `later` has kept and counted, and returns its lines.
    pub fn merge(&mut self, later: Self) -> Result<Vec<u8>> {
        later.recipe.map_or(Ok(()), |(recipe, id)| self.agree(recipe, &id))?;
        self.entries.extend(later.entries);
        self.fingerprints.extend(later.fingerprints);
        self.crowding.add(later.crowding);
        self.without_text += later.without_text;
        Ok(later.lines)
    }

    pub fn recipe(&self) -> Option<Recipe> {
        self.recipe.as_ref().map(|(recipe, _)| *recipe)
    }

    fn see(&mut self, id: &str, fingerprint: &Fingerprint) -> Result<()> {
        self.crowding.see(fingerprint);
        fingerprint.recipe.map_or(Ok(()), |recipe| self.agree(recipe, id))
    }

    fn agree(&mut self, theirs: Recipe, id: &str) -> Result<()> {
        match self.recipe.get_or_insert_with(|| (theirs, id.to_owned())) {
            (ours, _) if *ours == theirs => Ok(()),
            (ours, first) => Err(ours.mismatch(&format!("document {first}"), theirs, &format!("document {id}"))),
        }
    }
}
