//! Shares the words that one thread has analysed with the other threads, so that each is stemmed once.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::arena::{CacheEntry, TokenArena};
use crate::analysis::recipe::Analysis;

/// The most analysed words that the threads share with each other. Words that come later are rare, and few threads
/// would meet them.
const MAX_ENTRIES: usize = 1 << 16;
/// The bytes of text that a thread analyses between two exchanges of new words with the other threads. Each exchange
/// takes a lock.
const BYTES_BETWEEN_EXCHANGES: usize = if cfg!(test) { 1 } else { 16 << 10 };

#[derive(Default)]
struct SharedStemLog {
    entries: Vec<CacheEntry>,
    arena: TokenArena,
}

/// A job's logs: one for each analysis that its threads use.
#[derive(Debug, Clone, Default)]
pub(crate) struct StemLogs(Arc<Mutex<Vec<OpenLog>>>);

type OpenLog = (Analysis, Weak<Mutex<SharedStemLog>>);

impl StemLogs {
    pub(super) fn open(&self, analysis: Analysis) -> StemLog {
        let mut open = self.0.lock();
        open.retain(|(_, log)| log.strong_count() > 0);
        let known = open.iter().filter(|(theirs, _)| *theirs == analysis).find_map(|(_, log)| log.upgrade());
        let shared = known.unwrap_or_else(|| {
            let log = Arc::default();
            open.push((analysis, Arc::downgrade(&log)));
            log
        });
        StemLog { shared, ..StemLog::default() }
    }
}

/// One thread's handle on a log. The default one is shared with no other.
#[derive(Default)]
pub(super) struct StemLog {
    shared: Arc<Mutex<SharedStemLog>>,
    read: usize,
    pending: Vec<CacheEntry>,
    bytes_since: usize,
}

impl StemLog {
    pub fn record(&mut self, entry: CacheEntry) {
        if self.is_useful() && self.pending.len() < MAX_ENTRIES {
            self.pending.push(entry);
        }
    }

    /// For when the arena that holds the recorded entries' tokens is cleared.
    pub fn discard_pending(&mut self) {
        self.pending.clear();
    }

    /// Once enough `bytes` of text have gone by, publishes the recorded entries and returns those of
    /// the other threads. The tokens of both are in `arena`. If the log is busy, it waits for next time.
    pub fn exchange(&mut self, bytes: usize, arena: &mut TokenArena) -> Vec<CacheEntry> {
        self.bytes_since += bytes;
        let is_due = self.bytes_since >= BYTES_BETWEEN_EXCHANGES && self.is_useful();
        let Some(Some(mut log)) = is_due.then(|| self.shared.try_lock()) else { return Vec::new() };
        let SharedStemLog { entries, arena: shared } = &mut *log;
        let (theirs, ours) = (&entries[self.read..], arena.tail(&self.pending));
        let received = arena.adopt(theirs, shared.tail(theirs)).collect();
        if entries.len() < MAX_ENTRIES {
            entries.extend(shared.adopt(&self.pending, ours));
        }
        self.pending.clear();
        (self.read, self.bytes_since) = (entries.len(), 0);
        received
    }

    fn is_useful(&self) -> bool {
        self.read < MAX_ENTRIES && Arc::strong_count(&self.shared) > 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::StopList;
    use crate::analysis::key::RunKey;
    use crate::analysis::rules::WordRules;

    #[test]
    fn each_thread_receives_the_others_words_once() {
        let (analysis, logs) = (Analysis { no_stem: true, ..Analysis::default() }, StemLogs::default());
        let mut rules = WordRules::new(analysis, &StopList::default());
        let mut threads = [(); 2].map(|()| (logs.open(analysis), TokenArena::default()));
        let turns = [("One two", ""), ("three—four", "one two"), ("five", "three four"), ("", "five"), ("", "")];
        for (turn, (runs, expected)) in turns.into_iter().enumerate() {
            let (log, arena) = &mut threads[turn % 2];
            for run in runs.split_whitespace() {
                log.record(CacheEntry { key: RunKey::NONE, tokens: arena.learn(&mut rules, run) });
            }
            let received = log.exchange(1, arena);
            let tokens = received.iter().flat_map(|entry| arena.tokens(entry.tokens));
            assert!(tokens.map(|token| token.stem.to_string()).eq(expected.split_whitespace()), "turn {turn}");
        }
    }
}
