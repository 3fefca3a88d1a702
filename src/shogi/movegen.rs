//! All legal moves of a position.

use arrayvec::ArrayVec;

use super::bitboard::Bits;
use super::piece::Gait;
use super::{Kind, Move, Position, Square, Variant};

/// The most with both kings is 593. A missing king allows a few more.
pub(crate) type MoveList<V> = ArrayVec<Move<V>, 1024>;

/// Where the pieces other than the king may go without leaving it in check.
struct Limits<V: Variant> {
    targets: V::Bits,
    pinned: V::Bits,
    king: Option<Square<V>>,
}

impl<V: Variant> Position<V> {
    /// Every legal move, pointless refusals to promote included, in no promised order.
    pub fn legal_moves(&self) -> Vec<Move<V>> {
        self.move_list().to_vec()
    }

    /// The number of move sequences of length `depth`.
    ///
    /// ```
    /// use kifuset::shogi::{Minishogi, Position};
    ///
    /// assert_eq!(Position::<Minishogi>::start().perft(3), 2512);
    /// ```
    pub fn perft(&self, depth: u8) -> u64 {
        match depth {
            0 => 1,
            1 => self.count_moves().into(),
            _ => self.move_list().iter().map(|&mv| self.after(mv).perft(depth - 1)).sum(),
        }
    }

    #[inline]
    pub(crate) fn move_list(&self) -> MoveList<V> {
        let mut moves = MoveList::new();
        self.list_moves_to(V::tables().board, &mut moves);
        moves
    }

    /// Appends the legal moves that end on a square of `within`.
    #[inline]
    pub(super) fn list_moves_to(&self, within: V::Bits, moves: &mut MoveList<V>) {
        self.generate(within, |pattern, targets| {
            targets.indices().for_each(|to| moves.push(pattern.with_destination(to)));
        });
    }

    pub(crate) fn count_moves(&self) -> u32 {
        let mut count = 0;
        self.generate(V::tables().board, |_, targets| count += targets.count());
        count
    }

    /// Reports groups of legal moves that differ only in their destination.
    #[inline(always)]
    fn generate(&self, within: V::Bits, mut emit: impl FnMut(Move<V>, V::Bits)) {
        let (us, tables) = (self.turn(), V::tables());
        let open = within & !self.side(us);
        let mut limits = Limits { targets: open, pinned: V::Bits::EMPTY, king: self.king(us) };
        if let Some(king) = limits.king {
            emit(Move::step(king, king, false), self.safe_king_steps(king, open));
            let checkers = self.attackers(king, !us, self.occupied());
            if checkers.without_lowest().any() {
                return;
            }
            if checkers.any() {
                limits.targets &= checkers | tables.between(king.index(), checkers.lowest());
            }
            limits.pinned = self.pinned_to(king);
        }
        self.generate_steps(Gait::Pawn, Some(Kind::PAWN), &limits, &mut emit);
        self.generate_steps(Gait::Lance, Some(Kind::LANCE), &limits, &mut emit);
        self.generate_steps(Gait::Knight, Some(Kind::KNIGHT), &limits, &mut emit);
        self.generate_steps(Gait::Silver, Some(Kind::SILVER), &limits, &mut emit);
        self.generate_steps(Gait::Bishop, Some(Kind::BISHOP), &limits, &mut emit);
        self.generate_steps(Gait::Rook, Some(Kind::ROOK), &limits, &mut emit);
        self.generate_steps(Gait::Gold, None, &limits, &mut emit);
        self.generate_steps(Gait::Horse, None, &limits, &mut emit);
        self.generate_steps(Gait::Dragon, None, &limits, &mut emit);
        self.generate_drops(limits.targets & !self.occupied(), &mut emit);
    }

    #[inline]
    fn safe_king_steps(&self, king: Square<V>, open: V::Bits) -> V::Bits {
        let (us, without_king) = (self.turn(), self.occupied() ^ king.bit());
        let mut steps = Self::attacks(Gait::King, us, king, without_king) & open;
        for to in steps.indices().map(Square::new) {
            if self.attackers(to, !us, without_king).any() {
                steps ^= to.bit();
            }
        }
        steps
    }

    /// The lone pieces, of either side, between the mover's king and an enemy slider.
    #[inline]
    fn pinned_to(&self, king: Square<V>) -> V::Bits {
        let mut pinned = V::Bits::EMPTY;
        for slider in self.sliders_aimed_at(king, !self.turn()).indices() {
            let blockers = V::tables().between(king.index(), slider) & self.occupied();
            if !blockers.without_lowest().any() {
                pinned |= blockers;
            }
        }
        pinned
    }

    /// `promotable` is the kind that has this gait, if it can promote.
    #[inline(always)]
    fn generate_steps(
        &self,
        gait: Gait,
        promotable: Option<Kind>,
        limits: &Limits<V>,
        emit: &mut impl FnMut(Move<V>, V::Bits),
    ) {
        let us = self.turn();
        let far_ranks = &V::tables().far_ranks[us.index()];
        for from in (self.of_gait(gait) & self.side(us)).indices().map(Square::<V>::new) {
            let mut targets = Self::attacks(gait, us, from, self.occupied()) & limits.targets;
            if let Some(king) = limits.king
                && (limits.pinned & from.bit()).any()
            {
                targets &= V::tables().ray(king.index(), from.index());
            }
            if let Some(kind) = promotable {
                let zone = far_ranks[V::RULES.zone];
                let promoting = if (zone & from.bit()).any() { targets } else { targets & zone };
                if promoting.any() {
                    emit(Move::step(from, from, true), promoting);
                }
                targets &= !far_ranks[kind.dead_ranks()];
            }
            emit(Move::step(from, from, false), targets);
        }
    }

    #[inline(always)]
    fn generate_drops(&self, empty: V::Bits, emit: &mut impl FnMut(Move<V>, V::Bits)) {
        let (us, tables) = (self.turn(), V::tables());
        if !empty.any() || self.hands()[us.index()] == [0; 8] {
            return;
        }
        for kind in V::RULES.hand_kinds().filter(|&kind| self.held(us, kind) > 0) {
            let mut targets = empty & !tables.far_ranks[us.index()][kind.dead_ranks()];
            if kind == Kind::PAWN {
                targets = self.legal_pawn_drops(targets);
            }
            emit(Move::drop(kind, Square::new(0)), targets);
        }
    }

    fn legal_pawn_drops(&self, mut targets: V::Bits) -> V::Bits {
        let (us, tables) = (self.turn(), V::tables());
        for pawn in (self.of_gait(Gait::Pawn) & self.side(us)).indices() {
            targets &= !tables.file_of[pawn];
        }
        if let Some(king) = self.king(!us) {
            let checking = targets & Self::attacks(Gait::Pawn, !us, king, V::Bits::EMPTY);
            if checking.any() && self.is_pawn_drop_mate(Square::new(checking.lowest())) {
                targets ^= checking;
            }
        }
        targets
    }
}
