//! The samplers: uniform and reachable positions, random playouts and self-play.
//! This module imports `rules`.

mod candidates;
mod constraints;
mod piece_counts;
mod playouts;
mod predecessors;
mod random_squares;
mod reachable;
mod selfplay;
#[cfg(test)]
mod tests;
mod uniform;
mod weighted_table;

pub(crate) use candidates::Candidates;
pub(crate) use constraints::Constraints;
pub(super) use playouts::Playouts;
pub(crate) use reachable::Verdict;
pub(super) use selfplay::{Player, Selfplay};
pub(crate) use uniform::Uniform;
