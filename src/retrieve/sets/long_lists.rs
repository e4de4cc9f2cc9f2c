//! Caches two other forms of the long posting lists that one thread meets again and again: a bitmap, and the documents
//! sorted by size.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bitmap::Bitmap;
use super::list::List;
use super::query::Sizes;
use crate::error::Result;
use crate::index::Doc;

/// The length, in documents, from which a posting list counts as long. Only if a query must read long lists does the
/// search estimate which way of reading them is cheapest. It must be a power of two.
pub(super) const LONG: usize = 64;
/// A list is *dense* if it holds at least one of every `DENSE` documents of the collection. Its bitmap then takes at
/// most four times the bytes of the list.
pub(super) const DENSE: usize = 128;
/// The number of times that a posting list must be asked for before its bitmap, or its copy sorted by size, is made.
/// Making either costs several readings of the list, which a list that is seldom met would not repay.
const USES: u32 = 4;

/// The documents of a posting list, each as its number of n-grams and its own number, sorted in that order.
pub(super) type BySize = [(u32, Doc)];

/// One thread's caches of long posting lists as bitmaps, and sorted by the documents' sizes.
pub(super) struct LongLists {
    pub documents: usize,
    by_size: Cache<BySize>,
    bitmaps: Cache<Bitmap>,
}

impl LongLists {
    pub fn new(documents: usize, bytes: usize) -> Self {
        Self { documents, by_size: Cache::new(bytes / 2), bitmaps: Cache::new(bytes / 2) }
    }

    /// The length, in documents, from which a list of this collection is [dense](DENSE).
    pub fn dense_len(&self) -> usize {
        LONG.max(self.documents / DENSE)
    }

    /// The documents of the posting list `list`, sorted by their numbers of n-grams, or None if the list has not been
    /// asked for [often enough](USES) yet. The result may be that of a longer list, of which `list` is the tail.
    pub fn by_size(&mut self, list: impl List, size_of: impl Sizes) -> Result<Option<Arc<BySize>>> {
        self.by_size.get(list, list.len() * size_of_val(&(0_u32, 0 as Doc)), || {
            let docs = list.docs().filter(|&doc| (doc as usize) < self.documents);
            let mut sized = docs.map(|doc| Ok((size_of(doc)?, doc))).collect::<Result<Vec<_>>>()?;
            sized.sort_by_key(|&(size, _)| size);
            Ok(sized.into())
        })
    }

    /// The posting list `list` as a bitmap, or None if the list has not been asked for [often enough](USES) yet. The
    /// result may be that of a longer list, of which `list` is the tail.
    pub fn bitmap(&mut self, list: impl List, size_of: impl Sizes) -> Result<Option<Arc<Bitmap>>> {
        self.bitmaps.get(list, self.documents / 8, || Bitmap::new(list, self.documents, size_of).map(Arc::new))
    }
}

/// A cache of something that is made from long posting lists, such as their bitmaps, keyed by the lists' addresses. It
/// is emptied whenever it exceeds `most_bytes`.
struct Cache<T: ?Sized> {
    entries: FxHashMap<usize, CachedForm<T>>,
    bytes: usize,
    most_bytes: usize,
}

struct CachedForm<T: ?Sized> {
    uses: u32,
    /// The length of the posting list that the cached value was made from, and that value. None until the list has been
    /// asked for often enough.
    made: Option<(usize, Arc<T>)>,
}

impl<T: ?Sized> Cache<T> {
    fn new(most_bytes: usize) -> Self {
        Self { entries: FxHashMap::default(), bytes: 0, most_bytes }
    }

    fn get(&mut self, list: impl List, bytes: usize, make: impl FnOnce() -> Result<Arc<T>>) -> Result<Option<Arc<T>>> {
        if self.bytes + self.entries.len() * 2 * size_of::<(usize, CachedForm<T>)>() > self.most_bytes {
            *self = Self::new(self.most_bytes);
        }
        let entry = self.entries.entry(list.address()).or_insert(CachedForm { uses: 0, made: None });
        if let Some((_, made)) = entry.made.as_ref().filter(|(len, _)| *len >= list.len()) {
            return Ok(Some(made.clone()));
        }
        entry.uses += 1;
        if entry.uses < USES || bytes > self.most_bytes / 2 {
            entry.uses %= USES;
            return Ok(None);
        }
        let made = make()?;
        *entry = CachedForm { uses: 0, made: Some((list.len(), made.clone())) };
        self.bytes += bytes;
        Ok(Some(made))
    }
}
