//! What the operating system and the processor offer: files, mapped memory and vector scans.

mod atomic_file;
mod atomic_folder;
mod claim;
mod clock;
mod crash;
mod memory;
mod padded;
mod publish;
pub(crate) mod simd;
mod spool;
mod stream;
mod temp_name;
pub(crate) mod wide;
pub(crate) mod zlib;

pub(crate) use atomic_file::{AtomicFile, lock_existing};
pub(crate) use atomic_folder::AtomicFolder;
pub(crate) use claim::Claim;
pub(crate) use clock::{process_time, thread_time};
pub(crate) use crash::{CrashMessage, exit_on_crash};
pub(crate) use memory::{Bytes, Slab};
pub(crate) use padded::PaddedStr;
pub(crate) use publish::{InPlace, Publication, Ready};
pub(crate) use spool::{Budget, Spool, Unmapped};
pub(crate) use stream::*;
pub(crate) use temp_name::remove_temp_names_on_signal;
#[cfg(feature = "sources")]
pub(crate) use temp_name::{Removal, TempName};
