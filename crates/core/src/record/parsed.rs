//! [`Record`]: a parsed record of any game.

use serde::Serialize;

use super::{ExportCounts, ExportOptions, ParseError, RawRecord, RecordStats, Trace};
use crate::{
    Color, Error, GameId, MoveName, Outcome, Reason, Result, Rows, Sides, SymmetryChoice, Target,
};

/// The longest game. `ply` is 16 bits wide, and its highest value means "unknown".
pub const MAX_MOVES: usize = 65_534;

/// Whether the user named the game, or kifuset guessed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GameChoice {
    /// The user named the game, so `startpos` and `PI` mean that game's start.
    Named,
    /// The game is a guess. A record of another game says so in [`ParseError::other_game`].
    Guessed,
}

/// Which labels [`Record::append_rows`] gives.
#[derive(Clone, Copy)]
pub struct RowOptions {
    /// Whether a result by time, a foul or a lost connection counts too.
    pub all_results: bool,
    /// Whether the visit counts in a game's comments become its soft policy.
    pub soft_policy: bool,
}

/// A record whose every move can be played.
pub trait Record {
    /// The game of a dataset that starts with this record.
    fn game_id(&self) -> GameId;

    /// `file` and `game` are left empty. `None` for a single position, which is from no game.
    fn info(&self) -> Option<GameInfo<'_>>;

    /// See [`parse_player_rank`](super::parse_player_rank).
    fn player_rank(&self, color: Color) -> Option<i8>;

    /// The seconds that the move after `ply` others took.
    fn seconds_of_move(&self, _ply: usize) -> Option<f32> {
        None
    }

    /// What the summary counts of the record. `raw` is what the record was read from.
    fn stats(&self, raw: &RawRecord) -> RecordStats;

    /// How many rows [`Record::append_rows`] appends.
    fn count_rows(&self) -> usize;

    /// Refuses a record that can be read, but that no dataset may hold.
    fn check_trainable(&self) -> Result<(), ParseError> {
        Ok(())
    }

    /// Appends the position before each move of the main line, with its labels.
    ///
    /// It refuses a good record that a dataset of this game must not hold, and then appends nothing.
    fn append_rows(&self, options: RowOptions, rows: &mut Rows) -> Result<(), ParseError>;

    /// Appends the record in a text format, as UTF-8 with LF line ends.
    fn write(&self, raw: &RawRecord, target: Target, out: &mut Vec<u8>) -> Result<()>;

    /// Appends the rows in a binary format.
    fn export(&self, options: ExportOptions, out: &mut Vec<u8>) -> Result<ExportCounts>;

    /// Symmetric copies, each written anew in the [target](crate::Format::target) of its format.
    fn copies(&self, raw: &RawRecord, _choice: SymmetryChoice) -> Result<Vec<RecordCopy>> {
        Err(Error::data(format!("{} cannot be written anew", raw.file.name)))
    }

    /// The main line in the form that `search` keeps. It also appends a key for each position, the
    /// last one included. See [`Query::keys`](super::Query::keys).
    fn trace(&self, keys: &mut Vec<u32>) -> Box<dyn Trace>;

    /// The position after `ply` moves. `None` if the main line is shorter.
    fn position_text(&self, ply: usize) -> Option<String>;

    /// The main line as a [`Referee`](crate::Referee) takes it. Its first row has the `ply`.
    fn main_line(&self) -> Result<Rows, ParseError>;

    fn outline(&self) -> RecordOutline;
}

/// The fields of a record's JSON that programs read most, and that are cheap to find.
pub struct RecordOutline {
    pub header: Vec<(String, String)>,
    pub winner: Option<Outcome>,
    pub reason: Option<Reason>,
    pub moves: Vec<MoveOutline>,
}

#[derive(Clone, Copy, Debug)]
pub struct MoveOutline {
    pub name: MoveName,
    /// In centipawns, for Black.
    pub eval: Option<i64>,
}

/// The bytes of a record under one symmetry.
pub struct RecordCopy {
    pub symmetry: &'static str,
    pub text: Vec<u8>,
}

/// What is known of a game besides its moves: a line of `games.jsonl`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct GameInfo<'a> {
    pub file: Option<&'a str>,
    /// The game's index in its file, or the number of its draw.
    pub game: u64,
    pub players: Sides<Option<&'a str>>,
    pub ratings: Sides<Option<f64>>,
    pub result: Option<Outcome>,
    pub reason: Option<Reason>,
    pub moves: usize,
    /// As the record spells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub handicap: bool,
    /// In points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub komi: Option<f64>,
}
