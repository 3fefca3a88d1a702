//! Taking back a move: finding the positions from which one legal move leads to a given position.

use crate::rules::playable::is_dead;
use crate::rules::{Bits, Kind, Piece, Position, Square, Variant};

/// A move that may have led to a position. It does not say what the move captured.
#[derive(Clone, Copy)]
pub(super) struct LastMove<V> {
    pub to: Square<V>,
    /// The square that the piece came from. `None` for a drop.
    pub from: Option<Square<V>>,
    /// The piece as it was before the move.
    pub piece: Piece,
}

impl<V: Variant> Position<V> {
    /// Calls `visit` with each move on the board that may have brought `piece` to `to`.
    #[inline]
    pub(super) fn for_each_move_to(
        &self,
        to: Square<V>,
        piece: Piece,
        mut visit: impl FnMut(LastMove<V>),
    ) {
        let mover = piece.color();
        let kind = piece.kind();
        let occupied = self.occupied();
        let mut visit_moves = |kind_before: Kind, allowed_origins: V::Bits| {
            // A piece moves backwards in the way that the other side's piece moves forwards.
            let backwards = Self::attacks_from(kind_before.pattern(), !mover, to, occupied);
            let piece = Piece::new(mover, kind_before);
            for from in (backwards & allowed_origins & !occupied).indices() {
                visit(LastMove { to, from: Some(Square::new(from)), piece });
            }
        };
        let all_squares = V::tables().all_squares;
        if kind.is_promoted() {
            // A move that promotes must start or end in the zone.
            let zone = V::tables().far_ranks[mover.index()][V::RULES.zone];
            let allowed_origins = if to.in_zone_of(mover) { all_squares } else { zone };
            visit_moves(kind.unpromoted(), allowed_origins);
        }
        visit_moves(kind, all_squares);
    }

    /// The position before `last_move`, or `None` if that position or the move is illegal.
    /// If the move captured a piece, the mover must have it in hand.
    #[inline]
    pub(super) fn before(&self, last_move: LastMove<V>, captured: Option<Kind>) -> Option<Self> {
        let LastMove { to, from, piece } = last_move;
        let mover = piece.color();
        let mut earlier = self.clone();
        earlier.take(to);
        earlier.pass();
        match from {
            Some(from) => earlier.put_back(from, piece)?,
            None => earlier.add_to_hand(mover, piece.kind(), 1),
        }
        if let Some(kind) = captured {
            earlier.remove_from_hand(mover, kind.unpromoted());
            earlier.put_back(to, Piece::new(!mover, kind))?;
        }
        let is_pawn_drop = from.is_none() && piece.kind() == Kind::PAWN;
        if is_pawn_drop && earlier.is_pawn_drop_mate(to) {
            return None;
        }
        if earlier.checkers_of(!mover).any() {
            return None;
        }
        Some(earlier)
    }

    /// Puts a piece on the board. `None` if the rules do not allow it on that square.
    #[inline]
    fn put_back(&mut self, square: Square<V>, piece: Piece) -> Option<()> {
        let is_second_pawn =
            piece.kind() == Kind::PAWN && self.pawns_on_file_of(square, piece.color()).any();
        if is_second_pawn || is_dead(piece, square) {
            return None;
        }
        self.put(square, piece);
        Some(())
    }

    /// All the positions from which one legal move leads to this one.
    pub(super) fn predecessors(&self) -> Vec<Self> {
        let mover = !self.turn();
        // The last move captured nothing, or any piece that the mover now holds.
        let mut captures = vec![None];
        for kind in V::RULES.hand_kinds().filter(|&kind| self.held(mover, kind) > 0) {
            captures.push(Some(kind));
            if kind.can_promote() {
                captures.push(Some(kind.promoted()));
            }
        }
        let mut predecessors = Vec::new();
        for (to, piece) in self.pieces_of(mover) {
            if piece.kind().can_be_held()
                && let Some(earlier) = self.before(LastMove { to, from: None, piece }, None)
            {
                predecessors.push(earlier);
            }
            self.for_each_move_to(to, piece, |last_move| {
                for &captured in &captures {
                    if let Some(earlier) = self.before(last_move, captured) {
                        predecessors.push(earlier);
                    }
                }
            });
        }
        predecessors
    }
}
