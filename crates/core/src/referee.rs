//! [`Referee`]: the rules of a game, for someone who plays it one move at a time.

use crate::{Coordinates, Error, Labels, LiveGame, Outcome, Reason, Result, Rows, RowsView};

/// A move as USI writes it, or a point of Go as SGF does.
pub type MoveName = arrayvec::ArrayString<5>;

/// A *line* is a game so far, as rows: each position with its history, and the move made in it.
/// The last row is the current position, and has no move. Every position of a line is playable.
pub trait Referee: Send + Sync {
    /// Parses `POSITION [moves ...]`. Returns a line of that one position, and the moves as words.
    fn parse_start<'a>(&self, text: &'a str) -> Result<(Rows, Vec<&'a str>), String>;

    /// The code of a move. The move need not be legal.
    fn parse_move(&self, text: &str) -> Result<u16, String>;

    /// The inverse of [`Referee::parse_move`]. It is empty for a code that is no move.
    fn move_name(&self, code: u16) -> MoveName;

    /// The same in the coordinates that the user chose. Only Go has a choice.
    fn move_name_in(&self, code: u16, _coordinates: Coordinates) -> MoveName {
        self.move_name(code)
    }

    /// The position on one line. In shogi, it has the number of the move after `ply` moves.
    fn position_name(&self, position: &[u8], ply: u32) -> String;

    /// Adds a move to a line. An illegal move changes nothing, and the error names its rule.
    fn play(&self, line: &mut Rows, code: u16) -> Result<(), String>;

    /// The result, if the rules end the game here. `komi` is for Go.
    fn ending(&self, line: RowsView, komi: f64) -> Option<(Outcome, Reason)>;

    /// The game that goes on after a line. `komi` is for Go.
    fn live_game(&self, line: RowsView, komi: f64) -> Result<Box<dyn LiveGame>>;

    /// The game that starts at a position, which has its history.
    fn game_at(&self, position: &[u8], komi: f64) -> Result<Box<dyn LiveGame>> {
        let mut line = Rows::new(position.len());
        line.push(position, Labels::UNKNOWN, &[]);
        self.live_game(line.view(), komi)
    }

    /// Whether the side to move may declare a win.
    fn may_declare(&self, _position: &[u8]) -> bool {
        false
    }

    /// The move and the eval that the built-in search gives the current position.
    fn search(&self, _line: RowsView, _nodes: Option<u64>, _depth: Option<u8>) -> Result<Labels> {
        Err(Error::usage("this game has no built-in search"))
    }

    /// The first move and the length of the shortest mate by checks.
    fn solve_mate(&self, _position: &[u8], _plies: u8) -> Result<Option<(u16, u8)>> {
        Err(Error::usage("this game has no mates"))
    }
}

/// Adds the position that the move `code` leads to.
#[inline]
pub fn extend_line(line: &mut Rows, code: u16, next: &[u8]) {
    if let Some(last) = line.labels_mut().last_mut() {
        last.move_code = code;
    }
    line.push(next, Labels::UNKNOWN, &[]);
}

/// How often the current position has occurred. Only its first `position_bytes` are compared.
pub fn count_occurrences(line: RowsView, position_bytes: usize) -> usize {
    let Some(current) = line.positions().next_back() else { return 0 };
    let is_same = |position: &&[u8]| position[..position_bytes] == current[..position_bytes];
    line.positions().filter(is_same).count()
}
