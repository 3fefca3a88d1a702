//! The one error type that jobs end with.

use std::io;
use std::path::Path;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job stopped. Its text names the place and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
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

    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn usage(message: impl ToString) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn data(message: impl ToString) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub(crate) fn io(verb: &str, path: &Path, source: io::Error) -> Self {
        let message = format!("cannot {verb} {}: {source}", path.display());
        Self::new(ErrorKind::Io(source.kind()), message)
    }
}

/// Adds the file and the action to an I/O error.
pub(crate) trait IoContext<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::io(verb, path, source))
    }
}
