//! The native half of the Python package. Each function takes a command's flags and the sources of its documents, and
//! runs that command's job.

mod call;
mod cleaning;
mod cluster;
mod documents;
mod index;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

use self::call::{Call, Error, Sources};
use crate::cli::embedded::parse;
use crate::command;
use crate::io::sink::PairWriter::JsonLines;
use crate::job::{self, Input, Output};

type Flags = Vec<OsString>;

/// For the commands that need an operand, which the caller's documents stand for.
fn with_operand(flags: Flags) -> impl Iterator<Item = OsString> {
    flags.into_iter().chain(["-".into()])
}

/// The bytes that `job` writes to its output.
fn written_by(job: impl FnOnce(Output) -> PyResult<()>) -> PyResult<Vec<u8>> {
    let mut bytes = Vec::new();
    job(Output::writer(&mut bytes))?;
    Ok(bytes)
}

#[pyfunction]
fn search(py: Python, flags: Flags, sources: Sources) -> PyResult<Vec<u8>> {
    let (args, common) = parse::<command::query::Args>(with_operand(flags))?;
    let (mut settings, mut call) = (args.settings()?, Call::new(py, sources));
    let (options, all_columns) = (args.read.options(args.analysis.min_words), settings.flag_with_documents().is_some());
    call.fill("ignore", &mut settings.ignore, false)?;
    let (collection, queries) = (call.collection(&options, all_columns)?, call.queries(&options, all_columns)?);
    written_by(|output| {
        call.run(args.memory.apply(common.context())?, |cx| {
            job::search_in(settings, collection.open(cx)?, queries, JsonLines(output), cx)
        })
    })
}

#[pyfunction]
fn passages(py: Python, flags: Flags, sources: Sources) -> PyResult<Vec<u8>> {
    let (args, common) = parse::<command::passages::Args>(with_operand(flags))?;
    let (mut settings, options, mut call) = (args.settings(&common)?, args.read.options(0), Call::new(py, sources));
    let all_columns = settings.conditions.flag_with_documents(settings.with_docs).is_some();
    call.fill("ignore", &mut settings.reuse.ignore, false)?;
    let (collection, queries) = (call.collection(&options, all_columns)?, call.queries(&options, all_columns)?);
    written_by(|output| {
        call.run(args.memory.apply(common.context())?, |cx| {
            job::passages_in(settings, collection.open(cx)?, queries, JsonLines(output), cx)
        })
    })
}

#[pyfunction]
fn reprints(py: Python, flags: Flags, sources: Sources) -> PyResult<Vec<u8>> {
    let (args, common) = parse::<command::reprints::Args>(flags)?;
    let (mut settings, mut call) = (args.settings(), Call::new(py, sources));
    call.fill("ignore", &mut settings.reuse.ignore, false)?;
    let input = call.input("docs", args.read.options(0), true)?;
    written_by(|output| call.run(args.memory.apply(common.context())?, |cx| job::reprints(settings, input, output, cx)))
}

#[pyfunction]
fn phrases(py: Python, flags: Flags, sources: Sources, wanted: Vec<String>) -> PyResult<Vec<u8>> {
    // The second operand stands for the phrases.
    let (args, common) = parse::<command::phrases::Args>(with_operand(flags).chain(["-".into()]))?;
    let (settings, mut call) = (args.settings(), Call::new(py, sources));
    let collection = call.collection(&args.read.options(0), false)?;
    written_by(|output| {
        call.run(args.memory.apply(common.context())?, |cx| {
            job::phrases_in(settings, collection.open(cx)?, &wanted, output, cx)
        })
    })
}

#[pyfunction]
fn align(py: Python, flags: Flags, sources: Sources, a: String, b: String) -> PyResult<Vec<u8>> {
    let (args, common) = parse::<command::align::Args>(flags)?;
    let (mut settings, mut call) = (args.settings(), Call::new(py, sources));
    call.fill("ignore", &mut settings.ignore, false)?;
    let texts = Input::texts([("a", a), ("b", b)]);
    written_by(|output| call.run(common.context(), |cx| job::align(settings, texts, JsonLines(output), cx)))
}

#[pyfunction]
fn report(py: Python, flags: Flags, sources: Sources) -> PyResult<Vec<u8>> {
    let (args, common) = parse::<command::render_diff::Args>(flags)?;
    let (mut settings, mut call) = (args.settings(&common), Call::new(py, sources));
    call.fill("ignore", &mut settings.alignment.ignore, false)?;
    let pairs = call.input("pairs", args.read.options(0), true)?;
    written_by(|output| call.run(common.context(), |cx| job::report(settings, pairs, output, cx)))
}

#[pyfunction]
fn build(py: Python, flags: Flags, sources: Sources, path: PathBuf) -> PyResult<()> {
    let (args, common) = parse::<command::index_build::Args>(flags)?;
    let (settings, mut call) = (args.settings(), Call::new(py, sources));
    let input = call.inputs(&["collection", "docs"], args.read.options(args.analysis.min_words), !settings.no_docs)?;
    call.run(args.memory.apply(common.context())?, |cx| job::build(settings, input, Output::index_file(path)?, cx))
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
    use super::cleaning::{cut_texts, kept, reasons};
    #[pymodule_export]
    use super::cluster::{PyClusterJob, are_data, given_flags};
    #[pymodule_export]
    use super::{Error, align, build, index::HeldIndex, main, passages, phrases, report, reprints, search};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
