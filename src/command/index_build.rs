use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use crate::cli::{
    self, AnalysisFlags, Command, CommonFlags, Loader, MemoryFlags, Operand, Output, ReadFlags, ShapeFlags,
};
use crate::error::{Error, Result};
use crate::index::{BuildOptions, MAGIC, OnDuplicate};
use crate::sys::{self, Stream};

const AT_A_TERMINAL: &str = "index.idx";

/// Build an index from documents, or append to and merge indexes
///
/// The index holds the recipe, every n-gram's documents, each document's id and, unless --no-docs,
/// the original records. Raw documents are analysed in process. An input that is itself an index
/// is merged without analysing it again, and settles the recipe. The same input gives the same
/// bytes.
///
/// Without -o the index goes to standard output, or to index.idx if that is a terminal. With -o the
/// file is replaced atomically, and only if it is an index or empty; a second build of the same
/// file waits for the first. Memory stays near --memory whatever the size of the corpus.
#[derive(Debug, clap::Parser)]
#[command(name = "index-build")]
pub(crate) struct Args {
    /// Documents as JSON lines, at any stage, or indexes [default: standard input]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Leave out the original records, which --with-docs, --different, --top and --docs need
    #[arg(long)]
    no_docs: bool,

    /// What to do with a document whose id has come before
    #[arg(long, value_name = "ACTION", value_enum, default_value = "keep")]
    on_duplicate: DuplicateFlag,

    /// Write an index even if there are no documents
    #[arg(long)]
    allow_empty: bool,

    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum DuplicateFlag {
    /// Keep both, and warn
    Keep,
    /// Keep the first, which makes a repeated append harmless
    Skip,
    /// Fail
    Error,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Index documents
index-build -o all.idx docs.jsonl
# Append today's, safely even if this runs twice
index-build -o all.idx --on-duplicate skip all.idx new.jsonl
# Build a small index of Russian word pairs in little memory
index-build -l ru -n 2 --no-docs --memory 256M docs.jsonl > small.idx
";
    const WRITES_JSON_LINES: bool = false;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let (inputs, budget) = (cli::inputs_or_stdin(&self.inputs)?, self.memory.budget()?);
        let at_a_terminal = self.common.output.is_none() && std::io::stdout().is_terminal();
        let target = if at_a_terminal { Some(Path::new(AT_A_TERMINAL)) } else { self.common.output.as_deref() };
        let replaced = target.filter(|target| !sys::is_stdout(target));
        // The lock comes before the inputs are opened, so that an append sees the one before it.
        let _lock = replaced.map(lock).transpose()?;
        let appendable = replaced.map(holds_an_index).transpose()?.unwrap_or(false);
        let mut output = Output::open(target, &self.analysis.with_inputs(if appendable { &[] } else { &inputs }))?;

        let operands = Operand::open_all(&inputs, &budget)?;
        let on_duplicate = match self.on_duplicate {
            DuplicateFlag::Keep => OnDuplicate::Keep,
            DuplicateFlag::Skip => OnDuplicate::Skip,
            DuplicateFlag::Error => OnDuplicate::Error,
        };
        let options = BuildOptions {
            keep_records: self.keeps_records(&operands)?,
            on_duplicate,
            budget,
            threads: self.common.threads(),
        };
        let loader = Loader { read: &self.read, analysis: &self.analysis, shape: &self.shape, options };
        let mut method = loader.method_of(&operands)?;
        let builder = loader.build(operands, &mut method)?;
        if builder.documents() == 0 && !self.allow_empty {
            return Err(Error::new("no documents: an earlier stage may have failed (--allow-empty accepts this)"));
        }
        cli::figure(format_args!("indexed {}", cli::count(builder.documents() as u64, "document")));
        builder.write(&mut |bytes| output.write(bytes))?;
        output.finish()?;
        if at_a_terminal {
            cli::note(format_args!("wrote {AT_A_TERMINAL}; -o names another file"));
        }
        Ok(())
    }
}

impl Args {
    fn keeps_records(&self, operands: &[Operand]) -> Result<bool> {
        let indexes = || operands.iter().filter_map(Operand::as_index);
        match indexes().find(|index| !index.has_records()) {
            _ if self.no_docs => Ok(false),
            None => Ok(true),
            Some(bare) if indexes().any(|index| index.has_records()) => Err(Error::new(format!(
                "{} was built with --no-docs and another index was not; add --no-docs to merge them without records",
                bare.name()
            ))),
            Some(bare) => {
                cli::note(format_args!(
                    "{} was built with --no-docs, so the new index has no records either",
                    bare.name()
                ));
                Ok(false)
            }
        }
    }
}

fn lock(target: &Path) -> Result<Option<std::fs::File>> {
    let waiting = || cli::note(format_args!("waiting for another build of {}", target.display()));
    sys::lock_existing(target, waiting)
        .map_err(|error| Error::io(format_args!("cannot lock {}", target.display()), error))
}

/// Whether `target` is an index. It is an error if it is a file with something else in it.
fn holds_an_index(target: &Path) -> Result<bool> {
    if !target.is_file() {
        return Ok(false);
    }
    match Stream::open(target)?.head() {
        [] => Ok(false),
        head if MAGIC.starts_with(head) => Ok(true),
        _ => Err(Error::usage(format!(
            "{} is not an index, so it is not replaced; write to another file",
            target.display()
        ))),
    }
}
