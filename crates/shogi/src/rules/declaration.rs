//! The 27-point rule, by which a side whose king has entered the promotion zone can declare a win.

use kifuset_core::{Color, Reason};

use super::{Bits, Kind, Position, Variant};

const POINTS_FOR_BLACK: u32 = 28;
const POINTS_FOR_WHITE: u32 = 27;
/// A side needs this many pieces in the promotion zone, besides its king.
const PIECES_IN_ZONE: u32 = 10;

impl<V: Variant> Position<V> {
    /// Whether the side to move may declare a win.
    pub(crate) fn may_declare(&self) -> bool {
        let us = self.turn();
        let in_zone = self.side(us) & V::tables().far_ranks[us.index()][V::RULES.zone];
        let needed_points = if us == Color::Black { POINTS_FOR_BLACK } else { POINTS_FOR_WHITE };
        V::RULES.has_declaration
            && self.king(us).is_some_and(|king| king.in_zone_of(us))
            && in_zone.count() > PIECES_IN_ZONE
            && self.declaration_points() >= needed_points
            && !self.in_check()
    }

    /// Whether a game that ends here for `reason` would end the same way with the colours swapped.
    pub(crate) fn result_survives_swap(&self, reason: Reason) -> bool {
        match reason {
            Reason::Repetition => !V::RULES.repetition_loses_for_black,
            // These points are just enough for White, but not for Black.
            Reason::Declaration => self.declaration_points() != POINTS_FOR_WHITE,
            _ => true,
        }
    }

    /// The points of the side to move, for its pieces in hand and in the promotion zone.
    fn declaration_points(&self) -> u32 {
        let us = self.turn();
        let mut total = 0;
        for (square, piece) in self.pieces() {
            if piece.color() == us && square.in_zone_of(us) {
                total += points(piece.kind());
            }
        }
        for kind in Kind::IN_HAND {
            total += points(kind) * u32::from(self.held(us, kind));
        }
        total
    }
}

#[inline]
fn points(kind: Kind) -> u32 {
    match kind.unpromoted() {
        Kind::ROOK | Kind::BISHOP => 5,
        Kind::KING => 0,
        _ => 1,
    }
}
