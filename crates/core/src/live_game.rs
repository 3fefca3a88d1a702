//! [`LiveGame`]: a game that self-play or a tree search moves through.

use crate::{Color, Labels, Outcome, Reason, Rows, Scoring};

/// A game in the form in which its moves are quickest to play and to take back.
/// Unlike a [`Referee`](crate::Referee), it checks no move.
pub trait LiveGame: Send {
    /// The number of moves since the game's first position.
    fn move_count(&self) -> usize;

    fn turn(&self) -> Color;

    /// Appends every legal move.
    fn list_moves(&self, out: &mut Vec<u16>);

    /// Plays a move, which must be legal.
    fn advance(&mut self, code: u16);

    /// Takes back the last move of [`LiveGame::advance`].
    fn take_back(&mut self);

    /// The result, if the rules end the game here.
    fn result(&self) -> Option<(Outcome, Reason)>;

    fn is_in_check(&self) -> bool {
        false
    }

    /// Whether the side to move has a move that mates at once.
    fn has_mate_in_one(&self) -> bool {
        false
    }

    fn is_pass(&self, _code: u16) -> bool {
        false
    }

    /// Whether the first position lacks pieces.
    fn is_handicap(&self) -> bool {
        false
    }

    /// Whether a game that ends here for `reason` would end the same way with the colours swapped.
    fn result_survives_swap(&self, _reason: Reason) -> bool {
        true
    }

    /// Appends the current position, with its history if `rows` have room for it.
    fn push_position(&self, rows: &mut Rows, labels: Labels);

    /// See [`packed::game_hash`](crate::packed::game_hash).
    fn game_hash(&self) -> u128;

    /// Gives the game's `rows` the komi, the score and the ownership of Go. `None` in other games.
    fn add_targets(&self, _rows: &mut Rows) -> Option<Scoring> {
        None
    }

    /// The game as one line of USI or SGF. `first_ply` moves came before it.
    fn record(&self, first_ply: u16, ending: Option<(Outcome, Reason)>) -> Option<String>;
}
