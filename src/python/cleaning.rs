//! The functions that clean a dataset. Each runs `dedup` or `decontaminate`, and collects one view of the verdicts.

use parking_lot::Mutex;
use pyo3::prelude::*;

use super::call::{Call, Sources};
use super::{Flags, written_by};
use crate::cli::embedded::parse;
use crate::command::{decontaminate, dedup};
use crate::error::Result;
use crate::io::sink::{Destination, DocumentWriter, PairWriter, Sink, VerdictSink};
use crate::job::decontaminate::decontaminate_with_summary;
use crate::job::dedup::{Earlier, Identity, cut_spans_after};
use crate::job::{self, Context, Output, Verdict};
use crate::sys::Publication;

/// The positions, from 0, of the documents that `command` keeps.
#[pyfunction]
pub(super) fn kept(py: Python, command: &str, flags: Flags, sources: Sources) -> PyResult<Vec<usize>> {
    let kept = Mutex::default();
    clean(Call::new(py, sources), command, flags, KeptDocuments { kept: &kept, with_texts: false })?;
    Ok(kept.into_inner().into_iter().map(|(position, _)| position).collect())
}

/// The JSON lines that `command` writes to the file of `--dropped`.
#[pyfunction]
pub(super) fn reasons(py: Python, command: &str, mut flags: Flags, sources: Sources) -> PyResult<Vec<u8>> {
    flags.push("--dropped=-".into());
    written_by(|output| {
        let (nowhere, reasons) = (Output::writer(std::io::sink()), Some(PairWriter::JsonLines(output)));
        let sink = DocumentWriter { output: Destination::File(nowhere), annotate: false, reasons };
        clean(Call::new(py, sources), command, flags, sink).map(drop)
    })
}

/// For every record, the text that `dedup --spans` leaves of it, or None if the record is dropped or skipped.
#[pyfunction]
pub(super) fn cut_texts(py: Python, flags: Flags, sources: Sources) -> PyResult<Vec<Option<String>>> {
    let kept = Mutex::default();
    let records = clean(Call::new(py, sources), "dedup", flags, KeptDocuments { kept: &kept, with_texts: true })?;
    let mut texts = vec![None; records.unwrap_or(0) as usize];
    kept.into_inner().into_iter().for_each(|(position, text)| texts[position] = text);
    Ok(texts)
}

/// Runs `command` into `sink`. With `--spans`, it returns the number of records that were read.
fn clean(mut call: Call, command: &str, flags: Flags, sink: impl VerdictSink + Send) -> PyResult<Option<u64>> {
    if command == "decontaminate" {
        let (args, common) = parse::<decontaminate::Args>(flags)?;
        let (mut settings, input) = (args.settings(), call.input("docs", args.read.options(0), sink.needs_reasons())?);
        let in_memory;
        (settings.evals, in_memory) = call.benchmarks()?;
        let job = |cx: &Context| decontaminate_with_summary(&settings, in_memory, input, sink, None, cx);
        return call.run(common.context(), job).map(|()| None);
    }
    let (args, common) = parse::<dedup::Args>(flags)?;
    let (mut settings, cx) = (args.settings(), args.memory.apply(common.context())?);
    let all_columns =
        settings.with_docs || settings.keep_by.is_some() || matches!(settings.identity, Some(Identity::Fields(_)));
    let input = call.input("docs", args.read_options(), all_columns)?;
    call.fill("against", &mut settings.against, all_columns)?;
    call.fill("ignore", &mut settings.ignore, false)?;
    let spans = args.span_settings();
    call.run(cx, |cx| match spans {
        None => job::dedup(settings, input, sink, cx).map(|()| None),
        Some(settings) => {
            let outcome = cut_spans_after(settings, Earlier::Runs(&[]), input, sink, cx)?;
            outcome.report(false, cx);
            Ok(Some(outcome.read))
        }
    })
}

/// A kept document's position from 0, and its text if texts are wanted.
type KeptRecord = (usize, Option<String>);

/// A sink that collects the kept documents in input order.
struct KeptDocuments<'a> {
    kept: &'a Mutex<Vec<KeptRecord>>,
    with_texts: bool,
}

impl Sink for KeptDocuments<'_> {
    type Batch = Vec<KeptRecord>;

    fn write(&self, batch: Self::Batch) -> Result<()> {
        self.kept.lock().extend(batch);
        Ok(())
    }

    fn prepare(self, _: &[&str], _: &Context) -> Result<Publication> {
        Ok(Publication::default())
    }
}

impl VerdictSink for KeptDocuments<'_> {
    fn push(&self, verdict: &Verdict, batch: &mut Self::Batch) -> Result<()> {
        if !verdict.is_duplicate {
            let text = self.with_texts.then(|| verdict.document().map(|document| document.text().into_owned()));
            batch.push((verdict.position as usize - 1, text.transpose()?));
        }
        Ok(())
    }

    fn needs_reasons(&self) -> bool {
        false
    }

    fn needs_documents(&self) -> bool {
        self.with_texts
    }
}
