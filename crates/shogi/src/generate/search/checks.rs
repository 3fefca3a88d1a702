//! Finding the moves that give check, without playing them.

use crate::rules::movegen::{MoveGroup, MoveList};
use crate::rules::{Bits, Kind, MovePattern, Origin, Position, Square, Variant};

/// The squares from which the side to move can give check.
pub(super) struct CheckingSquares<V: Variant> {
    /// The opponent's king.
    king: Square<V>,
    /// For each move pattern, the squares from which such a piece attacks the king.
    direct: [V::Bits; MovePattern::COUNT],
    /// The mover's pieces that give a discovered check when they leave their line to the king.
    shields: V::Bits,
}

impl<V: Variant> CheckingSquares<V> {
    #[inline(always)]
    pub fn new(position: &Position<V>) -> Self {
        let us = position.turn();
        let Some(king) = position.king(!us) else {
            let none = V::Bits::EMPTY;
            return Self { king: Square::new(0), direct: [none; _], shields: none };
        };
        // A piece checks from the squares that the opponent's piece of the same kind would attack
        // from the king's square.
        let mut direct = V::tables().empty_board_attacks[(!us).index()][king.index()];
        let slides = |pattern| Position::attacks_from(pattern, !us, king, position.occupied());
        let straight = slides(MovePattern::Rook);
        let diagonal = slides(MovePattern::Bishop);
        let neighbours = direct[MovePattern::King as usize];
        direct[MovePattern::King as usize] = V::Bits::EMPTY;
        direct[MovePattern::Lance as usize] &= straight;
        direct[MovePattern::Rook as usize] = straight;
        direct[MovePattern::Bishop as usize] = diagonal;
        direct[MovePattern::Dragon as usize] = straight | neighbours;
        direct[MovePattern::Horse as usize] = diagonal | neighbours;
        let (_, shields) = position.checkers_and_shields(king, us);
        Self { king, direct, shields: shields & position.side(us) }
    }

    /// The destinations on which the moves of `group` give check.
    #[inline(always)]
    pub fn of_group(&self, group: MoveGroup<V>) -> V::Bits {
        let direct = self.direct[group.pattern as usize];
        if self.shields.any() { direct | self.discovered(group) } else { direct }
    }

    /// The destinations on which the moves of `group` give a discovered check.
    #[inline(never)]
    fn discovered(&self, group: MoveGroup<V>) -> V::Bits {
        let mut destinations = V::Bits::EMPTY;
        for mv in group.moves() {
            if let Origin::Board(from) = mv.origin()
                && (self.shields & from.bit()).any()
            {
                destinations |= mv.to().bit() & !V::tables().ray(self.king.index(), from.index());
            }
        }
        destinations
    }
}

impl<V: Variant> Position<V> {
    /// Appends every legal move that gives check.
    #[inline]
    pub(super) fn list_checks(&self, moves: &mut MoveList<V>) {
        self.list_checks_by(V::tables().all_squares, moves);
    }

    /// Appends the drops that give check, and the checks by the pieces on `movers`.
    pub(super) fn list_checks_by(&self, movers: V::Bits, moves: &mut MoveList<V>) {
        let checking = CheckingSquares::new(self);
        self.generate(
            self.possible_checkers(&checking, movers),
            V::tables().all_squares,
            #[inline(always)]
            |group| {
                for mv in group.moves_to(checking.of_group(group)) {
                    moves.push(mv);
                }
            },
        );
    }

    /// The pieces on `movers` that may have a check. The moves of the others need not be generated.
    #[inline(always)]
    fn possible_checkers(&self, checking: &CheckingSquares<V>, movers: V::Bits) -> V::Bits {
        let tables = V::tables();
        let us = self.turn();
        let near_king = tables.near[checking.king.index()] & !self.of_pattern(MovePattern::King);
        let steppers = (near_king | self.of_pattern(MovePattern::Knight)) & !self.sliders();
        let mut pieces = steppers | checking.shields;
        for kind in [Kind::LANCE, Kind::BISHOP, Kind::ROOK] {
            let unpromoted = kind.pattern();
            let promoted = kind.promoted().pattern();
            let goals = checking.direct[unpromoted as usize] | checking.direct[promoted as usize];
            // A promoted lance moves like a gold, so the mask removes it again.
            let sliders =
                (self.of_pattern(unpromoted) | self.of_pattern(promoted)) & self.sliders();
            for from in (sliders & self.side(us) & movers).indices().map(Square::new) {
                let unblocked = &tables.empty_board_attacks[us.index()][from.index()];
                if (unblocked[self.pattern_on(from) as usize] & goals).any() {
                    pieces |= from.bit();
                }
            }
        }
        pieces & movers
    }
}
