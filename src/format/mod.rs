//! Game records: telling formats apart, cutting files into records, reading and writing them.
//! Imports `error`, `game` and the rules.

mod fault;
mod kifu;
mod query;
mod sgf;
mod sniff;
mod text;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub(crate) use fault::{Cause, Fault, Reject};
pub(crate) use query::{Match, Query, Trace};
pub(crate) use text::{Spelling, count_lines, decode_name, utf16_encoding};

use crate::error::{Error, Result};
use crate::game::{
    Edition, Game, GameName, Labels, Outcome, Reason, Rows, SoftMove, SymmetryChoice,
};

/// `ply` is 16 bits wide, and its last value means "unknown".
pub(crate) const MAX_MOVES: usize = 65_534;

/// A record format that kifuset reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// CSA, up to V3
    Csa,
    /// One SFEN or USI position command a line
    #[value(alias = "sfen")]
    #[serde(alias = "sfen")]
    Usi,
    /// KIF or KIFU
    #[value(alias = "kifu")]
    #[serde(alias = "kifu")]
    Kif,
    /// KI2
    Ki2,
    /// The JSON kifu format
    Jkf,
    /// dlshogi's positions
    Hcpe,
    /// dlshogi's games with visit counts
    Hcpe3,
    /// YaneuraOu's PackedSfenValue
    Psv,
    /// Go
    Sgf,
}

impl Format {
    /// Where each record of a file lies. The bytes are in any encoding but UTF-16.
    pub(crate) fn split(self, bytes: &[u8]) -> Vec<Range<usize>> {
        match self {
            Self::Csa => kifu::csa::split(bytes),
            Self::Usi => kifu::usi::split(bytes),
            Self::Kif | Self::Ki2 => kifu::kif::split(bytes),
            Self::Jkf => kifu::jkf::split(bytes),
            Self::Hcpe | Self::Hcpe3 | Self::Psv => kifu::teacher::split(self, bytes),
            Self::Sgf => sgf::split(bytes),
        }
    }

    /// How many times more memory its bytes take as rows than most formats' do.
    pub(crate) fn weight(self) -> usize {
        if self == Self::Sgf { 16 } else { 1 }
    }

    /// Such a format has no lines, and nothing in its content tells it.
    pub(crate) fn is_binary(self) -> bool {
        self.target().is_binary()
    }

    /// Whether each record starts on a line of its own.
    pub(crate) fn has_lines(self) -> bool {
        !self.is_binary() && self != Self::Sgf
    }

    pub(crate) fn target(self) -> Target {
        match self {
            Self::Csa => Target::Csa,
            Self::Usi => Target::Usi,
            Self::Kif => Target::Kif,
            Self::Ki2 => Target::Ki2,
            Self::Jkf => Target::Jkf,
            Self::Hcpe => Target::Hcpe,
            Self::Hcpe3 => Target::Hcpe3,
            Self::Psv => Target::Psv,
            Self::Sgf => Target::Sgf,
        }
    }
}

/// What `convert` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Target {
    /// One JSON object a game
    Json,
    /// One USI position command a game
    Usi,
    /// One line for each position of a game, the first and the last included
    Sfen,
    /// CSA, with a line / between games
    Csa,
    /// KIF, one game a file
    Kif,
    /// KI2, one game a file
    Ki2,
    /// JKF, one game a file
    Jkf,
    /// dlshogi's positions
    Hcpe,
    /// dlshogi's games with visit counts
    Hcpe3,
    /// YaneuraOu's PackedSfenValue
    Psv,
    /// Go, in UTF-8
    Sgf,
}

impl Target {
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Hcpe | Self::Hcpe3 | Self::Psv)
    }

    /// What stands between two games in one stream.
    pub fn separator(self) -> &'static str {
        match self {
            Self::Csa => "/\n",
            Self::Kif | Self::Ki2 => "\n#KIF version=2.0\n",
            _ => "",
        }
    }

    pub fn may_fill_a_folder(self) -> bool {
        self.holds_one_game() || matches!(self, Self::Csa | Self::Sgf)
    }

    /// Whether other programs expect one game in a file.
    pub fn holds_one_game(self) -> bool {
        matches!(self, Self::Kif | Self::Ki2 | Self::Jkf)
    }
}

/// What all the records of a file share.
#[derive(Clone, Debug)]
pub(crate) struct RecordFile {
    /// An archive's member has the archive's name, `/`, and its own.
    pub name: String,
    /// Where in `name` the part below the input starts. That part is a copy's place in a folder.
    pub relative_start: usize,
    pub format: Format,
    /// As far as the file's first bytes tell.
    pub spelling: Spelling,
}

/// The bytes of one record, and where they came from.
pub(crate) struct RawRecord<'a> {
    pub file: &'a RecordFile,
    pub bytes: &'a [u8],
    /// The record's index in its file, from 0.
    pub game: u64,
    /// The line of the file on which `bytes` starts, from 1.
    pub line: u64,
    /// For a dataset's row, whose `bytes` are its packed position.
    pub stored: Option<StoredRow<'a>>,
    decoded: OnceCell<text::Decoded<'a>>,
}

pub(crate) struct StoredRow<'a> {
    pub game: GameName,
    pub labels: Labels,
    pub soft: &'a [SoftMove],
}

impl<'a> RawRecord<'a> {
    pub fn new(file: &'a RecordFile, bytes: &'a [u8], game: u64, line: u64) -> Self {
        Self { file, bytes, game, line, stored: None, decoded: OnceCell::new() }
    }

    pub fn stored_as(self, row: StoredRow<'a>) -> Self {
        Self { stored: Some(row), ..self }
    }

    pub fn is_text(&self) -> bool {
        self.stored.is_none() && !self.file.format.is_binary()
    }

    /// How the record was saved.
    pub fn spelling(&self) -> Spelling {
        if self.file.format == Format::Sgf {
            return self.file.spelling.verbatim();
        }

        self.file.spelling.refined(self.decoded.get_or_init(|| text::decode(self.bytes)).encoding)
    }

    /// Turned copies, if the format can be turned in its own bytes, without playing the game.
    pub fn copies(&self, choice: SymmetryChoice) -> Option<Result<Copies, Fault>> {
        (self.file.format == Format::Sgf).then(|| sgf::copies(self.bytes, choice))
    }

    /// The text, and where in it a reader's span lies. SGF is read as bytes.
    fn quote(&self, span: Range<usize>) -> (Cow<'_, str>, Range<usize>) {
        if self.file.format != Format::Sgf {
            return (self.text().into(), span);
        }
        let encoding = sgf::encoding(self.bytes);
        let up_to = |end: usize| {
            encoding.decode_without_bom_handling(&self.bytes[..end.min(self.bytes.len())]).0
        };
        (up_to(usize::MAX), up_to(span.start).len()..up_to(span.end).len())
    }

    pub fn text(&self) -> &str {
        &self.decoded.get_or_init(|| text::decode(self.bytes)).text
    }
}

/// How a reader came to expect its game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expectation {
    /// The user named it, so `startpos` and `PI` mean that game's start.
    Named,
    /// It is a guess. A record that looks like another game says so in [`Fault::other_game`].
    Guessed,
}

/// Something that each side has.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sides<T> {
    pub black: T,
    pub white: T,
}

/// A line of `games.jsonl`.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct GameFacts<'a> {
    pub file: Option<&'a str>,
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

/// A record under each of some symmetries, with that symmetry's name.
pub(crate) type Copies = Vec<(&'static str, Vec<u8>)>;

/// A record of any game and size, whose every move can be played.
pub(crate) trait AnyRecord {
    /// The dataset that the record would start.
    fn edition(&self) -> Edition;

    /// All but `file` and `game`. `None` for a bare position, which is from no game.
    fn facts(&self) -> Option<GameFacts<'_>>;

    /// How many [`Recorded::samples`] would append.
    fn count_samples(&self) -> usize;

    /// Appends the samples in a binary format, and returns how many of them it can hold.
    fn export(&self, all_results: bool, target: Target, out: &mut Vec<u8>) -> Result<usize>;

    /// Turned copies, written anew in the record's own format. See [`RawRecord::copies`].
    fn copies(&self, raw: &RawRecord, _choice: SymmetryChoice) -> Result<Copies> {
        Err(Error::data(format!("{} cannot be written anew", raw.file.name)))
    }

    /// Appends a key for each position of the main line, the last included.
    fn trace(&self, keys: &mut Vec<u32>) -> Box<dyn Trace>;

    /// The position after `ply` moves, if the main line has so many.
    fn position_text(&self, ply: usize) -> Option<String>;

    /// Appends UTF-8 with LF line ends. `target` is not binary.
    fn write(&self, raw: &RawRecord, target: Target, out: &mut Vec<u8>) -> Result<()>;
}

/// A game whose records can fill a dataset.
pub(crate) trait Recorded: Game {
    type Record<'a>: AnyRecord + 'a;

    fn read<'a>(raw: &'a RawRecord, expectation: Expectation) -> Result<Self::Record<'a>, Fault>;

    fn facts<'a>(record: &'a Self::Record<'_>) -> Option<GameFacts<'a>> {
        record.facts()
    }

    /// Refuses a good record that a dataset of this edition must not have.
    fn admit(_record: &Self::Record<'_>) -> Result<(), Fault> {
        Ok(())
    }

    /// Appends the position before each move of an admitted record's main line, with its labels.
    fn samples(record: &Self::Record<'_>, all_results: bool, rows: &mut Rows<Self>);
}

/// Appends a line of JSON Lines.
pub(crate) fn push_json_line(value: &impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(&mut *out, value)
        .expect("our types have string keys, and memory takes any write");
    out.push(b'\n');
}
