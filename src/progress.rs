//! How far long work has come. Any layer moves the gauge; only the command line draws it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

static STAGE: Mutex<Option<Stage>> = Mutex::new(None);
static DONE: AtomicU64 = AtomicU64::new(0);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Stage {
    pub name: &'static str,
    /// Unknown for a pipe; what is done is then shown in bytes.
    pub total: Option<u64>,
}

pub(crate) fn begin(name: &'static str, total: Option<u64>) {
    *STAGE.lock().unwrap_or_else(PoisonError::into_inner) = Some(Stage { name, total });
    DONE.store(0, Relaxed);
}

pub(crate) fn advance(amount: usize) {
    DONE.fetch_add(amount as u64, Relaxed);
}

pub(crate) fn current() -> Option<(Stage, u64)> {
    let stage = *STAGE.lock().unwrap_or_else(PoisonError::into_inner);
    Some((stage?, DONE.load(Relaxed)))
}
