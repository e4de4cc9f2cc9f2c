//! The steps of a cluster job, for the Spark jobs. This is no stable interface.

use std::ffi::OsString;
use std::path::PathBuf;

use arrow_array::cast::AsArray;
use arrow_array::{BinaryViewArray, StringViewArray};
use arrow_schema::{ArrowError, DataType};
use pyo3::prelude::*;

use super::call::Call;
use super::documents::import_table;
use super::{Flags, with_operand};
use crate::cli::FormatFlags;
use crate::cli::embedded::{self, parse};
use crate::cluster::{self, Inbox, InputPiece, InputRole, InputSummary, JoinJob, Work};
use crate::command::{decontaminate, dedup, query};
use crate::error::{Error, Result};
use crate::job::Context;

/// Checks a command line, and gives its flags with their values.
#[pyfunction]
pub(super) fn given_flags(command: &str, words: Flags) -> PyResult<Vec<(String, Vec<OsString>)>> {
    Ok(match command {
        "query" => embedded::given_flags::<query::Args>(words),
        "dedup" => embedded::given_flags::<dedup::Args>(words),
        _ => embedded::given_flags::<decontaminate::Args>(words),
    }?)
}

/// For each of a folder's files, given by its path within the folder, whether it is data.
#[pyfunction]
pub(super) fn are_data(paths: Vec<PathBuf>) -> PyResult<Vec<bool>> {
    Ok(crate::io::source::are_data(&paths)?)
}

/// It holds only what it was made from, since settings cannot be shared between threads.
#[pyclass(frozen, name = "ClusterJob", module = "retold._native")]
pub(super) struct PyClusterJob {
    command: String,
    flags: Flags,
    pieces: [usize; 3],
    buckets: u32,
    input_summary: Option<Vec<u8>>,
}

#[pymethods]
impl PyClusterJob {
    /// `pieces` counts those of the collection, of the queries and of what is ignored, which come in that order.
    #[new]
    fn new(
        command: String,
        flags: Flags,
        pieces: [usize; 3],
        buckets: u32,
        input_summary: Option<Vec<u8>>,
    ) -> PyResult<Self> {
        let job = Self { command, flags, pieces, buckets, input_summary: None };
        job.open()?;
        Ok(Self { input_summary, ..job })
    }

    /// Takes a table of messages, with their `kind` and `body`, and gives each new one's kind, address and body.
    /// A `piece` is its path, the lines before it, and the folder for its shard.
    fn step(
        &self,
        py: Python,
        name: &str,
        address: u32,
        messages: &Bound<PyAny>,
        piece: Option<(PathBuf, u64, PathBuf)>,
    ) -> PyResult<Vec<(&'static str, u32, Vec<u8>)>> {
        let piece =
            piece.map(|(path, lines_before, out_dir)| InputPiece { number: address, path, lines_before, out_dir });
        let out = self.with_inbox(py, address, messages, |job, inbox, cx| job.step(name, inbox, piece.as_ref(), cx))?;
        Ok(out.0.into_iter().map(|((kind, address), body)| (kind, address, body)).collect())
    }

    fn summarise_input(&self, py: Python, reports: &Bound<PyAny>) -> PyResult<Vec<u8>> {
        self.with_inbox(py, 0, reports, |job, inbox, cx| {
            bincode::serialize(&job.summarise_input(inbox, cx)?).map_err(failed)
        })
    }

    fn conclude(&self, py: Python, outcomes: &Bound<PyAny>, summary: Option<PathBuf>) -> PyResult<()> {
        self.with_inbox(py, 0, outcomes, |job, inbox, cx| {
            let summary = summary.map(|path| FormatFlags::default().sink(Some(&path), &[])).transpose()?;
            job.conclude(inbox, summary, cx)
        })
    }
}

impl PyClusterJob {
    fn open(&self) -> Result<(cluster::ClusterJob, Context)> {
        let (flags, cx) = (self.flags.clone(), Context::default());
        let (work, options, cleaning, cx) = match &*self.command {
            "query" => {
                let (args, _) = parse::<query::Args>(with_operand(flags))?;
                (Work::Join(JoinJob::Pairs(args.settings()?)), args.read.options(args.analysis.min_words), None, cx)
            }
            "dedup" => {
                let (args, _) = parse::<dedup::Args>(flags)?;
                args.settings().scoring()?;
                let work = args.span_settings().map_or(Work::Join(JoinJob::Dedup(args.settings())), Work::Spans);
                (work, args.read_options(), Some(args.cleaning), args.memory.apply(cx)?)
            }
            _ => {
                let (args, _) = parse::<decontaminate::Args>(flags)?;
                (Work::Leaks(args.settings()), args.read.options(0), Some(args.cleaning), cx)
            }
        };
        if options.name_fields.is_some() {
            return Err(crate::Error::usage(
                "the job gives shards back with their own fields; leave out --name-fields",
            ));
        }
        let [annotate, reasons, with_docs] =
            cleaning.map_or([false; 3], |flags| [flags.annotate, flags.dropped.is_some(), flags.with_docs]);
        let roles = [InputRole::Collection, InputRole::Queries, InputRole::Ignored].into_iter().zip(self.pieces);
        let roles = roles.flat_map(|(role, pieces)| std::iter::repeat_n(role, pieces)).collect();
        let input_summary =
            self.input_summary.as_deref().map_or(Ok(InputSummary::default()), bincode::deserialize).map_err(failed)?;
        Ok((
            cluster::ClusterJob {
                work,
                options,
                annotate,
                reasons,
                with_docs,
                buckets: self.buckets,
                roles,
                input_summary,
            },
            cx,
        ))
    }

    fn with_inbox<T: Send>(
        &self,
        py: Python,
        address: u32,
        messages: &Bound<PyAny>,
        work: impl FnOnce(&cluster::ClusterJob, &Inbox, &Context) -> Result<T> + Send,
    ) -> PyResult<T> {
        let columns = |batch: arrow_array::RecordBatch| -> Result<(StringViewArray, BinaryViewArray), ArrowError> {
            let column = |name, kind| arrow_cast::cast(batch.column(batch.schema().index_of(name)?), &kind);
            let (kinds, bodies) = (column("kind", DataType::Utf8View)?, column("body", DataType::BinaryView)?);
            Ok((kinds.as_string_view().clone(), bodies.as_binary_view().clone()))
        };
        let batches: Vec<_> =
            import_table(messages)?.map(|batch| columns(batch?)).collect::<Result<_, _>>().map_err(failed)?;
        let bodies =
            batches.iter().flat_map(|(kinds, bodies)| kinds.iter().flatten().zip(bodies.iter().flatten())).collect();
        let ((job, cx), inbox) = (self.open()?, Inbox { address, bodies });
        Call::new(py, Default::default()).run(cx, move |cx| work(&job, &inbox, cx))
    }
}

fn failed(error: impl ToString) -> Error {
    Error::new(error.to_string())
}
