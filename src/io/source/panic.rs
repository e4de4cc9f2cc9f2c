//! The libraries of some formats panic on some kinds of damage. That costs one file, not the run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Error, Result};

/// Runs `read`, and turns a panic in it into a failure of the source called `name`.
pub(super) fn catch_panic<T>(name: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        let cause: String = cause.unwrap_or_default().chars().take_while(|&next| next != '\n').take(120).collect();
        Err(Error::new(format!("damaged, or of a kind that cannot be read ({cause})")).at(name))
    })
}
