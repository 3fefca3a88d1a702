//! The built-in search and the mate solver. Neither keeps anything from one position to the next.

mod alphabeta;
mod checks;
mod eval;
mod mate;
mod order;
mod siege;
mod table;
#[cfg(test)]
mod tests;

pub(super) use alphabeta::{MAX_DEPTH, search};
pub(super) use mate::{MOST_MATE_PLIES, shortest_mate};

const MAX_PLY: usize = 96;
