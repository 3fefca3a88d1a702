//! The record formats that kifuset reads and writes.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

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
    /// PGN, as pychess writes it
    Pgn,
    /// One FEN or UCI position command a line, as Fairy-Stockfish writes them
    #[value(alias = "epd", alias = "uci")]
    #[serde(alias = "epd", alias = "uci")]
    Fen,
    /// The export of lishogi's API
    Ndjson,
    /// YaneuraOu's games with scores
    Pack,
    /// YaneuraOu's opening book
    Db,
}

/// The formats that share a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatFamily {
    Csa,
    /// USI and FEN, which have one record on each line.
    Usi,
    /// KIF and KI2.
    Kif,
    Jkf,
    Pgn,
    Ndjson,
    Db,
    /// The binary training data of shogi engines.
    Teacher,
    Sgf,
}

#[doc(hidden)]
impl Format {
    #[inline]
    pub fn family(self) -> FormatFamily {
        match self {
            Self::Csa => FormatFamily::Csa,
            Self::Usi | Self::Fen => FormatFamily::Usi,
            Self::Kif | Self::Ki2 => FormatFamily::Kif,
            Self::Jkf => FormatFamily::Jkf,
            Self::Pgn => FormatFamily::Pgn,
            Self::Ndjson => FormatFamily::Ndjson,
            Self::Db => FormatFamily::Db,
            Self::Hcpe | Self::Hcpe3 | Self::Psv | Self::Pack => FormatFamily::Teacher,
            Self::Sgf => FormatFamily::Sgf,
        }
    }

    /// A binary format has no lines, and cannot be recognised by its content.
    #[inline]
    pub fn is_binary(self) -> bool {
        self.family() == FormatFamily::Teacher
    }

    /// Whether kifuset has no writer for the format.
    pub fn is_read_only(self) -> bool {
        matches!(self, Self::Ndjson | Self::Db)
    }

    /// The same format, as one that is written. CSA stands in for a format that is only read.
    pub fn target(self) -> Target {
        match self {
            Self::Csa | Self::Ndjson | Self::Db => Target::Csa,
            Self::Usi => Target::Usi,
            Self::Kif => Target::Kif,
            Self::Ki2 => Target::Ki2,
            Self::Jkf => Target::Jkf,
            Self::Hcpe => Target::Hcpe,
            Self::Hcpe3 => Target::Hcpe3,
            Self::Psv => Target::Psv,
            Self::Sgf => Target::Sgf,
            Self::Pgn => Target::Pgn,
            Self::Fen => Target::Fen,
            Self::Pack => Target::Pack,
        }
    }
}

/// What `convert` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    /// One JSON object a game
    Json,
    /// One USI position command a game
    Usi,
    /// One line for each position of a game, the first and the last included
    Sfen,
    /// One UCI position command a game, with a FEN, as Fairy-Stockfish reads it
    Fen,
    /// PGN, as pychess writes it
    Pgn,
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
    /// YaneuraOu's games with scores
    Pack,
    /// Go, in UTF-8
    Sgf,
}

impl Target {
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Hcpe | Self::Hcpe3 | Self::Psv | Self::Pack)
    }

    /// The text that stands between two games in one file.
    pub fn separator(self) -> &'static str {
        match self {
            Self::Csa => "/\n",
            Self::Kif | Self::Ki2 => "\n#KIF version=2.0\n",
            _ => "",
        }
    }

    /// Whether `convert` can write a folder with one file for each game.
    pub fn may_fill_a_folder(self) -> bool {
        self.holds_one_game() || matches!(self, Self::Csa | Self::Pgn | Self::Sgf)
    }

    /// Whether other programs expect only one game in a file.
    pub fn holds_one_game(self) -> bool {
        matches!(self, Self::Kif | Self::Ki2 | Self::Jkf)
    }
}
