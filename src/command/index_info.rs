use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::PathBuf;

use serde::Serialize;

use crate::cli::{self, Command, CommonFlags, Output};
use crate::error::Result;
use crate::index::{FORMAT, Index, RecordReader};
use crate::jsonl::Batch;
use crate::record::{Document, Method, NgramMaker};

/// Describe an index, verify it, or write its documents back out
///
/// Prints one JSON object: the numbers of documents, distinct n-grams, postings (n-grams counted
/// once for each document) and bytes, the format version and the recipe. That takes the same time
/// for an index of any size; --verify, --top and --docs read all of it.
#[derive(Debug, clap::Parser)]
#[command(name = "index-info")]
pub(crate) struct Args {
    /// The index [default: standard input]
    #[arg(value_name = "INDEX")]
    index: Option<PathBuf>,

    /// Check every byte, and that the parts agree
    #[arg(long)]
    verify: bool,

    /// List the N n-grams that the most documents have, to spot boilerplate
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Write the stored records as JSON lines, in place of the figures
    #[arg(long, conflicts_with = "top")]
    docs: bool,

    /// The stop list that the index was built with, which --top needs
    #[arg(long, value_name = "FILE")]
    stopwords: Option<PathBuf>,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Serialize)]
struct Figures {
    documents: u32,
    ngrams: u64,
    postings: u64,
    bytes: usize,
    format: u32,
    recipe: String,
    has_docs: bool,
    short_documents: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    verified: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    top: Option<Vec<Widespread>>,
}

#[derive(Serialize)]
struct Widespread {
    /// Null if it cannot be made again from the record, because n-grams were edited on the way.
    ngram: Option<String>,
    documents: usize,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Check an index and see its most widespread n-grams
index-build -o docs.idx docs.jsonl && index-info --verify --top 5 docs.idx
# Index the same documents with another n
index-info --docs docs.idx | index-build -n 5 -o five.idx
";
    const WRITES_JSON_LINES: bool = true;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let mut inputs = cli::inputs_or_stdin(self.index.as_slice())?;
        inputs.extend(self.stopwords.clone());
        let mut output = self.common.output(&inputs)?;
        let index = cli::open_index(&inputs[0])?;
        if self.verify {
            index.verify()?;
        }
        if self.docs {
            write_records(&index, &mut output)?;
            return output.finish();
        }
        let figures = Figures {
            documents: index.documents(),
            ngrams: index.ngrams(),
            postings: index.postings(),
            bytes: index.bytes(),
            format: FORMAT,
            recipe: index.recipe().to_string(),
            has_docs: index.has_records(),
            short_documents: index.short_documents(),
            verified: self.verify,
            top: self.top.map(|count| self.most_widespread(&index, count)).transpose()?,
        };
        let mut line = serde_json::to_vec(&figures).expect("plain data, written to memory");
        line.push(b'\n');
        output.write(&line)?;
        output.finish()
    }
}

impl Args {
    fn most_widespread(&self, index: &Index, count: usize) -> Result<Vec<Widespread>> {
        index.need_records("--top")?;
        let mut best = BinaryHeap::new();
        index.for_each_list(|hash, list| {
            let entry = (Reverse(list.len()), hash, list.docs().next().unwrap_or(0));
            if best.len() < count || best.peek().is_some_and(|worst| entry < *worst) {
                best.push(entry);
            }
            if best.len() > count {
                best.pop();
            }
            Ok(())
        })?;
        // The index has only hashes, so each text is made again from a document that has it.
        let language = index.recipe().analysis().unwrap_or_default().language;
        let stop_list = self.stopwords.as_ref().map(|path| cli::read_stop_list(path, language)).transpose()?;
        let method = Method::new(index.recipe(), index.name(), stop_list);
        let (mut maker, mut reader) = (NgramMaker::new(&method), RecordReader::default());
        let with_text = |(Reverse(documents), hash, doc)| {
            let fields = index.fields(doc)?.clone().into();
            let ngram =
                Document::reread(reader.get(index, doc)?, 0, &fields, |document| maker.text_of(document, hash))?;
            Ok(Widespread { ngram, documents })
        };
        best.into_sorted_vec().into_iter().map(with_text).collect()
    }
}

fn write_records(index: &Index, output: &mut Output) -> Result<()> {
    index.need_records("--docs")?;
    let (mut reader, mut lines) = (RecordReader::default(), Vec::new());
    for doc in 0..index.documents() {
        lines.extend_from_slice(reader.get(index, doc)?);
        lines.push(b'\n');
        if lines.is_full() {
            output.write(&lines)?;
            lines.clear();
        }
        index.release_now_and_then(doc);
    }
    output.write(&lines)
}
