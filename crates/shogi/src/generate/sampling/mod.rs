//! Positions that no record holds: uniform and reachable ones, and those of games played here.

mod census;
mod constraints;
mod games;
mod reachable;
mod retract;
mod selfplay;
#[cfg(test)]
mod tests;
mod uniform;

pub(crate) use constraints::Constraints;
pub(super) use games::Playouts;
pub(crate) use reachable::Verdict;
pub(super) use selfplay::{MOST_OPENING_PLIES, Player, Selfplay};
pub(crate) use uniform::Candidates;
pub(crate) use uniform::Uniform;
