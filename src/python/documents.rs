//! The forms in which Python gives documents: a path, an open index, an Arrow stream, or items that become JSON lines.

use std::io::{self, Cursor, Read};
use std::path::PathBuf;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use crossbeam_channel::{Receiver, Sender, bounded};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyFloat, PyInt, PyIterator, PyMapping, PyString};

use super::index::HeldIndex;
use crate::jsonl::{ObjectWriter, Value};

/// The bytes of JSON lines that the calling thread takes from a Python iterable before it hands them to the job.
const BYTES_IN_A_REPLY: usize = 1 << 19;

/// As `_input.py` makes them, with the name that messages use.
#[derive(FromPyObject)]
pub(super) enum Documents<'py> {
    /// With the function that writes any value as JSON.
    Items(String, Bound<'py, PyIterator>, Bound<'py, PyAny>),
    Table(String, Bound<'py, PyAny>),
    Index(Bound<'py, HeldIndex>),
    Path(PathBuf),
}

pub(super) fn import_table(table: &Bound<PyAny>) -> PyResult<RecordBatchStreamReader> {
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: a capsule of this name holds an `ArrowArrayStream`. It is moved out, and marked as released there.
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
    reader.map_err(|error| PyValueError::new_err(format!("this Arrow stream cannot be read as a table: {error}")))
}

/// The calling thread's end of an iterable.
pub(super) struct IterableItems<'py> {
    name: String,
    iterator: std::iter::Fuse<std::iter::Enumerate<Bound<'py, PyIterator>>>,
    encode: Bound<'py, PyAny>,
}

impl<'py> IterableItems<'py> {
    pub fn new(name: String, iterator: Bound<'py, PyIterator>, encode: Bound<'py, PyAny>) -> Self {
        Self { name, iterator: iterator.enumerate().fuse(), encode }
    }

    /// Empty at the end.
    pub fn next_lines(&mut self) -> PyResult<Vec<u8>> {
        let mut lines = Vec::with_capacity(2 * BYTES_IN_A_REPLY);
        while lines.len() < BYTES_IN_A_REPLY
            && let Some((at, item)) = self.iterator.next()
        {
            let (item, mut object) = (item?, ObjectWriter::new(&mut lines));
            if item.is_instance_of::<PyString>() || is_missing(&item) {
                self.write_field("text", &item, &mut object)?;
            } else if let Ok(fields) = item.cast::<PyMapping>() {
                for field in fields.items()? {
                    let (name, value): (Bound<PyAny>, Bound<PyAny>) = field.extract()?;
                    self.write_field(&name.str()?.to_string_lossy(), &value, &mut object)?;
                }
            } else {
                let (name, kind) = (&self.name, item.get_type().name()?);
                return Err(PyTypeError::new_err(format!("{name}[{at}] is of type {kind}, not a string or a dict")));
            }
            object.end_line();
        }
        Ok(lines)
    }

    fn write_field(&self, name: &str, value: &Bound<PyAny>, object: &mut ObjectWriter) -> PyResult<()> {
        if let Some(text) = value.cast::<PyString>().ok().and_then(|text| text.to_str().ok()) {
            object.value(name, Value::Text(text));
        } else if is_missing(value) {
            object.value(name, Value::NULL);
        } else if let Some(number) = value.cast_exact::<PyInt>().ok().and_then(|number| number.extract().ok()) {
            object.value(name, Value::Integer(number));
        } else {
            object.value(name, Value::Json(self.encode.call1((value,))?.extract()?));
        }
        Ok(())
    }
}

/// Whether `value` is None, or the NaN or `NA` that pandas has for a missing value.
fn is_missing(value: &Bound<PyAny>) -> bool {
    value.is_none()
        || value.cast::<PyFloat>().is_ok_and(|number| number.value().is_nan())
        || value.get_type().name().is_ok_and(|name| name == "NAType")
}

/// Asks the calling thread for [`IterableItems::next_lines`].
pub(super) struct Request {
    pub iterable: usize,
    pub reply: Sender<Vec<u8>>,
}

/// The job's end of an iterable.
pub(super) struct ItemsReader {
    iterable: usize,
    requests: Sender<Request>,
    lines: Cursor<Vec<u8>>,
    /// The reply to the request for more lines that has been sent ahead, so that Python iterates while the job works.
    next: Option<Receiver<Vec<u8>>>,
}

impl ItemsReader {
    pub fn new(iterable: usize, requests: Sender<Request>) -> Self {
        Self { iterable, requests, lines: Cursor::default(), next: None }
    }

    /// If nobody is there to answer, receiving fails.
    fn ask(&self) -> Receiver<Vec<u8>> {
        let (reply, answer) = bounded(1);
        let _ = self.requests.send(Request { iterable: self.iterable, reply });
        answer
    }
}

impl Read for ItemsReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.lines.position() == self.lines.get_ref().len() as u64 {
            let answer = self.next.take().unwrap_or_else(|| self.ask());
            self.lines = Cursor::new(answer.recv().map_err(|_| io::Error::other("the iteration was interrupted"))?);
            self.next = Some(self.ask());
        }
        self.lines.read(buffer)
    }
}
