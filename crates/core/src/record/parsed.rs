//! [`Record`]: a parsed record of any game.

use serde::Serialize;

use super::{ExportCounts, ExportOptions, ParseError, RawRecord, RecordStats, Trace};
use crate::{GameId, MoveName, Outcome, Reason, Result, Rows, Sides, SymmetryChoice, Target};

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

    /// What the record has besides its moves and [`Record::info`].
    fn annotations(&self) -> Annotations;

    /// The [`Game::game_hash`](crate::Game::game_hash) of the record's moves. A record that no
    /// dataset may hold has such a hash too.
    fn game_hash(&self) -> u128;

    /// Whether the first moves only place a handicap. They give no rows, but count for the hash.
    fn has_setup_moves(&self) -> bool {
        false
    }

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

    /// Symmetric copies, each in the [target](crate::Format::target) of the record's format.
    fn copies(&self, raw: &RawRecord, choice: CopyChoice) -> Result<Vec<RecordCopy>>;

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

/// How much a record has of each kind of remark.
#[derive(Clone, Copy, Default)]
pub struct Annotations {
    pub header_fields: usize,
    pub comments: usize,
    pub variations: usize,
    pub timed_moves: usize,
    /// Whether it says who owns each point of a Go board at the end.
    pub has_territory: bool,
}

/// The copies of a record that `augment` writes.
#[derive(Clone, Copy)]
pub struct CopyChoice {
    pub symmetry: SymmetryChoice,
    /// Whether the first copy is the game as it is.
    pub has_identity: bool,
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
    /// See [`parse_player_rank`](super::parse_player_rank).
    #[serde(skip_serializing_if = "has_no_rank")]
    pub ranks: Sides<Option<i8>>,
    pub result: Option<Outcome>,
    pub reason: Option<Reason>,
    /// Handicap stones do not count, even where a record of Go has them as moves.
    pub moves: usize,
    /// As the record spells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub handicap: bool,
    // Only Go has the fields below.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handicap_stones: Option<u32>,
    /// As the record spells them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<&'a str>,
    /// In points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub komi: Option<f64>,
    /// The winner's lead in points, if the game was counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<f64>,
}

fn has_no_rank(ranks: &Sides<Option<i8>>) -> bool {
    ranks.black.is_none() && ranks.white.is_none()
}
