//! Which moves give check, without playing them.

use crate::rules::MovePattern;
use crate::rules::bitboard::Bits;
use crate::rules::movegen::{MoveGroup, MoveList};
use crate::rules::{Kind, Origin, Position, Square, Variant};

/// The ways in which the side to move can check.
pub(super) struct Checks<V: Variant> {
    king: Square<V>,
    /// By pattern: the squares from which such a piece checks.
    squares: [V::Bits; MovePattern::COUNT],
    /// The pieces that uncover a check by leaving their line.
    shields: V::Bits,
}

impl<V: Variant> Checks<V> {
    #[inline(always)]
    pub fn new(position: &Position<V>) -> Self {
        let us = position.turn();
        let Some(king) = position.king(!us) else {
            let none = V::Bits::EMPTY;
            return Self { king: Square::new(0), squares: [none; _], shields: none };
        };
        let mut squares = V::tables().empty_board_attacks[(!us).index()][king.index()];
        let sliding = |pattern| Position::attacks_from(pattern, !us, king, position.occupied());
        let (rook, bishop) = (sliding(MovePattern::Rook), sliding(MovePattern::Bishop));
        let neighbours =
            std::mem::replace(&mut squares[MovePattern::King as usize], V::Bits::EMPTY);
        squares[MovePattern::Lance as usize] &= rook;
        squares[MovePattern::Rook as usize] = rook;
        squares[MovePattern::Bishop as usize] = bishop;
        squares[MovePattern::Dragon as usize] = rook | neighbours;
        squares[MovePattern::Horse as usize] = bishop | neighbours;
        Self {
            king,
            squares,
            shields: position.checkers_and_shields(king, us).1 & position.side(us),
        }
    }

    /// The destinations on which the group's moves check.
    #[inline(always)]
    pub fn among(&self, group: MoveGroup<V>) -> V::Bits {
        let direct = self.squares[group.pattern as usize];
        if self.shields.any() { direct | self.uncovered(group) } else { direct }
    }

    #[inline(never)]
    fn uncovered(&self, group: MoveGroup<V>) -> V::Bits {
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
    /// Appends every legal move that checks.
    #[inline]
    pub(super) fn list_checks(&self, moves: &mut MoveList<V>) {
        self.list_checks_by(V::tables().all_squares, moves);
    }

    /// Appends the drops that check, and the checks by the pieces on `among`.
    pub(super) fn list_checks_by(&self, among: V::Bits, moves: &mut MoveList<V>) {
        let (checks, tables, us) = (Checks::new(self), V::tables(), self.turn());
        let close = tables.near[checks.king.index()] & !self.of_pattern(MovePattern::King);
        let mut movers =
            (close | self.of_pattern(MovePattern::Knight)) & !self.sliders() | checks.shields;
        for kind in [Kind::LANCE, Kind::BISHOP, Kind::ROOK] {
            let [plain, promoted] = [kind, kind.promoted()].map(Kind::pattern);
            let goals = checks.squares[plain as usize] | checks.squares[promoted as usize];
            let sliders = (self.of_pattern(plain) | self.of_pattern(promoted)) & self.sliders();
            for from in (sliders & self.side(us) & among).indices().map(Square::new) {
                if (tables.empty_board_attacks[us.index()][from.index()]
                    [self.pattern_on(from) as usize]
                    & goals)
                    .any()
                {
                    movers |= from.bit();
                }
            }
        }
        self.generate(
            movers & among,
            tables.all_squares,
            #[inline(always)]
            |group| group.moves_to(checks.among(group)).for_each(|mv| moves.push(mv)),
        );
    }
}
