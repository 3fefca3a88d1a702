//! The built-in search and the mate solver, for one position that a user asks about.

use kifuset_core::{Error, Labels, Result};

use super::options::DEFAULT_NODES;
use super::search::{MAX_DEPTH, MAX_MATE_PLIES, search, shortest_mate};
use crate::rules::{Position, Variant};

/// Searches the last of `positions`. Without any limit, it searches as `--label search` does.
pub(crate) fn search_line<V: Variant>(
    positions: &[Position<V>],
    nodes: Option<u64>,
    depth: Option<u8>,
) -> Result<Labels> {
    if depth.is_some_and(|depth| !(1..=MAX_DEPTH).contains(&depth)) {
        return Err(Error::usage(format!("depth takes 1 to {MAX_DEPTH}")));
    }
    let nodes = nodes.unwrap_or(if depth.is_some() { u64::MAX } else { DEFAULT_NODES });
    let mut labels = Labels::UNKNOWN;
    search(positions, nodes, depth.unwrap_or(MAX_DEPTH)).label(&mut labels);
    Ok(labels)
}

/// The code of the first move, and the length of the mate.
pub(crate) fn solve_mate<V: Variant>(
    position: &Position<V>,
    plies: u8,
) -> Result<Option<(u16, u8)>> {
    if !(1..=MAX_MATE_PLIES).contains(&plies) {
        return Err(Error::usage(format!("plies takes 1 to {MAX_MATE_PLIES}")));
    }
    Ok(shortest_mate(position, plies).map(|(first_move, length)| (first_move.code(), length)))
}
