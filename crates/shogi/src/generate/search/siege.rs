//! Mate in one, from the few squares on which a piece would both check and close every escape.

use crate::rules::MovePattern;
use crate::rules::bitboard::Bits;
use crate::rules::movegen::MoveList;
use crate::rules::{Kind, Move, Origin, Position, Square, Variant};

/// The surroundings of the king that is not to move.
struct Siege<'a, V: Variant> {
    position: &'a Position<V>,
    king: Square<V>,
    /// By pattern: where such a piece would bear on the king and its escapes, on an empty board.
    goals: [V::Bits; MovePattern::COUNT],
    /// The squares between a slider and the king, where a defender may be pinned.
    lines: V::Bits,
    /// The mover's pieces that open a slider's line to the king or to an escape by leaving.
    openers: V::Bits,
}

impl<V: Variant> Position<V> {
    pub(super) fn mate_in_one(&self) -> Option<Move<V>> {
        let siege = Siege::new(self, self.king(!self.turn())?);
        let goals = siege.goals.iter().fold(V::Bits::EMPTY, |all, &goals| all | goals);
        let mut squares = (goals & !self.side(self.turn())).indices().map(Square::new);
        let direct = squares.find_map(|to| siege.mate_on(to));
        if direct.is_some() || !siege.openers.any() { direct } else { siege.mate_by_opener() }
    }
}

impl<'a, V: Variant> Siege<'a, V> {
    #[inline(always)]
    fn new(position: &'a Position<V>, king: Square<V>) -> Self {
        let (us, tables) = (position.turn(), V::tables());
        let (escapes, backwards) = (
            position.safe_king_steps(king, !us, tables.all_squares),
            &tables.empty_board_attacks[(!us).index()],
        );
        let mut goals = backwards[king.index()];
        goals[MovePattern::King as usize] = V::Bits::EMPTY;
        for escape in escapes.indices() {
            for (goals, &covering) in goals.iter_mut().zip(&backwards[escape]) {
                *goals &= covering | tables.square[escape];
            }
        }
        let (mut lines, mut openers) = (V::Bits::EMPTY, V::Bits::EMPTY);
        for from in (position.sliders() & position.side(us)).indices().map(Square::<V>::new) {
            let reach = tables.empty_board_attacks[us.index()][from.index()]
                [position.pattern_on(from) as usize];
            for goal in (reach & (escapes | king.bit())).indices() {
                let blockers =
                    tables.between(from.index(), goal) & position.occupied() & !king.bit();
                if goal == king.index() {
                    lines |= blockers;
                }
                if !blockers.without_lowest().any() {
                    openers |= blockers;
                }
            }
        }
        Self { position, king, goals, lines, openers: openers & position.side(us) }
    }

    /// A mate by a piece that arrives on `to` and is no opener.
    #[inline(always)]
    fn mate_on(&self, to: Square<V>) -> Option<Move<V>> {
        let Self { position, king, .. } = *self;
        let (us, occupied) = (position.turn(), position.occupied());
        if (V::tables().between(king.index(), to.index()) & occupied).any() {
            return None;
        }
        let defenders = position.stepping_attackers(to, !us);
        if (defenders & !king.bit() & !self.lines).any() {
            return None;
        }
        let sources = position.attackers(to, us, occupied);
        if (defenders & king.bit()).any() && !sources.any() {
            return None;
        }
        let fits = |kind: Kind| (self.goals[kind.pattern() as usize] & to.bit()).any();
        for kind in
            V::RULES.hand_kinds().filter(|&kind| kind != Kind::PAWN && position.held(us, kind) > 0)
        {
            if fits(kind) && !(occupied & to.bit()).any() && self.is_mate(Move::drop(kind, to)) {
                return Some(Move::drop(kind, to));
            }
        }
        for from in (sources & !self.openers).indices().map(Square::new) {
            let kind = position.piece_on(from)?.kind();
            for promotes in [true, false] {
                let mv = Move::step(from, to, promotes);
                let after = if promotes { kind.promoted() } else { kind };
                if fits(after)
                    && (!promotes || position.may_promote(kind, from, to))
                    && self.is_mate(mv)
                {
                    return Some(mv);
                }
            }
        }
        None
    }

    #[inline(never)]
    fn mate_by_opener(&self) -> Option<Move<V>> {
        let mut checks = MoveList::new();
        self.position.list_checks_by(self.openers, &mut checks);
        let is_step = |mv: &Move<V>| matches!(mv.origin(), Origin::Board(_));
        checks.iter().copied().filter(is_step).find(|&mv| self.is_mate(mv))
    }

    /// The move must check if it is legal.
    #[inline(never)]
    fn is_mate(&self, check: Move<V>) -> bool {
        let Self { position, king, .. } = *self;
        let (us, to) = (position.turn(), check.to());
        let (kind, vacated) = match check.origin() {
            Origin::Hand(kind) => (kind, V::Bits::EMPTY),
            Origin::Board(from) => (position.moving_kind(check).unwrap_or(Kind::KING), from.bit()),
        };
        let pattern = if check.promotes() { kind.promoted() } else { kind }.pattern();
        let occupied = (position.occupied() ^ vacated ^ king.bit()) | to.bit();
        let steps = Position::attacks_from(MovePattern::King, us, king, occupied)
            & (!position.side(!us) | to.bit())
            & !Position::attacks_from(pattern, us, to, occupied);
        let is_closed =
            |step| (position.attackers(Square::new(step), us, occupied) & !vacated).any();
        steps.indices().all(is_closed)
            && position.is_legal(check)
            && position.after(check).count_moves() == 0
    }
}
