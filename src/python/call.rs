//! Runs a job beside the interpreter: the calling thread feeds it, and watches for Ctrl-C.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, select, unbounded};
use parking_lot::Mutex;
use pyo3::exceptions::{PyOSError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

use super::documents::{Documents, Items, ItemsReader, Request, import_table};
use crate::analysis::printable_line;
use crate::error::{ErrorKind, Result};
use crate::io::input::{Input, Operand};
use crate::job::{Context, Level};
use crate::record::ReadOptions;

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);
/// The frame of the user's call, above the package's own function.
const USERS_FRAME: u8 = 2;

pyo3::create_exception!(
    retold,
    Error,
    PyValueError,
    "A setting, a document or an index is wrong. The message says which, and why."
);

impl From<crate::Error> for PyErr {
    fn from(error: crate::Error) -> Self {
        // It may quote a document, and a traceback may go to a terminal.
        let message = printable_line(&error.to_string());
        if error.kind() == ErrorKind::Io { PyOSError::new_err(message) } else { Error::new_err(message) }
    }
}

/// The words that start the `retold` program. With `-m`, Python would import from the working folder.
pub(super) fn program(py: Python) -> PyResult<Vec<OsString>> {
    let package: PathBuf = py.import("retold")?.getattr("__file__")?.extract()?;
    let python: Option<OsString> = py.import("sys")?.getattr("executable")?.extract()?;
    Ok(vec![python.unwrap_or_default(), package.with_file_name("__main__.py").into()])
}

pub(super) struct Call<'py> {
    py: Python<'py>,
    /// Only the calling thread iterates: some iterators, such as SQLite's cursors, allow no other.
    iterables: Vec<Items<'py>>,
    requests: (Sender<Request>, Receiver<Request>),
}

impl<'py> Call<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self { py, iterables: Vec::new(), requests: unbounded() }
    }

    pub fn input(&mut self, documents: Documents<'py>, options: &ReadOptions, all_columns: bool) -> PyResult<Input> {
        let input = match documents {
            Documents::Path(path) => Input::paths([path]),
            Documents::Table(name, table) => Input::table(name, import_table(&table)?, all_columns),
            Documents::Items(name, iterator, encode) => {
                let lines = ItemsReader::new(self.iterables.len(), self.requests.0.clone());
                self.iterables.push(Items::new(name.clone(), iterator, encode));
                Input { operands: vec![Operand::Lines(name, Box::new(lines))], options: Default::default() }
            }
        };
        Ok(input.with_options(options.clone()))
    }

    /// The job's warnings become Python's, and its notes go to the logger "retold".
    pub fn run<T: Send>(self, cx: Context, job: impl FnOnce(&Context) -> Result<T> + Send) -> PyResult<T> {
        let (py, messages) = (self.py, Arc::new(Mutex::new(Vec::new())));
        let heard = messages.clone();
        let cx = cx.with_program(program(py)?);
        let cx = cx.with_listener(move |level, message| heard.lock().push((level, printable_line(message))));
        let ((running, ended), cx) = (bounded::<()>(0), &cx);
        let outcome = thread::scope(|scope| {
            let worker = thread::Builder::new().spawn_scoped(scope, move || {
                let _running = running;
                job(cx)
            })?;
            let fed = self.feed_until(&ended, cx);
            let outcome = py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            fed.map(|()| outcome)
        })?;
        for (level, message) in std::mem::take(&mut *messages.lock()) {
            match level {
                Level::Warning => py
                    .import("warnings")?
                    .call_method1("warn", (message, py.get_type::<PyUserWarning>(), USERS_FRAME))?,
                Level::Note => {
                    py.import("logging")?.call_method1("getLogger", ("retold",))?.call_method1("info", (message,))?
                }
                Level::Verbose => continue,
            };
        }
        Ok(outcome?)
    }

    /// After an exception the job is cancelled, and any request of its own fails.
    fn feed_until(mut self, ended: &Receiver<()>, cx: &Context) -> PyResult<()> {
        let requests = &self.requests.1;
        let mut feed = || loop {
            let next = self.py.detach(|| {
                select! {
                    recv(requests) -> request => Some(request.ok()),
                    recv(ended) -> _ => None,
                    default(BETWEEN_SIGNAL_CHECKS) => Some(None),
                }
            });
            let Some(request) = next else { return Ok(()) };
            self.py.check_signals()?;
            if let Some(Request { iterable, reply }) = request {
                // A job that has failed takes no more.
                let _ = reply.send(self.iterables[iterable].next_lines()?);
            }
        };
        feed().inspect_err(|_| cx.cancel())
    }
}
