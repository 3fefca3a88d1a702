//! What is wrong with a record, and where.

use std::ops::Range;

use serde::Serialize;

use crate::GameName;

/// The causes by which rejected games are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RejectKind {
    Syntax,
    BadPosition,
    IllegalMove,
    OtherGame,
    OtherSize,
    UnknownFormat,
    TooLarge,
    Unreadable,
    DamagedArchive,
    Encrypted,
}

/// Why a reader refuses a record. It is boxed so that the results of the readers stay small.
#[derive(Debug)]
pub struct ParseError(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: RejectKind,
    span: Range<usize>,
    message: String,
    other_game: Option<GameName>,
}

impl ParseError {
    #[cold]
    pub fn new(kind: RejectKind, span: Range<usize>, message: impl ToString) -> Self {
        Self(Box::new(Details { kind, span, message: message.to_string(), other_game: None }))
    }

    pub fn syntax(span: Range<usize>, message: impl ToString) -> Self {
        Self::new(RejectKind::Syntax, span, message)
    }

    pub fn wrong_game(span: Range<usize>, found: GameName, expected: GameName) -> Self {
        let message = format!("this is {found}, not {expected}");
        let mut error = Self::new(RejectKind::OtherGame, span, message);
        error.0.other_game = Some(found);
        error
    }

    pub fn kind(&self) -> RejectKind {
        self.0.kind
    }

    /// The offending bytes: of the record's decoded text, or for SGF of the bytes as they are stored.
    pub fn span(&self) -> Range<usize> {
        self.0.span.clone()
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The game that the record belongs to, if the error is that it belongs to another game.
    pub fn other_game(&self) -> Option<GameName> {
        self.0.other_game
    }
}
