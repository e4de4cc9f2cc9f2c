//! CPU time, in nanoseconds.

use rustix::time::{ClockId, clock_gettime};

pub(crate) fn thread_time() -> u64 {
    read(ClockId::ThreadCPUTime)
}

pub(crate) fn process_time() -> u64 {
    read(ClockId::ProcessCPUTime)
}

fn read(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
