//! The one reader: from operands of any format to records, and from those to documents or pairs.

mod chunks;
mod documents;
mod earlier_query;
#[cfg(feature = "sources")]
mod operands;
mod pairs;
mod records;
mod tally;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use pairs::PairOrQuery;
pub(crate) use records::{Outbox, RecordReader};
pub(crate) use tally::Tally;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::io::source;
use crate::record::{InputFile, Partition, ReadOptions, Row, RowBatch};
use crate::sys::{self, Stream};

/// Where a job's documents or pairs come from. Nothing is read until the job runs.
pub struct Input {
    pub(crate) operands: Vec<Operand>,
    pub(crate) options: ReadOptions,
}

pub(crate) enum Operand {
    /// Opened when its turn comes, since a run may name more files than it can have open.
    Path(PathBuf),
    /// JSON lines below folders that give them more fields.
    #[cfg_attr(not(feature = "sources"), expect(dead_code))]
    InPartition(PathBuf, Partition),
    /// Opened already, because something had to look into it first.
    Open(Stream),
    /// JSON lines in plain UTF-8 that are in no file, and what messages call them.
    #[cfg_attr(not(any(test, fuzzing, feature = "python")), expect(dead_code))]
    Lines(String, Box<dyn std::io::Read + Send>),
    Rows(RowSource),
}

/// Anything that is not JSON lines.
pub(crate) struct RowSource {
    /// The bytes that it will read, if they are known.
    size: Option<u64>,
    /// Runs on a thread of its own.
    produce: Box<Producer>,
}

type Producer = dyn FnOnce(&ReadOptions, &Context, RowSink) -> Result<()> + Send;
type RowSink<'a> = crate::parallel::Emit<'a, RowBatch>;

impl Input {
    /// Files and folders, read one after another as the commands read them. `-` is standard input.
    pub fn paths(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            operands: paths.into_iter().map(|path| Operand::Path(path.into())).collect(),
            options: Default::default(),
        }
    }

    /// Documents as `(id, text)`. A job that reads pairs takes two of them for one pair.
    pub fn texts<I, T>(texts: impl IntoIterator<Item = (I, T), IntoIter: Send + 'static>) -> Self
    where
        I: Into<String>,
        T: Into<String>,
    {
        let mut rows = texts.into_iter().map(|(id, text)| Row::new(id, text));
        let file = Arc::<str>::from("the texts");
        Self::rows(None, move |_, _, sink| {
            loop {
                let (mut batch, mut bytes) = (RowBatch::default(), 0);
                while bytes < RowBatch::BYTES {
                    let Some(row) = rows.next() else { return sink(batch) };
                    bytes += size_of::<Row>() + row.bytes();
                    batch.rows.push((file.clone(), Some(row)));
                }
                sink(batch)?;
            }
        })
    }

    /// Names the fields, or dotted paths, that hold a record's id and its text.
    pub fn with_fields(mut self, id: &str, text: &str) -> Self {
        self.options.fields = crate::record::Fields { id: id.into(), text: text.into() }.into();
        self
    }

    /// Goes on past records that cannot be read, and counts them in a warning.
    pub fn skip_bad(mut self) -> Self {
        self.options.skip_bad = true;
        self
    }

    pub(crate) fn with_options(self, options: ReadOptions) -> Self {
        Self { options, ..self }
    }

    /// Files or URLs, each as one document with its name for an id.
    pub(crate) fn whole_files(names: Vec<String>) -> Self {
        Self::rows(None, |options, cx, sink| {
            names.into_iter().try_for_each(|file| {
                let row = source::operand_document(&file, options.max_record, cx)?;
                sink(RowBatch { rows: vec![(file.into(), Some(row))], texts: None })
            })
        })
    }

    /// Everything that `ingest` reads.
    #[cfg(feature = "sources")]
    pub(crate) fn sources(sources: source::SourceList) -> Self {
        Self { operands: vec![Operand::Rows(RowSource::of(sources))], options: Default::default() }
    }

    fn rows(
        size: Option<u64>,
        produce: impl FnOnce(&ReadOptions, &Context, RowSink) -> Result<()> + Send + 'static,
    ) -> Self {
        Self {
            operands: vec![Operand::Rows(RowSource { size, produce: Box::new(produce) })],
            options: Default::default(),
        }
    }

    /// Makes the files and folders that are not JSON lines readable too.
    pub(crate) fn in_any_format(self) -> Self {
        #[cfg(feature = "sources")]
        return Self { operands: operands::in_any_format(self.operands), ..self };
        #[cfg(not(feature = "sources"))]
        self
    }

    /// Opens documents in any format.
    pub(crate) fn open(self, cx: &Context) -> Result<RecordReader> {
        self.in_any_format().open_as_given(cx)
    }

    /// The same for documents whose positions follow those of `before` other records.
    pub(crate) fn open_after(self, before: u64, cx: &Context) -> Result<RecordReader> {
        RecordReader::new(self.in_any_format(), before, cx)
    }

    /// Opens every file as JSON lines.
    pub(crate) fn open_as_given(self, cx: &Context) -> Result<RecordReader> {
        let before = self.options.piece.map_or(0, |piece| piece.records_before);
        RecordReader::new(self, before, cx)
    }
}

#[cfg(feature = "sources")]
impl RowSource {
    fn of(sources: source::SourceList) -> Self {
        Self { size: sources.size(), produce: Box::new(|options, cx, sink| sources.read(options, cx, sink)) }
    }
}

/// The files that `operand` stands for, in the order in which they are read. An `Err` is one that cannot be listed.
pub(crate) fn files_in(operand: &Path) -> impl Iterator<Item = Result<InputFile>> {
    #[cfg(feature = "sources")]
    let (files, is_json) = (source::SourceList::new(&[operand.to_owned()]).listed(), source::is_json_lines);
    #[cfg(not(feature = "sources"))]
    let (files, is_json) =
        (std::iter::once(Result::<_>::Ok((operand.to_owned(), Partition::default()))), |_: &Path, _| true);
    files.map(move |file| {
        let (path, partition) = file?;
        let is_in_folder = path != operand;
        let name = path.strip_prefix(operand).ok().filter(|_| is_in_folder).or(path.file_name().map(Path::new));
        let (name, is_json) = (name.unwrap_or(&path).to_owned(), is_json(&path, is_in_folder));
        Ok(InputFile { path, name, is_in_folder, is_json, partition })
    })
}

impl Operand {
    /// A table in memory, whose texts stay where they are. Without `all_columns` a row has only its id and its text.
    #[cfg(feature = "python")]
    pub fn table(name: String, table: impl arrow_array::RecordBatchReader + Send + 'static, all_columns: bool) -> Self {
        let produce: Box<Producer> =
            Box::new(move |options, cx, sink| source::read_arrow(&name, table, all_columns, options, cx, sink));
        Self::Rows(RowSource { size: None, produce })
    }

    pub fn name(&self) -> String {
        match self {
            Self::Path(path) | Self::InPartition(path, _) => sys::display_name(path),
            Self::Open(stream) => stream.name.clone(),
            Self::Lines(name, _) => name.clone(),
            Self::Rows(_) => "the collection".into(),
        }
    }

    /// Unknown for a pipe or the like.
    fn size(&self) -> Result<Option<u64>> {
        Ok(match self {
            Self::Path(path) | Self::InPartition(path, _) => {
                let found = sys::metadata(path).map_err(|error| Error::io(self.name(), error))?;
                found.is_file().then_some(found.len())
            }
            Self::Open(stream) => stream.regular_file().map(|(_, len)| len),
            Self::Lines(..) => None,
            Self::Rows(source) => source.size,
        })
    }
}
