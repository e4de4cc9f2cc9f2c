//! Passes what one thread has learnt of words on to the others, so that each is stemmed once.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::meaning::{Entry, Words};
use crate::recipe::Analysis;

/// Later words are rare, and few threads would meet them.
const MOST_ENTRIES: usize = 1 << 16;

#[derive(Default)]
struct Pages {
    entries: Vec<Entry>,
    words: Words,
}

/// One thread's view of the journal.
pub(super) struct Journal {
    pages: Arc<Mutex<Pages>>,
    read: usize,
    unwritten: Vec<Entry>,
}

impl Journal {
    /// The analysis settles what every run means, so all that use the same one share a journal.
    pub fn open(analysis: Analysis) -> Self {
        static OPEN: Mutex<Vec<(Analysis, Weak<Mutex<Pages>>)>> = Mutex::new(Vec::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|(_, pages)| pages.strong_count() > 0);
        let known = open.iter().filter(|(theirs, _)| *theirs == analysis).find_map(|(_, pages)| pages.upgrade());
        let pages = known.unwrap_or_else(|| {
            let pages = Arc::default();
            open.push((analysis, Arc::downgrade(&pages)));
            pages
        });
        Self { pages, read: 0, unwritten: Vec::new() }
    }

    pub fn note(&mut self, entry: Entry) {
        if self.is_useful() {
            self.unwritten.push(entry);
        }
    }

    /// For when the words of the noted entries are gone.
    pub fn drop_notes(&mut self) {
        self.unwritten.clear();
    }

    /// Writes the noted entries, whose words are in `words`, and gives `learn` those of the others.
    /// It never waits: if the journal is busy, the next call will do.
    pub fn exchange(&mut self, words: &mut Words, mut learn: impl FnMut(Entry, &Words, &mut Words)) {
        let Some(Ok(mut pages)) = self.is_useful().then(|| self.pages.try_lock()) else { return };
        let Pages { entries, words: shared } = &mut *pages;
        let news = self.read..entries.len();
        let room = MOST_ENTRIES - entries.len();
        entries.extend(self.unwritten.drain(..).take(room).map(|entry| shared.copy(entry, words)));
        entries[news].iter().for_each(|&entry| learn(entry, shared, words));
        self.read = entries.len();
    }

    fn is_useful(&self) -> bool {
        self.read < MOST_ENTRIES && Arc::strong_count(&self.pages) > 1
    }
}
