//! PDF files, each read in a process of its own.
//!
//! A PDF is a small program, and a damaged one can exhaust the stack, the memory or the clock of
//! any reader. None of those can be caught in the process where it happens.

mod direction;
mod page;

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};

use super::bounded;
use crate::error::{Error, Result};

/// The hidden flag that makes `ingest` call [`serve`].
pub(crate) const WORKER_FLAG: &str = "pdf-worker";
const WORKER_PROGRAM: &str = "ingest";
const MAX_MEMORY: u64 = 1 << 30;
const MAX_CPU_SECONDS: u64 = 60;

/// The worker's answer starts with one of these.
const TEXT: u8 = b'+';
const FAILURE: u8 = b'-';

/// The text layer of a PDF, if it is at most `limit` bytes long.
pub(super) fn text(pdf: &[u8], limit: usize) -> Result<String> {
    let program = worker_program().map_err(|error| Error::io("finding the PDF reader", error))?;
    let failed = |error| Error::io(format!("running {} to read the PDF", program.display()), error);
    let mut worker = Command::new(&program)
        .arg(format!("--{WORKER_FLAG}"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(failed)?;
    // The worker reads everything before it writes. If it dies first, its status says so.
    let sent = worker.stdin.take().map(|mut input| input.write_all(pdf));
    let answer = worker.stdout.take().map(|output| bounded::read_all(output, limit.saturating_add(1)));
    let status = worker.wait().map_err(failed)?;
    let answer = answer.transpose().map_err(failed)?.flatten().ok_or_else(|| bounded::too_large(limit))?;
    let finished = status.success() && matches!(sent, Some(Ok(())));
    match answer.split_first() {
        Some((&TEXT, text)) if finished => Ok(String::from_utf8_lossy(text).into_owned()),
        Some((&FAILURE, cause)) if finished => Err(Error::new(String::from_utf8_lossy(cause))),
        _ => Err(Error::new(format!(
            "damaged PDF, or one that needs more than {} GiB or {MAX_CPU_SECONDS} s to read",
            MAX_MEMORY >> 30
        ))),
    }
}

/// `ingest`, beside whichever of the suite's programs is running. So no other has to carry the
/// PDF reader and its fonts.
fn worker_program() -> io::Result<PathBuf> {
    let name = format!("{WORKER_PROGRAM}{}", std::env::consts::EXE_SUFFIX);
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// The worker's side: reads one PDF and answers with its text or the reason why there is none.
pub(crate) fn serve(mut input: impl Read, mut output: impl Write) -> io::Result<()> {
    limit_this_process()?;
    let mut pdf = Vec::new();
    input.read_to_end(&mut pdf)?;
    let (kind, answer) = match extract(pdf) {
        Ok(text) => (TEXT, text),
        Err(cause) => (FAILURE, cause),
    };
    output.write_all(&[kind])?;
    output.write_all(answer.as_bytes())?;
    output.flush()
}

fn limit_this_process() -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    for (resource, most) in [(Resource::Data, MAX_MEMORY), (Resource::Cpu, MAX_CPU_SECONDS), (Resource::Core, 0)] {
        let most = Some(getrlimit(resource).current.map_or(most, |current| current.min(most)));
        setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    Ok(())
}

fn extract(bytes: Vec<u8>) -> Result<String, String> {
    // The reader would make what it could of the first half, and say nothing of the second.
    if memchr::memmem::rfind(&bytes, b"%%EOF").is_none_or(|end| memchr::memmem::find(&bytes[end..], b" obj").is_some())
    {
        return Err("damaged PDF: its end is missing".into());
    }
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => "the PDF needs a password".to_owned(),
        LoadPdfError::Decryption(_) => "the PDF is encrypted in a way that cannot be read".to_owned(),
        LoadPdfError::Invalid => "damaged PDF: its pages cannot be found".to_owned(),
    })?;
    let cache = InterpreterCache::new();
    let mut pages = Vec::new();
    let (mut pictures, mut known, mut unknown) = (0, 0, 0);
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        let found = page::read(page, &cache).ok_or_else(|| format!("damaged PDF: page {number} cannot be read"))?;
        pictures += found.pictures;
        known += found.known_glyphs;
        unknown += found.unknown_glyphs;
        if !found.text.is_empty() {
            pages.push(found.text);
        }
    }
    if unknown > known {
        Err("the PDF's fonts do not say which characters they draw; run OCR on it, with ocrmypdf --force-ocr for example".into())
    } else if !pages.is_empty() {
        Ok(pages.join("\n\n"))
    } else if pictures > 0 {
        Err("a scanned PDF with no text layer; run OCR on it first, with ocrmypdf for example".into())
    } else {
        Err("the PDF has no text layer".into())
    }
}
