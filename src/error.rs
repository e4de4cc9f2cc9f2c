//! The one way to fail.

use std::{fmt, io};

/// The result of anything in retold that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that is ready to show to a person.
#[derive(Debug, Clone)]
pub struct Error {
    kind: Kind,
    message: String,
}

/// What the caller should do about an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Failure,
    /// The command line is wrong.
    Usage,
    /// One record is wrong, and `--skip-bad` may pass over it.
    BadRecord,
    /// An earlier command of the pipeline failed.
    Upstream,
    /// Nobody reads the output any more.
    ClosedPipe,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { kind: Kind::Failure, message: message.into() }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(Kind::Usage)
    }

    pub(crate) fn bad_record(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(Kind::BadRecord)
    }

    pub(crate) fn upstream(cause: &str) -> Self {
        Self::new(cause).context("an earlier stage failed").with_kind(Kind::Upstream)
    }

    /// A failure of the operating system on the file called `name`.
    pub(crate) fn io(name: impl fmt::Display, error: io::Error) -> Self {
        let text = error.to_string();
        let cause = text.split(" (os error").next().unwrap_or(&text);
        Self::new(cause).context(name)
    }

    /// Says where it happened.
    pub(crate) fn context(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub(crate) fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
