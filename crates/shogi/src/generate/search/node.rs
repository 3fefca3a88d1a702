//! One node of the search tree, and the progress of its search.

use super::transposition::Bound;
use crate::rules::{Move, Position, Variant};

/// The search stops before this distance from the root.
pub(super) const MAX_PLY: usize = 96;

/// A position in the search tree.
pub(super) struct Node<'a, V: Variant> {
    pub position: &'a Position<V>,
    /// The mover's material minus the opponent's.
    pub material: i32,
    /// The number of plies that are left to search. Quiescence search starts at 0, and goes below.
    pub depth: i32,
    /// The distance from the root.
    pub ply: usize,
    /// The move that led here. `None` at the root and after a null move.
    pub last_move: Option<Move<V>>,
}

/// The result of the moves that a node has tried so far.
pub(super) struct Progress<V> {
    pub alpha: i32,
    pub beta: i32,
    /// The best score so far.
    pub score: i32,
    /// The last move that raised `alpha`.
    pub best: Option<Move<V>>,
    /// The number of moves that were searched.
    pub tried: i32,
}

impl<V> Progress<V> {
    /// How the final score relates to the true score, if the node started with `first_alpha`.
    #[inline(always)]
    pub fn bound(&self, first_alpha: i32) -> Bound {
        if self.best.is_none() && self.score <= first_alpha {
            Bound::AtMost
        } else if self.score >= self.beta {
            Bound::AtLeast
        } else {
            Bound::Exact
        }
    }
}
