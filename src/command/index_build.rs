use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use crate::cli::{self, AnalysisFlags, Command, CommonFlags, MemoryFlags, ReadFlags, ShapeFlags};
use crate::error::Result;
use crate::index::OnDuplicate;
use crate::job::{self, BuildSettings, Context, Output};
use crate::sys;

const AT_A_TERMINAL: &str = "index.idx";

/// Build an index from documents, or append to and merge indexes
///
/// The index holds the recipe, every n-gram's documents, each document's id and, unless --no-docs,
/// the original records and where every word stands. Raw documents are analysed in process. An
/// input that is itself an index is merged without analysing it again, and settles the recipe. The
/// same input and --memory give the same bytes.
///
/// Without -o the index goes to standard output, or to index.idx if that is a terminal. With -o the
/// file is replaced atomically, and only if it is an index or empty; a second build of the same
/// file waits for the first. If that file is also the first input, the other inputs are appended to
/// it, at the cost of what is new. What does not fit into --memory goes to temporary files.
#[derive(Debug, clap::Parser)]
#[command(name = "index-build")]
pub(crate) struct Args {
    /// JSON lines at any stage, indexes, or files and folders that ingest reads [default: standard input]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Leave out the original records, which passages, phrases, --with-docs, --different, --top and --docs need
    #[arg(long)]
    no_docs: bool,

    /// Leave out where words stand; passages and phrases then read every record first
    #[arg(long)]
    no_positions: bool,

    /// Rewrite an index of an earlier release: in the present format, with positions, and by the present analysis
    #[arg(long)]
    upgrade: bool,

    /// What to do with a document whose id has come before
    #[arg(long, value_name = "ACTION", value_enum, default_value = "keep")]
    on_duplicate: DuplicateFlag,

    /// Write an index even if there are no documents
    #[arg(long)]
    allow_empty: bool,

    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    pub analysis: AnalysisFlags,
    #[command(flatten)]
    pub read: ReadFlags,
    #[command(flatten)]
    pub memory: MemoryFlags,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum DuplicateFlag {
    /// Keep both, and warn
    Keep,
    /// Keep the first, which makes a repeated append harmless; an id that is only a position counts with its text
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

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let (inputs, cx) = (cli::inputs_or_stdin(&self.inputs)?, self.memory.apply(cx)?);
        let at_a_terminal = common.output.is_none() && std::io::stdout().is_terminal();
        let target = if at_a_terminal { Some(Path::new(AT_A_TERMINAL)) } else { common.output.as_deref() };
        let output = match target.filter(|target| !sys::is_stdout(target)) {
            // It may be an input, to append to. The job replaces no file but an index.
            Some(target) => Output::index_file(target)?,
            None => cli::open_output(None, cli::OutputContent::Report, &self.analysis.with_inputs(&inputs))?,
        };
        job::build(self.settings(), self.read.input(&inputs, self.analysis.min_words), output, &cx)?;
        if at_a_terminal {
            cx.note(format_args!("wrote {AT_A_TERMINAL}; -o names another file"));
        }
        Ok(())
    }
}

impl Args {
    pub fn settings(&self) -> BuildSettings {
        BuildSettings {
            analysis: self.analysis.settings(&self.shape),
            no_docs: self.no_docs,
            no_positions: self.no_positions,
            upgrade: self.upgrade,
            on_duplicate: match self.on_duplicate {
                DuplicateFlag::Keep => OnDuplicate::Keep,
                DuplicateFlag::Skip => OnDuplicate::Skip,
                DuplicateFlag::Error => OnDuplicate::Error,
            },
            allow_empty: self.allow_empty,
        }
    }
}
