use std::path::PathBuf;

use crate::cli::{self, Command, CommonFlags, MemoryFlags, ReadFlags};
use crate::error::Result;
use crate::job::{self, Context, PhraseSettings};

/// List or count every place where a phrase stands
///
/// Writes a record for each place: "phrase", the document's "id", "start" and "end" in code points,
/// and "before", "text" and "after" as the document has them. Phrases come in the order given, and
/// their places in the order of the collection. A phrase has any number of words, which are those
/// of normalise -l none: case, punctuation and spacing do not matter, and word endings do.
///
/// With an index that has positions, a count takes about the same time for a collection of any
/// size. Other collections are indexed on the fly, within --memory.
#[derive(Debug, clap::Parser)]
#[command(name = "phrases")]
pub(crate) struct Args {
    /// An index, or documents to index on the fly; - is standard input
    #[arg(value_name = "COLLECTION")]
    collection: PathBuf,

    /// The phrases, each in quotes
    #[arg(value_name = "PHRASE", required = true)]
    phrases: Vec<String>,

    /// Write one record for each phrase: "phrase", its "count", and the number of its "documents"
    #[arg(long, conflicts_with_all = ["limit", "context"])]
    count: bool,

    /// List only the first N places of each phrase; 0 lists all
    #[arg(long, value_name = "N", default_value_t = 0)]
    limit: usize,

    /// The words to show before and after each place
    #[arg(long, value_name = "WORDS", default_value_t = PhraseSettings::default().context as u16)]
    context: u16,

    /// Read early modern spellings as the same words: vnto and unto, sonne and son [default: as the index does]
    #[arg(long)]
    old_spelling: bool,

    /// Search these documents, or this index, too
    #[arg(long, value_name = "COLLECTION")]
    also: Vec<PathBuf>,

    #[command(flatten)]
    pub read: ReadFlags,
    #[command(flatten)]
    pub memory: MemoryFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Show where a phrase stands, with the words around it
index-build -o docs.idx docs.jsonl && phrases docs.idx 'northern crossing'
# Count several phrases, and the documents that have them
phrases docs.jsonl --count 'the city' 'the council'
";
    const WRITES_JSON_LINES: bool = true;

    fn run(self, common: &CommonFlags, cx: Context) -> Result<()> {
        let collection: Vec<_> = [&self.collection].into_iter().chain(&self.also).cloned().collect();
        cli::check_inputs(&collection)?;
        job::phrases(
            self.settings(),
            self.read.input(&collection, 0),
            &self.phrases,
            common.output(&collection)?,
            &self.memory.apply(cx)?,
        )
    }
}

impl Args {
    pub fn settings(&self) -> PhraseSettings {
        PhraseSettings {
            count: self.count,
            limit: (self.limit > 0).then_some(self.limit),
            context: self.context.into(),
            old_spelling: self.old_spelling,
        }
    }
}
