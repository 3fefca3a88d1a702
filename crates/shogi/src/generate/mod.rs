//! Making new positions and labels: the samplers, the built-in search and USI engines.
//! This module imports `rules`.

mod conflicts;
mod labellers;
mod options;
pub(crate) mod sampling;
mod search;
mod usi;

pub(crate) use options::{labeller, resolve_defaults, sampler};
