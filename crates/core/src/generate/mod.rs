//! Making positions and labels that no record holds.

mod event;
mod labeller;
mod random;
mod sampler;

pub use event::{EngineFailure, Event};
pub use labeller::Labeller;
pub use random::{PLAYOUT_POSITIONS, Random, pick_playout_plies, random_stream};
pub use sampler::{Draw, Draws, PlayedGame, Sampler};
