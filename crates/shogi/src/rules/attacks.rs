//! The squares that a piece attacks, and the pieces that attack a square.
//!
//! A *slider* is a piece that can move any distance: a lance, bishop, rook, horse or dragon.
//!
//! The attackers of a square are found in reverse. A Black silver on A attacks B exactly when a
//! White silver on B would attack A, and the same is true of every other kind.

use kifuset_core::Color;

use super::{Bits, MovePattern, Piece, Position, Square, Variant};

impl<V: Variant> Position<V> {
    /// Whether the king of the side to move is attacked.
    #[inline]
    pub fn in_check(&self) -> bool {
        self.checkers_of(self.turn()).any()
    }

    /// The pieces that attack the king of `color`.
    #[inline]
    pub(crate) fn checkers_of(&self, color: Color) -> V::Bits {
        self.king(color)
            .map_or(V::Bits::EMPTY, |king| self.attackers(king, !color, self.occupied()))
    }

    /// The pieces of `by` that attack `square`, if the squares of `occupied` block the sliders.
    #[inline(always)]
    pub(crate) fn attackers(&self, square: Square<V>, by: Color, occupied: V::Bits) -> V::Bits {
        let mut attackers = self.stepping_attackers(square, by);
        for slider in self.sliders_aimed_at(square, by).indices() {
            let blockers = V::tables().between(square.index(), slider) & occupied;
            if !blockers.any() {
                attackers |= V::tables().square[slider];
            }
        }
        attackers
    }

    /// The pieces of `by` that attack `square` by a step or a jump. Lances, bishops and rooks are
    /// left out, even if they stand next to it.
    #[inline(always)]
    pub(crate) fn stepping_attackers(&self, square: Square<V>, by: Color) -> V::Bits {
        use MovePattern::*;

        let sources = &V::tables().empty_board_attacks[(!by).index()][square.index()];
        let attackers = |pattern: MovePattern| sources[pattern as usize] & self.of_pattern(pattern);
        let king_like = self.of_pattern(King) | self.of_pattern(Horse) | self.of_pattern(Dragon);
        let of_both_sides = attackers(Pawn)
            | attackers(Knight)
            | attackers(Silver)
            | attackers(Gold)
            | (sources[King as usize] & king_like);
        self.side(by) & of_both_sides
    }

    /// The sliders of both sides.
    #[inline(always)]
    pub(crate) fn sliders(&self) -> V::Bits {
        self.of_pattern(MovePattern::Lance)
            | self.of_pattern(MovePattern::Bishop)
            | self.of_pattern(MovePattern::Rook)
            | self.of_pattern(MovePattern::Horse)
            | self.of_pattern(MovePattern::Dragon)
    }

    /// The sliders of `by` that would attack `square` if no piece stood in between.
    #[inline]
    fn sliders_aimed_at(&self, square: Square<V>, by: Color) -> V::Bits {
        use MovePattern::*;

        let sources = &V::tables().empty_board_attacks[(!by).index()][square.index()];
        let lances = sources[Lance as usize] & self.of_pattern(Lance);
        let rooks = sources[Rook as usize] & (self.of_pattern(Rook) | self.of_pattern(Dragon));
        let bishops = sources[Bishop as usize] & (self.of_pattern(Bishop) | self.of_pattern(Horse));
        self.side(by) & (lances | rooks | bishops)
    }

    /// Returns the pieces of `by` that check `king`, and the *shields* of `king`.
    ///
    /// A shield is the only piece between the king and a slider of `by`. It can belong to either
    /// side: the king's own shields are pinned, and the others can give a discovered check.
    #[inline(always)]
    pub(crate) fn checkers_and_shields(&self, king: Square<V>, by: Color) -> (V::Bits, V::Bits) {
        let mut checkers = self.stepping_attackers(king, by);
        let mut shields = V::Bits::EMPTY;
        for slider in self.sliders_aimed_at(king, by).indices() {
            let blockers = V::tables().between(king.index(), slider) & self.occupied();
            if !blockers.any() {
                checkers |= V::tables().square[slider];
            } else if !blockers.has_several() {
                shields |= blockers;
            }
        }
        (checkers, shields)
    }

    /// Whether `piece` on `from` attacks `to`.
    #[inline]
    pub(crate) fn attacks(&self, piece: Piece, from: Square<V>, to: Square<V>) -> bool {
        let tables = V::tables();
        tables.attacks_on_empty_board(piece, from.index(), to.index())
            && !(tables.between(from.index(), to.index()) & self.occupied()).any()
    }

    /// The squares that a piece of `color` on `from` attacks, including those of its own side.
    #[inline(always)]
    pub(crate) fn attacks_from(
        pattern: MovePattern,
        color: Color,
        from: Square<V>,
        occupied: V::Bits,
    ) -> V::Bits {
        let unblocked = &V::tables().empty_board_attacks[color.index()][from.index()];
        let rays = &V::tables().rays[from.index()];
        if !V::RULES.has_sliders() {
            return unblocked[pattern as usize];
        }
        // Line 0 is the file, line 1 is the rank, and lines 2 and 3 are the diagonals.
        let slide = |line: usize| V::Bits::slide(rays[2 * line], rays[2 * line + 1], occupied);
        match pattern {
            MovePattern::Lance => slide(0) & unblocked[pattern as usize],
            MovePattern::Rook => slide(0) | slide(1),
            MovePattern::Bishop => slide(2) | slide(3),
            MovePattern::Dragon => slide(0) | slide(1) | unblocked[MovePattern::King as usize],
            MovePattern::Horse => slide(2) | slide(3) | unblocked[MovePattern::King as usize],
            _ => unblocked[pattern as usize],
        }
    }
}
