//! Passes what one thread has learnt of words on to the others, so that each is stemmed once.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::meaning::{Entry, Words};
use crate::recipe::Analysis;

/// Later words are rare, and few threads would meet them.
const MOST_ENTRIES: usize = 1 << 16;
const BYTES_BETWEEN_EXCHANGES: usize = if cfg!(test) { 1 } else { 16 << 10 };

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
    bytes_since: usize,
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
        Self { pages, read: 0, unwritten: Vec::new(), bytes_since: 0 }
    }

    pub fn note(&mut self, entry: Entry) {
        if self.is_useful() && self.unwritten.len() < MOST_ENTRIES {
            self.unwritten.push(entry);
        }
    }

    /// For when the words of the noted entries are gone.
    pub fn drop_notes(&mut self) {
        self.unwritten.clear();
    }

    /// Now and then, by the `bytes` of text that go by, writes the noted entries and returns those
    /// of the others. The words of both are in `words`. If the journal is busy, next time will do.
    pub fn exchange(&mut self, bytes: usize, words: &mut Words) -> Vec<Entry> {
        self.bytes_since += bytes;
        let is_due = self.bytes_since >= BYTES_BETWEEN_EXCHANGES && self.is_useful();
        let Some(Ok(mut pages)) = is_due.then(|| self.pages.try_lock()) else { return Vec::new() };
        let Pages { entries, words: shared } = &mut *pages;
        let (theirs, ours) = (&entries[self.read..], words.tail(&self.unwritten));
        let news = words.adopt(theirs, shared.tail(theirs)).collect();
        if entries.len() < MOST_ENTRIES {
            entries.extend(shared.adopt(&self.unwritten, ours));
        }
        self.unwritten.clear();
        (self.read, self.bytes_since) = (entries.len(), 0);
        news
    }

    fn is_useful(&self) -> bool {
        self.read < MOST_ENTRIES && Arc::strong_count(&self.pages) > 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::StopList;
    use crate::text::key::Key;
    use crate::text::rules::Rules;

    #[test]
    fn each_thread_hears_once_of_what_the_other_learnt() {
        // No other test has this analysis.
        let analysis = Analysis { no_stem: true, dehyphenate: true, ..Analysis::default() };
        let mut rules = Rules::new(analysis, &StopList::default());
        let mut threads = [(); 2].map(|()| (Journal::open(analysis), Words::default()));
        let turns = [("One two", ""), ("three—four", "one two"), ("five", "three four"), ("", "five"), ("", "")];
        for (turn, (runs, expected)) in turns.into_iter().enumerate() {
            let (journal, words) = &mut threads[turn % 2];
            for run in runs.split_whitespace() {
                journal.note(Entry { key: Key::NONE, meaning: words.learn(&mut rules, run) });
            }
            let news = journal.exchange(1, words);
            let heard = news.iter().flat_map(|entry| words.tokens(entry.meaning)).map(|token| token.stem.to_string());
            assert!(heard.eq(expected.split_whitespace()), "turn {turn}");
        }
    }
}
