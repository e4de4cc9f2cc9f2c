//! The pass over pairs that carry their documents.

use std::collections::BTreeSet;

use crate::cli::{self, CommonFlags, ReadFlags};
use crate::error::{Error, Result};
use crate::jsonl::{Batch, Object, Records};
use crate::record::Pair;

/// A batch, and what its pairs lacked.
#[derive(Default)]
struct Checked<B> {
    batch: B,
    without_text: u64,
    any_content: bool,
    /// Those of the first pair, if neither of its documents has the text field.
    other_fields: BTreeSet<String>,
}

impl<B: Batch> Batch for Checked<B> {
    fn is_full(&self) -> bool {
        self.batch.is_full()
    }
}

/// Like [`Records::process`], and it reports on what was read. `work` says of each of the two
/// documents whether it found something to use in place of a text.
pub(crate) fn read_pairs<S, B: Batch>(
    pairs: Records,
    (read, common): (&ReadFlags, &CommonFlags),
    init: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &Object, &Pair, &mut B) -> Result<[bool; 2]> + Sync,
    mut sink: impl FnMut(B) -> Result<()> + Send,
) -> Result<()> {
    let fields = read.fields();
    let mut all = Checked::<()>::default();
    let records = pairs.process(
        common.threads(),
        init,
        |state, record, checked: &mut Checked<B>| {
            let pair = Pair::read(&record.object, &fields)?;
            let substitutes = work(state, &record.object, &pair, &mut checked.batch)?;
            for (side, substitute) in [&pair.query, &pair.matched].into_iter().zip(substitutes) {
                checked.without_text += u64::from(side.lacks_text() && !substitute);
                checked.any_content |= side.has_text_field() || substitute;
            }
            if !checked.any_content && checked.other_fields.is_empty() {
                checked.other_fields.extend(pair.query.object.members().iter().map(|member| member.name.to_string()));
            }
            Ok(())
        },
        |checked| {
            all.without_text += checked.without_text;
            all.any_content |= checked.any_content;
            if all.other_fields.is_empty() {
                all.other_fields = checked.other_fields;
            }
            sink(checked.batch)
        },
    )?;
    if all.without_text > 0 && !all.any_content {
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
