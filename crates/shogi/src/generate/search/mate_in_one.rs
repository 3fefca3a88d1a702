//! Finding a mate in one move, without generating all checks.
//!
//! A mating piece must attack the king and all of its escape squares, and few squares allow that.
//! The exception is an *opener*: a piece that opens a slider's line when it moves away. All the
//! checks of an opener are tried.

use crate::rules::movegen::MoveList;
use crate::rules::{Bits, Kind, Move, MovePattern, Origin, Position, Square, Variant};

impl<V: Variant> Position<V> {
    /// A move that mates at once, if there is one.
    pub(in crate::generate) fn mate_in_one(&self) -> Option<Move<V>> {
        let us = self.turn();
        let finder = MateInOne::new(self, self.king(!us)?);
        let all_goals = finder.goals.iter().fold(V::Bits::EMPTY, |all, &goals| all | goals);
        for to in (all_goals & !self.side(us)).indices().map(Square::new) {
            if let Some(mv) = finder.mate_on(to) {
                return Some(mv);
            }
        }
        if finder.openers.any() { finder.mate_by_opener() } else { None }
    }
}

/// The facts about the opponent's king that narrow down the moves that could mate it.
struct MateInOne<'a, V: Variant> {
    position: &'a Position<V>,
    /// The opponent's king.
    king: Square<V>,
    /// For each move pattern, the squares from which such a piece would attack the king and all
    /// of its escape squares on an empty board.
    goals: [V::Bits; MovePattern::COUNT],
    /// The pieces between one of the mover's sliders and the king.
    maybe_pinned: V::Bits,
    /// The mover's pieces that are alone in blocking a slider from the king or an escape square.
    openers: V::Bits,
}

impl<'a, V: Variant> MateInOne<'a, V> {
    #[inline(always)]
    fn new(position: &'a Position<V>, king: Square<V>) -> Self {
        let us = position.turn();
        let tables = V::tables();
        let escapes = position.safe_king_steps(king, !us, tables.all_squares);
        // The opponent's table gives the squares from which our pieces attack a square.
        let sources = &tables.empty_board_attacks[(!us).index()];
        let mut goals = sources[king.index()];
        goals[MovePattern::King as usize] = V::Bits::EMPTY;
        for escape in escapes.indices() {
            for (goals, &attacking_escape) in goals.iter_mut().zip(&sources[escape]) {
                // The piece may also stand on the escape square itself.
                *goals &= attacking_escape | tables.square[escape];
            }
        }

        let mut maybe_pinned = V::Bits::EMPTY;
        let mut openers = V::Bits::EMPTY;
        for from in (position.sliders() & position.side(us)).indices().map(Square::<V>::new) {
            let pattern = position.pattern_on(from);
            let unblocked = tables.empty_board_attacks[us.index()][from.index()][pattern as usize];
            for target in (unblocked & (escapes | king.bit())).indices() {
                let blockers =
                    tables.between(from.index(), target) & position.occupied() & !king.bit();
                if target == king.index() {
                    maybe_pinned |= blockers;
                }
                if !blockers.has_several() {
                    openers |= blockers;
                }
            }
        }
        Self { position, king, goals, maybe_pinned, openers: openers & position.side(us) }
    }

    /// Finds a mate by a drop on `to`, or by a move to `to` of a piece that is not an opener.
    #[inline(always)]
    fn mate_on(&self, to: Square<V>) -> Option<Move<V>> {
        let Self { position, king, .. } = *self;
        let us = position.turn();
        let occupied = position.occupied();
        let is_blocked = (V::tables().between(king.index(), to.index()) & occupied).any();
        if is_blocked {
            return None;
        }
        let defenders = position.stepping_attackers(to, !us);
        let defender_can_capture = (defenders & !king.bit() & !self.maybe_pinned).any();
        if defender_can_capture {
            return None;
        }
        let attackers = position.attackers(to, us, occupied);
        let king_can_capture = (defenders & king.bit()).any() && !attackers.any();
        if king_can_capture {
            return None;
        }

        let is_goal_for = |kind: Kind| (self.goals[kind.pattern() as usize] & to.bit()).any();
        // A dropped pawn may not give mate.
        let may_drop = |&kind: &Kind| kind != Kind::PAWN && position.held(us, kind) > 0;
        for kind in V::RULES.hand_kinds().filter(may_drop) {
            let mv = Move::drop(kind, to);
            if is_goal_for(kind) && !(occupied & to.bit()).any() && self.is_mate(mv) {
                return Some(mv);
            }
        }
        for from in (attackers & !self.openers).indices().map(Square::new) {
            let kind = position.piece_on(from)?.kind();
            for promotes in [true, false] {
                let mv = Move::on_board(from, to, promotes);
                let kind_after = if promotes { kind.promoted() } else { kind };
                if is_goal_for(kind_after)
                    && (!promotes || position.may_promote(kind, from, to))
                    && self.is_mate(mv)
                {
                    return Some(mv);
                }
            }
        }
        None
    }

    /// Finds a mate by a move of an opener.
    #[inline(never)]
    fn mate_by_opener(&self) -> Option<Move<V>> {
        let mut checks = MoveList::new();
        self.position.list_checks_by(self.openers, &mut checks);
        let is_board_move = |mv: &Move<V>| matches!(mv.origin(), Origin::Board(_));
        checks.iter().copied().filter(is_board_move).find(|&mv| self.is_mate(mv))
    }

    /// Whether a move is legal and mates. If it is legal, it must give check.
    #[inline(never)]
    fn is_mate(&self, check: Move<V>) -> bool {
        let Self { position, king, .. } = *self;
        let us = position.turn();
        let to = check.to();
        let (kind, vacated) = match check.origin() {
            Origin::Hand(kind) => (kind, V::Bits::EMPTY),
            Origin::Board(from) => (position.moving_kind(check).unwrap_or(Kind::KING), from.bit()),
        };
        let kind_after = if check.promotes() { kind.promoted() } else { kind };

        // Most checks fail because the king can move away. That is tested before playing the move.
        let occupied = (position.occupied() ^ vacated ^ king.bit()) | to.bit();
        let neighbours = Position::attacks_from(MovePattern::King, us, king, occupied);
        let attacked_by_checker = Position::attacks_from(kind_after.pattern(), us, to, occupied);
        let king_steps = neighbours & (!position.side(!us) | to.bit()) & !attacked_by_checker;
        let is_attacked =
            |step| (position.attackers(Square::new(step), us, occupied) & !vacated).any();
        king_steps.indices().all(is_attacked)
            && position.is_legal(check)
            && position.after(check).count_moves() == 0
    }
}
