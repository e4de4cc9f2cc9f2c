//! The posting lists of a self-join. Equal lists are stored once, with a *weight*: the number of n-grams that the list
//! stands for.
//!
//! Two versions of a text share hundreds of n-grams, and nearly all of those n-grams have the same list.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_128;

use crate::error::Result;
use crate::index::Doc;
use crate::sys::simd::prefetch;
use crate::sys::{Budget, Bytes, Slab, Spool};

/// The number of slots of the direct-mapped table by which equal posting lists are recognised. At 16 bytes each they
/// fill one huge page.
const REMEMBERED: usize = 1 << 17;
/// The number of lists by which prefetching runs ahead of the list that is being added.
const LOOK_AHEAD: usize = 16;

/// One posting list of [`Lists`], with the number of n-grams that it stands for.
#[derive(Clone, Copy)]
pub(super) struct StoredList<'a> {
    /// The index of the list's first document in [`Lists::docs`].
    pub start: usize,
    pub docs: &'a [Doc],
    pub weight: u32,
}

/// A range of the stored posting lists, which one thread can go through by itself: the lists' numbers, and the index in
/// [`Lists::docs`] at which the first starts.
pub(super) struct ListRange {
    numbers: Range<usize>,
    start: usize,
}

/// All posting lists, in memory or in a mapped temporary file.
pub(super) struct Lists {
    docs: Bytes,
    lens: Bytes,
    /// For each of the first lists, the number of n-grams that it stands for. Only as many are stored as the memory
    /// budget allows, and every later list stands for one n-gram.
    weights: Vec<u32>,
    documents: usize,
}

impl Lists {
    /// One array that starts with the number of every document, from 0, and goes on with all lists, end to end. Its
    /// start lets a single document be named by a slice, as a list is.
    pub fn docs(&self) -> &[Doc] {
        bytemuck::cast_slice(&self.docs)
    }

    pub fn of(&self, range: &ListRange) -> impl Iterator<Item = StoredList<'_>> + use<'_> {
        let (docs, mut next) = (self.docs(), range.start);
        let weights = self.weights.iter().copied().skip(range.numbers.start).chain(std::iter::repeat(1));
        self.lens()[range.numbers.clone()].iter().zip(weights).map(move |(&len, weight)| {
            let start = next;
            next += len as usize;
            StoredList { start, docs: &docs[start..next], weight }
        })
    }

    /// Divides all lists into `count` ranges with equal numbers of lists.
    pub fn ranges(&self, count: usize) -> Vec<ListRange> {
        let (lens, mut next) = (self.lens(), self.documents);
        let range = |part: usize| {
            let (numbers, start) = (lens.len() * part / count..lens.len() * (part + 1) / count, next);
            next += lens[numbers.clone()].iter().map(|&len| len as usize).sum::<usize>();
            ListRange { numbers, start }
        };
        (0..count).map(range).collect()
    }

    fn lens(&self) -> &[u32] {
        bytemuck::cast_slice(&self.lens)
    }
}

/// The posting lists that one thread has made from some sorted postings, before equal lists are merged.
#[derive(Default)]
pub(super) struct NewLists {
    docs: Vec<Doc>,
    heads: Vec<ListKey>,
}

/// A fingerprint of a posting list's documents, by which equal lists are recognised.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ListKey {
    /// The documents themselves if there are at most three, and otherwise 96 bits of their hash.
    key: [u32; 3],
    /// In [`NewLists`], the length of the list. In the table of a [`ListWriter`], the number of the stored list.
    value: u32,
}

impl NewLists {
    /// Adds posting lists of two or more documents each. `docs` has the lists end to end, and `lens` their lengths.
    pub fn extend(&mut self, docs: &[Doc], lens: &[u32]) {
        self.docs.extend_from_slice(docs);
        let mut rest = docs;
        // Documents rise, so no list of three ends in 0, and no key is that of an empty slot.
        self.heads.extend(lens.iter().map(|&len| {
            let key = match *rest.split_off(..len as usize).unwrap_or_default() {
                [first, second] => [first, second, 0],
                [first, second, third] => [first, second, third],
                ref docs => {
                    let [key @ .., _]: [u32; 4] = bytemuck::cast(xxh3_128(bytemuck::cast_slice(docs)));
                    key
                }
            };
            ListKey { key, value: len }
        }));
    }
}

impl ListKey {
    #[inline]
    fn place(&self) -> usize {
        let [a, b, c] = self.key.map(u64::from);
        ((a << 40 ^ b << 20 ^ c).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - REMEMBERED.ilog2())) as usize
    }
}

/// Stores lists, and raises the weight of a stored list when an equal list comes. A list that has been evicted from the
/// table of known lists is stored again, which costs time and changes no result.
pub(super) struct ListWriter {
    docs: Spool,
    lens: Spool,
    remembered: Slab<ListKey>,
    weights: Vec<u32>,
    most_weights: usize,
    documents: usize,
}

impl ListWriter {
    pub fn new(documents: usize, budget: &Budget) -> Result<Self> {
        let mut docs = Spool::new(budget.share(4))?;
        docs.append(bytemuck::cast_slice(&(0..documents as Doc).collect::<Vec<_>>()))?;
        Ok(Self {
            docs,
            lens: Spool::new(budget.share(16))?,
            remembered: Slab::for_table(REMEMBERED)?,
            weights: Vec::new(),
            most_weights: (budget.share(32).bytes / size_of::<u32>()).min(u32::MAX as usize),
            documents,
        })
    }

    pub fn add(&mut self, NewLists { mut docs, heads }: NewLists) -> Result<()> {
        let remembered = &mut self.remembered[..REMEMBERED];
        let (mut lens, mut next, mut kept) = (Vec::new(), 0, 0);
        for (at, head) in heads.iter().enumerate() {
            heads.get(at + 2 * LOOK_AHEAD).inspect(|later| prefetch(&remembered[later.place()]));
            if let Some(soon) = heads.get(at + LOOK_AHEAD) {
                prefetch(self.weights.as_ptr().wrapping_add(remembered[soon.place()].value as usize));
            }
            let (known, list) = (&mut remembered[head.place()], next..next + head.value as usize);
            next = list.end;
            if let Some(weight) = self.weights.get_mut(known.value as usize).filter(|_| known.key == head.key) {
                *weight += 1;
                continue;
            }
            if self.weights.len() < self.most_weights {
                *known = ListKey { value: self.weights.len() as u32, ..*head };
                self.weights.push(1);
            }
            docs.copy_within(list.clone(), kept);
            kept += list.len();
            lens.push(head.value);
        }
        self.docs.append(bytemuck::cast_slice(&docs[..kept]))?;
        self.lens.append(bytemuck::cast_slice(&lens))
    }

    pub fn finish(self) -> Result<Lists> {
        let Self { docs, lens, weights, documents, .. } = self;
        Ok(Lists { docs: docs.finish()?, lens: lens.finish()?, weights, documents })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn weights_count_every_list_however_few_are_remembered() {
        let mut random = fastrand::Rng::with_seed(5);
        let subsets = (0..3000).map(|_| (0..7).filter(|_| random.bool()).collect::<Vec<Doc>>());
        let added: Vec<_> = subsets.filter(|docs| docs.len() > 1).collect();
        let mut expected = BTreeMap::<&[Doc], u32>::new();
        added.iter().for_each(|docs| *expected.entry(docs).or_default() += 1);
        let stored = [0, 5000, 1 << 30].map(|bytes| {
            let mut writer = ListWriter::new(7, &Budget { bytes, ..Budget::default() }).unwrap();
            for some in added.chunks(100) {
                let mut new = NewLists::default();
                new.extend(&some.concat(), &some.iter().map(|docs| docs.len() as u32).collect::<Vec<_>>());
                writer.add(new).unwrap();
            }
            let (lists, mut found) = (writer.finish().unwrap(), BTreeMap::new());
            for list in lists.ranges(3).iter().flat_map(|range| lists.of(range)) {
                *found.entry(&lists.docs()[list.start..][..list.docs.len()]).or_default() += list.weight;
            }
            assert_eq!(found, expected);
            lists.lens().len()
        });
        assert!(stored[0] == added.len() && stored[1] < stored[0] && stored[2] == expected.len());
    }
}
