//! Which moves give check, and which of them mate, without playing them.

use crate::shogi::bitboard::Bits;
use crate::shogi::movegen::{Group, MoveList};
use crate::shogi::piece::{GAITS, Gait};
use crate::shogi::{Kind, Move, Origin, Position, Square, Variant};

/// The ways in which the side to move can check.
pub(super) struct Checks<V: Variant> {
    king: Square<V>,
    /// By gait: the squares from which such a piece checks.
    squares: [V::Bits; GAITS],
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
        let mut squares = V::tables().reach[(!us).index()][king.index()];
        let sliding = |gait| Position::attacks(gait, !us, king, position.occupied());
        let (rook, bishop) = (sliding(Gait::Rook), sliding(Gait::Bishop));
        let neighbours = std::mem::replace(&mut squares[Gait::King as usize], V::Bits::EMPTY);
        squares[Gait::Lance as usize] &= rook;
        squares[Gait::Rook as usize] = rook;
        squares[Gait::Bishop as usize] = bishop;
        squares[Gait::Dragon as usize] = rook | neighbours;
        squares[Gait::Horse as usize] = bishop | neighbours;
        Self {
            king,
            squares,
            shields: position.checkers_and_shields(king, us).1 & position.side(us),
        }
    }

    /// The destinations on which the group's moves check.
    #[inline(always)]
    pub fn among(&self, group: Group<V>) -> V::Bits {
        let direct = self.squares[group.gait as usize];
        if self.shields.any() { direct | self.uncovered(group) } else { direct }
    }

    #[inline(never)]
    fn uncovered(&self, group: Group<V>) -> V::Bits {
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
    pub(super) fn list_checks(&self, moves: &mut MoveList<V>) {
        let (checks, tables) = (Checks::new(self), V::tables());
        let close = tables.near[checks.king.index()] & !self.of_gait(Gait::King);
        self.generate(
            close | self.of_gait(Gait::Knight) | self.sliders() | checks.shields,
            tables.board,
            #[inline(always)]
            |group| group.moves_to(checks.among(group)).for_each(|mv| moves.push(mv)),
        );
    }

    pub(super) fn mate_in_one(&self) -> Option<Move<V>> {
        let mut checks = MoveList::new();
        self.list_checks(&mut checks);
        checks
            .iter()
            .copied()
            .find(|&mv| !self.king_escapes(mv) && self.after(mv).count_moves() == 0)
    }

    /// Whether the other king can step out of this check. Most checks need no closer look.
    #[inline(always)]
    fn king_escapes(&self, check: Move<V>) -> bool {
        let (us, to) = (self.turn(), check.to());
        let Some(king) = self.king(!us) else { return true };
        let (kind, vacated) = match check.origin() {
            Origin::Hand(kind) => (kind, V::Bits::EMPTY),
            Origin::Board(from) => (self.moving_kind(check).unwrap_or(Kind::KING), from.bit()),
        };
        let kind = if check.promotes() { kind.promoted() } else { kind };
        let occupied = (self.occupied() ^ vacated ^ king.bit()) | to.bit();
        let steps = Self::attacks(Gait::King, us, king, occupied)
            & (!self.side(!us) | to.bit())
            & !Self::attacks(kind.gait(), us, to, occupied);
        steps
            .indices()
            .any(|step| !(self.attackers(Square::new(step), us, occupied) & !vacated).any())
    }
}
