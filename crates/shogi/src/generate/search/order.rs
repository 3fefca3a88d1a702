//! The order in which a search tries moves.

use arrayvec::ArrayVec;

use super::MAX_PLY;
use super::checks::Checks;
use super::eval::{Control, gain_and_stake};
use crate::rules::bitboard::Bits;
use crate::rules::movegen::MAX_LEGAL_MOVES;
use crate::rules::{Move, Origin, Position, Variant};

const WINNING: i32 = 20_000;
const KILLER: i32 = 15_000;
const CHECK: i32 = 500;
const LOSING: i32 = -8000;
const MOST_MERIT: i32 = 4000;
/// What taking back is assumed to win.
const RECAPTURE: i32 = 1100;
/// A trade that loses less than this counts as even.
const MARGIN: i32 = 150;

/// A move, ordered by its promise.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate(i64);

impl Candidate {
    const CHECKS: i64 = 1 << 16;
    const LOSES: i64 = 1 << 17;

    #[inline(always)]
    fn new(code: u16, promise: i32, checks: bool, loses: bool) -> Self {
        let marks = (i64::from(checks) * Self::CHECKS) | (i64::from(loses) * Self::LOSES);
        Self(i64::from(promise) << 18 | marks | i64::from(code))
    }

    pub fn mv<V: Variant>(self) -> Move<V> {
        Move::from_trusted_code(self.0 as u16)
    }

    pub fn checks(self) -> bool {
        self.0 & Self::CHECKS != 0
    }

    /// Whether the piece seems to be lost for too little.
    pub fn loses(self) -> bool {
        self.0 & Self::LOSES != 0
    }
}

#[derive(Default)]
pub(super) struct Candidates(ArrayVec<Candidate, MAX_LEGAL_MOVES>);

impl Candidates {
    #[inline]
    pub fn take_best(&mut self) -> Option<Candidate> {
        let (mut at, mut best) = (0, *self.0.first()?);
        for (index, &candidate) in self.0.iter().enumerate() {
            (at, best) =
                std::hint::select_unpredictable(candidate > best, (index, candidate), (at, best));
        }
        Some(self.0.swap_remove(at))
    }

    #[inline]
    pub fn retain(&mut self, keep: impl Fn(Candidate) -> bool) {
        self.0.retain(|candidate| keep(*candidate));
    }
}

/// What one search has learned of quiet moves.
pub(super) struct Experience {
    /// By ply: the codes of the last two that refuted a line.
    killers: [[u16; 2]; MAX_PLY],
    /// By side, kind, drop or not, and destination.
    merit: Vec<i16>,
}

impl Experience {
    pub fn new<V: Variant>() -> Self {
        Self { killers: [[0; _]; _], merit: vec![0; 64 * V::SQUARES] }
    }

    #[inline(always)]
    fn slot<V: Variant>(position: &Position<V>, mv: Move<V>) -> usize {
        let piece = match mv.origin() {
            Origin::Board(from) => position.piece_on(from).map_or(0, |piece| piece.code()),
            Origin::Hand(kind) => 32 + 16 * position.turn().index() + kind.index(),
        };
        piece * V::SQUARES + mv.to().index()
    }

    pub fn note_refutation<V: Variant>(
        &mut self,
        position: &Position<V>,
        mv: Move<V>,
        ply: usize,
        depth: i32,
    ) {
        if self.killers[ply][0] != mv.code() {
            self.killers[ply] = [mv.code(), self.killers[ply][0]];
        }
        self.adjust(position, mv, 100 * depth * depth);
    }

    pub fn note_failure<V: Variant>(&mut self, position: &Position<V>, mv: Move<V>, depth: i32) {
        self.adjust(position, mv, -20 * depth * depth);
    }

    #[inline]
    fn adjust<V: Variant>(&mut self, position: &Position<V>, mv: Move<V>, bonus: i32) {
        let (merit, bonus) =
            (&mut self.merit[Self::slot(position, mv)], bonus.clamp(-MOST_MERIT, MOST_MERIT));
        *merit += (bonus - i32::from(*merit) * bonus.abs() / MOST_MERIT) as i16;
    }

    /// Adds the legal moves that end on `within`. `control` is the mover's, then the opponent's.
    pub fn rank<V: Variant>(
        &self,
        position: &Position<V>,
        within: V::Bits,
        [ours, theirs]: &[Control<V>; 2],
        ply: usize,
        candidates: &mut Candidates,
    ) {
        let checks = Checks::new(position);
        // A king takes only what nothing protects. A piece that moves there was one protector.
        let unsafe_for_drops = theirs.once | theirs.king & !ours.all();
        let supported = ours.twice | ours.once & ours.king;
        let unsafe_for_steps = theirs.once | theirs.king & !supported;
        position.generate(V::tables().all_squares, within, |group| {
            let checking = checks.among(group);
            for mv in group.moves() {
                let (to, (gain, stake)) = (mv.to().bit(), gain_and_stake(position, mv));
                let (attacked, protected) = match mv.origin() {
                    Origin::Hand(_) => (unsafe_for_drops, ours.all()),
                    Origin::Board(_) => (unsafe_for_steps, supported),
                };
                let loss = if (protected & to).any() { stake - RECAPTURE } else { stake };
                let loses = (attacked & to).any() && gain + MARGIN < loss;
                let checks = (checking & to).any();
                let promise = if gain > 0 && !loses {
                    WINNING + 4 * gain - stake / 4
                } else if self.killers[ply].contains(&mv.code()) {
                    KILLER
                } else {
                    // Ties go by a hash, or labels would favour one corner of the board.
                    let noise = position.key().wrapping_mul(2 * u64::from(mv.code()) + 1) >> 58;
                    i32::from(self.merit[Self::slot(position, mv)])
                        + noise as i32
                        + gain
                        + i32::from(checks) * CHECK
                        + i32::from(loses) * LOSING
                };
                candidates.0.push(Candidate::new(mv.code(), promise, checks, loses));
            }
        });
    }
}
