//! [`Config`], the options of a job as the user gave them.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::Args;
use kifuset_core::{
    AtLimit, Augment, Encoding, Format, GameName, Label, Method, Outcome, Storage, TeacherFormat,
    View,
};
use serde::{Deserialize, Serialize};

use super::choices::{Dedup, Extra, Keep, Quiescent};
use super::natural;
use super::values::{choice, choices, deserialize_augment, parse_count, parse_size};

pub(crate) const SAMPLING: &str = "Sampling";
const LABELS: &str = "Labels";
pub(crate) const GAME_FILTERS: &str = "Filters on games";
pub(crate) const POSITION_FILTERS: &str = "Filters on positions";
const ROWS: &str = "Choosing and ordering rows";
const ARRAYS: &str = "Arrays";
const JOB: &str = "Running";

/// The options of [`sample`](crate::sample) and [`replay`](crate::replay).
///
/// Each field is the flag and the config key of the same name. `None` stands for the default.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Config {
    /// Record files, folders, archives, datasets, or - for standard input
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    /// The folder to write the dataset to. With --to and without --split, a file
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,

    /// Write shogi positions in this format, in place of a dataset
    #[arg(long, value_name = "FORMAT")]
    #[serde(deserialize_with = "choice")]
    pub to: Option<TeacherFormat>,

    /// The game (default: gorogoro for sample, detected for replay)
    #[arg(long)]
    #[serde(deserialize_with = "choice")]
    pub game: Option<GameName>,

    /// The side of a Go board (default: 19). Without it, replay takes the size of the records
    #[arg(long)]
    pub size: Option<u8>,

    /// How many positions to take, like 1e6 or 10M, before filters, deduplication and augmentation
    #[arg(short, value_parser = parse_count)]
    #[serde(deserialize_with = "natural::count")]
    pub n: Option<NonZeroU64>,

    /// How many games to play, in place of -n
    #[arg(long, value_name = "N", value_parser = parse_count, help_heading = SAMPLING)]
    #[serde(deserialize_with = "natural::count")]
    pub games: Option<NonZeroU64>,

    /// How positions are drawn (default: playout; uniform under a constraint)
    #[arg(long, help_heading = SAMPLING)]
    #[serde(deserialize_with = "choice")]
    pub method: Option<Method>,

    /// The records' format (default: told from the content)
    #[arg(long, value_name = "FORMAT")]
    #[serde(deserialize_with = "choice")]
    pub from: Option<Format>,

    /// Where moves and evals come from (default: search for sample, record for replay)
    #[arg(long, help_heading = LABELS)]
    #[serde(deserialize_with = "choice")]
    pub label: Option<Label>,

    /// The search's budget for one position (default: 500)
    #[arg(long, value_parser = parse_count, help_heading = LABELS)]
    #[serde(deserialize_with = "natural::count")]
    pub nodes: Option<NonZeroU64>,

    /// Keep results that were decided by time, a foul or a lost connection
    #[arg(long, help_heading = LABELS)]
    #[serde(alias = "all_results")]
    pub all_results: bool,

    /// Read a row of PSV or HCPE whose move is not legal as a row without a move
    #[arg(long, help_heading = LABELS)]
    #[serde(alias = "ignore_moves")]
    pub ignore_moves: bool,

    /// The depth that the search or the engine goes to, instead of --nodes
    #[arg(long, help_heading = LABELS)]
    pub depth: Option<u8>,

    /// For --label mate: the longest mate to look for (default: 5)
    #[arg(long, help_heading = LABELS)]
    pub plies: Option<u8>,

    /// Keep only the positions that --label mate solves
    #[arg(long, help_heading = LABELS)]
    #[serde(alias = "only_mates")]
    pub only_mates: bool,

    /// A USI engine that labels positions or plays selfplay
    #[arg(long, value_name = "PATH", help_heading = LABELS)]
    pub engine: Option<PathBuf>,

    /// An option of the engine; MultiPV=N gives a soft policy. May be repeated
    #[arg(long, value_name = "NAME=VALUE", help_heading = LABELS)]
    #[serde(alias = "engine_option", deserialize_with = "natural::settings")]
    pub engine_option: Vec<String>,

    /// How long the engine may take over one answer before it is restarted (default: 60)
    #[arg(long, value_name = "SECONDS", help_heading = LABELS)]
    #[serde(alias = "engine_timeout")]
    pub engine_timeout: Option<f64>,

    /// A network that labels positions or plays selfplay: an ONNX file, or in Python also a function or a module
    #[arg(long, value_name = "PATH", help_heading = LABELS)]
    pub model: Option<PathBuf>,

    /// The planes that the model reads (default: the dataset's)
    #[arg(long, value_name = "ENCODING", help_heading = LABELS)]
    #[serde(alias = "model_encoding", deserialize_with = "choice")]
    pub model_encoding: Option<Encoding>,

    /// The view of those planes (default: the dataset's)
    #[arg(long, value_name = "VIEW", help_heading = LABELS)]
    #[serde(alias = "model_view", deserialize_with = "choice")]
    pub model_view: Option<View>,

    /// How many rows the model gets at a time (default: 1024; 256 in selfplay)
    #[arg(long, value_name = "N", help_heading = LABELS)]
    #[serde(alias = "batch_size")]
    pub batch_size: Option<NonZeroUsize>,

    /// How many of the model's best moves become the soft policy; 0 for none (default: 8; all in selfplay)
    #[arg(long, value_name = "K", help_heading = LABELS)]
    #[serde(alias = "top_k")]
    pub top_k: Option<u16>,

    /// A model's win rate p becomes the eval SCALE * ln(p / (1 - p)) (default: 600)
    #[arg(long, help_heading = LABELS)]
    pub scale: Option<f64>,

    /// For selfplay: how many random moves open a game (default: 6..12; none with --model or --start)
    #[arg(long, value_name = "A..B", help_heading = SAMPLING)]
    #[serde(alias = "opening_plies", deserialize_with = "natural::range")]
    pub opening_plies: Option<String>,

    /// For selfplay: records, a book or a dataset to take the opening positions from
    #[arg(long, value_name = "FILE", help_heading = SAMPLING)]
    pub start: Option<PathBuf>,

    /// Take the positions of --start after this many moves (default: 8..24; a book line's end)
    #[arg(long, value_name = "A..B", help_heading = SAMPLING)]
    #[serde(alias = "start_ply", deserialize_with = "natural::range")]
    pub start_ply: Option<String>,

    /// For selfplay by a model: the size of its search for each move (default: 32)
    #[arg(long, value_name = "N", help_heading = SAMPLING)]
    pub simulations: Option<u32>,

    /// For selfplay: how much the moves vary; 0 plays the best one (default: 0; 1 with --model)
    #[arg(long, value_name = "T", help_heading = SAMPLING)]
    pub temperature: Option<f64>,

    /// For selfplay: stop a game after this many moves (default: 512; 722 in 19x19 Go)
    #[arg(long, value_name = "N", help_heading = SAMPLING)]
    #[serde(alias = "max_moves")]
    pub max_moves: Option<u16>,

    /// For selfplay: the result of a game that reaches --max-moves (default: unknown)
    #[arg(long, value_name = "RESULT", help_heading = SAMPLING)]
    #[serde(alias = "at_limit", deserialize_with = "choice")]
    pub at_limit: Option<AtLimit>,

    /// Also write the generated games to DIR/records.usi, or in Go to DIR/records.sgf
    #[arg(long, help_heading = SAMPLING)]
    #[serde(alias = "save_records")]
    pub save_records: bool,

    /// Exactly the pieces that each side owns, in SFEN's letters, like GS2Pg3p
    #[arg(long, value_name = "PIECES", help_heading = SAMPLING)]
    pub material: Option<String>,

    /// No piece in a hand
    #[arg(long, help_heading = SAMPLING)]
    #[serde(alias = "no_hands")]
    pub no_hands: bool,

    /// No promoted piece
    #[arg(long, help_heading = SAMPLING)]
    #[serde(alias = "no_promotions")]
    pub no_promotions: bool,

    /// How many pieces stand on the board, kings included
    #[arg(long, value_name = "A..B", help_heading = SAMPLING)]
    #[serde(alias = "on_board", deserialize_with = "natural::range")]
    pub on_board: Option<String>,

    /// Games in which both players have at least this rating
    #[arg(long, value_name = "RATING", help_heading = GAME_FILTERS)]
    #[serde(alias = "min_rating")]
    pub min_rating: Option<f64>,

    /// Games in which both players have at least this rank, like 5k, 3d, 1p or 初段
    #[arg(long, value_name = "RANK", help_heading = GAME_FILTERS)]
    #[serde(alias = "min_rank")]
    pub min_rank: Option<String>,

    /// Games of this many moves; both ends count, and either may be left out
    #[arg(long, value_name = "A..B", help_heading = GAME_FILTERS)]
    #[serde(deserialize_with = "natural::range")]
    pub length: Option<String>,

    /// Games that ended so, like resignation,mate
    #[arg(long, value_name = "REASON", help_heading = GAME_FILTERS)]
    pub ending: Vec<String>,

    /// Games with this result
    #[arg(long, value_name = "SIDE", help_heading = GAME_FILTERS)]
    #[serde(deserialize_with = "choice")]
    pub winner: Option<Outcome>,

    /// Games of this player. May be repeated
    #[arg(long, value_name = "NAME", help_heading = GAME_FILTERS)]
    #[serde(deserialize_with = "natural::names")]
    pub player: Vec<String>,

    /// Games of a player whose name contains this text. May be repeated
    #[arg(long, value_name = "TEXT", help_heading = GAME_FILTERS)]
    #[serde(alias = "player_contains", deserialize_with = "natural::names")]
    pub player_contains: Vec<String>,

    /// Games in which this player has Black. May be repeated
    #[arg(long, value_name = "NAME", help_heading = GAME_FILTERS)]
    #[serde(deserialize_with = "natural::names")]
    pub black: Vec<String>,

    /// Games in which this player has White. May be repeated
    #[arg(long, value_name = "NAME", help_heading = GAME_FILTERS)]
    #[serde(deserialize_with = "natural::names")]
    pub white: Vec<String>,

    /// Games of these days, like 2020..2023-06-30
    #[arg(long, value_name = "A..B", help_heading = GAME_FILTERS)]
    #[serde(deserialize_with = "natural::range")]
    pub date: Option<String>,

    /// Even games only
    #[arg(long, help_heading = GAME_FILTERS)]
    #[serde(alias = "no_handicap")]
    pub no_handicap: bool,

    /// Games of Go with a komi in this range. For sample: the komi to play with (default: 7.5)
    #[arg(long, value_name = "A..B", allow_hyphen_values = true, help_heading = GAME_FILTERS)]
    #[serde(deserialize_with = "natural::range")]
    pub komi: Option<String>,

    /// Games that reach this position, as given or rotated, like 'startpos moves 7g7f'
    #[arg(long, value_name = "POSITION", help_heading = GAME_FILTERS)]
    pub reaches: Option<String>,

    /// One of each set of equal games; symmetric copies count as equal
    #[arg(long, help_heading = GAME_FILTERS)]
    #[serde(alias = "unique_games")]
    pub unique_games: bool,

    /// With --unique-games: the copy that stays (default: first)
    #[arg(long, value_name = "COPY", help_heading = GAME_FILTERS)]
    #[serde(deserialize_with = "choice")]
    pub keep: Option<Keep>,

    /// Positions after this many moves
    #[arg(long, value_name = "A..B", help_heading = POSITION_FILTERS)]
    #[serde(deserialize_with = "natural::range")]
    pub ply: Option<String>,

    /// Positions in which this player is to move. May be repeated
    #[arg(long, value_name = "NAME", help_heading = POSITION_FILTERS)]
    #[serde(alias = "moves_of", deserialize_with = "natural::names")]
    pub moves_of: Vec<String>,

    /// Positions that have an eval
    #[arg(long, help_heading = POSITION_FILTERS)]
    #[serde(alias = "has_eval")]
    pub has_eval: bool,

    /// Drop positions whose eval is further from 0 than this
    #[arg(long, value_name = "CENTIPAWNS", help_heading = POSITION_FILTERS)]
    #[serde(alias = "max_eval")]
    pub max_eval: Option<f64>,

    /// Positions in which the winner is to move
    #[arg(long, help_heading = POSITION_FILTERS)]
    #[serde(alias = "winner_only")]
    pub winner_only: bool,

    /// Positions in which the side to move is not in check
    #[arg(long, help_heading = POSITION_FILTERS)]
    #[serde(alias = "no_check")]
    pub no_check: bool,

    /// Quiet positions only: drop the others, or play their captures to the end
    #[arg(long, value_name = "HOW", help_heading = POSITION_FILTERS)]
    #[serde(deserialize_with = "choice")]
    pub quiescent: Option<Quiescent>,

    /// A random share of the positions, like 0.1
    #[arg(long, value_name = "SHARE", help_heading = POSITION_FILTERS)]
    pub fraction: Option<f64>,

    /// Shares of train, val and test, by whole games and without leaks, like 90/5/5
    #[arg(long, value_name = "A/B/C", help_heading = ROWS)]
    #[serde(deserialize_with = "natural::shares")]
    pub split: Option<String>,

    /// Drop the positions that this dataset holds, or its split DIR:NAME. May be repeated
    #[arg(long, value_name = "DIR", help_heading = ROWS)]
    pub exclude: Vec<PathBuf>,

    /// One row for each position and its symmetric copies
    #[arg(long, help_heading = ROWS)]
    #[serde(deserialize_with = "choice")]
    pub dedup: Option<Dedup>,

    /// Shuffle each split as a whole
    #[arg(long, help_heading = ROWS)]
    pub shuffle: bool,

    /// With --append: splits that get no new rows, like val,test
    #[arg(long, value_name = "SPLIT", help_heading = ROWS)]
    pub freeze: Vec<String>,

    /// The planes or features, and the policy label (default: pieces)
    #[arg(long, help_heading = ARRAYS)]
    #[serde(deserialize_with = "choice")]
    pub encoding: Option<Encoding>,

    /// Which way up the planes are (default: absolute)
    #[arg(long, help_heading = ARRAYS)]
    #[serde(deserialize_with = "choice")]
    pub view: Option<View>,

    /// The symmetric copies to add (default: rotate; none in the mover's view, and with --to)
    #[arg(long, help_heading = ARRAYS)]
    #[serde(deserialize_with = "deserialize_augment")]
    pub augment: Option<Augment>,

    /// Optional arrays to add, separated by commas
    #[arg(long, value_name = "ARRAY", value_delimiter = ',', help_heading = ARRAYS)]
    #[serde(deserialize_with = "choices")]
    pub extra: Vec<Extra>,

    /// How planes are stored (default: dense)
    #[arg(long, help_heading = ARRAYS)]
    #[serde(deserialize_with = "choice")]
    pub storage: Option<Storage>,

    /// Rows in a shard (default: the largest power of two within 256 MiB)
    #[arg(long, value_name = "ROWS", value_parser = parse_count, help_heading = ARRAYS)]
    #[serde(alias = "shard_size", deserialize_with = "natural::count")]
    pub shard_size: Option<NonZeroU64>,

    /// The seed of all random choices (default: 0)
    #[arg(long, help_heading = JOB)]
    pub seed: Option<u64>,

    /// Worker threads (default: all cores)
    #[arg(long, help_heading = JOB)]
    pub threads: Option<NonZeroUsize>,

    /// The memory to stay within, like 512M; a plain number is bytes (default: 1G)
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = JOB)]
    #[serde(deserialize_with = "natural::size")]
    pub memory: Option<u64>,

    /// Stop at the first bad game or failure of the engine, instead of going on
    #[arg(long, help_heading = JOB)]
    pub strict: bool,

    /// Replace a dataset in the output folder; other files there are kept
    #[arg(long, help_heading = JOB)]
    pub force: bool,

    /// Add rows to the dataset in the output folder, with that dataset's options
    #[arg(long, help_heading = JOB)]
    pub append: bool,

    /// Finish the job that was stopped in the output folder
    #[arg(long, help_heading = JOB)]
    pub resume: bool,

    /// Run on the Dask cluster of this scheduler, which shares the file system
    #[arg(long, value_name = "ADDRESS", help_heading = JOB)]
    pub scheduler: Option<String>,

    /// Wait for each file to reach the disk, so that a power cut cannot damage the dataset
    #[arg(long, help_heading = JOB)]
    pub fsync: bool,

    /// Print no progress and no summary
    #[arg(short, long, help_heading = JOB)]
    pub quiet: bool,
}
