use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::align::{self, Aligner, Passage};
use crate::cli::{self, Command, CommonFlags, FormatFlags, ReadFlags};
use crate::error::{Error, Result};
use crate::jsonl::{Batch, Object, ObjectWriter, Records};
use crate::recipe::{Language, Recipe};
use crate::record::{Fields, Pair};
use crate::source;

const ADDED: [&str; 3] = ["query_coverage", "match_coverage", "passages"];

/// Add to each pair the passages that its two texts share
///
/// Finds passages that were copied, edited, reordered or summarised, and adds them as "passages",
/// with "query_coverage" and "match_coverage": each text's share of characters inside them. Offsets
/// count code points in the untouched text, end exclusive. Every pair comes out, in order.
///
/// Time grows in step with the length of the texts. Memory is about 20 times the largest pair, for
/// each thread.
#[derive(Debug, clap::Parser)]
#[command(name = "align")]
pub(crate) struct Args {
    #[command(flatten)]
    alignment: AlignFlags,
    /// With two texts, add them to the pair as "query_doc" and "match_doc"
    #[arg(long)]
    with_docs: bool,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    format: FormatFlags,
    #[command(flatten)]
    common: CommonFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# Find the passages that two files share
align essays/essay-2.txt essays/essay-1.txt
# Find which parts of which press releases the news took
query docs.jsonl --with-docs new.jsonl | align > passages.jsonl
# List only the scores and coverages, for a spreadsheet
query docs.jsonl --with-docs new.jsonl | align --format csv
";
    const WRITES_JSON_LINES: bool = true;

    fn common(&self) -> &CommonFlags {
        &self.common
    }

    fn run(self) -> Result<()> {
        let input = self.alignment.input()?;
        let output = self.common.output(&self.alignment.paths(&input))?;
        let mut output = self.format.apply(output, &["query", "match", "score", ADDED[0], ADDED[1]]);
        let options = self.alignment.options(&self.read)?;
        match input {
            Input::Texts(operands) => output.write(&self.pair_of(&operands, &options)?)?,
            Input::Pairs(files) => {
                let work = |aligner: &mut Aligner, object: &Object, pair: &Pair, out: &mut Vec<u8>| {
                    let texts = [pair.query.text(), pair.matched.text()];
                    let texts = [&*texts[0], &*texts[1]];
                    let passages = aligner.align(texts, recipe_of(pair)?)?;
                    end_pair(ObjectWriter::new(out).copy(object, &ADDED), &passages, align::coverage(&passages, texts));
                    Ok(())
                };
                read_pairs(&files, &self.read, &self.common, &options, work, |lines| output.write(&lines))?;
            }
        }
        output.finish()
    }
}

impl Args {
    fn pair_of(&self, operands: &[String; 2], options: &align::Options) -> Result<Vec<u8>> {
        let documents = [source::operand_document(&operands[0])?, source::operand_document(&operands[1])?];
        let texts = documents.each_ref().map(|document| &*document.text);
        let passages = Aligner::new(options).align(texts, None)?;
        let coverage = align::coverage(&passages, texts);
        let mut line = Vec::new();
        let mut pair = ObjectWriter::new(&mut line);
        pair.value("query", &documents[0].id).value("match", &documents[1].id).value("score", &score_of(coverage));
        for (field, document) in ["query_doc", "match_doc"].into_iter().zip(&documents).filter(|_| self.with_docs) {
            let mut record = ObjectWriter::new(pair.field(field));
            record.value("id", &document.id);
            if let Some(title) = &document.title {
                record.value("title", title);
            }
            record.value("text", &document.text).end();
        }
        end_pair(&mut pair, &passages, coverage);
        Ok(line)
    }
}

fn end_pair(pair: &mut ObjectWriter, passages: &[Passage], coverage: [f64; 2]) {
    pair.value(ADDED[0], &coverage[0]).value(ADDED[1], &coverage[1]).value(ADDED[2], passages).end_line();
}

/// The score of a pair that has no other: how much of either text is in the other.
pub(super) fn score_of(coverage: [f64; 2]) -> f64 {
    coverage[0].max(coverage[1])
}

pub(super) fn recipe_of(pair: &Pair) -> Result<Option<Recipe>> {
    pair.settings.recipe.as_deref().map(str::parse).transpose()
}

/// The operands and flags of the commands that align.
#[derive(Debug, clap::Args)]
pub(super) struct AlignFlags {
    /// Pairs with their documents; or two texts, as files or URLs [default: standard input]
    #[arg(value_name = "FILE")]
    pub operands: Vec<PathBuf>,

    /// The language for stems and stop words [default: that of the pair's search, else en]
    #[arg(short, long, value_name = "LANG")]
    pub language: Option<Language>,

    /// The shortest passage [default: 100 characters or 25 words, at most half the shorter text]
    #[arg(long, value_name = "N")]
    pub min_chars: Option<usize>,

    /// Documents whose text is boilerplate, as given to query; it starts no passage
    #[arg(long, value_name = "FILE")]
    pub ignore: Vec<PathBuf>,
}

pub(super) enum Input {
    Pairs(Vec<PathBuf>),
    Texts([String; 2]),
}

impl AlignFlags {
    pub fn input(&self) -> Result<Input> {
        let input = match &self.operands[..] {
            [query, matched] if !(holds_pairs(query) && holds_pairs(matched)) => {
                Input::Texts([query, matched].map(|operand| operand.to_string_lossy().into_owned()))
            }
            files => Input::Pairs(cli::inputs_or_stdin(files)?),
        };
        match self.paths(&input).iter().filter(|path| *path == "-").count() {
            0 | 1 => Ok(input),
            _ => Err(Error::usage("standard input can be read only once")),
        }
    }

    /// Every file that the run reads.
    pub fn paths(&self, input: &Input) -> Vec<PathBuf> {
        let operands = if let Input::Pairs(files) = input { files } else { &self.operands };
        operands.iter().chain(&self.ignore).cloned().collect()
    }

    pub fn options(&self, read: &ReadFlags) -> Result<align::Options> {
        let mut ignored = Vec::new();
        if !self.ignore.is_empty() {
            let tally = read.documents(&self.ignore, 0)?.process(
                1,
                String::new,
                |buffer, document, texts: &mut Vec<String>| {
                    texts.push(document.text(buffer).to_owned());
                    Ok(())
                },
                |texts| {
                    ignored.extend(texts);
                    Ok(())
                },
            )?;
            cli::report_documents(&tally);
        }
        Ok(align::Options { language: self.language, min_chars: self.min_chars, ignored })
    }
}

/// Only regular files are looked into: what is read from a pipe would be lost.
fn holds_pairs(path: &Path) -> bool {
    let first = |mut records: Records| records.first(|object| Ok(Pair::is_pair(object, &Fields::default())));
    path.is_file() && matches!(Records::open(&[path.into()], Default::default()).and_then(first), Ok(Some(true)))
}

/// A batch, and what its pairs lacked.
#[derive(Default)]
struct Checked<B> {
    batch: B,
    without_text: u64,
    any_text_field: bool,
    /// Those of the first pair, if neither of its documents has the text field.
    other_fields: BTreeSet<String>,
}

impl<B: Batch> Batch for Checked<B> {
    fn is_full(&self) -> bool {
        self.batch.is_full()
    }
}

/// Like [`Records::process`], for pairs with their documents. It reports on what was read.
pub(super) fn read_pairs<B: Batch>(
    files: &[PathBuf],
    read: &ReadFlags,
    common: &CommonFlags,
    options: &align::Options,
    work: impl Fn(&mut Aligner, &Object, &Pair, &mut B) -> Result<()> + Sync,
    mut sink: impl FnMut(B) -> Result<()>,
) -> Result<()> {
    let fields = read.fields();
    let mut all = Checked::<()>::default();
    let records = read.records(files)?.process(
        common.threads(),
        || Aligner::new(options),
        |aligner, record, checked: &mut Checked<B>| {
            let pair = Pair::read(&record.object, &fields)?;
            work(aligner, &record.object, &pair, &mut checked.batch)?;
            let settings = &pair.settings;
            for (side, fields) in [(&pair.query, &settings.query_fields), (&pair.matched, &settings.match_fields)] {
                let text = side.object.find(&fields.text);
                checked.without_text += u64::from(text.is_none_or(|text| text.is_null()));
                checked.any_text_field |= side.has_text();
            }
            if !checked.any_text_field && checked.other_fields.is_empty() {
                checked.other_fields.extend(pair.query.object.members().iter().map(|member| member.name.to_string()));
            }
            Ok(())
        },
        |checked| {
            all.without_text += checked.without_text;
            all.any_text_field |= checked.any_text_field;
            if all.other_fields.is_empty() {
                all.other_fields = checked.other_fields;
            }
            sink(checked.batch)
        },
    )?;
    if all.without_text > 0 && !all.any_text_field {
        let seen: Vec<_> = all.other_fields.iter().map(|name| format!("{name:?}")).collect();
        return Err(Error::new(format!(
            "no document has the text field (fields seen: {}); name the right one with --text-field",
            seen.join(", ")
        )));
    }
    cli::report_records(&records);
    if all.without_text > 0 {
        cli::warn(format_args!("{} had no text, and counted as empty", cli::count(all.without_text, "document")));
    }
    Ok(())
}
