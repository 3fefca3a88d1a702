//! [`HistoryTable`]: the killer moves and the history heuristic.

use super::node::MAX_PLY;
use crate::rules::{Move, Origin, Position, Variant};

/// The limit of a history score, above and below zero.
const MAX_SCORE: i32 = 4000;

/// What one search has learned about the moves that win no material.
pub(super) struct HistoryTable {
    /// For each ply, the codes of the last two moves that caused a cutoff.
    killers: [[u16; 2]; MAX_PLY],
    /// The history scores. See [`HistoryTable::index`].
    scores: Vec<i16>,
}

impl HistoryTable {
    pub fn new<V: Variant>() -> Self {
        Self { killers: [[0; _]; _], scores: vec![0; 64 * V::SQUARES] }
    }

    /// The index of a move's score. It depends on the piece and the destination.
    /// A piece on the board counts as its code, and a dropped piece as its code plus 32.
    #[inline(always)]
    fn index<V: Variant>(position: &Position<V>, mv: Move<V>) -> usize {
        let piece = match mv.origin() {
            Origin::Board(from) => position.piece_on(from).map_or(0, |piece| piece.code()),
            Origin::Hand(kind) => 32 + 16 * position.turn().index() + kind.index(),
        };
        piece * V::SQUARES + mv.to().index()
    }

    #[inline(always)]
    pub fn is_killer<V: Variant>(&self, mv: Move<V>, ply: usize) -> bool {
        self.killers[ply].contains(&mv.code())
    }

    #[inline(always)]
    pub fn score<V: Variant>(&self, position: &Position<V>, mv: Move<V>) -> i32 {
        i32::from(self.scores[Self::index(position, mv)])
    }

    /// Records that a move caused a beta cutoff.
    pub fn record_cutoff<V: Variant>(
        &mut self,
        position: &Position<V>,
        mv: Move<V>,
        ply: usize,
        depth: i32,
    ) {
        if self.killers[ply][0] != mv.code() {
            self.killers[ply] = [mv.code(), self.killers[ply][0]];
        }
        self.add_bonus(position, mv, 100 * depth * depth);
    }

    /// Records that a move was searched and caused no cutoff.
    pub fn record_failure<V: Variant>(&mut self, position: &Position<V>, mv: Move<V>, depth: i32) {
        self.add_bonus(position, mv, -20 * depth * depth);
    }

    #[inline]
    fn add_bonus<V: Variant>(&mut self, position: &Position<V>, mv: Move<V>, bonus: i32) {
        let score = &mut self.scores[Self::index(position, mv)];
        let bonus = bonus.clamp(-MAX_SCORE, MAX_SCORE);
        // The decay keeps the score within its limit.
        let decay = i32::from(*score) * bonus.abs() / MAX_SCORE;
        *score += (bonus - decay) as i16;
    }
}
