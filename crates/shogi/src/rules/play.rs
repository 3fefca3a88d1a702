//! Playing a move that is already known to be legal.

use super::{Move, Origin, Piece, Position, Variant};

impl<V: Variant> Position<V> {
    /// Plays a move. The move must be legal.
    #[inline(always)]
    pub(crate) fn play_unchecked(&mut self, mv: Move<V>) {
        let us = self.turn();
        let to = mv.to();
        match mv.origin() {
            Origin::Hand(kind) => {
                self.remove_from_hand(us, kind);
                self.put(to, Piece::new(us, kind));
            }
            Origin::Board(from) => {
                if let Some(captured) = self.take(to) {
                    self.add_to_hand(us, captured.kind().unpromoted(), 1);
                }
                if let Some(piece) = self.take(from) {
                    let kind = if mv.promotes() { piece.kind().promoted() } else { piece.kind() };
                    self.put(to, Piece::new(us, kind));
                }
            }
        }
        self.pass();
    }

    /// The position after a move. The move must be legal.
    #[inline]
    pub(crate) fn after(&self, mv: Move<V>) -> Self {
        let mut next = self.clone();
        next.play_unchecked(mv);
        next
    }
}
