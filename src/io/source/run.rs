//! Reads many sources at once, and hands on what they hold in their order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use url::Url;

use super::event::Event;
use super::failures::FailureLog;
use super::format::{self, FileFormat};
use super::list::{self, Source};
use super::read::SourceReader;
use super::{PageLinks, SourceOptions};
use crate::context::Context;
use crate::error::Result;
use crate::parallel::{self, Emit};
use crate::record::{Partition, ReadOptions, RowBatch};

/// The most small text files that one thread reads as one task. A task for each file would cost more than reading it.
const TEXTS_IN_A_TASK: usize = 64;

/// The files and URLs of a run, with folders expanded.
pub(crate) struct SourceList {
    sources: Vec<Source>,
    /// A file of more addresses, which are fetched as they arrive.
    pub urls: Option<PathBuf>,
    /// The number of threads, if any source is a URL.
    pub connections: usize,
    pub options: SourceOptions,
    /// Whether the run has other sources too, so that it is no surprise if these give no document.
    is_part: bool,
}

/// See [`SourceList::split`].
pub(crate) enum Part {
    Taken(PathBuf, Partition),
    Rest(Box<SourceList>),
}

impl SourceList {
    /// Takes out the files for which `take(path, in_folder)` holds, and keeps the order.
    pub fn split(self, take: impl Fn(&Path, bool) -> bool) -> Vec<Part> {
        let mut parts = Vec::new();
        for source in self.sources {
            let taken = source.path().filter(|path| take(path, matches!(source, Source::InFolder { .. })));
            match (taken, parts.last_mut()) {
                (Some(path), _) => parts.push(match &source {
                    Source::InFolder { partition, .. } => Part::Taken(path.to_owned(), partition.clone()),
                    _ => Part::Taken(path.to_owned(), Partition::default()),
                }),
                (None, Some(Part::Rest(list))) => list.sources.push(source),
                (None, _) => parts.push(Part::Rest(Self { sources: vec![source], ..Self::new(&[]) }.into())),
            }
        }
        let is_split = parts.len() > 1;
        for part in &mut parts {
            if let Part::Rest(list) = part {
                list.is_part = is_split;
            }
        }
        parts
    }

    pub fn new(operands: &[PathBuf]) -> Self {
        Self {
            sources: list::expand(operands),
            urls: None,
            connections: 8,
            options: SourceOptions::default(),
            is_part: false,
        }
    }

    /// Every file that is read.
    pub fn files(&self) -> Vec<PathBuf> {
        self.sources.iter().filter_map(Source::path).chain(self.urls.as_deref()).map(Path::to_owned).collect()
    }

    /// The same, each with the fields that its folders give, or else the error of a source that could not be listed.
    pub fn listed(self) -> impl Iterator<Item = Result<(PathBuf, Partition)>> {
        self.sources.into_iter().filter_map(|source| match source {
            Source::Named(path) => Some(Ok((path, Partition::default()))),
            Source::InFolder { path, partition, .. } => Some(Ok((path, partition))),
            Source::Broken(error) => Some(Err(error)),
            Source::Url(..) | Source::Ignored(_) => None,
        })
    }

    /// The bytes to read, if they are known.
    pub fn size(&self) -> Option<u64> {
        let size = |file: &Path| file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
        self.sources.iter().filter_map(Source::path).map(size).sum::<Option<u64>>().filter(|_| !self.fetches())
    }

    fn fetches(&self) -> bool {
        self.urls.is_some() || self.sources.iter().any(|source| matches!(source, Source::Url(..)))
    }

    /// Gives `sink` every row. What cannot be read is named, and fails the run only at its end.
    pub fn read(mut self, options: &ReadOptions, cx: &Context, sink: Emit<RowBatch>) -> Result<()> {
        self.options.follow(options);
        let (mut log, mut file) = (FailureLog::new(options), Arc::<str>::default());
        log.may_be_empty = self.is_part;
        self.for_each(cx, SourceReader::read, |events: Vec<Event>| sink(log.rows(events, None, &mut file, cx)))?;
        log.finish(options.skip_bad, cx)
    }

    /// The same for the links of every page. `base` is the address of a saved one.
    pub fn read_links(self, base: Option<&Url>, skip_bad: bool, cx: &Context, sink: Emit<PageLinks>) -> Result<()> {
        let mut log = FailureLog::default();
        cx.begin("reading", self.size());
        self.for_each(
            cx,
            |reader, sources, emit| {
                sources.iter().try_for_each(|source| {
                    let page = reader.links(source, base).map_err(Event::Failure);
                    emit(page.and_then(|page| page.ok_or_else(|| Event::Skipped(source.name()))))
                })
            },
            |page: Result<PageLinks, Event>| {
                let Ok(page) = page.map_err(|event| log.record(&event, cx)) else { return Ok(()) };
                log.count_read(cx);
                sink(page)
            },
        )?;
        log.finish(skip_bad, cx)
    }

    fn for_each<T: Send>(
        self,
        cx: &Context,
        work: impl Fn(&SourceReader, &[Source], Emit<T>) -> Result<()> + Sync,
        sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let cx = cx.clone().with_threads(if self.fetches() { self.connections } else { cx.threads });
        let listed = self.urls.as_deref().map(list::urls).transpose()?;
        let listed = listed.into_iter().flatten().map(|source| source.map(|source| vec![source]));
        let (reader, tasks) =
            (SourceReader::new(self.options, &cx), tasks(self.sources).into_iter().map(Ok).chain(listed));
        parallel::ordered_from_stream(&cx, tasks, || (), |(), sources, emit| work(&reader, &sources?, emit), sink)
    }
}

/// A task for each source, but plain text is read too quickly to be worth one.
fn tasks(sources: Vec<Source>) -> Vec<Vec<Source>> {
    let (mut tasks, mut has_room) = (Vec::<Vec<Source>>::new(), false);
    for source in sources {
        let is_text =
            matches!(&source, Source::InFolder { path, .. } if format::of_name(path) == Some(FileFormat::Text));
        match tasks.last_mut().filter(|task| is_text && has_room && task.len() < TEXTS_IN_A_TASK) {
            Some(task) => task.push(source),
            None => tasks.push(vec![source]),
        }
        has_room = is_text;
    }
    tasks
}
