//! What `search` needs of a game: a position to look for, and games in a small form to look in.

use std::any::Any;

use crate::Color;

/// A position to look for, under each symmetry that counts.
pub trait Query: Any + Send + Sync {
    /// Every position that matches has one of these keys. Some other positions have them too.
    fn keys(&self) -> Vec<u32>;
}

/// The main line of a game.
pub trait Trace: Send + Sync {
    /// Compares the whole position at each of `plies`, which rise, so two positions that only share
    /// a key do not match. A query of another game matches nothing.
    fn find(&self, plies: &[usize], query: &dyn Query) -> Vec<Match>;
}

/// A position of a game that equals the query.
pub struct Match {
    /// The number of moves before the position.
    pub ply: usize,
    pub symmetry: &'static str,
    /// The side to move, as the record has it.
    pub mover: Color,
    /// The same side as the query has it, which differs if the symmetry swaps the colours.
    pub mover_in_query: Color,
    /// The move as it would be played in the query's position. `None` at the end of the game.
    pub next_move: Option<String>,
}
