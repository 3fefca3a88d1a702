//! All legal moves of a position.

use arrayvec::ArrayVec;

use super::bitboard::{Bits, with_bit_instructions};
use super::piece::Gait;
use super::{Kind, Move, Position, Square, Variant};
use kifuset_core::Color;

/// The most with both kings is 593. A missing king allows a few more.
pub(crate) const MOST_MOVES: usize = 1024;

pub(crate) type MoveList<V> = ArrayVec<Move<V>, MOST_MOVES>;

/// Legal moves that are alike but for their destination.
#[derive(Clone, Copy)]
pub(crate) struct Group<V: Variant> {
    pub targets: V::Bits,
    /// How the piece moves once it has arrived.
    pub gait: Gait,
    /// A move's code is `base + stride * to`, so that all pawn pushes can be one group.
    base: u16,
    stride: u16,
}

impl<V: Variant> Group<V> {
    #[inline(always)]
    fn like(pattern: Move<V>, gait: Gait, targets: V::Bits) -> Self {
        Self { targets, gait, base: pattern.code(), stride: 1 }
    }

    #[inline(always)]
    fn steps(from: Square<V>, promotes: bool, gait: Gait, targets: V::Bits) -> Self {
        Self::like(Move::step(from, Square::new(0), promotes), gait, targets)
    }

    #[inline(always)]
    fn pushes(color: Color, promotes: bool, targets: V::Bits) -> Self {
        let (corner, gait) = (Square::new(0), if promotes { Gait::Gold } else { Gait::Pawn });
        let rank = Move::<V>::step(Square::new(V::FILES), corner, false).code();
        let behind = if color == Color::Black { rank } else { rank.wrapping_neg() };
        let base = Move::<V>::step(corner, corner, promotes).code().wrapping_add(behind);
        let stride = Move::<V>::step(Square::new(1), Square::new(1), false).code();
        Self { targets, gait, base, stride }
    }

    /// The moves that end on a square of `within`.
    #[inline(always)]
    pub fn moves_to(self, within: V::Bits) -> impl Iterator<Item = Move<V>> {
        let code = move |to| self.base.wrapping_add(self.stride * to as u16);
        (self.targets & within).indices().map(move |to| Move::from_trusted_code(code(to)))
    }

    #[inline(always)]
    pub fn moves(self) -> impl Iterator<Item = Move<V>> {
        self.moves_to(self.targets)
    }
}

/// Where the pieces other than the king may go without leaving it in check.
struct Limits<V: Variant> {
    movers: V::Bits,
    targets: V::Bits,
    pinned: V::Bits,
    king: Square<V>,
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
        self.list_moves_of(V::tables().board, &mut moves);
        moves
    }

    /// Appends the legal drops, and the legal moves of the pieces on `movers`.
    pub(crate) fn list_moves_of(&self, movers: V::Bits, moves: &mut MoveList<V>) {
        self.generate(
            movers,
            V::tables().board,
            #[inline(always)]
            |group| group.moves().for_each(|mv| moves.push(mv)),
        );
    }

    pub(crate) fn count_moves(&self) -> u32 {
        with_bit_instructions(
            #[inline(always)]
            || {
                let (mut count, board) = (0, V::tables().board);
                self.generate(
                    board,
                    board,
                    #[inline(always)]
                    |group| count += group.targets.count(),
                );
                count
            },
        )
    }

    /// Reports the legal moves that end on `within`: drops, and those of the pieces on `movers`.
    #[inline(always)]
    pub(crate) fn generate(
        &self,
        movers: V::Bits,
        within: V::Bits,
        mut emit: impl FnMut(Group<V>),
    ) {
        let us = self.turn();
        let mut limits = Limits {
            movers: movers & self.side(us),
            targets: within & !self.side(us),
            pinned: V::Bits::EMPTY,
            king: Square::new(0),
        };
        if let Some(king) = self.king(us) {
            if (movers & king.bit()).any() {
                emit(Group::steps(king, false, Gait::King, self.safe_steps(king, us, within)));
            }
            let (checkers, pinned) = self.checkers_and_shields(king, !us);
            if checkers.without_lowest().any() {
                return;
            }
            if checkers.any() {
                limits.targets &= checkers | V::tables().between(king.index(), checkers.lowest());
            }
            (limits.king, limits.pinned) = (king, pinned);
        }
        self.generate_pushes(&limits, &mut emit);
        self.generate_steps(Kind::LANCE, &limits, &mut emit);
        self.generate_steps(Kind::KNIGHT, &limits, &mut emit);
        self.generate_steps(Kind::SILVER, &limits, &mut emit);
        self.generate_steps(Kind::BISHOP, &limits, &mut emit);
        self.generate_steps(Kind::ROOK, &limits, &mut emit);
        self.generate_steps(Kind::GOLD, &limits, &mut emit);
        self.generate_steps(Kind::BISHOP.promoted(), &limits, &mut emit);
        self.generate_steps(Kind::ROOK.promoted(), &limits, &mut emit);
        self.generate_drops(limits.targets & !self.occupied(), &mut emit);
    }

    /// Where, of `within`, the king of `us` could go.
    #[inline(always)]
    pub(crate) fn safe_steps(&self, king: Square<V>, us: Color, within: V::Bits) -> V::Bits {
        let tables = V::tables();
        let mut steps =
            Self::attacks(Gait::King, us, king, V::Bits::EMPTY) & within & !self.side(us);
        let threats = self.side(!us) & (tables.near[king.index()] | self.sliders());
        for from in threats.indices().map(Square::new) {
            let gait = self.gait_on(from);
            if (tables.reach[(!us).index()][from.index()][gait as usize] & steps).any() {
                steps &= !Self::attacks(gait, !us, from, self.occupied() ^ king.bit());
            }
        }
        steps
    }

    /// The pieces of `by` that check `king`, and the lone pieces, of either side, that keep a
    /// slider of `by` from checking it.
    #[inline(always)]
    pub(crate) fn checkers_and_shields(&self, king: Square<V>, by: Color) -> (V::Bits, V::Bits) {
        let (mut checkers, mut shields) = (self.stepping_attackers(king, by), V::Bits::EMPTY);
        for slider in self.sliders_aimed_at(king, by).indices() {
            let blockers = V::tables().between(king.index(), slider) & self.occupied();
            if !blockers.any() {
                checkers |= V::tables().square[slider];
            } else if !blockers.without_lowest().any() {
                shields |= blockers;
            }
        }
        (checkers, shields)
    }

    #[inline(always)]
    fn generate_pushes(&self, limits: &Limits<V>, emit: &mut impl FnMut(Group<V>)) {
        let (us, tables) = (self.turn(), V::tables());
        let stuck = limits.pinned & !tables.file_of[limits.king.index()];
        let pawns = self.of_gait(Gait::Pawn) & limits.movers & !stuck;
        let ahead = if us == Color::Black { pawns >> V::FILES } else { pawns << V::FILES };
        let (targets, far_ranks) = (ahead & limits.targets, &tables.far_ranks[us.index()]);
        emit(Group::pushes(us, true, targets & far_ranks[V::RULES.zone]));
        emit(Group::pushes(us, false, targets & !far_ranks[Kind::PAWN.dead_ranks()]));
    }

    /// The moves of all pieces that move like `kind`.
    #[inline(always)]
    fn generate_steps(&self, kind: Kind, limits: &Limits<V>, emit: &mut impl FnMut(Group<V>)) {
        let (us, gait) = (self.turn(), kind.gait());
        let far_ranks = &V::tables().far_ranks[us.index()];
        for from in (self.of_gait(gait) & limits.movers).indices().map(Square::<V>::new) {
            let mut targets = Self::attacks(gait, us, from, self.occupied()) & limits.targets;
            if (limits.pinned & from.bit()).any() {
                targets &= V::tables().ray(limits.king.index(), from.index());
            }
            if kind.can_promote() {
                let zone = far_ranks[V::RULES.zone];
                let promoting = if (zone & from.bit()).any() { targets } else { targets & zone };
                emit(Group::steps(from, true, kind.promoted().gait(), promoting));
            }
            if kind.dead_ranks() > 0 {
                targets &= !far_ranks[kind.dead_ranks()];
            }
            emit(Group::steps(from, false, gait, targets));
        }
    }

    #[inline(always)]
    fn generate_drops(&self, empty: V::Bits, emit: &mut impl FnMut(Group<V>)) {
        let (us, tables) = (self.turn(), V::tables());
        if !empty.any() || self.hands()[us.index()] == [0; 8] {
            return;
        }
        for kind in V::RULES.hand_kinds().filter(|&kind| self.held(us, kind) > 0) {
            let mut targets = empty & !tables.far_ranks[us.index()][kind.dead_ranks()];
            if kind == Kind::PAWN {
                targets = self.legal_pawn_drops(targets);
            }
            emit(Group::like(Move::drop(kind, Square::new(0)), kind.gait(), targets));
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
