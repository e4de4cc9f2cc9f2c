use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::shared::comparison::{ComparisonFlags, Input, Measured};
use crate::cli::{self, Command, CommonFlags, Output};
use crate::compare::{self, Crowding, Entry, Fingerprint, Fingerprinter, Gathered, Kernel, MAX_BITS, Matrix};
use crate::error::{Error, Result};
use crate::jsonl::{Record, Records};
use crate::parallel::{self, Emit};
use crate::record::{Content, Document, Fields, STAMP_FIELD, Side, Stamp};
use crate::{progress, source};

const MEASURE: &str = "bit_cosine";
const DEFAULT_BITS: u32 = 8192;

/// Compare documents by the cosine of their hashed bit vectors
///
/// Each feature of a document sets one bit, and "bit_cosine" is popcount(a & b) / sqrt(popcount(a)
/// × popcount(b)). The features are the record's "ngrams", else its "tokens", else its case-folded
/// words.
///
/// Two or more operands are each one document. One operand, or standard input, is read as records:
/// pairs get the field added, and documents are compared all against all. That takes time for every
/// pair, but memory only for each document: about 8 bytes a set bit, and with --with-docs the record.
#[derive(Debug, clap::Parser)]
#[command(name = "cosine")]
pub(crate) struct Args {
    /// Bits in a vector; ten for each distinct feature is ample [default: 8192, or as the fingerprints have]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_BITS)))]
    bits: Option<u32>,

    /// Write each document's "id" and "fingerprint", to compare later, and no pairs
    #[arg(long, conflicts_with_all = ["threshold", "best", "with_docs", "value", "format"])]
    emit: bool,

    #[command(flatten)]
    flags: ComparisonFlags,
}

impl Command for Args {
    const EXAMPLES: &str = "
# How alike are the words of two files?
cosine --value essays/essay-1.txt essays/essay-2.txt
# Find each document's two nearest neighbours, by stems
normalise docs.jsonl | cosine -k 2
# Get a second opinion on the pairs that query finds
query docs.jsonl new.jsonl --with-docs | cosine --format csv
# Keep fingerprints, and compare them without the texts
cosine --emit docs.jsonl > prints.jsonl
cosine -m 0.5 prints.jsonl
";
    const WRITES_JSON_LINES: bool = true;

    fn common(&self) -> &CommonFlags {
        &self.flags.common
    }

    fn run(self) -> Result<()> {
        let (mut input, mut output) = self.flags.open(&[MEASURE])?;
        let fields = self.flags.fields();
        let stored_bits = match &mut input {
            Input::Documents(records) => records.first(|object| compare::stored_bits(object, &fields))?.flatten(),
            _ => None,
        };
        let bits = self.bits.or(stored_bits).unwrap_or(DEFAULT_BITS);
        let mut gathered = Gathered::default();
        match input {
            Input::Pairs(_) if self.emit => return Err(Error::usage("--emit takes documents, but the input is pairs")),
            Input::Pairs(pairs) => gathered.crowding = self.annotate(pairs, bits, &mut output)?,
            Input::Documents(records) => gathered = self.read_records(records, bits, &mut output)?,
            Input::Operands(operands) => gathered = self.read_operands(&operands, bits, &mut output)?,
        }
        warn_of(gathered.crowding, bits);
        if !gathered.entries.is_empty() {
            self.compare_all(gathered, bits, &mut output)?;
        }
        output.finish()
    }
}

impl Args {
    fn read_operands(&self, operands: &[String], bits: u32, output: &mut Output) -> Result<Gathered> {
        let (mut gathered, mut maker) = (Gathered::default(), Fingerprinter::new(bits));
        for operand in operands {
            let source::Document { id, text, title, .. } = self.flags.operand_document(operand)?;
            let entry = Entry::of_operand(&id, self.flags.with_docs.then_some(&text), title.as_deref());
            match maker.of_text(&text)? {
                fingerprint if self.emit => gathered.write(&entry.id, &fingerprint, bits)?,
                fingerprint => gathered.keep(entry, fingerprint)?,
            }
            output.write(&std::mem::take(&mut gathered.lines))?;
        }
        Ok(gathered)
    }

    fn read_records(&self, mut records: Records, bits: u32, output: &mut Output) -> Result<Gathered> {
        let flags = &self.flags;
        let (threads, choice, fields) = (flags.common.threads(), flags.read.fields(), flags.fields());
        let (mut gathered, init) = (Gathered::default(), || Fingerprinter::new(bits));
        let work = |maker: &mut Fingerprinter, document: &Document, batch: &mut Gathered| {
            let fingerprint = maker.of_document(document)?;
            batch.without_text += u64::from(fingerprint.recipe.is_none() && lacks_features(document));
            match self.emit {
                true => batch.write(&document.id(), &fingerprint, bits),
                false => batch.keep(Entry::of_document(document, flags.with_docs), fingerprint),
            }
        };
        let sink = |batch| output.write(&gathered.merge(batch)?);
        // The reader of documents insists that some record has a text, which fingerprints do not.
        let skipped = if records.first(|object| Ok(compare::has_own_features(object, &fields)))? == Some(true) {
            let as_document = |maker: &mut Fingerprinter, record: &Record, batch: &mut Gathered| {
                work(maker, &Document::new(record, &Stamp::read(record.object.get(STAMP_FIELD), &choice)?)?, batch)
            };
            records.process(threads, init, as_document, sink)?
        } else {
            flags.read.as_documents(records, 0).process(threads, init, work, sink)?.records
        };
        cli::report_records(&skipped);
        if gathered.without_text > 0 {
            cli::warn(format_args!(
                "{} had no text, and counted as empty",
                cli::count(gathered.without_text, "record")
            ));
        }
        Ok(gathered)
    }

    fn compare_all(&self, gathered: Gathered, bits: u32, output: &mut Output) -> Result<()> {
        let (flags, count, kernel) = (&self.flags, gathered.entries.len(), Kernel::fastest());
        let recipe = gathered.recipe().map(|recipe| recipe.to_string());
        let listing = flags.listing(gathered.entries, flags.report(MEASURE, None), recipe);
        let (matrix, selection) = (Matrix::new(gathered.fingerprints, bits, kernel), flags.selection());
        cli::figure(format_args!("comparing {count} vectors of {bits} bits with {}", kernel.name));
        progress::begin("comparing", Some(count as u64));
        let work = |_: &mut (), queries: Range<usize>, emit: Emit<Vec<u8>>| {
            let mut lines = Vec::new();
            for (query, matches) in queries.clone().zip(matrix.matches(queries.clone(), selection)) {
                listing.write(query, &matches, &mut lines, emit)?;
            }
            progress::advance(queries.len());
            emit(lines)
        };
        let jobs = parallel::ranges(0..count, matrix.queries_at_once(selection));
        parallel::ordered(flags.common.threads(), jobs, || (), work, |lines| output.write(&lines))
    }

    fn annotate(&self, pairs: Records, bits: u32, output: &mut Output) -> Result<Crowding> {
        let crowding = Mutex::new(Crowding::default());
        let init = || Fingerprinter::new(bits);
        self.flags.annotate(pairs, output, init, |maker, pair| {
            let (query, query_own) = of_side(maker, &pair.query, &pair.settings.query_fields)?;
            let (other, other_own) = of_side(maker, &pair.matched, &pair.settings.match_fields)?;
            if let Some((ours, theirs)) = query.recipe.zip(other.recipe).filter(|(ours, theirs)| ours != theirs) {
                return Err(ours.mismatch("query_doc", theirs, "match_doc"));
            }
            for fingerprint in [&query, &other] {
                crowding.lock().unwrap_or_else(PoisonError::into_inner).see(fingerprint);
            }
            Ok(Measured {
                value: maker.cosine(&query, &other),
                report: self.flags.report(MEASURE, None),
                substitutes: [query_own, other_own],
            })
        })?;
        Ok(crowding.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The fingerprint of one of a pair's documents, and whether it had anything to make one from.
fn of_side(maker: &mut Fingerprinter, side: &Side, fields: &Fields) -> Result<(Fingerprint, bool)> {
    Document::reread(side.json.json().as_bytes(), 0, &fields.clone().into(), |document| {
        Ok((maker.of_document(document)?, !lacks_features(document)))
    })
}

fn lacks_features(document: &Document) -> bool {
    let (object, fields) = (&document.record.object, document.fields());
    matches!(document.content, Content::Text)
        && object.find(&fields.text).is_none_or(|text| text.is_null())
        && !compare::has_own_features(object, fields)
}

fn warn_of(crowding: Crowding, bits: u32) {
    if crowding.vectors > 0 {
        let advice = match crowding.advised_bits() {
            more if more > bits => format!("use --bits {more}"),
            _ => "use `query --measure cosine`, which is exact".into(),
        };
        cli::warn(format_args!(
            "{} had over a quarter of the {bits} bits set, so that unrelated texts score high by chance; {advice}",
            cli::count(crowding.vectors, "vector")
        ));
    }
}
