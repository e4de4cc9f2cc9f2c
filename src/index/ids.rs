//! Tells whether an id has been seen, at 16 bytes or so for each.

use crate::error::Result;
use crate::jsonl::Value;
use crate::sys::{Budget, Slab};

/// A hash that stands for an id in comparisons: the same for `1` and `"1"`, and never zero.
pub(crate) fn id_key(id: Value) -> u128 {
    xxhash_rust::xxh3::xxh3_128(id.to_text().as_bytes()) | 1
}

pub(crate) struct IdSet {
    budget: Budget,
    keys: Slab<u128>,
    len: usize,
}

impl IdSet {
    pub fn new(budget: Budget) -> Result<Self> {
        Ok(Self { keys: Slab::zeroed(1 << 10)?, budget, len: 0 })
    }

    /// Adds `key`, the hash of an id, to the set. Returns false if the key was there already.
    pub fn insert(&mut self, key: u128) -> Result<bool> {
        if self.len * 4 >= self.keys.len() * 3 {
            let mut larger = self.budget.slab(self.keys.len() * if self.len < 1 << 15 { 4 } else { 2 })?;
            for &key in self.keys.iter().filter(|&&key| key != 0) {
                *slot(&mut larger, key) = key;
            }
            self.keys = larger;
        }
        let new = std::mem::replace(slot(&mut self.keys, key), key) == 0;
        self.len += usize::from(new);
        Ok(new)
    }
}

/// The slot of an open-addressing table that holds `key`, or else the free slot where it belongs. The number of `keys`
/// must be a power of two.
fn slot(keys: &mut [u128], key: u128) -> &mut u128 {
    let mut at = (key >> 64) as usize & (keys.len() - 1);
    while keys[at] != 0 && keys[at] != key {
        at = (at + 1) & (keys.len() - 1);
    }
    &mut keys[at]
}
