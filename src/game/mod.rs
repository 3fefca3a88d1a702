//! What the pipeline needs to know of any game. Imports only `error`.

mod generate;
mod names;
mod outcome;
mod sample;
mod span;

pub(crate) use generate::{Generate, Generation, Generator, Labeller, Note, PlayedGame, Sampler};
pub use names::{Augment, GameName, Label, Method};
pub(crate) use names::{Edition, GO_SIZES, SymmetryChoice, name_of};
pub use outcome::Color;
pub(crate) use outcome::{Outcome, Reason};
pub(crate) use sample::{Block, Labels, MATE_EVAL, NO_GAME, Rows, Sample, SoftMove, UNKNOWN_PLY};
pub(crate) use span::Span;

use rand::SeedableRng;
use twox_hash::XxHash3_64;

use crate::error::Result;

/// A generator whose stream is fixed by its name, on every platform.
pub(crate) type Random = rand::rngs::Xoshiro256PlusPlus;

/// The stream of draw number `index`. Threads never share one, so they cannot change the output.
pub(crate) fn random_stream(seed: u64, index: u64) -> Random {
    let key = (u128::from(seed) << 64 | u128::from(index)).to_le_bytes();
    // A 64-bit seed would repeat streams within a few billion draws.
    let mut state = [0; 32];
    for (lane, word) in (0..).zip(state.chunks_exact_mut(8)) {
        word.copy_from_slice(&XxHash3_64::oneshot_with_seed(lane, &key).to_le_bytes());
    }
    Random::from_seed(state)
}

/// A game, chosen once a job.
pub(crate) trait Game: Sized + Send + Sync + 'static {
    const NAME: GameName;
    /// Ranks and files.
    const BOARD: [usize; 2];
    /// The length of a row of the `position` array.
    const PACKED_BYTES: usize;
    /// The earlier boards that travel with a position, for encodings that show them.
    const HISTORY_BYTES: usize = 0;
    const EDITION: Edition = Edition { name: Self::NAME, size: None };
    /// Every symmetry, the identity first.
    const SYMMETRIES: &'static [Self::Symmetry];

    /// A position in a fixed, small number of bytes. `as_ref` is the row of `position`, which
    /// leaves out the history. Equal positions have equal rows.
    type Packed: Copy + Eq + Send + Sync + AsRef<[u8]>;
    type Symmetry: Symmetry;

    /// Checks bytes that came from a file.
    fn packed_from_bytes(bytes: &[u8]) -> Result<Self::Packed, String>;
    /// Checks only the length.
    fn packed_from_trusted_bytes(bytes: &[u8]) -> Result<Self::Packed, String>;
    /// The inverse of [`Game::position_text`].
    fn parse_position(text: &str) -> Result<Self::Packed, String>;
    fn history(_position: &Self::Packed) -> &[u8] {
        &[]
    }

    /// The inverse of [`Game::history`].
    fn with_history(position: Self::Packed, _history: &[u8]) -> Self::Packed {
        position
    }

    /// A hash that a position shares with its symmetric twins, whatever their history.
    fn twin_key(position: &Self::Packed) -> u64 {
        let hash = |&symmetry| XxHash3_64::oneshot(Self::transform(position, symmetry).as_ref());
        Self::SYMMETRIES.iter().map(hash).fold(0, u64::wrapping_add)
    }

    fn turn(position: &Self::Packed) -> Color;

    fn in_check(_position: &Self::Packed) -> bool {
        false
    }

    /// Each piece on the board, with its row-major square.
    fn for_each_piece(position: &Self::Packed, visit: impl FnMut(usize, Figure));

    /// The pieces that a side holds, as text.
    fn hand_text(_position: &Self::Packed, _color: Color) -> Option<String> {
        None
    }

    /// The row-major squares that a move leaves and reaches.
    fn move_squares(code: u16) -> [Option<usize>; 2];

    fn transform(position: &Self::Packed, symmetry: Self::Symmetry) -> Self::Packed;
    fn transform_move(code: u16, symmetry: Self::Symmetry) -> u16;

    /// The symmetries that `--augment` stands for, the identity first. `None` asks for the default.
    fn symmetries(
        augment: Option<Augment>,
        movers_view: bool,
    ) -> Result<(Augment, Vec<Self::Symmetry>)>;

    /// The symmetries that `--symmetry` stands for, without the identity.
    fn symmetries_chosen(choice: SymmetryChoice) -> Result<Vec<Self::Symmetry>>;

    /// The entry of the `flags` array. 0 if there is no such move.
    fn move_flags(position: &Self::Packed, code: u16) -> u8;
    fn for_each_legal_move(position: &Self::Packed, visit: impl FnMut(u16));

    /// A text board, ending in a line break.
    fn draw(position: &Self::Packed) -> String;
    /// The position on one line.
    fn position_text(position: &Self::Packed) -> String;
    /// `None` unless the move is legal in the position.
    fn move_text(position: &Self::Packed, code: u16) -> Option<String>;
}

/// A map of the board that keeps the rules.
pub(crate) trait Symmetry: Copy + Eq + Send + Sync + 'static {
    const IDENTITY: Self;

    fn name(self) -> &'static str;
    fn swaps_colors(self) -> bool;
}

/// A piece as a picture shows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Figure {
    pub color: Color,
    pub name: &'static str,
    /// `None` for a plain stone.
    pub glyph: Option<char>,
}
