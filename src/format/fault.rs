//! What is wrong with a record, and where.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use super::{RawRecord, count_lines};
use crate::game::GameName;

/// The most text that a report quotes on either side of a fault, in characters.
const CONTEXT: usize = 60;

/// The kinds by which rejected games are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Syntax,
    BadPosition,
    IllegalMove,
    OtherGame,
    OtherSize,
    UnknownFormat,
    TooLarge,
    Unreadable,
    DamagedArchive,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::BadPosition => "bad-position",
            Self::IllegalMove => "illegal-move",
            Self::OtherGame => "other-game",
            Self::OtherSize => "other-size",
            Self::UnknownFormat => "unknown-format",
            Self::TooLarge => "too-large",
            Self::Unreadable => "unreadable",
            Self::DamagedArchive => "damaged-archive",
        }
    }
}

impl Serialize for Cause {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A reader's complaint. It is boxed so that the readers' results stay small.
#[derive(Debug)]
pub(crate) struct Fault(Box<Complaint>);

#[derive(Debug)]
struct Complaint {
    cause: Cause,
    /// Bytes of the record's decoded text, or of SGF as it is stored.
    span: Range<usize>,
    message: String,
    other_game: Option<GameName>,
}

impl Fault {
    #[cold]
    pub fn new(cause: Cause, span: Range<usize>, message: impl ToString) -> Self {
        Self(Box::new(Complaint { cause, span, message: message.to_string(), other_game: None }))
    }

    pub fn syntax(span: Range<usize>, message: impl ToString) -> Self {
        Self::new(Cause::Syntax, span, message)
    }

    pub fn wrong_game(span: Range<usize>, found: GameName, expected: GameName) -> Self {
        let mut fault =
            Self::new(Cause::OtherGame, span, format!("this is {found}, not {expected}"));
        fault.0.other_game = Some(found);
        fault
    }

    /// The game that the record belongs to, if that is the complaint.
    pub fn other_game(&self) -> Option<GameName> {
        self.0.other_game
    }

    /// Finds the line and the offending text.
    pub fn locate(self, raw: &RawRecord) -> Reject {
        let Complaint { cause, span, message, .. } = *self.0;
        if !raw.is_text() {
            let reject = Reject::of_file(
                &raw.file.name,
                None,
                cause,
                format!("record {}: {message}", raw.game),
            );
            return Reject { game: Some(raw.game), ..reject };
        }
        let (text, span) = raw.quote(span);
        let start = (0..=span.start.min(text.len())).rfind(|&at| text.is_char_boundary(at));
        let (before, after) = text.split_at(start.unwrap_or(0));
        let lead = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let rest = after.split(['\n', '\r']).next().unwrap_or_default();
        let lead_length = lead.chars().count();
        let marked =
            rest.char_indices().take_while(|&(at, _)| at < span.len()).take(2 * CONTEXT).count();

        let mut excerpt: String = lead.chars().skip(lead_length.saturating_sub(CONTEXT)).collect();
        let mark_start = excerpt.len();
        excerpt.extend(rest.chars().take(marked));
        let mark = mark_start..excerpt.len();
        excerpt.extend(rest.chars().skip(marked).take(CONTEXT));
        Reject {
            file: raw.file.name.clone(),
            game: Some(raw.game),
            line: Some(raw.line + count_lines(before.as_bytes())),
            column: Some(lead_length + 1),
            cause,
            message,
            text: excerpt,
            mark,
        }
    }
}

/// A game or a file that was not used: a line of `rejected.jsonl`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Reject {
    pub file: String,
    pub game: Option<u64>,
    pub line: Option<u64>,
    pub column: Option<usize>,
    pub cause: Cause,
    pub message: String,
    /// The line, or the part of a long one around the fault.
    pub text: String,
    /// The offending bytes of `text`.
    #[serde(skip)]
    pub mark: Range<usize>,
}

impl Reject {
    pub fn of_file(file: &str, line: Option<u64>, cause: Cause, message: impl ToString) -> Self {
        let (file, message) = (file.to_owned(), message.to_string());
        Self {
            file,
            game: None,
            line,
            column: None,
            cause,
            message,
            text: String::new(),
            mark: 0..0,
        }
    }

    /// `file:line:column`, as far as they are known.
    pub fn place(&self) -> String {
        match (self.line, self.column) {
            (Some(line), Some(column)) => format!("{}:{line}:{column}", self.file),
            (Some(line), None) => format!("{}:{line}", self.file),
            (None, _) => self.file.clone(),
        }
    }
}

impl fmt::Display for Reject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.place(), self.message)
    }
}
