//! [`AttackMap`]: the squares that one side attacks.

use kifuset_core::Color;

use crate::rules::{Bits, MovePattern, Position, Square, Variant};

/// The squares that one side attacks. The king is kept apart, as it cannot capture a protected
/// piece.
#[derive(Clone, Copy)]
pub(super) struct AttackMap<V: Variant> {
    /// The squares that at least one piece attacks, not counting the king.
    pub once: V::Bits,
    /// The squares that at least two pieces attack, not counting the king.
    pub twice: V::Bits,
    /// The squares that the king attacks.
    pub king: V::Bits,
}

impl<V: Variant> AttackMap<V> {
    #[inline(always)]
    pub fn of(position: &Position<V>, color: Color) -> Self {
        let ours = position.side(color);
        let occupied = position.occupied();
        let pawns = ours & position.of_pattern(MovePattern::Pawn);
        // One shift gives the attacks of all pawns.
        let mut once = if color == Color::Black { pawns >> V::FILES } else { pawns << V::FILES };
        let mut twice = V::Bits::EMPTY;
        let other_pieces = ours & !pawns & !position.of_pattern(MovePattern::King);
        for from in other_pieces.indices().map(Square::new) {
            let attacks = Position::attacks_from(position.pattern_on(from), color, from, occupied);
            twice |= once & attacks;
            once |= attacks;
        }
        let king = match position.king(color) {
            Some(king) => Position::attacks_from(MovePattern::King, color, king, occupied),
            None => V::Bits::EMPTY,
        };
        Self { once, twice, king }
    }

    /// The squares that any piece attacks, including the king.
    #[inline(always)]
    pub fn all(&self) -> V::Bits {
        self.once | self.king
    }
}
