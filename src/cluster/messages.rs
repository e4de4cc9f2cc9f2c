//! Messages between steps. A message's body is any number of items of its kind, one after another.
//!
//! Moving bytes is most of what a cluster pays for, so numbers take only the bytes that they need.

use std::collections::BTreeMap;

use bincode::Options;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// A value that one step sends to another. `KIND` is the name by which the caller routes messages of this type.
pub(super) trait Message: Serialize + DeserializeOwned {
    const KIND: &str;
}

/// The messages that one task receives: one step of a job, at one piece of the input or one bucket of hashes.
pub(crate) struct Inbox<'a> {
    /// The number of the piece of the input, or of the bucket of hashes, at which the step runs.
    pub address: u32,
    /// The kind and the body of each message.
    pub bodies: Vec<(&'a str, &'a [u8])>,
}

impl Inbox<'_> {
    /// Decodes all items of the type `T` that the inbox holds.
    pub(super) fn all<T: Message>(&self) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for &(_, mut body) in self.bodies.iter().filter(|(kind, _)| *kind == T::KIND) {
            while !body.is_empty() {
                let item = bincode::options().deserialize_from(&mut body);
                items.push(item.map_err(|error| Error::new(error.to_string()).at(T::KIND))?);
            }
        }
        Ok(items)
    }
}

/// The messages that one task sends: a body of encoded items for each kind of message and each address (the number of a
/// piece or a bucket).
#[derive(Default)]
pub(crate) struct SentMessages(pub BTreeMap<(&'static str, u32), Vec<u8>>);

impl SentMessages {
    pub(super) fn send<T: Message>(&mut self, address: u32, item: &T) {
        bincode::options()
            .serialize_into(self.0.entry((T::KIND, address)).or_default(), item)
            .expect("plain data, written to memory");
    }

    /// Sends a part of the job's output, which is JSON lines. The last line feed is left off, and nothing is sent for
    /// no lines.
    pub(super) fn send_lines(&mut self, address: u32, mut lines: Vec<u8>) {
        self.0.extend(lines.pop().map(|_| (("lines", address), lines)));
    }
}

/// For `#[serde(with)]`: rising numbers travel as the gaps between them.
pub(super) mod gaps {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(rising: &[u64], serializer: S) -> Result<S::Ok, S::Error> {
        let mut last = 0;
        serializer.collect_seq(rising.iter().map(|&number| number - std::mem::replace(&mut last, number)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u64>, D::Error> {
        let mut numbers = Vec::<u64>::deserialize(deserializer)?;
        (1..numbers.len()).for_each(|at| numbers[at] += numbers[at - 1]);
        Ok(numbers)
    }
}
