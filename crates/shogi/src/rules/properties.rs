//! What a move does, beyond where it goes.

use super::bitboard::Bits;
use super::{Kind, Move, Origin, Position, Square, Variant};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Properties {
    /// As it stood on the board.
    pub captured: Option<Kind>,
    pub check: bool,
    /// Any answer to a check.
    pub evasion: bool,
    /// An answer to a check that blocks its line.
    pub interposition: bool,
    pub mate: bool,
}

impl<V: Variant> Position<V> {
    /// The move must be legal.
    pub(crate) fn properties(&self, mv: Move<V>) -> Properties {
        let (checkers, after) = (self.checkers_of(self.turn()), self.after(mv));
        let check = after.in_check();
        let by_king = self.moving_kind(mv) == Some(Kind::KING);
        Properties {
            captured: self.piece_on(mv.to()).map(|piece| piece.kind()),
            check,
            evasion: checkers.any(),
            interposition: checkers.any() && !by_king && checkers != mv.to().bit(),
            mate: check && after.count_moves() == 0,
        }
    }

    /// The entry of the `flags` array for a legal move.
    pub(crate) fn flags(&self, mv: Move<V>) -> u8 {
        let Properties { captured, check, evasion, interposition, mate } = self.properties(mv);
        let is_drop = matches!(mv.origin(), Origin::Hand(_));
        let flags =
            [captured.is_some(), mv.promotes(), is_drop, check, evasion, interposition, mate];
        (0..).zip(flags).map(|(bit, flag)| u8::from(flag) << bit).sum()
    }

    /// Whether a move promotes, if it could.
    pub(crate) fn promotion_choice(&self, mv: Move<V>) -> Option<bool> {
        let Origin::Board(from) = mv.origin() else { return None };
        self.may_promote(self.piece_on(from)?.kind(), from, mv.to()).then_some(mv.promotes())
    }

    /// The mover's pieces of a kind that bear on `to`, pinned or not.
    pub(crate) fn sources(&self, kind: Kind, to: Square<V>) -> impl Iterator<Item = Square<V>> {
        let squares = self.attackers(to, self.turn(), self.occupied()).indices().map(Square::new);
        squares.filter(move |&from| self.piece_on(from).is_some_and(|piece| piece.kind() == kind))
    }

    /// The kind that a move picks up, before any promotion.
    #[inline]
    pub(crate) fn moving_kind(&self, mv: Move<V>) -> Option<Kind> {
        match mv.origin() {
            Origin::Board(from) => self.piece_on(from).map(|piece| piece.kind()),
            Origin::Hand(kind) => Some(kind),
        }
    }
}
