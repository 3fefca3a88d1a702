//! The one error type that jobs end with.

use std::path::Path;
use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job stopped. Its text names the place and the cause.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options make no sense, whatever the data.
    Usage,
    /// A record, position or dataset is bad.
    Data,
    /// The operating system refused a read or a write.
    Io(io::ErrorKind),
}

impl Error {
    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

// The constructors are public only because kifuset is split into crates.
#[doc(hidden)]
impl Error {
    pub fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub fn usage(message: impl ToString) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub fn data(message: impl ToString) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub fn io(verb: &str, path: &Path, source: io::Error) -> Self {
        let message = format!("cannot {verb} {}: {source}", path.display());
        Self::new(ErrorKind::Io(source.kind()), message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Adds the action and the file to an I/O error.
pub trait IoContext<T>: Sized {
    /// The message becomes "cannot `verb` `path`: cause".
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;

    fn cannot_print(self) -> Result<T> {
        self.cannot("write to", Path::new("standard output"))
    }
}

impl<T> IoContext<T> for io::Result<T> {
    #[inline]
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::io(verb, path, source))
    }
}
