//! Everything that goes to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{CommonFlags, output};
use crate::error::Error;
use crate::jsonl::Skipped;
use crate::progress;
use crate::record::Tally;
use crate::text::push_printable;

static NAME: OnceLock<String> = OnceLock::new();
static QUIET: AtomicBool = AtomicBool::new(false);
static VERBOSE: AtomicBool = AtomicBool::new(false);
/// The progress bar, until the run ends.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub(super) fn set_name(name: &str) {
    NAME.get_or_init(|| name.to_owned());
}

pub(super) fn start(flags: &CommonFlags) {
    QUIET.store(flags.quiet, Relaxed);
    VERBOSE.store(flags.verbose, Relaxed);
    let data_on_screen = flags.output.is_none() && io::stdout().is_terminal();
    if !flags.quiet && io::stderr().is_terminal() && !data_on_screen {
        *BAR.lock().unwrap_or_else(PoisonError::into_inner) = Some(ProgressBar::no_length());
        let _ = std::thread::Builder::new().spawn(draw_progress);
    }
}

/// Something that a user may like to know. `-q` mutes it.
pub(crate) fn note(message: impl Display) {
    if !QUIET.load(Relaxed) {
        say(message);
    }
}

/// Something that makes the result less than what was asked for.
pub(crate) fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

/// A measurement, shown with `-v`.
pub(crate) fn figure(message: impl Display) {
    if VERBOSE.load(Relaxed) {
        say(message);
    }
}

pub(super) fn fail(error: &Error) {
    say(error);
}

/// "1 record", "2 records".
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The closing words on a run's records.
pub(crate) fn report_records(records: &Skipped) {
    figure(format_args!("read {}", count(records.read, "record")));
    if let Some(first) = &records.first_bad {
        warn(format_args!("skipped {}; the first: {first}", count(records.bad, "bad record")));
    }
}

/// The closing words on a run's documents.
pub(crate) fn report_documents(tally: &Tally) {
    report_records(&tally.records);
    if tally.too_short > 0 {
        note(format_args!("dropped {} with fewer words than --min-words", count(tally.too_short, "document")));
    }
    if tally.without_text > 0 {
        warn(format_args!("{} had no text, and counted as empty", count(tally.without_text, "record")));
    }
}

fn say(message: impl Display) {
    let mut line = String::new();
    push_printable(&mut line, &format!("{}: {message}\n", name()));
    // With standard error closed there is nobody left to tell.
    let write = || drop(io::stderr().write_all(line.as_bytes()));
    match &*BAR.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(bar) if bar.position() > 0 => bar.suspend(write),
        _ => write(),
    }
}

fn name() -> &'static str {
    NAME.get().map_or("retold", String::as_str)
}

pub(super) fn stop_progress() {
    if let Some(bar) = BAR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        bar.finish_and_clear();
    }
}

fn draw_progress() {
    // Short runs show nothing.
    std::thread::sleep(Duration::from_secs(1));
    let mut shown = None;
    loop {
        std::thread::sleep(Duration::from_millis(100));
        let Some(bar) = &*BAR.lock().unwrap_or_else(PoisonError::into_inner) else { return };
        let Some((stage, done)) = progress::current() else { continue };
        // A stage in the middle of a pipeline leaves the line to its neighbours.
        if stage.total.is_none() && output::stdout_is_pipe() {
            continue;
        }
        if shown.replace(stage) != Some(stage) {
            let gauge =
                if stage.total.is_some() { "{wide_bar} {percent:>3}% {eta:>4}" } else { "{bytes} in {elapsed}" };
            let style = ProgressStyle::with_template(&format!("{}: {} {gauge}", name(), stage.name));
            bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            bar.set_length(stage.total.unwrap_or(0));
            bar.reset();
        }
        bar.set_position(done);
    }
}
