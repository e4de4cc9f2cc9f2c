//! Writes a folder with one output for each input file, in that file's format.

#[cfg(feature = "sources")]
mod arrow;
#[cfg(feature = "sources")]
mod categories;
mod lines;
#[cfg(feature = "sources")]
mod metadata;
#[cfg(feature = "sources")]
mod parquet;
#[cfg(feature = "sources")]
mod rows;

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use self::lines::{BlockQueue, LineShard};
use super::output::cannot_write;
use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::io::source::format::{self, FileFormat};
use crate::jsonl::{self, Compression};
use crate::record::{FileLog, InputFile, ReadOptions};
use crate::sys::{self, AtomicFolder, Publication, Stream};

#[derive(Clone, Copy)]
pub(crate) struct ShardSettings {
    #[cfg_attr(not(feature = "sources"), expect(dead_code))]
    pub annotate: bool,
    /// Whether the run may be a retry, and so may find its own files in the folder.
    pub may_repeat: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    JsonLines,
    Parquet,
    Arrow,
    /// It cannot be written, so its documents become JSON lines.
    Other,
}

struct PlannedShard {
    input: InputFile,
    /// Its path within the output folder.
    name: PathBuf,
    format: Format,
    compression: Option<Compression>,
    is_written: bool,
}

/// A document that is to be written.
pub struct Written {
    pub position: u64,
    /// Where its line ends, in the batch.
    pub end: usize,
    /// For a table's row with cuts: each part of its text, before and after them.
    #[cfg_attr(not(feature = "sources"), expect(dead_code))]
    pub cut_parts: Vec<[String; 2]>,
}

enum OpenShard {
    Lines(LineShard),
    #[cfg(feature = "sources")]
    Table(rows::TableShard),
}

pub(crate) struct ShardWriter {
    target: PathBuf,
    folder: AtomicFolder,
    shards: Vec<PlannedShard>,
    by_input: HashMap<String, usize>,
    log: FileLog,
    /// With the position of its first record. Only one is open at a time.
    open: Option<(u64, OpenShard)>,
    blocks: BlockQueue,
    #[cfg(feature = "sources")]
    table_settings: rows::TableSettings,
}

impl ShardWriter {
    /// Makes `options` log the files that are read.
    pub fn new(
        target: &Path,
        inputs: Vec<InputFile>,
        options: &mut ReadOptions,
        settings: ShardSettings,
        cx: &Context,
    ) -> Result<Self> {
        let shards: Vec<_> = inputs.into_iter().map(plan).collect::<Result<_>>()?;
        let mut names = HashSet::new();
        if let Some(second) = shards.iter().find(|shard| !names.insert(&shard.name)) {
            let name = second.name.display();
            return Err(Error::usage(format!(
                "two inputs would both be written to {name}; name a folder that holds both"
            )));
        }
        let on_wait = || cx.note(format_args!("waiting for another run that writes {}", target.display()));
        let folder =
            AtomicFolder::create(target, settings.may_repeat, on_wait).map_err(|error| failed(target, error))?;
        Ok(Self {
            target: target.to_owned(),
            folder,
            by_input: shards.iter().enumerate().map(|(at, shard)| (sys::display_name(&shard.input.path), at)).collect(),
            shards,
            log: options.file_log.insert(FileLog::default()).clone(),
            open: None,
            blocks: BlockQueue::new(cx),
            #[cfg(feature = "sources")]
            table_settings: rows::TableSettings {
                text_fields: options.fields.text.clone(),
                annotate: settings.annotate,
            },
        })
    }

    pub fn write(&mut self, lines: &[u8], documents: Vec<Written>) -> Result<()> {
        let mut start = 0;
        for document in documents {
            let (file, first) = self.log.file_of(document.position).expect("a record is read before it is written");
            if self.open.as_ref().is_none_or(|open| open.0 != first) {
                self.close()?;
                self.open = Some((first, self.create(self.by_input[&file])?));
            }
            let line = &lines[std::mem::replace(&mut start, document.end)..document.end];
            match &mut self.open {
                Some((_, OpenShard::Lines(shard))) => shard.push(line, &mut self.blocks)?,
                #[cfg(feature = "sources")]
                Some((_, OpenShard::Table(shard))) => {
                    shard.keep(document.position - first, line, document.cut_parts)?
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Ends the writing, so that the folder can be published.
    pub fn prepare(mut self, cx: &Context) -> Result<Publication> {
        self.close()?;
        for at in 0..self.shards.len() {
            if !self.shards[at].is_written && self.shards[at].format != Format::Other {
                self.open = Some((0, self.create(at)?));
                self.close()?;
            }
        }
        self.blocks.finish()?;
        #[cfg(feature = "sources")]
        {
            let saved = self.shards.iter().filter(|shard| shard.format == Format::Arrow && shard.input.is_in_folder);
            arrow::copy_dataset_files(saved.map(|shard| &shard.input), &self.folder, self.table_settings.annotate)
                .map_err(|error| failed(&self.target, error))?;
        }
        let converted: Vec<_> =
            self.shards.iter().filter(|shard| shard.is_written && shard.format == Format::Other).collect();
        if let Some(first) = converted.first() {
            let files = count(converted.len() as u64, "file");
            cx.note(format_args!("{files} of other formats became JSON lines, such as {}", first.name.display()));
        }
        let ready = self.folder.finish().map_err(|error| failed(&self.target, error))?;
        Ok(Publication::of(&self.target.display().to_string(), ready))
    }

    fn create(&mut self, at: usize) -> Result<OpenShard> {
        let shard = &mut self.shards[at];
        shard.is_written = true;
        let name = self.target.join(&shard.name).display().to_string();
        let file = self.folder.create_file(&shard.name).map_err(|error| cannot_write(&name, error))?;
        #[cfg(feature = "sources")]
        {
            let (input, settings) = (&shard.input.path, &self.table_settings);
            let copier = match shard.format {
                Format::Parquet => Some(parquet::ParquetCopier::open(input, file.try_clone()?, settings)),
                Format::Arrow => Some(arrow::ArrowCopier::open(input, file.try_clone()?, settings)),
                Format::JsonLines | Format::Other => None,
            };
            if let Some(copier) = copier {
                return rows::TableShard::new(name, copier, settings).map(OpenShard::Table);
            }
        }
        let added = shard.input.partition.members(|_| shard.input.is_json);
        Ok(OpenShard::Lines(LineShard::new(file, name, shard.compression, added)))
    }

    fn close(&mut self) -> Result<()> {
        match self.open.take() {
            Some((_, OpenShard::Lines(mut shard))) => shard.end_block(&mut self.blocks),
            #[cfg(feature = "sources")]
            Some((_, OpenShard::Table(shard))) => shard.finish(),
            None => Ok(()),
        }
    }
}

fn failed(target: &Path, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::DirectoryNotEmpty => {
            Error::usage(format!("{} holds files already; name a new folder", target.display()))
        }
        _ => cannot_write(&target.display().to_string(), error),
    }
}

fn plan(input: InputFile) -> Result<PlannedShard> {
    let (stream, mut name) = (Stream::open(&input.path)?, input.name.clone());
    let compression = Compression::of(stream.head());
    let format = match format::of_signature(stream.head(), format::of_name(&name)) {
        Some(FileFormat::Parquet) => Format::Parquet,
        Some(FileFormat::Arrow) => Format::Arrow,
        _ if input.is_json && !holds_an_array(stream) => Format::JsonLines,
        _ => Format::Other,
    };
    if format == Format::Other {
        let packing = compression.map_or("", Compression::extension);
        if name.extension().is_some_and(|extension| extension == packing) {
            name.set_extension("");
        }
        ["jsonl", packing].into_iter().for_each(|extension| _ = name.add_extension(extension));
    }
    Ok(PlannedShard { input, name, format, compression, is_written: false })
}

fn holds_an_array(stream: Stream) -> bool {
    let mut start = Vec::new();
    if let Ok(content) = jsonl::decoded(stream) {
        // What is wrong with a file is for its reader to say.
        let _ = content.take(64).read_to_end(&mut start);
    }
    start.trim_ascii_start().starts_with(b"[")
}
