//! A table from the hash of some words to the patterns that have them, with a Bloom filter in front.

/// The value of a [`PatternTable`]: the number of a question or an answer, and a second number whose meaning depends on
/// the table, such as an offset or a length in words.
pub(super) type PatternEntry = (u32, u32);

/// The mean number of entries for each 64-bit word of the blocked Bloom filter. Each entry sets three bits of one word.
const ENTRIES_PER_WORD: usize = 3;

pub(super) struct PatternTable {
    /// Each hash with its value, sorted by hash.
    entries: Vec<(u64, PatternEntry)>,
    /// A blocked Bloom filter of the hashes, which rules out nearly every run of a document. The leading bits of a hash
    /// choose one 64-bit word.
    filter: Vec<u64>,
    /// For each 64-bit word of `filter`, the index of the first entry whose hash falls into that word.
    starts: Vec<u32>,
}

impl PatternTable {
    pub fn new(mut entries: Vec<(u64, PatternEntry)>) -> Self {
        entries.sort_unstable();
        entries.dedup();
        let mut filter = vec![0; (entries.len() / ENTRIES_PER_WORD).next_power_of_two().max(1 << 10)];
        let mut starts = vec![0; filter.len()];
        for (at, &(hash, _)) in entries.iter().enumerate().rev() {
            let (word, bits) = filter_place(hash, filter.len());
            filter[word] |= bits;
            starts[word] = at as u32;
        }
        Self { entries, filter, starts }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// A quick test by the Bloom filter. It is always true if the table has an entry for `hash`, and seldom true if it
    /// has none.
    #[inline(always)]
    pub fn may_have(&self, hash: u64) -> bool {
        let (word, bits) = filter_place(hash, self.filter.len());
        self.filter[word] & bits == bits
    }

    pub fn get(&self, hash: u64) -> impl Iterator<Item = PatternEntry> {
        let start = self.may_have(hash).then(|| self.starts[filter_place(hash, self.filter.len()).0] as usize);
        let near = self.entries[start.unwrap_or(self.entries.len())..].iter().skip_while(move |entry| entry.0 < hash);
        near.take_while(move |entry| entry.0 == hash).map(|entry| entry.1)
    }
}

#[inline(always)]
fn filter_place(hash: u64, words: usize) -> (usize, u64) {
    let word = (hash >> (64 - words.trailing_zeros())) as usize;
    (word, 1 << (hash >> 32 & 63) | 1 << (hash >> 26 & 63) | 1 << (hash >> 20 & 63))
}
