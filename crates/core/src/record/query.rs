//! What `search` needs of a game: a position to look for, and games in a small form to look in.

use std::any::Any;

use crate::{Color, Coordinates, GameName};

/// How the text of a [`Query`] is read, and what matches it.
#[derive(Clone, Copy, Default)]
pub struct QueryOptions {
    /// The game that the user named, and the side of its Go board. They tell what `startpos` means.
    pub game: Option<GameName>,
    pub size: Option<u8>,
    /// Whether mirror images match in shogi. In Go, all eight symmetries always match.
    pub mirror: bool,
    /// Whether a match must have the same side to move.
    pub same_turn: bool,
    /// Those of [`Match::next_move`].
    pub coordinates: Coordinates,
}

/// A position to look for, under each symmetry that counts.
pub trait Query: Any + Send + Sync {
    /// Every position that matches has one of these keys. Some other positions have them too.
    fn keys(&self) -> &[u32];
}

/// The main line of a game.
pub trait Trace: Send + Sync {
    /// Compares the whole position at each of `plies`, which rise, so two positions that only share
    /// a key do not match. A query of another game matches nothing.
    fn find(&self, plies: &[usize], query: &dyn Query) -> Vec<Match>;

    /// The same at every ply. `keys` are those that came with the trace.
    fn find_by_keys(&self, keys: &[u32], query: &dyn Query) -> Vec<Match> {
        let wanted = query.keys();
        let plies: Vec<usize> =
            (0..keys.len()).filter(|&ply| wanted.contains(&keys[ply])).collect();
        if plies.is_empty() { Vec::new() } else { self.find(&plies, query) }
    }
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
