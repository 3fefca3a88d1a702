//! Building a line of moves, and checking each move against the rules. Every reader uses this.

use std::borrow::Cow;
use std::ops::Range;

use kifuset_core::{
    Color, MAX_MOVES, Omission, OmissionKind, Outcome, ParseError, Reason, RejectKind,
};

use super::ending::{EndMarker, Ending};
use super::japanese::{JapaneseMove, ResolveError};
use super::record::{Branch, Comment, CommentStyle, Line, TimedMove};
use crate::rules::legality::IllegalMove;
use crate::rules::{Move, Position, Square, Variant};

/// Room is reserved for at most this many moves, which is enough for nearly every game.
const MAX_RESERVED_MOVES: usize = 256;
/// A game that has this many comments probably has one on every move.
const MANY_COMMENTS: usize = 4;

/// Builds a [`Line`] from the moves, times, comments and ending that a reader finds.
///
/// An illegal move is not an error at once, because a real game can end in a foul. The move is
/// left out, and it becomes an error unless the line ends there and the record calls it a foul.
pub(super) struct LineBuilder<'a, V: Variant> {
    /// The position after the moves so far.
    pub position: Position<V>,
    pub line: Line<'a, V>,
    /// The error for an illegal move, and the side that made the move.
    illegal_move: Option<(ParseError, Color)>,
    /// The square that the move before this line went to.
    destination_before_line: Option<Square<V>>,
}

impl<'a, V: Variant> LineBuilder<'a, V> {
    /// Starts a line. `comments` are those before its first move.
    pub fn new(position: Position<V>, comments: Vec<Comment<'a>>, expected_moves: usize) -> Self {
        let moves = Vec::with_capacity(expected_moves.min(MAX_RESERVED_MOVES));
        Self {
            position,
            line: Line { moves, comments, ..Line::default() },
            illegal_move: None,
            destination_before_line: None,
        }
    }

    pub fn at_branch(branch: &Branch<V>) -> Self {
        Self {
            destination_before_line: branch.last_destination,
            ..Self::new(branch.position.clone(), Vec::new(), 0)
        }
    }

    /// The square that the last move went to.
    pub fn last_destination(&self) -> Option<Square<V>> {
        self.line.moves.last().map(|played| played.mv.to()).or(self.destination_before_line)
    }

    /// Checks that the line can take another move. A reader calls this before it parses each move.
    #[inline]
    pub fn check_can_continue(&mut self, span: Range<usize>) -> Result<(), ParseError> {
        if self.can_continue() { Ok(()) } else { Err(self.cannot_continue_error(span)) }
    }

    #[inline(always)]
    pub fn can_continue(&self) -> bool {
        self.illegal_move.is_none()
            && self.line.ending.is_none()
            && self.line.moves.len() < MAX_MOVES
    }

    #[cold]
    fn cannot_continue_error(&mut self, span: Range<usize>) -> ParseError {
        if let Some((error, _)) = self.illegal_move.take() {
            return error;
        }
        if let Some(unknown) = self.line.omissions.last() {
            let why = format!("this is not a move of {} or an ending", V::RULES.name);
            return ParseError::syntax(unknown.span.clone(), why);
        }
        if self.line.ending.is_some() {
            return ParseError::syntax(span, "a move follows the end of the game");
        }
        let why = format!("a game may have {MAX_MOVES} moves at most");
        ParseError::new(RejectKind::TooLarge, span, why)
    }

    /// Plays a move, or notes that it is illegal.
    #[inline(always)]
    pub fn play(&mut self, mv: Move<V>, span: Range<usize>) {
        match self.position.try_play(mv) {
            Ok(()) => self.line.moves.push(TimedMove { mv, millis: None }),
            Err(why) => self.note_illegal_move(self.position.turn(), span, why),
        }
    }

    /// Plays a move in Japanese notation. It calls [`Self::check_can_continue`] itself.
    #[inline]
    pub fn play_japanese(
        &mut self,
        japanese: &JapaneseMove<V>,
        span: Range<usize>,
    ) -> Result<(), ParseError> {
        self.check_can_continue(span.clone())?;
        let turn = self.position.turn();
        if japanese.side == Some(!turn) {
            self.note_move_out_of_turn(span);
            return Ok(());
        }
        match japanese.resolve(&self.position, self.last_destination()) {
            Ok(mv) => self.play(mv, span),
            Err(ResolveError::Illegal(why)) => self.note_illegal_move(turn, span, why),
            Err(ResolveError::Unclear(why)) => return Err(ParseError::syntax(span, why)),
        }
        Ok(())
    }

    #[cold]
    pub fn note_illegal_move(&mut self, offender: Color, span: Range<usize>, why: impl ToString) {
        self.illegal_move = Some((ParseError::new(RejectKind::IllegalMove, span, why), offender));
    }

    #[cold]
    pub fn note_move_out_of_turn(&mut self, span: Range<usize>) {
        let turn = self.position.turn();
        self.note_illegal_move(!turn, span, format!("{} moves, but it is {turn}'s turn", !turn));
    }

    /// Ends the game as a foul if its last move was illegal. Returns whether it was.
    ///
    /// A reader calls this when something other than the end marker, such as a comment, says so.
    pub fn accept_foul(&mut self) -> bool {
        let Some((_, offender)) = self.illegal_move else { return false };
        self.set_result(Reason::Foul, Some(Outcome::win_for(!offender)));
        true
    }

    /// Whether the last move would be legal if a dropped pawn could give mate.
    pub fn ends_in_pawn_drop_mate(&self) -> bool {
        let Some((error, _)) = &self.illegal_move else { return false };
        error.message() == IllegalMove::<V>::PawnDropMate.to_string()
    }

    /// Sets the time of the ending, or else of the last move.
    ///
    /// Returns false if there is neither, or if that move had a time already.
    #[inline]
    pub fn set_time(&mut self, millis: u32) -> bool {
        if let Some(ending) = &mut self.line.ending {
            ending.millis.get_or_insert(millis);
            return true;
        }
        if self.illegal_move.is_some() {
            // The time is left out together with its move.
            return true;
        }
        let Some(played) = self.line.moves.last_mut() else { return false };
        played.millis.replace(millis).is_none()
    }

    /// Adds a comment to the last move or to the ending.
    ///
    /// A comment on an illegal move goes to the ending, so that its score is not taken for the
    /// score of another move.
    #[inline]
    pub fn add_comment(&mut self, text: impl Into<Cow<'a, str>>, style: CommentStyle) {
        let has_ended = self.line.ending.is_some() || self.illegal_move.is_some();
        let moves_before = self.line.moves.len() + usize::from(has_ended);
        if self.line.comments.len() == MANY_COMMENTS {
            self.line.comments.reserve(self.line.moves.capacity());
        }
        self.line.comments.push(Comment { moves_before, text: text.into(), style });
    }

    /// Ends the line. If a record has several end markers, the first one counts.
    pub fn end(&mut self, marker: EndMarker) {
        self.line.ending.get_or_insert(Ending::new(marker, self.position.turn()));
    }

    /// Ends the line at a word that is not known. That is an error only if a move follows it.
    #[cold]
    pub fn end_with_unknown_word(&mut self, span: Range<usize>) {
        self.end(EndMarker::Error);
        if self.line.omissions.is_empty() {
            self.line.omissions.push(Omission::one(OmissionKind::UnknownEnding, span));
        }
    }

    /// See [`Line::set_result`].
    pub fn set_result(&mut self, reason: Reason, outcome: Option<Outcome>) {
        self.line.set_result(reason, outcome, self.position.turn());
    }

    /// Ends the line of a format that never says why a game ended. Its outcome is trusted.
    pub fn set_result_without_reason(&mut self, outcome: Outcome) {
        let reason = if outcome == Outcome::Draw { Reason::Agreement } else { Reason::Resignation };
        let ending = Ending::of_result(reason, Some(outcome), self.position.turn());
        self.line.ending = Some(Ending { has_guessed_reason: true, ..ending });
    }

    /// Returns the line, or the error for an illegal move that the record does not call a foul.
    pub fn finish(mut self) -> Result<Line<'a, V>, ParseError> {
        if let Some((error, offender)) = self.illegal_move {
            match &mut self.line.ending {
                Some(ending) if ending.reason == Reason::Foul => {
                    ending.outcome = Some(Outcome::win_for(!offender));
                    // The record chose its marker for a line that still had the illegal move.
                    ending.marker = ending.marker_for_result(self.position.turn());
                }
                _ => return Err(error),
            }
        }
        Ok(self.line)
    }
}
