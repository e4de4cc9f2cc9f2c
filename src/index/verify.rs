//! The check of a whole index: every checksum, and then that its parts agree with each other.

use super::{Index, RecordReader};
use crate::error::Result;
use crate::jsonl::Value;
use crate::progress;

impl Index {
    pub fn verify(&self) -> Result<()> {
        let ensure = |holds: bool, how: &str| if holds { Ok(()) } else { Err(self.file().damaged(how)) };
        self.file().check_all()?;

        progress::begin("verifying", Some(self.postings()));
        let mut sizes = vec![0_u32; self.documents() as usize];
        let (mut ngrams, mut postings, mut last_hash) = (0, 0, None);
        self.for_each_list(|hash, list| {
            ensure(last_hash.replace(hash) < Some(hash), "n-grams are out of order")?;
            let mut last_doc = None;
            for doc in list.docs() {
                ensure(last_doc.replace(doc) < Some(doc) && doc < self.documents(), "a list is out of order")?;
                sizes[doc as usize] += 1;
            }
            (ngrams, postings) = (ngrams + 1, postings + list.len() as u64);
            progress::advance(list.len());
            Ok(())
        })?;
        ensure((ngrams, postings) == (self.ngrams(), self.postings()), "its totals are wrong")?;

        let mut reader = RecordReader::default();
        for (doc, size) in (0..).zip(sizes) {
            ensure(self.size(doc)? == size, "a document's size differs from its postings")?;
            ensure(Value::parse(self.id(doc)?).is_some(), "an id is not JSON")?;
            self.fields(doc)?;
            if self.has_records() {
                let record = str::from_utf8(reader.get(self, doc)?).ok();
                ensure(record.and_then(Value::parse).is_some(), "a record is not JSON")?;
            }
            self.release_now_and_then(doc);
        }
        Ok(())
    }
}
