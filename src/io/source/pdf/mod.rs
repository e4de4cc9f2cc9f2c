//! PDF files, each read in a process of its own.
//!
//! A PDF is a small program, and a damaged one can exhaust the stack, the memory or the clock of
//! any reader. None of those can be caught in the process where it happens.

mod canvas;
mod damage;
mod line_numbers;
mod overprint;
mod page;
mod page_breaks;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use serde::{Deserialize, Serialize};

use super::bounded;
use crate::error::{Error, Result};

/// The hidden flag that makes `ingest` call [`serve`].
pub(crate) const WORKER_FLAG: &str = "pdf-worker";
/// The bytes of memory that the child process may use to read one PDF.
const MAX_MEMORY: u64 = 1 << 30;
/// The CPU time that the child process may use to read one PDF.
const MAX_CPU_SECONDS: u64 = 60;

#[derive(Serialize, Deserialize)]
pub(super) struct TextLayer {
    pub(super) text: String,
    pub(super) has_hidden_text: bool,
    /// Pages that are only a picture.
    scanned_pages: usize,
    /// The numbers of the other pages without text: blank, lettered in outlines, or damaged.
    empty_pages: Vec<usize>,
}

impl TextLayer {
    /// What the user should know of the pages that gave no text.
    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        let scanned = (self.scanned_pages > 0)
            .then(|| format!("{} of its pages may need OCR: a picture and no text", self.scanned_pages));
        let empty = self.empty_pages.split_first().map(|(first, others)| match others.len() {
            0 => format!("page {first} has no text"),
            more => format!("page {first} and {more} more have no text"),
        });
        scanned.into_iter().chain(empty)
    }
}

/// What the worker writes, as JSON.
type WorkerReply = Result<TextLayer, String>;

/// The text layer of a PDF, if it is at most `limit` bytes long. The words of `ingest` start that command.
pub(super) fn text(pdf: &[u8], limit: usize, ingest: &[OsString]) -> Result<TextLayer> {
    let failed = |error| Error::io(format!("running {} to read the PDF", ingest[0].display()), error);
    let mut worker = Command::new(&ingest[0])
        .args(&ingest[1..])
        .arg(format!("--{WORKER_FLAG}"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(failed)?;
    // The worker reads everything before it writes. If it dies first, its status says so.
    let sent = worker.stdin.take().map(|mut input| input.write_all(pdf));
    let answer = worker.stdout.take().map(|output| bounded::read_all(output, limit));
    let status = worker.wait().map_err(failed)?;
    let answer = answer.transpose().map_err(failed)?.flatten().ok_or_else(|| bounded::too_large(limit))?;
    let finished = status.success() && matches!(sent, Some(Ok(())));
    match serde_json::from_slice::<WorkerReply>(&answer) {
        Ok(answer) if finished => answer.map_err(Error::new),
        _ => Err(Error::new(format!(
            "damaged PDF, or one that needs more than {} GiB or {MAX_CPU_SECONDS} s to read",
            MAX_MEMORY >> 30
        ))),
    }
}

/// The worker's side: reads one PDF and answers with its text or the reason why there is none.
pub(crate) fn serve(mut input: impl Read, mut output: impl Write) -> io::Result<()> {
    limit_this_process();
    let mut pdf = Vec::new();
    input.read_to_end(&mut pdf)?;
    output.write_all(&serde_json::to_vec(&extract(pdf))?)?;
    output.flush()
}

fn limit_this_process() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    for (resource, most) in [(Resource::Data, MAX_MEMORY), (Resource::Cpu, MAX_CPU_SECONDS), (Resource::Core, 0)] {
        let most = Some(getrlimit(resource).current.map_or(most, |current| current.min(most)));
        // macOS refuses the limit on memory. The file is still read, and the other limits still hold.
        let _ = setrlimit(resource, Rlimit { current: most, maximum: most });
    }
}

fn extract(bytes: Vec<u8>) -> WorkerReply {
    let damaged = |fault| format!("damaged PDF: {fault}");
    damage::check_end(&bytes).map_err(damaged)?;
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => "the PDF needs a password".to_owned(),
        LoadPdfError::Decryption(_) => "the PDF is encrypted in a way that cannot be read".to_owned(),
        LoadPdfError::Invalid => damaged("its pages cannot be found".to_owned()),
    })?;
    damage::check_pages(&pdf).map_err(damaged)?;
    let cache = InterpreterCache::new();
    let (mut texts, mut empty_pages) = (Vec::new(), Vec::new());
    let (mut scanned, mut known, mut unknown, mut has_hidden_text) = (0, 0, 0, false);
    for (number, page) in (1..).zip(pdf.pages().iter().map(|page| page::read(page, &cache))) {
        known += page.known_glyphs;
        unknown += page.unknown_glyphs;
        has_hidden_text |= page.has_hidden_text;
        if page.text.is_empty() && page.has_picture {
            scanned += 1;
        } else if page.text.is_empty() {
            empty_pages.push(number);
        }
        texts.push(page.text);
    }
    if unknown > known {
        Err("the PDF's fonts do not say which characters they draw; run OCR on it, with ocrmypdf --force-ocr for example".into())
    } else if texts.iter().any(|text| !text.is_empty()) {
        Ok(TextLayer { text: page_breaks::join(&texts), has_hidden_text, scanned_pages: scanned, empty_pages })
    } else if scanned > 0 {
        Err("a scanned PDF with no text layer; run OCR on it first, with ocrmypdf for example".into())
    } else {
        Err("the PDF has no text layer".into())
    }
}
