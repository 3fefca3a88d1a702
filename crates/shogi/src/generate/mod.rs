//! Making new positions and labels: the samplers, the built-in search and USI engines.
//! This module imports `rules`.

mod analysis;
mod conflicts;
mod labellers;
mod options;
pub(crate) mod sampling;
mod search;
mod usi;

pub(crate) use analysis::{search_line, solve_mate};
pub(crate) use options::{labeller, resolve_defaults, sampler};
