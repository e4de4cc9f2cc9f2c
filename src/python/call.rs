//! Runs a job beside the interpreter: the calling thread feeds it, and watches for Ctrl-C.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, select, unbounded};
use parking_lot::Mutex;
use pyo3::exceptions::{PyOSError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

use super::documents::{Documents, ItemsReader, IterableItems, Request, import_table};
use crate::analysis::printable_line;
use crate::error::{ErrorKind, Result};
use crate::index::OpenIndex;
use crate::io::input::{Input, Operand};
use crate::job::decontaminate::NamedBenchmark;
use crate::job::{Collection, Context, Level};
use crate::record::ReadOptions;

/// How long the calling thread waits for the job before it lets Python check for Ctrl-C.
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

/// The sources of a call's documents, by the name of the argument or the flag that gave them.
pub(super) type Sources<'py> = HashMap<String, Vec<Documents<'py>>>;

/// A collection whose first operand may be an index that is open already.
pub(super) struct GivenCollection(Option<OpenIndex>, Input);

impl GivenCollection {
    pub fn open(self, cx: &Context) -> Result<Collection> {
        Ok(Collection::open(self.1, cx)?.after(self.0))
    }
}

/// One call from Python, from its arguments to the end of its job.
pub(super) struct Call<'py> {
    py: Python<'py>,
    /// The sources that have not yet been made part of an input.
    sources: Sources<'py>,
    /// Only the calling thread iterates: some iterators, such as SQLite's cursors, allow no other.
    iterables: Vec<IterableItems<'py>>,
    requests: (Sender<Request>, Receiver<Request>),
}

impl<'py> Call<'py> {
    pub fn new(py: Python<'py>, sources: Sources<'py>) -> Self {
        Self { py, sources, iterables: Vec::new(), requests: unbounded() }
    }

    /// The documents of the argument `name`. Without `all_columns`, a table's rows have only their ids and texts.
    pub fn input(&mut self, name: &str, options: ReadOptions, all_columns: bool) -> PyResult<Input> {
        self.inputs(&[name], options, all_columns)
    }

    /// The documents of all those arguments in `names` that the call has, one argument after another.
    pub fn inputs(&mut self, names: &[&str], options: ReadOptions, all_columns: bool) -> PyResult<Input> {
        let sources: Vec<_> = names.iter().filter_map(|&name| self.sources.remove(name)).flatten().collect();
        let operands = sources.into_iter().map(|source| self.operand(source, all_columns)).collect::<PyResult<_>>()?;
        Ok(Input { operands, options })
    }

    /// Puts the documents of the flag `name` into `input`, which the flag's placeholder has made if the flag is given.
    pub fn fill(&mut self, name: &str, input: &mut Option<Input>, all_columns: bool) -> PyResult<()> {
        *input = input.take().map(|placeholder| self.input(name, placeholder.options, all_columns)).transpose()?;
        Ok(())
    }

    /// The collection that is searched, with the documents of `also`.
    pub fn collection(&mut self, options: &ReadOptions, all_columns: bool) -> PyResult<GivenCollection> {
        let mut index = None;
        if let Some([Documents::Index(held)]) = self.sources.get("collection").map(Vec::as_slice) {
            index = Some(held.get().current()?);
            self.sources.remove("collection");
        }
        Ok(GivenCollection(index, self.inputs(&["collection", "docs", "also"], options.clone(), all_columns)?))
    }

    /// None if the collection is to be compared with itself.
    pub fn queries(&mut self, options: &ReadOptions, all_columns: bool) -> PyResult<Option<Input>> {
        self.sources.contains_key("queries").then(|| self.input("queries", options.clone(), all_columns)).transpose()
    }

    /// The benchmarks of `evals`: the paths, and each benchmark in memory with its name.
    pub fn benchmarks(&mut self) -> PyResult<(Vec<PathBuf>, Vec<NamedBenchmark>)> {
        let (mut paths, mut in_memory) = (Vec::new(), Vec::new());
        for source in self.sources.remove("evals").unwrap_or_default() {
            match source {
                Documents::Index(held) => paths.push(held.get().path.clone()),
                Documents::Path(path) => paths.push(path),
                Documents::Table(ref name, _) | Documents::Items(ref name, ..) => {
                    in_memory.push((name.clone(), self.operand(source, true)?));
                }
            }
        }
        Ok((paths, in_memory))
    }

    fn operand(&mut self, source: Documents<'py>, all_columns: bool) -> PyResult<Operand> {
        Ok(match source {
            Documents::Index(held) => Operand::Path(held.get().path.clone()),
            Documents::Path(path) => Operand::Path(path),
            Documents::Table(name, table) => Operand::table(name, import_table(&table)?, all_columns),
            Documents::Items(name, iterator, encode) => {
                let lines = ItemsReader::new(self.iterables.len(), self.requests.0.clone());
                self.iterables.push(IterableItems::new(name.clone(), iterator, encode));
                Operand::Lines(name, Box::new(lines))
            }
        })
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
