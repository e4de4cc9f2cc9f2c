//! Turns the two signals that a sound program can still die of into ordinary failures.
//!
//! Rust aborts when memory runs out, and reading a mapped file that was cut short raises SIGBUS.
//! Signal handlers belong to the process, so only the commands install them, never the library.

use std::sync::OnceLock;

/// What to write before exiting. It is made beforehand, since a handler cannot allocate.
pub(crate) struct CrashMessage {
    pub stderr: Vec<u8>,
    pub stdout: Vec<u8>,
}

static MESSAGES: OnceLock<[CrashMessage; 2]> = OnceLock::new();

/// From now on either signal writes its message and exits with 1.
pub(crate) fn exit_on_crash(abort: CrashMessage, bus_error: CrashMessage) {
    MESSAGES.get_or_init(|| [abort, bus_error]);
    // The first use of standard output allocates.
    drop(std::io::stdout().lock());
    for signal in [libc::SIGABRT, libc::SIGBUS] {
        // SAFETY: the handler only waits on a futex, writes and exits.
        unsafe { libc::signal(signal, handle as *const () as libc::sighandler_t) };
    }
}

extern "C" fn handle(signal: libc::c_int) {
    // Writers hold this for a whole batch, so the message starts on a line of its own and stays the last.
    let _stdout = std::io::stdout().lock();
    if let Some(messages) = MESSAGES.get() {
        let message = &messages[usize::from(signal == libc::SIGBUS)];
        let _ = rustix::io::write(std::io::stderr(), &message.stderr);
        let _ = rustix::io::write(std::io::stdout(), &message.stdout);
    }
    // SAFETY: `_exit` runs no destructors and is allowed in a handler.
    unsafe { libc::_exit(1) }
}
