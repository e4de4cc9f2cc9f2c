//! What a job gets from its caller besides data: threads, memory, and a way to report and be stopped.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::backlog::Backlog;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::Budget;

/// One job's threads, memory, messages, progress and cancellation.
///
/// Clones share the progress and the cancellation, so another thread can watch a job and stop it.
/// Give each job a new one.
#[derive(Clone)]
pub struct Context {
    pub(crate) threads: usize,
    pub(crate) budget: Budget,
    /// The words that start `ingest`, which reads each PDF in a process of its own.
    #[cfg_attr(not(feature = "sources"), expect(dead_code))]
    pub(crate) pdf_reader: Arc<[OsString]>,
    /// Whether its pools measure what [`overlapped_time`](Self::overlapped_time) tells.
    pub(crate) is_timed: bool,
    /// Tests set this, to get many small segments.
    pub(crate) segment_words: Option<usize>,
    shows_progress: bool,
    listener: Arc<Listener>,
    status: Arc<Status>,
}

type Listener = dyn Fn(Level, &str) + Send + Sync;

#[derive(Default)]
struct Status {
    cancelled: AtomicBool,
    stage: Mutex<Option<Progress>>,
    done: AtomicU64,
    backlog: Backlog,
    pools: AtomicUsize,
    overlapped_time: AtomicU64,
}

/// How much a message matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// The result is less than what was asked for.
    Warning,
    /// Something that a user may like to know.
    Note,
    /// A measurement of the run.
    Verbose,
}

/// How far a job has come.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing, for people to read: "reading", "comparing" and so on.
    pub stage: &'static str,
    /// The work done in this stage.
    pub done: u64,
    /// All of this stage's work. It is unknown for a pipe, and `done` then counts bytes.
    pub total: Option<u64>,
}

impl Default for Context {
    /// All cores, 1 GiB of memory, the system's temporary folder, and no messages.
    fn default() -> Self {
        Self {
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            budget: Budget::default(),
            pdf_reader: Arc::new(["ingest".into()]),
            is_timed: false,
            segment_words: None,
            shows_progress: true,
            listener: Arc::new(|_, _| ()),
            status: Arc::default(),
        }
    }
}

impl Context {
    /// Sets the number of threads. The results are the same for any number.
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// Holds about `bytes` in memory, and the rest in temporary files under `temp_dir`.
    pub fn with_memory(self, bytes: usize, temp_dir: impl Into<PathBuf>) -> Self {
        Self { budget: Budget { bytes, temp_dir: temp_dir.into() }, ..self }
    }

    /// Gives every message to `listener`, on any of the job's threads.
    pub fn with_listener(self, listener: impl Fn(Level, &str) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), ..self }
    }

    /// Makes the job fail with [`ErrorKind::Cancelled`] after the batch that it is working on.
    pub fn cancel(&self) {
        self.status.cancelled.store(true, Relaxed);
    }

    /// None until the job has started.
    pub fn progress(&self) -> Option<Progress> {
        let stage = *self.status.stage.lock();
        Some(Progress { done: self.status.done.load(Relaxed), ..stage? })
    }

    /// Has PDFs read by the `retold` program that these words start.
    pub(crate) fn with_program(self, words: Vec<OsString>) -> Self {
        Self { pdf_reader: words.into_iter().chain(["ingest".into()]).collect(), ..self }
    }

    /// With no more threads than the memory budget carries: each has a word cache and batches.
    pub(crate) fn within_budget(&self) -> Self {
        self.clone().with_threads(self.threads.min((self.budget.bytes >> 26).max(2)))
    }

    /// The positions at which a position segment is full. Building a segment takes about 12 bytes for each position,
    /// and may take half of the budget. The least size keeps the segments of a tiny budget few.
    pub(crate) fn segment_words(&self) -> usize {
        self.segment_words.unwrap_or((self.budget.bytes / 24).clamp(1 << 22, 1 << 30))
    }

    /// For a step inside another stage of the job, whose progress the step must not disturb.
    pub(crate) fn without_progress(&self) -> Self {
        Self { shows_progress: false, ..self.clone() }
    }

    /// What each thread may spend on remembering what it could work out again.
    pub(crate) fn cache_bytes(&self) -> usize {
        self.budget.bytes / 4 / self.threads
    }

    pub(crate) fn backlog(&self) -> &Backlog {
        &self.status.backlog
    }

    /// Runs a pool of threads, which tells how much of its CPU time could overlap.
    pub(crate) fn with_pool(&self, run: impl FnOnce() -> u64) {
        self.status.pools.fetch_add(1, Relaxed);
        self.status.overlapped_time.fetch_add(run(), Relaxed);
        self.status.pools.fetch_sub(1, Relaxed);
    }

    pub(crate) fn has_pool(&self) -> bool {
        self.status.pools.load(Relaxed) > 0
    }

    /// The nanoseconds of CPU that enough cores would spend beside other work.
    pub(crate) fn overlapped_time(&self) -> u64 {
        self.status.overlapped_time.load(Relaxed)
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        match self.status.cancelled.load(Relaxed) {
            true => Err(Error::new("cancelled").with_kind(ErrorKind::Cancelled)),
            false => Ok(()),
        }
    }

    pub(crate) fn begin(&self, stage: &'static str, total: Option<u64>) {
        if self.shows_progress {
            *self.status.stage.lock() = Some(Progress { stage, done: 0, total });
            self.status.done.store(0, Relaxed);
        }
    }

    /// Counts work as done. Fails if the job has been cancelled.
    pub(crate) fn advance(&self, amount: usize) -> Result<()> {
        self.status.done.fetch_add(if self.shows_progress { amount as u64 } else { 0 }, Relaxed);
        self.check_cancelled()
    }

    /// Counts every byte that is read from `input` as work done.
    pub(crate) fn counting<R: Read>(&self, input: R) -> CountingReader<R> {
        CountingReader(input, self.status.clone())
    }

    pub(crate) fn warn(&self, message: impl Display) {
        (self.listener)(Level::Warning, &message.to_string());
    }

    pub(crate) fn note(&self, message: impl Display) {
        (self.listener)(Level::Note, &message.to_string());
    }

    pub(crate) fn verbose(&self, message: impl Display) {
        (self.listener)(Level::Verbose, &message.to_string());
    }
}

pub(crate) struct CountingReader<R>(R, Arc<Status>);

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.done.fetch_add(count as u64, Relaxed))
    }
}

/// For messages: "1 record", "2 records".
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
