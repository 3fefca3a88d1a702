//! What a move does, beyond where it goes.

use super::bitboard::Bits;
use super::{Kind, Move, Origin, Position, Variant};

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

    /// The kind that a move picks up, before any promotion.
    #[inline]
    pub(crate) fn moving_kind(&self, mv: Move<V>) -> Option<Kind> {
        match mv.origin() {
            Origin::Board(from) => self.piece_on(from).map(|piece| piece.kind()),
            Origin::Hand(kind) => Some(kind),
        }
    }
}
