//! Everything that goes to standard error: messages, and the progress bar.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::{CommonFlags, output};
use crate::analysis::printable_line;
use crate::context::{Context, Level};

#[derive(Clone)]
pub(super) struct Console {
    pub command: String,
    /// The progress bar, until the run ends.
    bar: Arc<Mutex<Option<ProgressBar>>>,
}

impl Console {
    pub fn new(command: &str) -> Self {
        Self { command: command.to_owned(), bar: Arc::default() }
    }

    /// Shows the messages and the progress of `cx`, as far as the flags want them.
    pub fn attach(&self, cx: Context, flags: &CommonFlags) -> Context {
        let (console, quiet, verbose) = (self.clone(), flags.quiet, flags.verbose);
        let cx = cx.with_listener(move |level, message| match level {
            Level::Warning => console.say(&format!("warning: {message}")),
            Level::Note if !quiet => console.say(message),
            Level::Verbose if verbose => console.say(message),
            _ => {}
        });
        let data_on_screen = flags.output.is_none() && io::stdout().is_terminal();
        if !quiet && io::stderr().is_terminal() && !data_on_screen {
            *self.bar.lock() = Some(ProgressBar::no_length());
            let (console, cx) = (self.clone(), cx.clone());
            let _ = std::thread::Builder::new().spawn(move || console.draw_progress(&cx));
        }
        cx
    }

    pub fn say(&self, message: &str) {
        self.write(&printable_line(message));
    }

    /// For clap's messages. Later lines are indented, so that none can pass for another message.
    pub fn say_lines(&self, message: &str) {
        let lines: Vec<_> = message.lines().filter(|line| !line.is_empty()).map(printable_line).collect();
        self.write(&lines.join("\n  "));
    }

    fn write(&self, printable: &str) {
        let text = format!("{}: {printable}\n", self.command);
        // With standard error closed there is nobody left to tell.
        let write = || drop(io::stderr().write_all(text.as_bytes()));
        match &*self.bar.lock() {
            Some(bar) if bar.position() > 0 => bar.suspend(write),
            _ => write(),
        }
    }

    pub fn stop_progress(&self) {
        if let Some(bar) = self.bar.lock().take() {
            bar.finish_and_clear();
        }
    }

    fn draw_progress(&self, cx: &Context) {
        // Short runs show nothing.
        std::thread::sleep(Duration::from_secs(1));
        let mut shown = None;
        loop {
            std::thread::sleep(Duration::from_millis(100));
            let Some(bar) = &*self.bar.lock() else { return };
            // A stage in the middle of a pipeline leaves the line to its neighbours.
            let Some(now) = cx.progress().filter(|now| now.total.is_some() || !output::stdout_is_pipe()) else {
                continue;
            };
            if shown.replace((now.stage, now.total)) != Some((now.stage, now.total)) {
                let gauge =
                    if now.total.is_some() { "{wide_bar} {percent:>3}% {eta:>4}" } else { "{bytes} in {elapsed}" };
                let style = ProgressStyle::with_template(&format!("{}: {} {gauge}", self.command, now.stage));
                bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
                bar.set_length(now.total.unwrap_or(0));
                bar.reset();
            }
            bar.set_position(now.done);
        }
    }
}
