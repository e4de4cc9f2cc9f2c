//! Decides what becomes of a document whose id has come before.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{DocumentSegment, IdSet, TableBuffers, id_key};
use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::jsonl::Value;
use crate::sys::Budget;

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) enum OnDuplicate {
    #[default]
    Keep,
    Skip,
    Error,
}

/// What is compared to decide whether a document has been added before: its id, and for a numeric id also its content.
#[derive(Clone, Copy)]
pub(super) struct DocumentIdentity {
    key: u128,
    /// Whether the id equals the document's position in its input, which is how retold numbers documents without an id.
    is_position: bool,
    /// The sum of the hashes of the document's n-grams. It is present only if the id is a number.
    content: Option<u64>,
}

impl DocumentIdentity {
    /// The identity of a document with this `id`. `positions` are the ids that the document could have got from its
    /// position alone. `content` gives a hash of its n-grams, and is called only for a numeric id.
    pub fn new(id: Value, positions: RangeInclusive<u64>, content: impl FnOnce() -> u64) -> Self {
        let number = id.is_number().then(|| id.to_f64()).flatten();
        Self {
            key: id_key(id),
            is_position: number.is_some_and(|number| positions.contains(&(number as u64))),
            content: number.map(|_| content()),
        }
    }

    /// A hash of the id together with the document's n-grams. None unless the id is a number.
    fn key_with_content(self) -> Option<u128> {
        self.content.map(|content| self.key ^ (u128::from(content | 1) << 64))
    }

    /// The one or two hashes under which the document is entered in a segment's table of ids: that of its id, and for a
    /// numeric id also that of the id with its content.
    pub fn stored_hashes(self) -> impl Iterator<Item = u64> {
        std::iter::once(self.key).chain(self.key_with_content()).map(|key| (key >> 64) as u64)
    }
}

/// The number of documents with one kind of repeated id, and the id and place of the first, for a message.
#[derive(Default)]
struct Cases(u64, String);

/// Recognises repeated ids while an index is built, and applies `--on-duplicate`.
pub(super) struct RepeatedIds {
    pub policy: OnDuplicate,
    pub is_quiet: bool,
    seen: IdSet,
    /// The segments of the index that the documents are to be appended to.
    pub earlier: Vec<Arc<DocumentSegment>>,
    buffers: TableBuffers,
    kept: Cases,
    skipped: Cases,
    /// The documents that were skipped for a repeated numeric id although their content differs.
    skipped_unlike: Cases,
}

impl RepeatedIds {
    pub fn new(policy: OnDuplicate, budget: Budget) -> Result<Self> {
        let [kept, skipped, skipped_unlike] = Default::default();
        let (seen, earlier, buffers) = (IdSet::new(budget)?, Vec::new(), TableBuffers::default());
        Ok(Self { policy, is_quiet: false, seen, earlier, buffers, kept, skipped, skipped_unlike })
    }

    /// Notes the hash `key` of an id as seen, and returns whether it is new, both to this build and to the index that
    /// is being appended to.
    fn is_new(&mut self, key: u128) -> Result<bool> {
        let mut is_new = self.seen.insert(key)?;
        for segment in &self.earlier {
            is_new = is_new && !segment.has_id_hash((key >> 64) as u64, &mut self.buffers)?;
        }
        Ok(is_new)
    }

    /// Whether to keep a document under the policy of `--on-duplicate`. It fails for a repeated id if the policy is
    /// `error`. `id` is the document's id as JSON, and `place` gives its file and line, both for messages.
    pub fn admit(&mut self, identity: DocumentIdentity, id: &[u8], place: impl Fn() -> String) -> Result<bool> {
        if self.is_quiet && self.policy == OnDuplicate::Keep {
            return Ok(true);
        }
        let with_content = identity.key_with_content().filter(|_| self.policy == OnDuplicate::Skip);
        let is_unlike = with_content.map(|key| self.is_new(key)).transpose()? == Some(true);
        if self.is_new(identity.key)? {
            return Ok(true);
        }
        let id = String::from_utf8_lossy(id);
        let (cases, keep) = match self.policy {
            OnDuplicate::Error => return Err(Error::new(format!("the id {id} is repeated")).at(place())),
            OnDuplicate::Keep => (&mut self.kept, true),
            // Every run numbers its documents from 1, so such an id says nothing by itself.
            OnDuplicate::Skip if is_unlike && identity.is_position => (&mut self.kept, true),
            OnDuplicate::Skip if is_unlike => (&mut self.skipped_unlike, false),
            OnDuplicate::Skip => (&mut self.skipped, false),
        };
        if cases.0 == 0 {
            cases.1 = format!("{id} in {}", place());
        }
        cases.0 += 1;
        Ok(keep)
    }

    pub fn report(self, cx: &Context) {
        if self.is_quiet {
            return;
        }
        let say = |Cases(documents, first): Cases, verb, why| {
            (documents > 0)
                .then(|| format!("{verb} {} with a repeated id{why}; the first: {first}", count(documents, "document")))
        };
        let why =
            if self.policy == OnDuplicate::Skip { ", since the id is only a position and the text is new" } else { "" };
        say(self.kept, "kept", why).into_iter().for_each(|message| cx.warn(message));
        say(self.skipped_unlike, "skipped", " but a new text").into_iter().for_each(|message| cx.warn(message));
        say(self.skipped, "skipped", "").into_iter().for_each(|message| cx.note(message));
    }
}
