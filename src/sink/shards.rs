//! Writes a folder with one output for each input file, in that file's format.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Output;
use super::output::cannot_write;
#[cfg(feature = "sources")]
use super::parquet_shard::ParquetShard;
use crate::context::{Context, count};
use crate::error::{Error, Result};
use crate::jsonl;
use crate::record::{FileLog, ReadOptions};
use crate::sys::{self, AtomicFolder, Stream};

/// An input file.
pub(crate) struct Shard {
    pub path: PathBuf,
    /// Its path within its operand.
    pub name: PathBuf,
    pub is_json: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    JsonLines,
    Parquet,
    /// It cannot be written, so its documents become JSON lines.
    Other,
}

struct PlannedShard {
    input: PathBuf,
    name: PathBuf,
    format: Format,
    /// The extension that stands for its compression.
    compression: &'static str,
    is_written: bool,
}

/// A document that is to be written.
pub struct Written {
    pub position: u64,
    /// Where its line ends, in the batch.
    pub end: usize,
    #[cfg_attr(not(feature = "sources"), expect(dead_code))]
    pub is_cut: bool,
}

enum OpenShard {
    Lines(Output<'static>),
    #[cfg(feature = "sources")]
    Parquet(Box<ParquetShard>),
}

pub(crate) struct ShardWriter {
    target: PathBuf,
    folder: AtomicFolder,
    shards: Vec<PlannedShard>,
    by_input: HashMap<String, usize>,
    log: FileLog,
    /// With the position of its first record. Only one is open at a time.
    open: Option<(u64, OpenShard)>,
    #[cfg_attr(not(feature = "sources"), expect(dead_code))]
    parquet: (Option<String>, bool),
}

impl ShardWriter {
    /// Makes `options` log the files that are read.
    pub fn new(target: &Path, shards: Vec<Shard>, options: &mut ReadOptions, annotate: bool) -> Result<Self> {
        let shards: Vec<_> = shards.into_iter().map(plan).collect::<Result<_>>()?;
        let mut names = HashSet::new();
        if let Some(second) = shards.iter().find(|shard| !names.insert(&shard.name)) {
            let name = second.name.display();
            return Err(Error::usage(format!(
                "two inputs would both be written to {name}; name a folder that holds both"
            )));
        }
        let folder = AtomicFolder::create(target).map_err(|error| match error.kind() {
            io::ErrorKind::DirectoryNotEmpty => {
                Error::usage(format!("{} holds files already; name a new folder", target.display()))
            }
            _ => cannot_write(&target.display().to_string(), error),
        })?;
        Ok(Self {
            target: target.to_owned(),
            folder,
            by_input: shards.iter().enumerate().map(|(at, shard)| (sys::display_name(&shard.input), at)).collect(),
            shards,
            log: options.file_log.insert(FileLog::default()).clone(),
            open: None,
            parquet: (options.fields.text.clone(), annotate),
        })
    }

    pub fn write(&mut self, lines: &[u8], documents: &[Written]) -> Result<()> {
        let mut start = 0;
        for document in documents {
            let (file, first) = self.log.file_of(document.position).expect("a record is read before it is written");
            if self.open.as_ref().is_none_or(|open| open.0 != first) {
                self.close()?;
                self.open = Some((first, self.create(self.by_input[&file])?));
            }
            let line = &lines[std::mem::replace(&mut start, document.end)..document.end];
            match &mut self.open {
                Some((_, OpenShard::Lines(output))) => output.write(line)?,
                #[cfg(feature = "sources")]
                Some((_, OpenShard::Parquet(shard))) => shard.keep(document.position - first, line, document.is_cut)?,
                None => {}
            }
        }
        Ok(())
    }

    pub fn finish(mut self, cx: &Context) -> Result<()> {
        self.close()?;
        for at in 0..self.shards.len() {
            if !self.shards[at].is_written && self.shards[at].format != Format::Other {
                self.open = Some((0, self.create(at)?));
                self.close()?;
            }
        }
        let converted: Vec<_> =
            self.shards.iter().filter(|shard| shard.is_written && shard.format == Format::Other).collect();
        if let Some(first) = converted.first() {
            let files = count(converted.len() as u64, "file");
            cx.note(format_args!("{files} of other formats became JSON lines, such as {}", first.name.display()));
        }
        self.folder.publish().map_err(|error| cannot_write(&self.target.display().to_string(), error))
    }

    fn create(&mut self, at: usize) -> Result<OpenShard> {
        let shard = &mut self.shards[at];
        shard.is_written = true;
        let name = self.target.join(&shard.name).display().to_string();
        let file = self.folder.create_file(&shard.name).map_err(|error| cannot_write(&name, error))?;
        #[cfg(feature = "sources")]
        if shard.format == Format::Parquet {
            let (text_field, annotate) = &self.parquet;
            return Ok(OpenShard::Parquet(
                ParquetShard::new(&shard.input, file, name, text_field.as_deref(), *annotate)?.into(),
            ));
        }
        Output::encoded(&name, file, shard.compression).map(OpenShard::Lines)
    }

    fn close(&mut self) -> Result<()> {
        match self.open.take() {
            Some((_, OpenShard::Lines(output))) => output.finish(),
            #[cfg(feature = "sources")]
            Some((_, OpenShard::Parquet(shard))) => shard.finish(),
            None => Ok(()),
        }
    }
}

fn plan(Shard { path, mut name, is_json }: Shard) -> Result<PlannedShard> {
    let stream = Stream::open(&path)?;
    let is_parquet = stream.head().starts_with(b"PAR1");
    let compression = jsonl::Compression::of(stream.head()).map_or("", jsonl::Compression::extension);
    let mut start = Vec::new();
    if is_json && let Ok(content) = jsonl::decoded(stream) {
        // What is wrong with a file is for its reader to say.
        let _ = content.take(64).read_to_end(&mut start);
    }
    let format = match is_json && !start.trim_ascii_start().starts_with(b"[") {
        _ if is_parquet => Format::Parquet,
        true => Format::JsonLines,
        false => Format::Other,
    };
    if format == Format::Other {
        if !compression.is_empty() && name.extension().is_some_and(|extension| extension == compression) {
            name.set_extension("");
        }
        ["jsonl", compression].into_iter().for_each(|extension| _ = name.add_extension(extension));
    }
    Ok(PlannedShard { input: path, name, format, compression, is_written: false })
}
