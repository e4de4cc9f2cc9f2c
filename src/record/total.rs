//! How much of one document was copied, and from where.

use super::pair::{FieldVisitor, Visit};
use super::{CopiedFields, Credit, Document, Pair, Provenance, STAMP_FIELD};
use crate::error::Result;
use crate::jsonl::{ObjectWriter, Value};

// It is `pub` only to appear in a sink's signature.
#[derive(Clone, Copy)]
pub struct Total<'a> {
    pub(crate) query: Value<'a>,
    /// The characters of the query, and how many of them are ignored.
    pub(crate) chars: usize,
    pub(crate) ignored: usize,
    pub(crate) credit: &'a Credit,
    /// The matches that are credited with some characters, the one with most first.
    pub(crate) sources: &'a [TotalSource<'a>],
    /// The fields of `--fields`. Only the query's values count here.
    pub(crate) copied: Option<CopiedFields<'a>>,
    /// Present with `--with-docs`.
    pub(crate) carried: Option<CarriedQuery<'a>>,
    /// Makes the first source flat fields, for a table.
    pub(crate) is_row: bool,
}

pub(crate) struct TotalSource<'a> {
    pub id: Value<'a>,
    pub chars: usize,
    /// The JSON of each field of `--fields`.
    pub values: &'a [String],
}

/// What a report needs of a total.
#[derive(Clone, Copy)]
pub(crate) struct CarriedQuery<'a> {
    pub document: &'a Document<'a>,
    pub provenance: &'a Provenance,
    /// A JSON array of the query's pairs, which lack `query_doc`.
    pub pairs: &'a [u8],
}

impl Total<'_> {
    pub const COLUMNS: [&'static str; 8] =
        ["query", "coverage", "match", "source_coverage", "verbatim", "edited", "reworded", "ignored"];
    pub const PAIRS_FIELD: &'static str = "pairs";

    /// `chars` code points as a share of the query's text, not counting its ignored parts.
    fn share(&self, chars: usize) -> Value<'static> {
        Value::Float(chars as f64 / (self.chars - self.ignored).max(1) as f64)
    }

    fn write_sources(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for source in self.sources {
            let mut object = ObjectWriter::new(out);
            object.value("match", source.id).value("coverage", self.share(source.chars));
            for (names, value) in self.copied.iter().flat_map(|copied| copied.names).zip(source.values) {
                object.value(&names[1], Value::Json(value));
            }
            object.end();
            out.push(b',');
        }
        out.pop_if(|last| *last == b',');
        out.push(b']');
    }
}

impl Visit for Total<'_> {
    fn visit(&self, visitor: &mut impl FieldVisitor) -> Result<()> {
        let ([query, coverage, matched, source_coverage, kinds @ .., ignored], first) =
            (Self::COLUMNS, self.sources.first());
        visitor.flat(query, self.query);
        visitor.flat(coverage, self.share(self.credit.chars()));
        if self.is_row {
            visitor.flat(matched, first.map_or(Value::NULL, |source| source.id));
            visitor.flat(source_coverage, first.map_or(Value::NULL, |source| self.share(source.chars)));
        }
        kinds.into_iter().zip(self.credit.by_kind).for_each(|(kind, chars)| visitor.flat(kind, self.share(chars)));
        visitor.flat(ignored, Value::Float(self.ignored as f64 / self.chars.max(1) as f64));
        if let Some(CopiedFields { names, values: [own, _] }) = self.copied {
            for (at, names) in names.iter().enumerate() {
                visitor.named(&names[0], Value::Json(&own[at]));
                if self.is_row {
                    visitor.named(&names[1], first.map_or(Value::NULL, |source| Value::Json(&source.values[at])));
                }
            }
        }
        visitor.nested("sources", |out| {
            self.write_sources(out);
            Ok(())
        })?;
        let Some(CarriedQuery { document, provenance, pairs }) = self.carried else { return Ok(()) };
        visitor.nested(Pair::DOCUMENT_FIELDS[0], |out| {
            document.write_original(out);
            Ok(())
        })?;
        visitor.nested(STAMP_FIELD, |out| provenance.write_json([document.fields(); 2], out))?;
        visitor.nested(Self::PAIRS_FIELD, |out| {
            out.extend_from_slice(pairs);
            Ok(())
        })
    }
}
