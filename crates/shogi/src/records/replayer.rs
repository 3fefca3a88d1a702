//! What every reader shares: checking the start, and replaying each move against the rules.

use std::borrow::Cow;
use std::ops::Range;

use super::ending::{Ending, Special};
use super::japanese::{Unresolved, Written};
use super::record::{Branch, Comment, Line, Played, Style};
use crate::rules::{Move, Position, Setup, Shogi, Square, Variant};
use kifuset_core::{Color, GameName, Outcome, Reason};
use kifuset_core::{GameChoice, MAX_MOVES, ParseError, RejectKind};

/// The position that `startpos` and its like stand for.
pub(super) fn even_start<V: Variant>(
    choice: GameChoice,
    span: Range<usize>,
) -> Result<Position<V>, ParseError> {
    if choice == GameChoice::Guessed && V::RULES.name != GameName::Shogi {
        return Err(ParseError::wrong_game(span, GameName::Shogi, V::RULES.name));
    }
    Ok(Position::start())
}

/// The same, for a reader that goes on to change it.
pub(super) fn even_setup<V: Variant>(choice: GameChoice) -> Setup {
    match choice {
        GameChoice::Named => Position::<V>::start().setup(),
        GameChoice::Guessed => Position::<Shogi>::start().setup(),
    }
}

/// `takes_rest` is the side that gets every piece that is nowhere yet.
pub(super) fn checked_start<V: Variant>(
    mut setup: Setup,
    takes_rest: Option<Color>,
    choice: GameChoice,
    span: Range<usize>,
) -> Result<Position<V>, ParseError> {
    let Some(natural) = setup.natural_rules() else {
        return Err(ParseError::new(
            RejectKind::BadPosition,
            span,
            setup.fault(None).map(|why| why.to_string()).unwrap_or_default(),
        ));
    };
    let accepted = match choice {
        GameChoice::Named => natural.is_part_of(V::RULES),
        GameChoice::Guessed => natural.name == V::RULES.name,
    };
    if !accepted {
        return Err(ParseError::wrong_game(span, natural.name, V::RULES.name));
    }
    takes_rest.into_iter().for_each(|color| setup.give_rest(color, V::RULES));
    Position::from_setup(&setup)
        .map_err(|fault| ParseError::new(RejectKind::BadPosition, span, fault))
}

/// Builds a [`Line`] from the statements of a file.
pub(super) struct Replayer<'a, V: Variant> {
    pub position: Position<V>,
    pub line: Line<'a, V>,
    /// An illegal move and its maker. It is forgiven if the record ends there and calls it a foul.
    foul: Option<(ParseError, Color)>,
    /// Where the move before the line went.
    entry_square: Option<Square<V>>,
}

impl<'a, V: Variant> Replayer<'a, V> {
    pub fn new(position: Position<V>, comments: Vec<Comment<'a>>, expected_moves: usize) -> Self {
        let moves = Vec::with_capacity(expected_moves.min(256));
        Self {
            position,
            line: Line { moves, comments, ending: None },
            foul: None,
            entry_square: None,
        }
    }

    pub fn at(branch: &Branch<V>) -> Self {
        Self { entry_square: branch.previous, ..Self::new(branch.position.clone(), Vec::new(), 0) }
    }

    /// Where the last move went.
    pub fn previous(&self) -> Option<Square<V>> {
        self.line.moves.last().map(|played| played.mv.to()).or(self.entry_square)
    }

    #[inline]
    pub fn play_written(
        &mut self,
        written: &Written<V>,
        span: Range<usize>,
    ) -> Result<(), ParseError> {
        self.expect_move(span.clone())?;
        let turn = self.position.turn();
        match written.resolve(&self.position, self.previous()) {
            _ if written.side == Some(!turn) => self.refuse_out_of_turn(span),
            Ok(mv) => self.play(mv, span),
            Err(Unresolved::Illegal(why)) => self.refuse(turn, span, why),
            Err(Unresolved::Unclear(why)) => return Err(ParseError::syntax(span, why)),
        }
        Ok(())
    }

    /// The record says, other than by its ending, that an illegal last move was a foul.
    pub fn admit_foul(&mut self) {
        if let Some((_, offender)) = self.foul {
            self.overrule(Reason::Foul, Some(Outcome::win_for(!offender)));
        }
    }

    /// To be called before each move is looked at.
    #[inline]
    pub fn expect_move(&mut self, span: Range<usize>) -> Result<(), ParseError> {
        if self.foul.is_none() && self.line.ending.is_none() && self.line.moves.len() < MAX_MOVES {
            return Ok(());
        }
        Err(match self.foul.take() {
            Some((fault, _)) => fault,
            None if self.line.ending.is_some() => {
                ParseError::syntax(span, "a move follows the end of the game")
            }
            None => ParseError::new(
                RejectKind::TooLarge,
                span,
                format!("a game may have {MAX_MOVES} moves at most"),
            ),
        })
    }

    #[inline(always)]
    pub fn play(&mut self, mv: Move<V>, span: Range<usize>) {
        match self.position.try_play(mv) {
            Ok(()) => self.line.moves.push(Played { mv, millis: None }),
            Err(rule) => self.refuse(self.position.turn(), span, rule),
        }
    }

    #[cold]
    pub fn refuse(&mut self, offender: Color, span: Range<usize>, why: impl ToString) {
        self.foul = Some((ParseError::new(RejectKind::IllegalMove, span, why), offender));
    }

    #[cold]
    pub fn refuse_out_of_turn(&mut self, span: Range<usize>) {
        let turn = self.position.turn();
        self.refuse(!turn, span, format!("{} moves, but it is {turn}'s turn", !turn));
    }

    /// Times the last move or the ending. False if there is neither, or if the move has its time.
    #[inline]
    pub fn time(&mut self, millis: u32) -> bool {
        match (&mut self.line.ending, self.line.moves.last_mut()) {
            (Some(ending), _) => ending.millis = ending.millis.or(Some(millis)),
            _ if self.foul.is_some() => {}
            (None, Some(played)) => return played.millis.replace(millis).is_none(),
            (None, None) => return false,
        }
        true
    }

    /// A comment on a refused move goes to the ending, so that it cannot score another move.
    #[inline]
    pub fn comment(&mut self, text: impl Into<Cow<'a, str>>, style: Style) {
        let closed = self.line.ending.is_some() || self.foul.is_some();
        let after = self.line.moves.len() + usize::from(closed);
        if self.line.comments.len() == 4 {
            // A game with this many will have one on each move.
            self.line.comments.reserve(self.line.moves.capacity());
        }
        self.line.comments.push(Comment { after, text: text.into(), style });
    }

    /// The first ending counts.
    pub fn end(&mut self, special: Special) {
        self.line.ending.get_or_insert(Ending::new(special, self.position.turn()));
    }

    /// Sets the result outright, keeping the closing word if there is one.
    pub fn overrule(&mut self, reason: Reason, outcome: Option<Outcome>) {
        self.end(Special::nearest(reason, outcome, self.position.turn()));
        self.line.ending = self.line.ending.map(|ending| Ending { reason, outcome, ..ending });
    }

    pub fn finish(mut self) -> Result<Line<'a, V>, ParseError> {
        if let Some((fault, offender)) = self.foul.take() {
            if self.line.ending.is_none_or(|ending| ending.reason != Reason::Foul) {
                return Err(fault);
            }
            self.overrule(Reason::Foul, Some(Outcome::win_for(!offender)));
            // The word was chosen for a line that still had the illegal move.
            let mover = self.position.turn();
            self.line.ending = self
                .line
                .ending
                .map(|ending| Ending { special: ending.plain_word(mover), ..ending });
        }
        Ok(self.line)
    }
}
