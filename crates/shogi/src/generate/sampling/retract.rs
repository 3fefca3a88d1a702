//! Taking back the last move: every position from which one legal move leads here.

use crate::rules::bitboard::Bits;
use crate::rules::playable::is_dead;
use crate::rules::{Kind, Piece, Position, Square, Variant};

/// A move that may have been the last one, apart from what it captured.
#[derive(Clone, Copy)]
pub(super) struct Retraction<V> {
    pub to: Square<V>,
    /// `None` for a drop.
    pub from: Option<Square<V>>,
    /// The piece as it was before the move.
    pub piece: Piece,
}

impl<V: Variant> Position<V> {
    /// The ways in which `piece` on `to` may have come there by a move on the board.
    #[inline]
    pub(super) fn for_each_step_to(
        &self,
        to: Square<V>,
        piece: Piece,
        mut visit: impl FnMut(Retraction<V>),
    ) {
        let (mover, kind, occupied) = (piece.color(), piece.kind(), self.occupied());
        let mut came_as = |kind: Kind, within: V::Bits| {
            let sources =
                Self::attacks_from(kind.pattern(), !mover, to, occupied) & within & !occupied;
            let piece = Piece::new(mover, kind);
            sources
                .indices()
                .for_each(|from| visit(Retraction { to, from: Some(Square::new(from)), piece }));
        };
        if kind.is_promoted() {
            let zone = V::tables().far_ranks[mover.index()][V::RULES.zone];
            came_as(
                kind.unpromoted(),
                if to.in_zone_of(mover) { V::tables().all_squares } else { zone },
            );
        }
        came_as(kind, V::tables().all_squares);
    }

    /// The position before a move that captured `captured`, if both are legal.
    /// The mover must hold what it captured.
    #[inline]
    pub(super) fn before(&self, retraction: Retraction<V>, captured: Option<Kind>) -> Option<Self> {
        let Retraction { to, from, piece } = retraction;
        let (mover, mut earlier) = (piece.color(), self.clone());
        earlier.take(to);
        earlier.pass();
        match from {
            Some(from) => earlier.restore(from, piece)?,
            None => earlier.add_to_hand(mover, piece.kind(), 1),
        }
        if let Some(kind) = captured {
            earlier.remove_from_hand(mover, kind.unpromoted());
            earlier.restore(to, Piece::new(!mover, kind))?;
        }
        let is_foul = from.is_none() && piece.kind() == Kind::PAWN && earlier.is_pawn_drop_mate(to);
        (!is_foul && !earlier.checkers_of(!mover).any()).then_some(earlier)
    }

    /// Puts a piece back, if it may stand there.
    #[inline]
    fn restore(&mut self, square: Square<V>, piece: Piece) -> Option<()> {
        let doubles =
            piece.kind() == Kind::PAWN && self.pawns_on_file_of(square, piece.color()).any();
        (!doubles && !is_dead(piece, square)).then(|| self.put(square, piece))
    }

    pub(super) fn predecessors(&self) -> Vec<Self> {
        let mover = !self.turn();
        let mut captures = vec![None];
        for kind in V::RULES.hand_kinds().filter(|&kind| self.held(mover, kind) > 0) {
            captures.push(Some(kind));
            captures.extend(kind.can_promote().then_some(Some(kind.promoted())));
        }
        let mut all = Vec::new();
        for (to, piece) in self.pieces_of(mover) {
            if piece.kind().can_be_held() {
                all.extend(self.before(Retraction { to, from: None, piece }, None));
            }
            self.for_each_step_to(to, piece, |step| {
                all.extend(captures.iter().filter_map(|&captured| self.before(step, captured)));
            });
        }
        all
    }
}
