//! HCPE and PSV, whose rows have a fixed size. They are read and written in blocks.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::{ExportCounts, ExportOptions, Format, Labels, ParseError, Rows, RowsView};

/// A format of teacher data that a job can write in place of a dataset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TeacherFormat {
    /// YaneuraOu's PackedSfenValue
    Psv,
    /// dlshogi's positions
    Hcpe,
}

#[doc(hidden)]
impl TeacherFormat {
    pub fn of(format: Format) -> Option<Self> {
        match format {
            Format::Psv => Some(Self::Psv),
            Format::Hcpe => Some(Self::Hcpe),
            _ => None,
        }
    }

    #[inline]
    pub const fn row_bytes(self) -> usize {
        match self {
            Self::Psv => 40,
            Self::Hcpe => 38,
        }
    }

    /// The stride of *exported* [`Rows`]. In place of its position, each has its bytes in this
    /// format, and then its [`Contents`].
    #[inline]
    pub const fn stride(self) -> usize {
        self.row_bytes() + 1
    }

    /// What keeps a row out of a file of this format. `None` if it can be written.
    #[inline]
    pub fn lack_in(self, contents: Contents) -> Option<Lack> {
        // dlshogi would train on "no move" as if it were a move. NNUE trainers need no move.
        let needs_move = self != Self::Psv;
        if !contents.has(Contents::KINGS) {
            Some(Lack::NoKing)
        } else if !contents.has(Contents::RESULT) {
            Some(Lack::NoResult)
        } else if needs_move && !contents.has(Contents::MOVE) {
            Some(Lack::NoMove)
        } else {
            None
        }
    }
}

/// Why a row cannot be written as teacher data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lack {
    NoKing,
    NoResult,
    NoMove,
}

/// What a row has, as bits. The bytes of HCPE and PSV cannot say that a label is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contents(pub u8);

impl Contents {
    pub const MOVE: u8 = 1;
    pub const RESULT: u8 = 2;
    pub const EVAL: u8 = 4;
    pub const KINGS: u8 = 8;
    /// The number of different values.
    pub const COUNT: usize = 16;

    #[inline]
    pub fn new(labels: &Labels, has_kings: bool) -> Self {
        Self(
            (Self::MOVE * u8::from(labels.move_code != 0))
                | (Self::RESULT * u8::from(!labels.value.is_nan()))
                | (Self::EVAL * u8::from(!labels.eval.is_nan()))
                | (Self::KINGS * u8::from(has_kings)),
        )
    }

    /// Splits an exported row into its bytes in the file, and its contents.
    #[inline]
    pub fn split_off(exported: &[u8]) -> (&[u8], Self) {
        let (&last, bytes) = exported.split_last().unwrap_or((&0, &[]));
        (bytes, Self(last % Self::COUNT as u8))
    }

    #[inline]
    pub fn has(self, bit: u8) -> bool {
        self.0 & bit != 0
    }
}

/// What [`TeacherCodec::read`] makes of the good rows.
pub enum RowsOut<'a> {
    /// The rows are only checked.
    Nothing,
    /// Rows with the game's own packed positions.
    Packed(&'a mut Rows),
    /// Exported rows of the same format, which saves encoding the positions again. If there is a
    /// list for them, it gets their symmetric hashes.
    Exported(&'a mut Rows, Option<&'a mut Vec<u64>>),
}

/// What [`TeacherCodec::read`] has noticed in a row, as bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowFacts(u8);

impl RowFacts {
    pub const IN_CHECK: u8 = 1;
    pub const CAPTURES_OR_PROMOTES: u8 = 2;
    /// The move was not legal, and the row was read without it.
    pub const IGNORED_MOVE: u8 = 4;

    #[inline]
    pub fn new(is_in_check: bool, captures_or_promotes: bool, has_ignored_move: bool) -> Self {
        Self(
            (Self::IN_CHECK * u8::from(is_in_check))
                | (Self::CAPTURES_OR_PROMOTES * u8::from(captures_or_promotes))
                | (Self::IGNORED_MOVE * u8::from(has_ignored_move)),
        )
    }

    /// Whether the row has any of these bits.
    #[inline]
    pub fn has(self, bits: u8) -> bool {
        self.0 & bits != 0
    }
}

/// Asks [`TeacherCodec::read`] for the facts of each good row.
pub struct FactFinder {
    /// Whether a row with an illegal move is good.
    pub ignores_moves: bool,
    /// If this is false, no row has [`RowFacts::IN_CHECK`].
    pub finds_checks: bool,
    pub facts: Vec<RowFacts>,
}

impl FactFinder {
    pub fn new(ignores_moves: bool, finds_checks: bool) -> Self {
        Self { ignores_moves, finds_checks, facts: Vec::new() }
    }
}

/// The work on HCPE and PSV, which only shogi has.
pub trait TeacherCodec: Send + Sync {
    /// Reads rows, and checks each position and move. It stops at the first bad row, and returns
    /// that row's index with its error. Scores stay exact, so a dataset must
    /// [round](Labels::round_mate_score) them.
    fn read(
        &self,
        format: TeacherFormat,
        bytes: &[u8],
        out: RowsOut,
        finder: Option<&mut FactFinder>,
    ) -> Result<(), (usize, ParseError)>;

    /// Whether two packed positions look as if only a few moves lay between them.
    fn are_alike(&self, first: &[u8], second: &[u8]) -> bool;

    /// The [exported](TeacherFormat::stride) form of each row. Soft policies are left out.
    fn export(&self, format: TeacherFormat, rows: RowsView) -> Rows;

    /// Appends what `convert` writes for packed rows. Its target must be HCPE or PSV.
    fn convert(&self, rows: RowsView, options: ExportOptions, out: &mut Vec<u8>) -> ExportCounts;

    /// [`Game::symmetry_between`](crate::Game::symmetry_between) for exported rows of equal hash.
    fn symmetry_between(&self, format: TeacherFormat, from: &[u8], to: &[u8]) -> Option<u8>;
}
