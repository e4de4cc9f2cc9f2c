//! The interface through which a search reads a posting list, be it in a stored index or in memory.

use crate::index::{Doc, PackedList};

/// A posting list: the documents, in rising order, that have some n-gram. N-grams with the very same documents may
/// share one list, whose `weight` is then their number.
pub(super) trait List: Copy {
    fn weight(self) -> u32;
    fn len(self) -> usize;
    fn docs(self) -> impl Iterator<Item = Doc>;
    fn has(self, doc: Doc) -> bool;
    /// A number that identifies a long posting list, as the key of a cache. A list and any tail of it may have the same
    /// number.
    fn address(self) -> usize;
}

/// A posting list in memory, which stands for `weight` n-grams.
#[derive(Clone, Copy)]
pub(super) struct WeightedList<'a> {
    pub docs: &'a [Doc],
    pub weight: u32,
}

impl List for WeightedList<'_> {
    fn weight(self) -> u32 {
        self.weight
    }

    fn len(self) -> usize {
        self.docs.len()
    }

    fn docs(self) -> impl Iterator<Item = Doc> {
        self.docs.iter().copied()
    }

    fn has(self, doc: Doc) -> bool {
        self.docs.binary_search(&doc).is_ok()
    }

    fn address(self) -> usize {
        self.docs.as_ptr_range().end.addr()
    }
}

impl List for PackedList<'_> {
    fn weight(self) -> u32 {
        1
    }

    fn len(self) -> usize {
        PackedList::len(self)
    }

    fn docs(self) -> impl Iterator<Item = Doc> {
        PackedList::docs(self)
    }

    fn has(self, doc: Doc) -> bool {
        // This is a binary search with a shortcut for the first document, which in a flood of copies is the one that is
        // asked for.
        let (mut first, mut len) = (0, if self.len() > 0 && self.get(0) >= doc { 1 } else { self.len() });
        while len > 1 {
            let half = len / 2;
            first = std::hint::select_unpredictable(self.get(first + half) <= doc, first + half, first);
            len -= half;
        }
        len == 1 && self.get(first) == doc
    }

    fn address(self) -> usize {
        PackedList::address(self)
    }
}

pub(super) fn weight_of(lists: &[impl List]) -> u32 {
    lists.iter().map(|list| list.weight()).sum()
}

/// Pairs each posting list with the number of n-grams that it and all later lists stand for together.
pub(super) fn with_weight_left<L: List>(lists: &[L]) -> impl Iterator<Item = (L, u32)> {
    let mut left = weight_of(lists);
    lists.iter().map(move |&list| {
        let with_this = left;
        left -= list.weight();
        (list, with_this)
    })
}
