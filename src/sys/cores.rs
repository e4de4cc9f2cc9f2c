//! Gets a new thread onto a core of its own.
//!
//! Some kernels, in virtual machines above all, leave it on its parent's core for ten milliseconds
//! or more while others are idle. That is a tenth of a short run.

/// The core that a thread was on when it asked.
#[derive(Clone, Copy)]
pub(crate) struct Core(#[cfg(target_os = "linux")] usize);

#[cfg(target_os = "linux")]
impl Core {
    pub fn current() -> Self {
        Self(rustix::thread::sched_getcpu())
    }

    /// Moves the calling thread to another of its allowed cores, if it is on this one. Afterwards
    /// it may run wherever it could before.
    pub fn leave(self) {
        use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
        if self.0 == Self::current().0
            && self.0 < CpuSet::MAX_CPU
            && let Ok(allowed) = sched_getaffinity(None)
        {
            let mut others = allowed;
            others.unset(self.0);
            let _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
        }
    }
}

#[cfg(not(target_os = "linux"))]
impl Core {
    pub fn current() -> Self {
        Self()
    }

    pub fn leave(self) {}
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn leaving_a_core_changes_no_permission() {
        let allowed = || rustix::thread::sched_getaffinity(None).unwrap();
        let before = allowed();
        Core::current().leave();
        assert_eq!(allowed(), before);
    }
}
