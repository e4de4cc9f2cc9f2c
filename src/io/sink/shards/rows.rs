//! Gathers the kept rows of a Parquet or Arrow shard, and has them copied from the input a group at a time.

use super::super::annotation::MOVES;
use crate::error::{Error, Result};
use crate::jsonl::{Object, Value};

pub(super) type AnyResult<T> = Result<T, Box<dyn std::error::Error>>;

pub(super) struct TableSettings {
    /// Those of `--text-field`, on a line each.
    pub text_fields: Option<String>,
    pub annotate: bool,
}

pub(super) struct KeptRow {
    /// Its number within its group, from 0.
    pub index: u32,
    /// The parts of a text with cuts that are still to be found among the row's values: each before and after the cuts.
    cut_parts: Vec<[String; 2]>,
    pub cluster: Option<i64>,
    pub duplicate_of: Option<String>,
}

impl KeptRow {
    /// What the cuts leave of a string in a column of text, if the string is a part of the row's text.
    pub fn cut(&mut self, string: &[u8]) -> Option<String> {
        let at = self.cut_parts.iter().position(|[before, _]| before.as_bytes() == string)?;
        let [_, after] = self.cut_parts.remove(at);
        Some(after)
    }

    /// Whether a cut has still to be made.
    pub fn has_cuts(&self) -> bool {
        self.cut_parts.iter().any(|[before, after]| before != after)
    }
}

/// Copies rows from an input shard to its output. A group is a Parquet row group or an Arrow batch.
pub(super) trait Copier: Send {
    /// Goes on to the input's next group, and gives its number of rows.
    fn next_group(&mut self) -> AnyResult<Option<u64>>;

    /// Writes some rows of the present group, in rising order. `first` is the number of the group's first row.
    fn copy(&mut self, rows: &mut [KeptRow], first: u64) -> AnyResult<()>;

    fn finish(self: Box<Self>) -> AnyResult<()>;
}

pub(super) struct TableShard {
    /// What messages call the output.
    name: String,
    copier: Box<dyn Copier>,
    annotate: bool,
    /// The numbers of the rows in the present group, and those of them that are kept.
    group: std::ops::Range<u64>,
    kept: Vec<KeptRow>,
}

impl TableShard {
    pub fn new(name: String, copier: AnyResult<Box<dyn Copier>>, settings: &TableSettings) -> Result<Self> {
        let copier = copier.map_err(|error| failed(&name, &*error))?;
        Ok(Self { name, copier, annotate: settings.annotate, group: 0..0, kept: Vec::new() })
    }

    /// Keeps a row, counted from 0. Rows come in order. `line` is its document, as it would be written.
    pub fn keep(&mut self, row: u64, line: &[u8], cut_parts: Vec<[String; 2]>) -> Result<()> {
        self.try_keep(row, line, cut_parts).map_err(|error| failed(&self.name, &*error))
    }

    pub fn finish(mut self) -> Result<()> {
        self.copy_kept().and_then(|()| self.copier.finish()).map_err(|error| failed(&self.name, &*error))
    }

    fn try_keep(&mut self, row: u64, line: &[u8], cut_parts: Vec<[String; 2]>) -> AnyResult<()> {
        while row >= self.group.end {
            self.copy_kept()?;
            let rows = self.copier.next_group()?.ok_or("its input has changed during the run")?;
            self.group = self.group.end..self.group.end + rows;
        }
        let object =
            self.annotate.then(|| AnyResult::Ok(Object::parse(str::from_utf8(line)?.trim_end())?)).transpose()?;
        let [cluster, duplicate_of] =
            MOVES.map(|(name, _)| object.as_ref()?.get(name).filter(|value| !value.is_null()));
        self.kept.push(KeptRow {
            index: (row - self.group.start).try_into()?,
            cut_parts,
            cluster: cluster.and_then(Value::to_f64).map(|position| position as i64),
            duplicate_of: duplicate_of.map(|id| id.to_text().into_owned()),
        });
        Ok(())
    }

    fn copy_kept(&mut self) -> AnyResult<()> {
        let mut kept = std::mem::take(&mut self.kept);
        if !kept.is_empty() {
            self.copier.copy(&mut kept, self.group.start)?;
        }
        match kept.iter().find(|row| row.has_cuts()) {
            Some(row) => {
                let number = self.group.start + u64::from(row.index) + 1;
                Err(format!("the text of row {number} is in a column that cannot be cut; write JSON lines with -o")
                    .into())
            }
            None => Ok(()),
        }
    }
}

fn failed(name: &str, error: &dyn std::error::Error) -> Error {
    Error::new(error.to_string()).at(format_args!("cannot write {name}"))
}
