//! Generating the legal moves of a position.
//!
//! The generator reports moves in groups, each with a bitboard of destinations. So a caller can
//! count or filter moves without listing them.

use arrayvec::ArrayVec;
use kifuset_core::{Color, with_fast_instructions};

use super::{Bits, Kind, Move, MovePattern, Position, Square, Variant};

/// The capacity of a move list. A position with both kings has at most 593 legal moves, and a
/// position without a king can have a few more.
pub(crate) const MAX_LEGAL_MOVES: usize = 1024;

pub(crate) type MoveList<V> = ArrayVec<Move<V>, MAX_LEGAL_MOVES>;

/// Legal moves that differ only in their destination, or the moves of several pawns.
#[derive(Clone, Copy)]
pub(crate) struct MoveGroup<V: Variant> {
    /// The destinations.
    pub targets: V::Bits,
    /// The move pattern that the piece has after the move.
    pub pattern: MovePattern,
    /// The code of a move is `base + stride * to`. The stride is 1, except for pawns, whose origin
    /// changes together with their destination.
    base: u16,
    stride: u16,
}

impl<V: Variant> MoveGroup<V> {
    /// The moves of the piece on `from`.
    #[inline(always)]
    fn of_piece(from: Square<V>, promotes: bool, pattern: MovePattern, targets: V::Bits) -> Self {
        let base = Move::on_board(from, Square::new(0), promotes).code();
        Self { targets, pattern, base, stride: 1 }
    }

    /// The drops of one kind.
    #[inline(always)]
    fn of_drops(kind: Kind, targets: V::Bits) -> Self {
        let base = Move::<V>::drop(kind, Square::new(0)).code();
        Self { targets, pattern: kind.pattern(), base, stride: 1 }
    }

    /// The moves of several pawns, each from the square behind its target.
    #[inline(always)]
    fn of_pawns(color: Color, promotes: bool, targets: V::Bits) -> Self {
        let pattern = if promotes { MovePattern::Gold } else { MovePattern::Pawn };
        let zero = Square::<V>::new(0);
        let one = Square::<V>::new(1);
        // `stride * to` is the code of a move from `to` to `to`.
        let stride = Move::on_board(one, one, false).code();
        // `base` then moves the origin one rank back, and adds the promotion bit.
        let rank_down = Move::on_board(Square::new(V::FILES), zero, false).code();
        let rank_back = if color == Color::Black { rank_down } else { rank_down.wrapping_neg() };
        let base = Move::on_board(zero, zero, promotes).code().wrapping_add(rank_back);
        Self { targets, pattern, base, stride }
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

/// The limits on the moves of all pieces except the king.
struct Limits<V: Variant> {
    /// The pieces whose moves are wanted.
    movers: V::Bits,
    /// The allowed destinations. In check, these are the squares that capture or block the checker.
    targets: V::Bits,
    /// The pieces that must stay on their line to `king`.
    pinned: V::Bits,
    /// The mover's king. Without a king no piece is pinned, so any square will do.
    king: Square<V>,
}

impl<V: Variant> Position<V> {
    /// All legal moves, in no promised order. A move that does not promote is included even where
    /// promoting is always better.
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
        self.list_moves_of(V::tables().all_squares, &mut moves);
        moves
    }

    /// Appends the legal drops, and the legal moves of the pieces on `movers`.
    pub(crate) fn list_moves_of(&self, movers: V::Bits, moves: &mut MoveList<V>) {
        self.generate(
            movers,
            V::tables().all_squares,
            #[inline(always)]
            |group| {
                for mv in group.moves() {
                    moves.push(mv);
                }
            },
        );
    }

    pub(crate) fn count_moves(&self) -> u32 {
        with_fast_instructions(
            #[inline(always)]
            || {
                let mut count = 0;
                let all_squares = V::tables().all_squares;
                self.generate(
                    all_squares,
                    all_squares,
                    #[inline(always)]
                    |group| count += group.targets.count(),
                );
                count
            },
        )
    }

    /// Passes legal moves to `emit`: the drops, and the moves of the pieces on `movers`.
    /// Only moves that end on a square of `within` are included.
    #[inline(always)]
    pub(crate) fn generate(
        &self,
        movers: V::Bits,
        within: V::Bits,
        mut emit: impl FnMut(MoveGroup<V>),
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
                let targets = self.safe_king_steps(king, us, within);
                emit(MoveGroup::of_piece(king, false, MovePattern::King, targets));
            }
            let (checkers, pinned) = self.checkers_and_shields(king, !us);
            if checkers.has_several() {
                // Only the king can answer a double check.
                return;
            }
            if checkers.any() {
                limits.targets &= checkers | V::tables().between(king.index(), checkers.lowest());
            }
            limits.king = king;
            limits.pinned = pinned;
        }
        // Each kind has a call of its own, so that the compiler makes special code for it.
        self.generate_pawn_moves(&limits, &mut emit);
        self.generate_piece_moves(Kind::LANCE, &limits, &mut emit);
        self.generate_piece_moves(Kind::KNIGHT, &limits, &mut emit);
        self.generate_piece_moves(Kind::SILVER, &limits, &mut emit);
        self.generate_piece_moves(Kind::BISHOP, &limits, &mut emit);
        self.generate_piece_moves(Kind::ROOK, &limits, &mut emit);
        self.generate_piece_moves(Kind::GOLD, &limits, &mut emit);
        self.generate_piece_moves(Kind::BISHOP.promoted(), &limits, &mut emit);
        self.generate_piece_moves(Kind::ROOK.promoted(), &limits, &mut emit);
        self.generate_drops(limits.targets & !self.occupied(), &mut emit);
    }

    /// The squares of `within` to which the king of `us` can legally move.
    #[inline(always)]
    pub(crate) fn safe_king_steps(&self, king: Square<V>, us: Color, within: V::Bits) -> V::Bits {
        let tables = V::tables();
        let neighbours = Self::attacks_from(MovePattern::King, us, king, V::Bits::EMPTY);
        let mut steps = neighbours & within & !self.side(us);
        let threats = self.side(!us) & (tables.near[king.index()] | self.sliders());
        for from in threats.indices().map(Square::new) {
            let pattern = self.pattern_on(from);
            let unblocked = &tables.empty_board_attacks[(!us).index()][from.index()];
            if (unblocked[pattern as usize] & steps).any() {
                // The king leaves its square, so it does not block a slider there.
                steps &= !Self::attacks_from(pattern, !us, from, self.occupied() ^ king.bit());
            }
        }
        steps
    }

    #[inline(always)]
    fn generate_pawn_moves(&self, limits: &Limits<V>, emit: &mut impl FnMut(MoveGroup<V>)) {
        let us = self.turn();
        let tables = V::tables();
        // A pinned pawn can move only if it is pinned along its file.
        let cannot_move = limits.pinned & !tables.file_of[limits.king.index()];
        let pawns = self.of_pattern(MovePattern::Pawn) & limits.movers & !cannot_move;
        let ahead = if us == Color::Black { pawns >> V::FILES } else { pawns << V::FILES };
        let targets = ahead & limits.targets;
        let far_ranks = &tables.far_ranks[us.index()];
        emit(MoveGroup::of_pawns(us, true, targets & far_ranks[V::RULES.zone]));
        emit(MoveGroup::of_pawns(us, false, targets & !far_ranks[Kind::PAWN.dead_ranks()]));
    }

    /// Generates the moves of all pieces that move like `kind`.
    #[inline(always)]
    fn generate_piece_moves(
        &self,
        kind: Kind,
        limits: &Limits<V>,
        emit: &mut impl FnMut(MoveGroup<V>),
    ) {
        let us = self.turn();
        let pattern = kind.pattern();
        let far_ranks = &V::tables().far_ranks[us.index()];
        let pieces = self.of_pattern(pattern) & limits.movers;
        for from in pieces.indices().map(Square::<V>::new) {
            let mut targets =
                Self::attacks_from(pattern, us, from, self.occupied()) & limits.targets;
            if (limits.pinned & from.bit()).any() {
                targets &= V::tables().ray(limits.king.index(), from.index());
            }
            if kind.can_promote() {
                let zone = far_ranks[V::RULES.zone];
                let promoting = if (zone & from.bit()).any() { targets } else { targets & zone };
                emit(MoveGroup::of_piece(from, true, kind.promoted().pattern(), promoting));
            }
            if kind.dead_ranks() > 0 {
                targets &= !far_ranks[kind.dead_ranks()];
            }
            emit(MoveGroup::of_piece(from, false, pattern, targets));
        }
    }

    #[inline(always)]
    fn generate_drops(&self, empty: V::Bits, emit: &mut impl FnMut(MoveGroup<V>)) {
        let us = self.turn();
        let tables = V::tables();
        if !empty.any() || self.hands()[us.index()] == [0; 8] {
            return;
        }
        for kind in V::RULES.hand_kinds().filter(|&kind| self.held(us, kind) > 0) {
            let mut targets = empty & !tables.far_ranks[us.index()][kind.dead_ranks()];
            if kind == Kind::PAWN {
                targets = self.legal_pawn_drops(targets);
            }
            emit(MoveGroup::of_drops(kind, targets));
        }
    }

    /// Removes from `targets` the files that already have a pawn, and a square where the drop
    /// mates.
    fn legal_pawn_drops(&self, mut targets: V::Bits) -> V::Bits {
        let us = self.turn();
        let tables = V::tables();
        for pawn in (self.of_pattern(MovePattern::Pawn) & self.side(us)).indices() {
            targets &= !tables.file_of[pawn];
        }
        if let Some(king) = self.king(!us) {
            let checking =
                targets & Self::attacks_from(MovePattern::Pawn, !us, king, V::Bits::EMPTY);
            if checking.any() && self.is_pawn_drop_mate(Square::new(checking.lowest())) {
                targets ^= checking;
            }
        }
        targets
    }
}
