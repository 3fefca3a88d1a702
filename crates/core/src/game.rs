//! [`Game`]: all that the pipeline and the commands know of a game.

use serde::Serialize;

use crate::{
    Augment, Color, Coordinates, Encoder, Encoding, GameChoice, GameId, GameName, GenerateOptions,
    LabelOptions, Labeller, LeafFinder, ParseError, RawRecord, Record, Referee, Result, Rows,
    RowsView, Sampler, StoredPlanes, TeacherCodec, View,
};

/// A game on a board of one size.
///
/// A *position* is the bytes of one row of [`Rows`], and a *move* is the game's 16-bit code, where 0
/// stands for no move. A *symmetry* is an index into the game's own list, where 0 is the identity.
/// Work that is done for every row takes a block of rows, so that one virtual call serves them all.
pub trait Game: Send + Sync {
    fn spec(&self) -> GameSpec;

    // Sources of rows, and the work that is done on them

    /// Parses a record, and checks each of its moves.
    fn read<'a>(
        &self,
        raw: &'a RawRecord,
        choice: GameChoice,
    ) -> Result<Box<dyn Record + 'a>, ParseError>;

    /// Fills in the game's defaults, and refuses options that it cannot follow. It starts no engine.
    fn resolve_defaults(&self, options: &mut GenerateOptions) -> Result<()>;

    /// `options` have their defaults, and a method.
    fn sampler(&self, options: &GenerateOptions) -> Result<Box<dyn Sampler>>;

    /// `options` have their defaults. `None` if the rows keep their labels, or get none.
    fn labeller(&self, options: &LabelOptions) -> Result<Option<Box<dyn Labeller>>>;

    fn encoder(&self, encoding: Encoding, view: View) -> Result<Box<dyn Encoder>>;

    fn referee(&self) -> &dyn Referee;

    /// `None` unless HCPE and PSV can hold the game.
    fn teacher_codec(&self) -> Option<&'static dyn TeacherCodec> {
        None
    }

    /// `None` in a game that has no quiescence search.
    fn leaf_finder(&self) -> Option<Box<dyn LeafFinder>> {
        None
    }

    // Symmetries

    /// The value of `--augment` when the user gives none.
    fn default_augment(&self, view: View) -> Augment;

    /// The symmetries that `--augment` stands for, with the identity first.
    fn symmetries(&self, augment: Augment, view: View) -> Result<Vec<u8>>;

    fn symmetry_name(&self, symmetry: u8) -> &'static str;

    /// Appends each row under each of `symmetries`. A copy's `symmetry` label indexes that list.
    fn augment(&self, rows: RowsView, symmetries: &[u8], out: &mut Rows);

    /// Appends each row under one symmetry. `choices` has an index into `symmetries` for each row.
    fn transform(&self, rows: RowsView, symmetries: &[u8], choices: &[u8], out: &mut Rows);

    /// The first symmetry that turns one position into the other. History is not compared.
    fn symmetry_between(&self, from: &[u8], to: &[u8]) -> Option<u8>;

    /// Appends a hash for each position, which its symmetric copies share. History is not hashed.
    fn symmetric_hashes(&self, rows: RowsView, out: &mut Vec<u64>);

    /// A hash of the game that `rows` are the moves of, which its symmetric copies share.
    fn game_hash(&self, rows: RowsView) -> u128;

    // Positions from outside

    /// Checks a position that came from a file, and that each of `moves` is legal in it.
    fn check(&self, position: &[u8], moves: &mut dyn Iterator<Item = u16>) -> Result<(), BadRow>;

    /// Whether a position that may be damaged can be transformed and encoded. This is much quicker
    /// than [`Game::check`], and says nothing of the rules.
    fn is_well_formed(&self, _position: &[u8]) -> bool {
        true
    }

    /// Fills in the history of `position` from planes that show earlier boards.
    fn restore_history(&self, _position: &mut [u8], _planes: StoredPlanes) {}

    /// The inverse of [`Game::position_text`]. The position has its history.
    fn parse_position(&self, text: &str) -> Result<Vec<u8>, String>;

    // Facts about one position

    fn turn(&self, position: &[u8]) -> Color;

    fn in_check(&self, _position: &[u8]) -> bool {
        false
    }

    /// Whether the side to move is not in check, and its move neither captures nor promotes.
    /// `code` is a legal move, or 0.
    fn is_quiet(&self, _position: &[u8], _code: u16) -> bool {
        true
    }

    /// Appends every legal move.
    fn legal_moves(&self, position: &[u8], out: &mut Vec<u16>);

    /// The move's entry in the `flags` array. 0 if the move is not legal.
    fn move_flags(&self, position: &[u8], code: u16) -> u8;

    // A position as people read it

    /// The position on one line.
    fn position_text(&self, position: &[u8]) -> String;

    /// The board as lines of text. It ends in a line break.
    fn diagram(&self, position: &[u8], coordinates: Coordinates) -> String;

    /// The pieces on the board.
    fn pieces(&self, position: &[u8]) -> Vec<PieceFigure>;

    /// The pieces that a side holds. `None` in a game without hands.
    fn hand_text(&self, _position: &[u8], _color: Color) -> Option<String> {
        None
    }

    /// `None` unless the move is legal.
    fn move_text(&self, position: &[u8], code: u16) -> Option<String>;

    /// The row-major squares that a move leaves and reaches.
    fn move_squares(&self, code: u16) -> [Option<usize>; 2];
}

/// The sizes of a game's board and positions.
#[derive(Clone, Copy, Debug)]
pub struct GameSpec {
    pub id: GameId,
    /// Ranks and files.
    pub board: [usize; 2],
    /// The length of a row of the `position` array. Equal positions have equal bytes there.
    pub position_bytes: usize,
    /// The length of the earlier boards. They follow the position, in a job that needs them.
    pub history_bytes: usize,
    /// The length of a row's [ownership](GameSpec::ownership_at). 0 in a game that has none.
    /// It is less than `history_bytes`, so a stride tells which of the two its rows have.
    pub ownership_bytes: usize,
}

impl GameSpec {
    /// The length of a position in the [`Rows`] of a job with this encoding.
    pub fn stride(&self, encoding: Encoding) -> usize {
        if encoding.shows_history() { self.full_stride() } else { self.position_bytes }
    }

    /// The length of a position with its history.
    pub fn full_stride(&self) -> usize {
        self.position_bytes + self.history_bytes
    }

    /// Whether rows of this stride have their history.
    #[inline]
    pub fn has_history(&self, stride: usize) -> bool {
        stride >= self.full_stride()
    }

    /// Where the ownership starts in a row of this stride. `None` if the row has no room for it.
    ///
    /// It ends the row. Its first byte is 1 if it is known. Then comes an `i8` for each square, from
    /// the top left: 1 if the side to move owns the square at the end, and -1 if the opponent does.
    #[inline]
    pub fn ownership_at(&self, stride: usize) -> Option<usize> {
        let start = if self.has_history(stride) { self.full_stride() } else { self.position_bytes };
        (stride > start).then_some(start)
    }

    pub fn squares(&self) -> usize {
        self.board[0] * self.board[1]
    }
}

/// What [`Game::check`] found wrong.
#[derive(Clone, Debug)]
pub enum BadRow {
    Position(String),
    IllegalMove,
}

/// A piece as a picture shows it.
#[derive(Clone, Copy, Debug)]
pub struct PieceFigure {
    /// Row-major.
    pub square: usize,
    pub color: Color,
    pub name: &'static str,
    /// `None` for a plain stone.
    pub glyph: Option<char>,
}

/// What `show` says of a position that was given as text. It need not be playable.
#[derive(Serialize)]
pub struct ShownPosition {
    #[serde(skip)]
    pub diagram: String,
    pub sfen: String,
    pub game: Option<GameName>,
    pub playable: bool,
    /// Why the position is not playable.
    pub fault: Option<String>,
    /// For each square, rank by rank: the plane of its piece, counted from 1, or 0 if it is empty.
    pub index: Option<Vec<Vec<usize>>>,
}
