//! The one error type.

use std::{fmt, io};

/// The result of anything in retold that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that is ready to show to a person.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What kind of thing went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings, or the command line, are wrong.
    Usage,
    /// A file could not be opened, read or written, or the system refused memory.
    Io,
    /// One record is wrong. With `skip_bad` it would have been passed over.
    BadRecord,
    /// An index is damaged, cut short, too new, or no index at all.
    BadIndex,
    /// Two inputs were analysed in different ways, so they cannot be compared.
    RecipeMismatch,
    /// The input ends with the failure line of an earlier command.
    Upstream,
    /// Nobody reads the output any more.
    ClosedPipe,
    /// [`Context::cancel`](crate::job::Context::cancel) was called.
    Cancelled,
    /// Anything else. A later release may give some of these a kind of their own.
    Other,
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Other, message: message.into() }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::Usage)
    }

    pub(crate) fn bad_record(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::BadRecord)
    }

    pub(crate) fn bad_index(message: impl Into<String>) -> Self {
        Self::new(message).with_kind(ErrorKind::BadIndex)
    }

    pub(crate) fn upstream(cause: &str) -> Self {
        Self::new(cause).at("an earlier stage failed").with_kind(ErrorKind::Upstream)
    }

    /// A failure of the operating system on the file called `name`.
    pub(crate) fn io(name: impl fmt::Display, error: io::Error) -> Self {
        Self::from(error).at(name)
    }

    /// Says where it happened.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }
}

/// So that a caller's own sink can fail with `?`.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let text = error.to_string();
        Self::new(text.split(" (os error").next().unwrap_or(&text)).with_kind(ErrorKind::Io)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
