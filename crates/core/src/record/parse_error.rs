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
    passed_over: Option<String>,
}

impl ParseError {
    #[cold]
    pub fn new(kind: RejectKind, span: Range<usize>, message: impl ToString) -> Self {
        let message = message.to_string();
        Self(Box::new(Details { kind, span, message, other_game: None, passed_over: None }))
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

    /// For a game of another variant in a file that is known to mix variants, such as a site's
    /// export. Such a game is counted, but it is no fault.
    pub fn passed_over(variant: &str) -> Self {
        let mut error = Self::new(RejectKind::OtherGame, 0..0, format!("this is {variant}"));
        error.0.passed_over = Some(variant.to_lowercase());
        error
    }

    /// Makes a record of [another game](ParseError::other_game) one that is passed over.
    pub fn passing_over(self) -> Self {
        self.other_game().map_or(self, |game| Self::passed_over(&game.to_string()))
    }

    /// Adds advice to the message.
    pub fn with_hint(mut self, hint: &str) -> Self {
        self.0.message += &format!("; {hint}");
        self
    }

    /// The variant of a game that is [passed over](ParseError::passed_over).
    pub fn passed_over_variant(&self) -> Option<&str> {
        self.0.passed_over.as_deref()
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
