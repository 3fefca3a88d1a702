//! A game or a file that was not used, with its place and the offending text.

use std::borrow::Cow;
use std::ops::Range;
use std::{fmt, io};

use kifuset_core::text::count_lines;
use kifuset_core::{Error, ErrorKind, Format, ParseError, RawRecord, RejectKind};
use serde::Serialize;

/// The most characters that are quoted on either side of an error.
const CONTEXT: usize = 60;

/// A line of `rejected.jsonl`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Reject {
    pub file: String,
    /// The record's index in its file. `None` if the rest of the file was rejected.
    pub game: Option<u64>,
    pub line: Option<u64>,
    pub column: Option<usize>,
    pub cause: RejectKind,
    pub message: String,
    /// The line with the error, or the part of a long line around it.
    pub text: String,
    /// The offending bytes of `text`.
    #[serde(skip)]
    pub mark: Range<usize>,
    /// Set if nobody can tell which games were lost. A job then fails, with an error of this kind.
    #[serde(skip)]
    pub fatal: Option<ErrorKind>,
}

impl Reject {
    pub fn of_file(file: &str, line: Option<u64>, cause: RejectKind, why: impl ToString) -> Self {
        Self {
            file: file.to_owned(),
            game: None,
            line,
            column: None,
            cause,
            message: why.to_string(),
            text: String::new(),
            mark: 0..0,
            fatal: None,
        }
    }

    /// Only a file that the user may not read is skipped. Any other failure may be gone the next time,
    /// so skipping the file would make the result depend on chance.
    pub fn unreadable(file: &str, error: &io::Error) -> Self {
        let is_lasting = error.kind() == io::ErrorKind::PermissionDenied;
        let fatal = (!is_lasting).then_some(ErrorKind::Io(error.kind()));
        Self { fatal, ..Self::of_file(file, None, RejectKind::Unreadable, error) }
    }

    /// The rest of a file is lost, and its content is the cause.
    pub fn fatal(file: &str, cause: RejectKind, why: impl ToString) -> Self {
        Self { fatal: Some(ErrorKind::Data), ..Self::of_file(file, None, cause, why) }
    }

    pub fn fatal_error(&self) -> Option<Error> {
        self.fatal.map(|kind| Error::new(kind, format!("stopped at {self}")))
    }

    /// Finds the line and the text at which a reader refused a record.
    pub fn of_record(raw: &RawRecord, error: &ParseError) -> Self {
        let mut reject = Self::of_file(&raw.file.name, None, error.kind(), error.message());
        reject.game = Some(raw.game);
        if raw.is_text() {
            let (text, span) = decoded(raw, error.span());
            reject.quote(&text, span, raw.line());
        } else {
            reject.message = format!("record {}: {}", raw.game, error.message());
        }
        reject
    }

    /// Fills in the line, the column and the text. `record` starts on line `first_line` of its file.
    fn quote(&mut self, record: &str, span: Range<usize>, first_line: u64) {
        let (before, after) = record.split_at(record.floor_char_boundary(span.start));
        let line_start = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let line_rest = after.split(['\n', '\r']).next().unwrap_or_default();
        let letters_before = line_start.chars().count();
        let in_span = line_rest.char_indices().take_while(|&(at, _)| at < span.len());
        let letters_marked = in_span.take(2 * CONTEXT).count();

        self.line = Some(first_line + count_lines(before.as_bytes()));
        self.column = Some(letters_before + 1);
        self.text = line_start.chars().skip(letters_before.saturating_sub(CONTEXT)).collect();
        self.mark.start = self.text.len();
        self.text.extend(line_rest.chars().take(letters_marked));
        self.mark.end = self.text.len();
        self.text.extend(line_rest.chars().skip(letters_marked).take(CONTEXT));
    }

    /// `file:line:column`, as far as they are known.
    pub fn location(&self) -> String {
        match (self.line, self.column) {
            (Some(line), Some(column)) => format!("{}:{line}:{column}", self.file),
            (Some(line), None) => format!("{}:{line}", self.file),
            (None, _) => self.file.clone(),
        }
    }
}

impl fmt::Display for Reject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.location(), self.message)
    }
}

/// The record's text, and where a reader's span lies in it. The SGF reader counts stored bytes.
fn decoded<'a>(raw: &'a RawRecord, span: Range<usize>) -> (Cow<'a, str>, Range<usize>) {
    if raw.file.format != Format::Sgf {
        return (raw.text().into(), span);
    }
    let charset = kifuset_go::charset_of(raw.bytes);
    let up_to =
        |end: usize| charset.decode_without_bom_handling(&raw.bytes[..end.min(raw.bytes.len())]).0;
    (up_to(usize::MAX), up_to(span.start).len()..up_to(span.end).len())
}
