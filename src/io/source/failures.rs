//! Tells the user what a run could not read, and decides whether it has failed.

use std::sync::Arc;

use super::event::Event;
use crate::context::{Context, count};
use crate::error::{Error, ErrorKind, Result};
use crate::record::{ReadOptions, RowBatch, TableUse, TextColumn};

#[derive(Default)]
pub(super) struct FailureLog {
    read: u64,
    empty: u64,
    failed: u64,
    /// Some failure was a matter of flags, such as --text-field.
    wrong_flags: bool,
    skipped: u64,
    first_skipped: Option<String>,
    /// Held back while it may turn out to be all that the run has to say.
    only_failure: Option<Error>,
    /// Whether rows serve without a text, so that an empty text is worth no warning.
    needs_no_text: bool,
    pub may_be_empty: bool,
}

impl FailureLog {
    pub fn new(options: &ReadOptions) -> Self {
        Self { needs_no_text: options.table_use != TableUse::Documents, ..Self::default() }
    }

    /// Records the events, and gives their rows. `file` is the source that the last event was in.
    pub fn rows(
        &mut self,
        events: Vec<Event>,
        texts: Option<Box<dyn TextColumn>>,
        file: &mut Arc<str>,
        cx: &Context,
    ) -> RowBatch {
        let mut batch = RowBatch { rows: Vec::new(), texts };
        for event in events {
            self.record(&event, cx);
            match event {
                Event::Start(name) => *file = name,
                Event::Row(row) => batch.rows.push((file.clone(), Some(row))),
                Event::Gap => batch.rows.push((file.clone(), None)),
                _ => {}
            }
        }
        self.empty +=
            (0..batch.rows.len()).filter_map(|at| batch.text(at)).filter(|text| text.trim().is_empty()).count() as u64;
        batch
    }

    pub fn record(&mut self, event: &Event, cx: &Context) {
        match event {
            Event::Row(_) => self.count_read(cx),
            Event::Start(_) | Event::Gap => {}
            Event::Failure(error) => {
                self.wrong_flags |= error.kind() == ErrorKind::Usage;
                self.failed += 1;
                if self.read + self.failed == 1 {
                    self.only_failure = Some(error.clone());
                } else {
                    self.only_failure.take().iter().chain([error]).for_each(|error| cx.warn(error));
                }
            }
            Event::Skipped(name) => {
                self.skipped += 1;
                cx.verbose(format_args!("skipped {name}"));
                self.first_skipped.get_or_insert_with(|| name.clone());
            }
            Event::Note(note) => cx.note(note),
            Event::Warning(warning) => cx.warn(warning),
        }
    }

    pub fn count_read(&mut self, cx: &Context) {
        self.read += 1;
        self.only_failure.take().into_iter().for_each(|error| cx.warn(error));
    }

    pub fn finish(self, skip_bad: bool, cx: &Context) -> Result<()> {
        cx.verbose(format_args!("read {}", count(self.read, "document")));
        if let Some(first) = &self.first_skipped {
            cx.note(format_args!("skipped {} of other kinds, such as {first}", count(self.skipped, "file")));
        }
        if self.empty > 0 && !self.needs_no_text {
            cx.warn(format_args!("{} had no text", count(self.empty, "document")));
        }
        let failed = count(self.failed, "document");
        if self.failed == 0 {
            if self.read == 0 && !self.may_be_empty {
                cx.warn("found no documents");
            }
        } else if skip_bad && (self.read > 0 || !self.wrong_flags) {
            self.only_failure.into_iter().for_each(|error| cx.warn(error));
            cx.warn(format_args!("skipped {failed} that could not be read"));
        } else {
            let advice = if self.read > 0 { "; --skip-bad makes do with the rest" } else { "" };
            let error = self.only_failure.unwrap_or_else(|| Error::new(format!("{failed} could not be read{advice}")));
            // The flags were well-formed, though they did not fit the file.
            return Err(if self.wrong_flags { error.with_kind(ErrorKind::Other) } else { error });
        }
        Ok(())
    }
}
