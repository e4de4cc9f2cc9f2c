//! Operands that may be indexes or documents, and building one index from them.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::{AnalysisFlags, ReadFlags, ShapeFlags, count, note, report_documents, warn};
use crate::error::{Error, Result};
use crate::index::{BuildOptions, Builder, Index, MAGIC, OnDuplicate, Postings};
use crate::jsonl::{self, Records};
use crate::record::{Method, Tally};
use crate::sys::{self, Budget, Bytes, Spool, Stream};

/// A run may name thousands of indexes, more than it may have files open.
const INDEXES_HELD_OPEN: usize = 16;

pub(crate) enum Operand {
    Index(Index),
    Documents(jsonl::Operand),
}

impl Operand {
    pub fn open_all(paths: &[PathBuf], budget: &Budget) -> Result<Vec<Self>> {
        paths.iter().enumerate().map(|(at, path)| Self::open(path, budget, at < INDEXES_HELD_OPEN)).collect()
    }

    fn open(path: &Path, budget: &Budget, hold_open: bool) -> Result<Self> {
        let stream = Stream::open(path)?;
        // One wrong byte, or too few, still makes it an index: a damaged one.
        let right = stream.head().iter().zip(MAGIC).filter(|(found, expected)| found == expected).count();
        if right > 0 && MAGIC.starts_with(stream.head()) || right >= MAGIC.len() - 1 {
            return read_index(stream, budget, hold_open).map(Self::Index);
        }
        let can_reopen = stream.regular_file().is_some() && !sys::is_standard(path);
        Ok(Self::Documents(if can_reopen {
            jsonl::Operand::Path(path.to_owned())
        } else {
            jsonl::Operand::Open(stream)
        }))
    }

    pub fn as_index(&self) -> Option<&Index> {
        match self {
            Self::Index(index) => Some(index),
            Self::Documents(_) => None,
        }
    }
}

/// Opens an operand that must be an index.
pub(crate) fn open_index(path: &Path) -> Result<Index> {
    read_index(Stream::open(path)?, &Budget::default().share(4), false)
}

fn read_index(mut stream: Stream, budget: &Budget, hold_open: bool) -> Result<Index> {
    let name = stream.name.clone();
    let failed = |error| Error::io(&name, error);
    if let Some((file, _)) = stream.regular_file() {
        let held = hold_open.then(|| file.try_clone().ok()).flatten();
        return Index::open_with(&name, Bytes::map(file).map_err(failed)?, held);
    }
    // A pipe cannot be mapped.
    let (mut spool, mut buffer) = (Spool::new(budget.share(4))?, vec![0; 1 << 18]);
    while let count @ 1.. = stream.read(&mut buffer).map_err(failed)? {
        spool.append(&buffer[..count])?;
        if stream.head().first() != MAGIC.first() {
            break;
        }
    }
    Index::open(&name, spool.finish()?)
}

/// The flags that say how operands become an index.
pub(crate) struct Loader<'a> {
    pub read: &'a ReadFlags,
    pub analysis: &'a AnalysisFlags,
    pub shape: &'a ShapeFlags,
    pub options: BuildOptions,
}

impl Loader<'_> {
    /// The method of the first index among `operands`.
    pub fn method_of(&self, operands: &[Operand]) -> Result<Option<Method>> {
        let first = operands.iter().find_map(Operand::as_index);
        first.map(|index| self.analysis.method(self.shape, Some(index.recipe()), index.name())).transpose()
    }

    /// Adds all operands to one builder. Without a `method`, the first document settles it.
    pub fn build(&self, operands: Vec<Operand>, method: &mut Option<Method>) -> Result<Builder> {
        let mut builder = method.clone().map(|method| Builder::new(method, self.options.clone())).transpose()?;
        let mut tally = Tally::default();
        let mut operands = operands.into_iter().peekable();
        while let Some(operand) = operands.next() {
            let mut files = match (operand, &mut builder) {
                (Operand::Documents(file), _) => vec![file],
                (Operand::Index(index), builder) => {
                    builder.as_mut().expect("an index settles the method").add_index(&index)?;
                    continue;
                }
            };
            while let Some(Operand::Documents(file)) = operands.next_if(|next| next.as_index().is_none()) {
                files.push(file);
            }
            let records = Records::new(files, self.read.options(), builder.as_ref().map_or(0, Builder::records_read))?;
            let mut documents = self.read.as_documents(records, self.analysis.min_words);
            let builder = match &mut builder {
                Some(builder) => builder,
                none => {
                    let settled = self.analysis.method(self.shape, documents.first_recipe()?, "the first record")?;
                    none.insert(Builder::new(method.insert(settled).clone(), self.options.clone())?)
                }
            };
            tally.add(builder.add_documents(documents)?);
        }
        let builder = builder.ok_or_else(|| Error::usage("no input"))?;
        report_documents(&tally);
        if let Some(first) = &builder.repeats().first {
            let repeats = count(builder.repeats().count, "document");
            match self.options.on_duplicate {
                OnDuplicate::Skip => note(format_args!("skipped {repeats} with a repeated id; the first: {first}")),
                _ => warn(format_args!("kept {repeats} with a repeated id; the first: {first}")),
            }
        }
        Ok(builder)
    }

    /// Opens each of `paths` as an index, or indexes it on the fly; all by one method.
    pub fn indexes(&self, paths: &[PathBuf]) -> Result<(Vec<Index>, Method)> {
        let operands = Operand::open_all(paths, &self.options.budget)?;
        let mut method = self.method_of(&operands)?;
        let mut indexes = Vec::new();
        for (operand, path) in operands.into_iter().zip(paths) {
            let name = sys::display_name(path);
            indexes.push(match operand {
                Operand::Index(index) => index,
                documents => self.build_to_search(documents, &name, &mut method)?.into_index(&name)?,
            });
        }
        let method = method.expect("any operand settles the method");
        indexes.iter().try_for_each(|index| index.expect_recipe(&method))?;
        Ok((indexes, method))
    }

    /// Opens an index. Documents give an index without a dictionary, and their postings apart.
    pub fn index_or_postings(&self, path: &Path) -> Result<(Index, Method, Option<Postings>)> {
        let (operand, name) = (Operand::open(path, &self.options.budget, false)?, sys::display_name(path));
        let mut method = self.method_of(std::slice::from_ref(&operand))?;
        let (index, postings) = match operand {
            Operand::Index(index) => (index, None),
            documents => {
                let (index, postings) = self.build_to_search(documents, &name, &mut method)?.into_parts(&name)?;
                (index, Some(postings))
            }
        };
        Ok((index, method.expect("any operand settles the method"), postings))
    }

    fn build_to_search(&self, documents: Operand, name: &str, method: &mut Option<Method>) -> Result<Builder> {
        let first = method.is_none();
        let builder = self.build(vec![documents], method)?;
        if builder.documents() == 0 {
            return Err(Error::new(format!("{name} has no documents to search; did an earlier step fail?")));
        }
        if let Some(method) = method.as_mut().filter(|_| first) {
            name.clone_into(&mut method.source);
        }
        Ok(builder)
    }
}
