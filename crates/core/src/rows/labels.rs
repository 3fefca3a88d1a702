//! The table of label columns. To add a label array, add an entry here and give it values.
//!
//! The table drives a dataset's schema, the shard writer and reader, the rows that a sorted job
//! spills to disk, and `--dedup merge`. An entry says:
//!
//! - `array`: the name of the array on disk.
//! - `unknown`: the value of a row that lacks this label.
//! - `merge`: how `--dedup merge` combines the rows of one position. The rules are in `merge.rs`.
//! - `optional`: whether a dataset has the array only if its job or its input gives it values.
//! - `relabelled`: whether a labeller replaces it. Such a column starts as `unknown` again.

use super::label_table::label_table;
use super::merge::{All, First, MATE_EVAL, MATE_THRESHOLD, Mean, MeanEval, RowCount};

/// The `game` of a position that is from no game.
pub const NO_GAME: i64 = -1;
pub const UNKNOWN_PLY: u16 = u16::MAX;

label_table! {
    /// The result for the side to move: 1 for a win, 0 for a draw and -1 for a loss.
    Value => value: f32 {
        array: "value", unknown: f32::NAN, merge: Mean, optional: false, relabelled: false
    }
    /// The score for the side to move, in centipawns.
    Eval => eval: f32 {
        array: "eval", unknown: f32::NAN, merge: MeanEval, optional: false, relabelled: true
    }
    /// The number of moves before the position.
    Ply => ply: u16 {
        array: "ply", unknown: UNKNOWN_PLY, merge: First, optional: false, relabelled: false
    }
    /// The game's line in `games.jsonl`, counted from 0.
    Game => game: i64 {
        array: "game", unknown: NO_GAME, merge: First, optional: false, relabelled: false
    }
    /// An index into the manifest's symmetries. 0 is the position as it came.
    Symmetry => symmetry: u8 {
        array: "symmetry", unknown: 0, merge: First, optional: false, relabelled: false
    }
    /// The game's code for the move that was played or found.
    Move => move_code: u16 {
        array: "move", unknown: 0, merge: First, optional: false, relabelled: true
    }
    /// Whether `value` and `eval` stay true when the colours are swapped.
    Swappable => swappable: bool {
        array: "swappable", unknown: true, merge: All, optional: false, relabelled: false
    }
    /// The length of the shortest mate, in plies.
    Mate => mate: i8 {
        array: "mate", unknown: 0, merge: First, optional: true, relabelled: true
    }
    /// How many rows were merged into this one.
    Count => count: u32 {
        array: "count", unknown: 1, merge: RowCount, optional: true, relabelled: false
    }
    /// The seconds that the player took for the move in the record.
    Time => time: f32 {
        array: "time", unknown: f32::NAN, merge: First, optional: true, relabelled: false
    }
    /// The rating of the side to move, and that of its opponent.
    Rating => rating: [f32; 2] {
        array: "rating", unknown: [f32::NAN; 2], merge: First, optional: true, relabelled: false
    }
    /// Their ranks. See [`parse_player_rank`](crate::parse_player_rank).
    Rank => rank: [i8; 2] {
        array: "rank", unknown: [0; 2], merge: First, optional: true, relabelled: false
    }
    /// The code of the move that led to the position.
    LastMove => last_move: u16 {
        array: "last_move", unknown: 0, merge: First, optional: true, relabelled: false
    }
    /// The komi of Go that the side to move receives, in points. It is negative for Black.
    Komi => komi: f32 {
        array: "komi", unknown: f32::NAN, merge: First, optional: true, relabelled: false
    }
    /// The points by which the side to move has won a game of Go that was counted.
    Score => score: f32 {
        array: "score", unknown: f32::NAN, merge: Mean, optional: true, relabelled: false
    }
}

impl Labels {
    /// Gives any mate the eval that it has in a dataset.
    #[inline]
    pub fn round_mate_score(&mut self) {
        let is_mate = self.eval.abs() >= MATE_THRESHOLD;
        self.eval = if is_mate { MATE_EVAL.copysign(self.eval) } else { self.eval };
    }
}
