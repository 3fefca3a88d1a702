//! The built-in search and the mate solver. Neither keeps anything from one position to the next.
//! This module imports `rules`.

mod alphabeta;
mod attack_map;
mod checks;
mod eval;
mod history_table;
mod mate;
mod mate_in_one;
mod node;
mod order;
mod quiescence;
mod score;
#[cfg(test)]
mod tests;
mod transposition;

pub(super) use alphabeta::{MAX_DEPTH, search, search_with_penalties};
pub(super) use mate::{MAX_MATE_PLIES, shortest_mate};
pub(crate) use quiescence::Quiescence;
