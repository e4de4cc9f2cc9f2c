//! The native half of the Python package. Each function takes a command's flags, and runs that command's job.

mod call;
mod cluster;
mod documents;

use std::ffi::OsString;
use std::path::PathBuf;

use parking_lot::Mutex;
use pyo3::prelude::*;

use self::call::{Call, Error};
use self::documents::Documents;
use crate::cli::embedded::parse;
use crate::command;
use crate::error::Result;
use crate::io::sink::{PairWriter, Sink, VerdictSink};
use crate::job::{self, Context, Input, Output, Verdict};
use crate::sys::Publication;

type Flags = Vec<OsString>;

/// For the commands that need an operand, which the caller's documents stand for.
fn with_operand(flags: Flags) -> impl Iterator<Item = OsString> {
    flags.into_iter().chain(["-".into()])
}

fn json_lines(job: impl FnOnce(PairWriter) -> Result<()>) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    job(PairWriter::JsonLines(Output::writer(&mut lines)))?;
    Ok(lines)
}

#[pyfunction]
fn search(py: Python, flags: Flags, collection: Documents, queries: Option<Documents>) -> PyResult<Vec<u8>> {
    let (args, common) = parse::<command::query::Args>(with_operand(flags))?;
    let (settings, mut call) = (args.settings()?, Call::new(py));
    let options = args.read.options(args.analysis.min_words);
    let all_columns = settings.flag_with_documents().is_some();
    let mut input = |documents| call.input(documents, &options, all_columns);
    let (collection, queries) = (input(collection)?, queries.map(input).transpose()?);
    call.run(args.memory.apply(common.context())?, |cx| {
        json_lines(|sink| job::search(settings, collection, queries, sink, cx))
    })
}

#[pyfunction]
fn passages(py: Python, flags: Flags, collection: Documents, queries: Option<Documents>) -> PyResult<Vec<u8>> {
    let (args, common) = parse::<command::passages::Args>(with_operand(flags))?;
    let (settings, options, mut call) = (args.settings(&common)?, args.read.options(0), Call::new(py));
    let all_columns = settings.conditions.flag_with_documents(settings.with_docs).is_some();
    let mut input = |documents| call.input(documents, &options, all_columns);
    let (collection, queries) = (input(collection)?, queries.map(input).transpose()?);
    call.run(args.memory.apply(common.context())?, |cx| {
        json_lines(|sink| job::passages(settings, collection, queries, sink, cx))
    })
}

#[pyfunction]
fn align(py: Python, flags: Flags, a: String, b: String) -> PyResult<Vec<u8>> {
    let (args, common) = parse::<command::align::Args>(flags)?;
    let (settings, texts) = (args.settings(), Input::texts([("a", a), ("b", b)]));
    Call::new(py).run(common.context(), |cx| json_lines(|sink| job::align(settings, texts, sink, cx)))
}

#[pyfunction]
fn dedup(py: Python, flags: Flags, docs: Documents) -> PyResult<Vec<u64>> {
    let (args, common) = parse::<command::dedup::Args>(flags)?;
    let (settings, mut call) = (args.settings(), Call::new(py));
    let all_columns = settings.keep_by.is_some() || matches!(settings.identity, Some(job::dedup::Identity::Fields(_)));
    let (input, kept) = (call.input(docs, &args.read_options(), all_columns)?, Mutex::default());
    call.run(args.memory.apply(common.context())?, |cx| job::dedup(settings, input, KeptPositions(&kept), cx))?;
    Ok(kept.into_inner())
}

/// They count from 0.
struct KeptPositions<'a>(&'a Mutex<Vec<u64>>);

impl Sink for KeptPositions<'_> {
    type Batch = Vec<u64>;

    fn write(&self, batch: Vec<u64>) -> Result<()> {
        self.0.lock().extend(batch);
        Ok(())
    }

    fn prepare(self, _: &[&str], _: &Context) -> Result<Publication> {
        Ok(Publication::default())
    }
}

impl VerdictSink for KeptPositions<'_> {
    fn push(&self, verdict: &Verdict, batch: &mut Vec<u64>) -> Result<()> {
        batch.extend((!verdict.is_duplicate).then_some(verdict.position - 1));
        Ok(())
    }

    fn needs_reasons(&self) -> bool {
        false
    }

    fn needs_documents(&self) -> bool {
        false
    }
}

#[pyfunction]
fn build(py: Python, flags: Flags, docs: Documents, path: PathBuf) -> PyResult<()> {
    let (args, common) = parse::<command::index_build::Args>(flags)?;
    let (settings, mut call) = (args.settings(), Call::new(py));
    let input = call.input(docs, &args.read.options(args.analysis.min_words), !settings.no_docs)?;
    call.run(args.memory.apply(common.context())?, |cx| job::build(settings, input, Output::index_file(path)?, cx))
}

#[pyfunction]
fn check_index(path: PathBuf) -> PyResult<()> {
    Ok(crate::Index::open(path).map(drop)?)
}

/// The `retold` program. It takes over the process: signals, panics and standard output.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
    let itself = call::program(py)?;
    Ok(py.detach(|| command::run(arguments, itself)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        Error, align, build, check_index, cluster::ClusterJob, cluster::are_data, cluster::given_flags, dedup, main,
        passages, search,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
