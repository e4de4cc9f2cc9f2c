//! The Parquet and SQLite libraries panic on some kinds of damage. That costs one file, not the run.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::Source;
use crate::error::{Error, Result};

thread_local!(static READING: Cell<bool> = const { Cell::new(false) });

/// Runs `read`, and turns a panic in it into a failure of `source`.
pub(super) fn contained<T>(source: &Source, read: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !READING.get() {
                report(panic);
            }
        }));
    });
    READING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    READING.set(false);
    outcome.unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        let cause: String = cause.unwrap_or_default().chars().take_while(|&next| next != '\n').take(120).collect();
        Err(Error::new(format!("damaged, or of a kind that cannot be read ({cause})")).context(source.name()))
    })
}
