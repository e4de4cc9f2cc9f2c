//! An index that stays open between calls, so that its pages are mapped and checked only once.

use std::path::PathBuf;

use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::error::Result;
use crate::index::OpenIndex;
use crate::job::Context;
use crate::sys::Stream;

#[pyclass(frozen, name = "OpenIndex", module = "retold._native")]
pub(super) struct HeldIndex {
    pub path: PathBuf,
    index: Mutex<OpenIndex>,
}

#[pymethods]
impl HeldIndex {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        Ok(Self { index: Mutex::new(open(&path)?), path })
    }
}

impl HeldIndex {
    /// The index that the file now holds. The file is opened again only if it has been changed or replaced.
    pub fn current(&self) -> Result<OpenIndex> {
        let mut index = self.index.lock();
        if !index.is_current() {
            *index = open(&self.path)?;
        }
        Ok(index.clone())
    }
}

fn open(path: &std::path::Path) -> Result<OpenIndex> {
    // Without a descriptor of its own, the index reads through its mapping from the start, which later calls repay.
    OpenIndex::open(Stream::open(path)?, false, &Context::default())
}
