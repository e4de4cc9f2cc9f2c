//! Temporary files and folders that have a name, and so must be removed when SIGINT, SIGTERM or SIGHUP ends the run.
//!
//! Signal handlers belong to the process, so only the commands ask for them, never the library. The thread that
//! waits for a signal starts with the first temporary name, which most runs never make.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, io, thread};

use parking_lot::{Mutex, RwLock};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

static WATCHES_SIGNALS: AtomicBool = AtomicBool::new(false);
/// The names in use, oldest first.
static NAMES: Mutex<Vec<(PathBuf, Removal)>> = Mutex::new(Vec::new());
/// Shared by the steps that a signal must not cut short. The signal's thread takes it for good.
static GATE: RwLock<()> = RwLock::new(());

/// How a temporary name is removed.
#[derive(Clone, Copy)]
pub(crate) enum Removal {
    File,
    /// A folder with all that it holds.
    Tree,
    /// A folder that another process may have started to use.
    FolderIfEmpty,
}

impl Removal {
    fn apply(self, path: &Path) {
        // A name that was renamed into place is gone already.
        let _ = match self {
            Self::File => fs::remove_file(path),
            Self::Tree => fs::remove_dir_all(path),
            Self::FolderIfEmpty => fs::remove_dir(path),
        };
    }
}

/// A file or folder that is removed when this is dropped, or when a signal ends the process.
pub(crate) struct TempName(PathBuf, Removal);

impl TempName {
    /// Takes charge of `path`. Make the file and call this within one [`uninterrupted`] step.
    pub fn new(path: PathBuf, removal: Removal) -> Self {
        NAMES.lock().push((path.clone(), removal));
        Self(path, removal)
    }

    /// A new hidden file in `folder`, which `make` creates under the random name that it is given.
    pub fn file_in<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, Self)> {
        uninterrupted(|| {
            let (made, path) = tempfile::Builder::new().prefix(HIDDEN_PREFIX).make_in(folder, make)?.keep()?;
            Ok((made, Self::new(path, Removal::File)))
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TempName {
    fn drop(&mut self) {
        uninterrupted(|| {
            self.1.apply(&self.0);
            NAMES.lock().retain(|(path, _)| *path != self.0);
        });
    }
}

/// Starts every temporary name beside an output.
pub(super) const HIDDEN_PREFIX: &str = ".retold-";

/// From now on, a signal that ends the process removes the temporary names first.
pub(crate) fn remove_temp_names_on_signal() {
    WATCHES_SIGNALS.store(true, Relaxed);
}

/// Runs a short `step` on the file system. A signal that arrives meanwhile takes effect after it.
pub(super) fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    static WATCHER: Once = Once::new();
    if WATCHES_SIGNALS.load(Relaxed) {
        WATCHER.call_once(start_watcher);
    }
    let _gate = GATE.read_recursive();
    step()
}

/// If the thread cannot be started, the signals keep their usual effect.
fn start_watcher() {
    let (ready, is_ready) = std::sync::mpsc::channel::<()>();
    let _ = thread::Builder::new().spawn(move || {
        let signals = Signals::new([SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)));
        drop(ready);
        let Some(signal) = signals.ok().and_then(|mut signals| signals.forever().next()) else { return };
        let _gate = GATE.write();
        NAMES.lock().iter().rev().for_each(|(path, removal)| removal.apply(path));
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    });
    let _ = is_ready.recv();
}

/// Whether the process was started with `signal` turned off, as `nohup` does.
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
