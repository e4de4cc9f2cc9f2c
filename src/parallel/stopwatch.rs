//! Measures how much of a pool's work could overlap, however many cores there were.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::sys::thread_time;

/// Nanoseconds of CPU. It stays at zero unless it `is_on`, since reading the clock is a system call.
#[derive(Default)]
pub(super) struct Stopwatch {
    is_on: bool,
    pub all: AtomicU64,
    pub reader: AtomicU64,
    pub sink: AtomicU64,
    longest_task: AtomicU64,
}

impl Stopwatch {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, ..Self::default() }
    }

    /// Adds the time of `work` to `total`.
    pub fn time<T>(&self, total: &AtomicU64, work: impl FnOnce() -> T) -> T {
        let start = self.is_on.then(thread_time);
        let result = work();
        start.inspect(|start| _ = total.fetch_add(thread_time() - start, Relaxed));
        result
    }

    /// `work` adds to its argument the time that is not the task's own.
    pub fn time_task<T>(&self, work: impl FnOnce(&AtomicU64) -> T) -> T {
        let (whole, other) = Default::default();
        let result = self.time(&whole, || work(&other));
        self.longest_task.fetch_max(whole.into_inner() - other.into_inner(), Relaxed);
        result
    }

    /// The reader, the sink and each task take one thread at a time. All but the longest of them can overlap.
    pub fn overlapped(&self) -> u64 {
        let serial = [&self.reader, &self.sink, &self.longest_task].map(|time| time.load(Relaxed));
        self.all.load(Relaxed) - serial.into_iter().fold(0, u64::max)
    }
}
