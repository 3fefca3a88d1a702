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
        Self::new(ErrorKind::Usage, with_suggestion(message.to_string()))
    }

    pub(crate) fn data(message: impl ToString) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub(crate) fn io(verb: &str, path: &Path, source: io::Error) -> Self {
        let message = format!("cannot {verb} {}: {source}", path.display());
        Self::new(ErrorKind::Io(source.kind()), message)
    }
}

/// Serde says "unknown field `a`, expected one of `b`, `c`". Where one is close, this names only it.
fn with_suggestion(message: String) -> String {
    let suggestion = || {
        let (complaint, known) = message.split_once("`, expected ")?;
        let (_, typed) =
            complaint.rsplit_once('`').filter(|(start, _)| start.contains("unknown "))?;
        let typed = typed.to_lowercase().replace('_', "-");
        // The names with an underscore are aliases.
        let names = known.split('`').skip(1).step_by(2).filter(|name| !name.contains('_'));
        let scored = names.map(|name| (strsim::jaro_winkler(&typed, name), name));
        let (_, name) = scored
            .filter(|(score, _)| *score > 0.8)
            .max_by(|left, right| left.0.total_cmp(&right.0))?;
        Some(format!("{complaint}`; did you mean `{name}`?"))
    };
    suggestion().unwrap_or(message)
}

/// Adds the file and the action to an I/O error.
pub(crate) trait IoContext<T>: Sized {
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;

    fn cannot_print(self) -> Result<T> {
        self.cannot("write to", Path::new("standard output"))
    }
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::io(verb, path, source))
    }
}
