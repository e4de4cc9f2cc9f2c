//! The check of a whole index: every checksum, and then that its parts agree with each other.

use super::envelope::damaged;
use super::{DocumentSegment, OpenIndex, RecordCursor};
use crate::context::Context;
use crate::error::Result;
use crate::jsonl::Value;

impl OpenIndex {
    pub fn verify(&self, cx: &Context) -> Result<()> {
        if self.stored.as_ref().is_some_and(|stored| !stored.is_header_sound) {
            return Err(damaged("its header is wrong").at(self.name()));
        }
        self.segments.iter().try_for_each(|segment| segment.verify(cx))?;
        self.positions.iter().flatten().try_for_each(|segment| segment.verify(cx))
    }
}

impl DocumentSegment {
    fn verify(&self, cx: &Context) -> Result<()> {
        let ensure = |holds: bool, how: &str| if holds { Ok(()) } else { Err(self.file().damaged(how)) };
        self.file().check_all()?;

        cx.begin("verifying", Some(self.postings()));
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
            cx.advance(list.len())
        })?;
        ensure((ngrams, postings) == (self.ngrams(), self.postings()), "its totals are wrong")?;

        for table in self.tables.ids.iter().chain(self.tables.keys.iter().map(|keys| &keys.1)) {
            table.verify(self.file(), self.documents().into(), cx)?;
        }

        let mut reader = RecordCursor::default();
        for (doc, size) in (0..).zip(sizes) {
            ensure(self.size(doc)? == size, "a document's size differs from its postings")?;
            self.id(doc)?;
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
