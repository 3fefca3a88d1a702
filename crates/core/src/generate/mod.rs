//! Making positions and labels that no record holds.

mod event;
mod labeller;
mod leaf;
mod random;
mod sampler;
mod selfplay;

pub use event::{EngineFailure, Event};
pub use labeller::Labeller;
pub use leaf::{Leaf, LeafFinder};
pub use random::{PLAYOUT_POSITIONS, Random, gumbel, pick_playout_plies, random_stream};
pub use sampler::{Draw, Draws, PlayedGame, Sampler, Scoring};
pub use selfplay::{SelfplayGame, SelfplayRules};
