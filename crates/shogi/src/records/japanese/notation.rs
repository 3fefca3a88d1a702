//! Parsing a move in Japanese notation, and finding the move that it means in a position.

use kifuset_core::Color;

use super::letters::{digit_value, side_of_mark, take_kind, take_letter, take_parsed};
use super::relative::{Horizontal, Motion, RelativeWords, Sources};
use crate::rules::{Kind, Move, Position, Square, Variant};

/// A move as its text gives it. It has not been checked against a position yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct JapaneseMove<V> {
    pub side: Option<Color>,
    /// The destination. `None` for 同, which means the destination of the move before.
    pub to: Option<Square<V>>,
    /// The kind of the piece before the move.
    pub kind: Kind,
    pub from: Option<Square<V>>,
    pub relative: RelativeWords,
    pub promotes: bool,
}

/// Why a [`JapaneseMove`] stands for no move in a position.
pub(crate) enum ResolveError {
    /// No piece can make the move. The record may be showing a real foul.
    Illegal(String),
    /// The text does not say which move is meant.
    Unclear(String),
}

impl<V: Variant> JapaneseMove<V> {
    /// Parses the move that `text` starts with, and returns the rest of the text too.
    #[inline]
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        let mut rest = text;
        let side = take_parsed(&mut rest, side_of_mark);
        let to = match take_parsed(&mut rest, digit_value) {
            Some(file) => Some(Square::at(file, take_parsed(&mut rest, digit_value)?)?),
            None => None,
        };
        // A move may have both a square and 同, but it needs one of them.
        if take_letter(&mut rest, '同') {
            rest = rest.trim_start_matches([' ', '\u{3000}']);
        } else if to.is_none() {
            return None;
        }
        let kind = take_kind(&mut rest)?;
        let relative = RelativeWords::default();
        let mut parsed = Self { side, to, kind, from: None, relative, promotes: false };
        while parsed.take_word(&mut rest) {}
        if let [b'(', file @ b'0'..=b'9', rank @ b'0'..=b'9', b')', ..] = *rest.as_bytes() {
            if file == b'0' && rank == b'0' {
                parsed.relative.drop = true;
            } else {
                parsed.from = Some(Square::at(file - b'0', rank - b'0')?);
            }
            rest = &rest[4..];
        }
        Some((parsed, rest))
    }

    /// Reads and removes one of the words that can follow the piece. Returns false if there is
    /// none.
    #[inline]
    fn take_word(&mut self, text: &mut &str) -> bool {
        let mut letters = text.chars();
        match letters.next() {
            Some('左') => self.relative.horizontal = Some(Horizontal::Left),
            Some('直') => self.relative.horizontal = Some(Horizontal::Straight),
            Some('右') => self.relative.horizontal = Some(Horizontal::Right),
            Some('上' | '行' | '入') => self.relative.motion = Some(Motion::Forward),
            Some('寄') => self.relative.motion = Some(Motion::Sideways),
            Some('引') => self.relative.motion = Some(Motion::Backward),
            Some('打') => self.relative.drop = true,
            Some('成') => self.promotes = true,
            // 生 and 不成 both mean "does not promote".
            Some('生') => {}
            Some('不') if letters.next() == Some('成') => {}
            _ => return false,
        }
        *text = letters.as_str();
        true
    }

    /// Finds the move that is meant in a position. That move may still be illegal.
    ///
    /// `last_destination` is the square that the move before went to.
    #[inline]
    pub fn resolve(
        &self,
        position: &Position<V>,
        last_destination: Option<Square<V>>,
    ) -> Result<Move<V>, ResolveError> {
        let Some(to) = self.to.or(last_destination) else {
            return Err(ResolveError::Unclear("同 needs a move before it".into()));
        };
        if self.relative.drop {
            return self.resolve_drop(to);
        }
        let Some(from) = self.from else { return self.resolve_without_origin(position, to) };
        if let Some(piece) = position.piece_on(from)
            && piece.kind() != self.kind
        {
            let found = piece.kind().name();
            let why = format!("the piece on {from} is a {found}, not a {}", self.kind.name());
            return Err(ResolveError::Illegal(why));
        }
        Ok(Move::on_board(from, to, self.promotes))
    }

    #[inline]
    fn resolve_drop(&self, to: Square<V>) -> Result<Move<V>, ResolveError> {
        if self.from.is_some() {
            return Err(ResolveError::Unclear("a drop cannot come from a square".into()));
        }
        if !self.can_be_drop() {
            let why = if self.promotes {
                "a piece cannot promote as it is dropped"
            } else {
                "a promoted piece or a king cannot be dropped"
            };
            return Err(ResolveError::Illegal(why.into()));
        }
        Ok(Move::drop(self.kind, to))
    }

    fn can_be_drop(&self) -> bool {
        self.kind.can_be_held() && !self.promotes
    }

    /// Finds the piece that moves, when the text gives neither its square nor 打.
    fn resolve_without_origin(
        &self,
        position: &Position<V>,
        to: Square<V>,
    ) -> Result<Move<V>, ResolveError> {
        let mover = position.turn();
        let mut sources: Sources<V> = position.sources(self.kind, to).collect();
        // 打 is left out when no piece on the board can make the move.
        if sources.is_empty() && self.can_be_drop() && position.held(mover, self.kind) > 0 {
            return Ok(Move::drop(self.kind, to));
        }
        self.relative.keep_described(&mut sources, to, mover);
        let move_from = |from| Move::on_board(from, to, self.promotes);
        let described = sources.len();
        // A text may leave out words such as 左 and 上 if only one of the moves is legal.
        if described > 1 {
            sources.retain(|from| position.is_legal(move_from(*from)));
        }
        let name = self.kind.name();
        match sources[..] {
            [from] => Ok(move_from(from)),
            [] => {
                let why = format!("no {name} of {mover}'s can make this move to {to}");
                Err(ResolveError::Illegal(why))
            }
            _ => {
                let why = format!(
                    "{described} {name}s can reach {to}, and the move does not say which one"
                );
                Err(ResolveError::Unclear(why))
            }
        }
    }
}
