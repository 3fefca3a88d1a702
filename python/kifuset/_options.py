"""The options of the commands, for editors and type checkers. A test holds them to the flags."""

import datetime
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict, TypeVar

from ._convert import Path, Position
from ._model import Network

Game = Literal["shogi", "gorogoro", "gorogoro-plus", "minishogi", "judkins", "go"]
Format = Literal[
    "csa",
    "usi",
    "kif",
    "ki2",
    "jkf",
    "hcpe",
    "hcpe3",
    "psv",
    "sgf",
    "pgn",
    "fen",
    "ndjson",
    "pack",
    "db",
]
TeacherFormat = Literal["psv", "hcpe"]
Method = Literal["playout", "uniform", "reachable", "selfplay"]
Label = Literal["record", "search", "none", "mate", "usi", "model"]
AtLimit = Literal["unknown", "draw", "eval"]
Quiescent = Literal["drop", "leaf"]
Winner = Literal["black", "white", "draw"]
Keep = Literal["first", "richest"]
Coordinates = Literal["sgf", "gtp"]
Dedup = Literal["first", "merge"]
Encoding = Literal[
    "pieces",
    "minimal",
    "dlshogi",
    "pydlshogi",
    "pydlshogi2",
    "alphazero",
    "leela",
    "dlshogi-nyugyoku",
    "halfkp",
    "halfka-hm",
]
View = Literal["absolute", "mover"]
Augment = Literal["none", "rotate", "mirror", "all"]
Extra = Literal[
    "flags", "legal", "soft", "time", "rating", "rank", "last-move", "komi", "score", "ownership"
]
Storage = Literal["dense", "bits", "compact"]
Symmetry = Literal["rotate", "rot90", "rot180", "rot270", "mirror", "rotate-mirror", "all"]
TextTarget = Literal["json", "usi", "sfen", "fen", "pgn", "csa", "kif", "ki2", "jkf", "sgf"]
BinaryTarget = Literal["hcpe", "hcpe3", "psv", "pack"]

# A whole number, such as 1000, 1e6 or "10M".
Count = int | float | str
# Both ends count, and None leaves one open: (8, None). A string is as in the flag: "8..".
Range = int | str | tuple[int | None, int | None]
# A year, a date, or a string such as "2023-06".
Day = int | str | datetime.date
Names = str | Collection[str]

T = TypeVar("T")
# None stands for "not given", and False for the default, whatever a config file says.
Option: TypeAlias = T | Literal[False] | None


class GameFilters(TypedDict, total=False):
    """The filters on whole games, which every command that reads records has."""

    min_rating: Option[float]
    """Games in which both players have at least this rating"""
    min_rank: Option[str]
    """Games in which both players have at least this rank, like 5k, 3d, 1p or 初段"""
    length: Option[Range]
    """Games of this many moves; both ends count, and either may be left out"""
    ending: Option[Names]
    """Games that ended so, like resignation,mate"""
    winner: Option[Winner]
    """Games with this result"""
    player: Option[Names]
    """Games of this player. May be repeated"""
    player_contains: Option[Names]
    """Games of a player whose name contains this text. May be repeated"""
    black: Option[Names]
    """Games in which this player has Black. May be repeated"""
    white: Option[Names]
    """Games in which this player has White. May be repeated"""
    date: Option[Day | tuple[Day | None, Day | None]]
    """Games of these days, like 2020..2023-06-30"""
    no_handicap: bool | None
    """Even games only"""
    komi: Option[float | str | tuple[float | None, float | None]]
    """Games of Go with a komi in this range. For sample: the komi to play with (default: 7.5)"""
    reaches: Option[str | Position]
    """Games that reach this position, as given or rotated, like 'startpos moves 7g7f'"""
    size: Option[int]
    """The side of a Go board (default: 19). Without it, replay takes the size of the records"""
    unique_games: bool | None
    """One of each set of equal games; symmetric copies count as equal"""
    keep: Option[Keep]
    """With --unique-games: the copy that stays (default: first)"""


class JobOptions(GameFilters, total=False):
    """The options that all jobs have."""

    to: Option[TeacherFormat]
    """Write shogi positions in this format, in place of a dataset"""
    game: Option[Game]
    """The game (default: gorogoro for sample, detected for replay)"""
    label: Option[Label]
    """Where moves and evals come from (default: search for sample, record for replay)"""
    nodes: Option[Count]
    """The search's budget for one position (default: 500)"""
    depth: Option[int]
    """The depth that the search or the engine goes to, instead of --nodes"""
    plies: Option[int]
    """For --label mate: the longest mate to look for (default: 5)"""
    only_mates: bool | None
    """Keep only the positions that --label mate solves"""
    engine: Option[Path]
    """A USI engine that labels positions or plays selfplay"""
    engine_option: Option[Names | Mapping[str, str | float | bool]]
    """An option of the engine; MultiPV=N gives a soft policy. May be repeated"""
    engine_timeout: Option[float]
    """How long the engine may take over one answer before it is restarted (default: 60)"""
    model_encoding: Option[Encoding]
    """The planes that the model reads (default: the dataset's)"""
    model_view: Option[View]
    """The view of those planes (default: the dataset's)"""
    batch_size: Option[int]
    """How many rows the model gets at a time (default: 1024; 256 in selfplay)"""
    top_k: Option[int]
    """How many of the model's best moves become the soft policy; 0 for none (default: 8; all in
    selfplay)"""
    scale: Option[float]
    """A model's win rate p becomes the eval SCALE * ln(p / (1 - p)) (default: 600)"""
    ply: Option[Range]
    """Positions after this many moves"""
    moves_of: Option[Names]
    """Positions in which this player is to move. May be repeated"""
    has_eval: bool | None
    """Positions that have an eval"""
    max_eval: Option[float]
    """Drop positions whose eval is further from 0 than this"""
    winner_only: bool | None
    """Positions in which the winner is to move"""
    no_check: bool | None
    """Positions in which the side to move is not in check"""
    quiescent: Option[Quiescent]
    """Quiet positions only: drop the others, or play their captures to the end"""
    fraction: Option[float]
    """A random share of the positions, like 0.1"""
    split: Option[str | Sequence[float]]
    """Shares of train, val and test, by whole games and without leaks, like 90/5/5"""
    exclude: Option[Path | Collection[Path]]
    """Drop the positions that this dataset holds, or its split DIR:NAME. May be repeated"""
    dedup: Option[Dedup]
    """One row for each position and its symmetric copies"""
    shuffle: bool | None
    """Shuffle each split as a whole"""
    freeze: Option[Names]
    """With --append: splits that get no new rows, like val,test"""
    encoding: Option[Encoding]
    """The planes or features, and the policy label (default: pieces)"""
    view: Option[View]
    """Which way up the planes are (default: absolute)"""
    augment: Option[Augment]
    """The symmetric copies to add (default: rotate; none in the mover's view, and with --to)"""
    extra: Option[Extra | Collection[Extra]]
    """Optional arrays to add, separated by commas"""
    storage: Option[Storage]
    """How planes are stored (default: dense)"""
    shard_size: Option[Count]
    """Rows in a shard (default: the largest power of two within 256 MiB)"""
    seed: Option[int]
    """The seed of all random choices (default: 0)"""
    threads: Option[int]
    """Worker threads (default: all cores)"""
    memory: Option[Count]
    """The memory to stay within, like 512M; a plain number is bytes (default: 1G)"""
    strict: bool | None
    """Stop at the first bad game or failure of the engine, instead of going on"""
    force: bool | None
    """Replace a dataset in the output folder; other files there are kept"""
    append: bool | None
    """Add rows to the dataset in the output folder, with that dataset's options"""
    resume: bool | None
    """Finish the job that was stopped in the output folder"""
    scheduler: Option[str]
    """Run on the Dask cluster of this scheduler, which shares the file system"""
    fsync: bool | None
    """Wait for each file to reach the disk, so that a power cut cannot damage the dataset"""
    quiet: bool | None
    """Print no progress and no summary"""


class ModelOption(TypedDict, total=False):
    """The option that `selfplay` takes as its first argument."""

    model: Option[Path | Network]
    """A network that labels positions or plays selfplay: an ONNX file, or in Python also a
    function or a module"""


class CountOption(TypedDict, total=False):
    """The option that `sample` takes as its first argument."""

    n: Option[Count]
    """How many positions to take, like 1e6 or 10M, before filters, deduplication and
    augmentation"""


class PlayOptions(JobOptions, total=False):
    """The options for the games that kifuset plays."""

    opening_plies: Option[Range]
    """For selfplay: how many random moves open a game (default: 6..12; none with --model or
    --start)"""
    games: Option[Count]
    """How many games to play, in place of -n"""
    start: Option[Path]
    """For selfplay: records, a book or a dataset to take the opening positions from"""
    start_ply: Option[Range]
    """Take the positions of --start after this many moves (default: 8..24; a book line's end)"""
    simulations: Option[int]
    """For selfplay by a model: the size of its search for each move (default: 32)"""
    temperature: Option[float]
    """For selfplay: how much the moves vary; 0 plays the best one (default: 0; 1 with --model)"""
    max_moves: Option[int]
    """For selfplay: stop a game after this many moves (default: 512; 722 in 19x19 Go)"""
    at_limit: Option[AtLimit]
    """For selfplay: the result of a game that reaches --max-moves (default: unknown)"""
    save_records: bool | None
    """Also write the generated games to DIR/records.usi, or in Go to DIR/records.sgf"""


class SelfplayOptions(PlayOptions, CountOption, total=False):
    """The options of `selfplay`."""


class SampleOptions(PlayOptions, ModelOption, total=False):
    """The options of `sample`."""

    method: Option[Method]
    """How positions are drawn (default: playout; uniform under a constraint)"""
    material: Option[str]
    """Exactly the pieces that each side owns, in SFEN's letters, like GS2Pg3p"""
    no_hands: bool | None
    """No piece in a hand"""
    no_promotions: bool | None
    """No promoted piece"""
    on_board: Option[Range]
    """How many pieces stand on the board, kings included"""


class ReplayOptions(JobOptions, ModelOption, CountOption, total=False):
    """The options of `replay`."""

    from_: Option[Format]
    """The records' format (default: told from the content)"""
    all_results: bool | None
    """Keep results that were decided by time, a foul or a lost connection"""
    ignore_moves: bool | None
    """Read a row of PSV or HCPE whose move is not legal as a row without a move"""


class RunOptions(SampleOptions, ReplayOptions, total=False):
    """The options of `run`."""

    inputs: Option[Path | Iterable[Path]]
    """Record files, folders, archives, datasets, or - for standard input"""
    output: Option[Path]
    """The folder to write the dataset to. With --to and without --split, a file"""
