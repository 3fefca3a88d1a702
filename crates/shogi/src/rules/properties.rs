//! Facts about a move that records and datasets store, such as whether it captures or checks.

use super::{Bits, Kind, Move, Origin, Position, Square, Variant};

/// The effects of a legal move.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Properties {
    /// The captured kind, still promoted if it was promoted on the board.
    pub captured: Option<Kind>,
    pub check: bool,
    /// Whether the move answers a check, in any way.
    pub evasion: bool,
    /// Whether the move answers a check by blocking its line.
    pub interposition: bool,
    pub mate: bool,
}

impl<V: Variant> Position<V> {
    /// The effects of a move. The move must be legal.
    pub(crate) fn properties(&self, mv: Move<V>) -> Properties {
        let checkers = self.checkers_of(self.turn());
        let after = self.after(mv);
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

    /// The move must be legal.
    pub(crate) fn captures_or_promotes(&self, mv: Move<V>) -> bool {
        mv.promotes() || self.piece_on(mv.to()).is_some()
    }

    /// The entry of the `flags` array for a legal move.
    pub(crate) fn flags(&self, mv: Move<V>) -> u8 {
        let Properties { captured, check, evasion, interposition, mate } = self.properties(mv);
        let is_drop = matches!(mv.origin(), Origin::Hand(_));
        let flags =
            [captured.is_some(), mv.promotes(), is_drop, check, evasion, interposition, mate];
        let mut bits = 0;
        for (bit, flag) in flags.into_iter().enumerate() {
            bits |= u8::from(flag) << bit;
        }
        bits
    }

    /// Whether a move promotes. `None` if it is not allowed to promote.
    pub(crate) fn promotion_choice(&self, mv: Move<V>) -> Option<bool> {
        let Origin::Board(from) = mv.origin() else { return None };
        let kind = self.piece_on(from)?.kind();
        if self.may_promote(kind, from, mv.to()) { Some(mv.promotes()) } else { None }
    }

    /// The squares of the mover's pieces of this kind that attack `to`, including pinned pieces.
    pub(crate) fn sources(&self, kind: Kind, to: Square<V>) -> impl Iterator<Item = Square<V>> {
        let squares = self.attackers(to, self.turn(), self.occupied()).indices().map(Square::new);
        squares.filter(move |&from| self.piece_on(from).is_some_and(|piece| piece.kind() == kind))
    }

    /// The kind that is moved or dropped, before any promotion. `None` if the origin is empty.
    #[inline]
    pub(crate) fn moving_kind(&self, mv: Move<V>) -> Option<Kind> {
        match mv.origin() {
            Origin::Board(from) => self.piece_on(from).map(|piece| piece.kind()),
            Origin::Hand(kind) => Some(kind),
        }
    }
}
