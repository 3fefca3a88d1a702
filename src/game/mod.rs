//! What the pipeline needs to know of any game. Imports only `error`.

mod names;
mod outcome;
mod sample;

pub use names::{Augment, GameName, Method};
pub(crate) use names::{SymmetryChoice, name_of};
pub use outcome::Color;
pub(crate) use outcome::{Outcome, Reason};
pub(crate) use sample::{Block, Labels, MATE_EVAL, NO_GAME, Rows, Sample, SoftMove, UNKNOWN_PLY};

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

    /// A position in a fixed, small number of bytes. Equal positions have equal bytes.
    type Packed: Copy + Eq + Send + Sync + AsRef<[u8]>;
    type Symmetry: Symmetry;

    /// Checks bytes that came from a file.
    fn packed_from_bytes(bytes: &[u8]) -> Result<Self::Packed, String>;
    /// Checks only the length.
    fn packed_from_trusted_bytes(bytes: &[u8]) -> Result<Self::Packed, String>;
    /// The inverse of [`Game::position_text`].
    fn parse_position(text: &str) -> Result<Self::Packed, String>;
    fn turn(position: &Self::Packed) -> Color;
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

/// A game whose positions can be made up and labelled.
pub(crate) trait Generate: Game {
    /// With `starting_pieces`, each side has its own pieces, unpromoted, on the board.
    fn sampler(method: Method, starting_pieces: bool) -> Result<Box<dyn Sampler<Self>>>;

    /// Replaces the move and the eval by a search's, and the value too if it proves a mate.
    fn label_by_search(sample: &mut Sample<Self>, nodes: u64) -> Result<()>;
}

/// A source of random positions.
pub(crate) trait Sampler<G: Game>: Send + Sync {
    fn positions_per_draw(&self) -> usize;

    /// Appends exactly `positions_per_draw` samples, and describes the game they came from, if any.
    fn draw(&self, random: &mut Random, samples: &mut Vec<Sample<G>>) -> Option<PlayedGame>;
}

/// A game that a sampler played.
pub(crate) struct PlayedGame {
    pub moves: usize,
    pub outcome: Option<Outcome>,
    pub reason: Reason,
}
