//! Positions and labels that no record holds: samplers, the search and USI engines. Imports `rules`.

mod labellers;
mod options;
pub(crate) mod sampling;
mod search;
mod usi;

pub(crate) use options::{labeller, resolve_defaults, sampler};
