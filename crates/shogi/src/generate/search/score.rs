//! Scores, and the result of a search. A score is in centipawns, for the side to move.

use kifuset_core::{Labels, MATE_EVAL};

use crate::rules::{Move, Variant};

/// A mate in `n` plies has the score `MATE - n`.
pub(super) const MATE: i32 = 32000;
/// Every score from this one up is a proven mate.
pub(super) const PROVEN_MATE: i32 = MATE - 1000;
/// The score of a win by repetition. It is not a proof, because the opponent would have to repeat
/// the position three more times.
pub(super) const REPETITION_WIN: i32 = 25000;

/// Makes a mate score `plies` closer to the mate. Other scores stay the same.
#[inline]
pub(super) fn shift_mate(score: i32, plies: i32) -> i32 {
    if score.abs() >= PROVEN_MATE { score + score.signum() * plies } else { score }
}

/// The best move that a search found, and its score.
pub(crate) struct SearchResult<V: Variant> {
    pub best: Option<Move<V>>,
    pub score: i32,
}

impl<V: Variant> SearchResult<V> {
    /// Writes the move and the eval to `labels`, and also the value if a mate is proven.
    pub fn label(&self, labels: &mut Labels) {
        labels.move_code = self.best.map_or(0, Move::code);
        labels.eval = self.score as f32;
        if self.score.abs() >= PROVEN_MATE {
            labels.value = self.score.signum() as f32;
            labels.eval = labels.value * MATE_EVAL;
            // A mate stays a mate when the colours are swapped.
            labels.swappable = true;
        } else if self.score.abs() == REPETITION_WIN && V::RULES.repetition_loses_for_black {
            // Black loses a repetition whichever side has which pieces.
            labels.swappable = false;
        }
    }
}
