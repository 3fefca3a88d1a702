//! Sampling new positions. For Go they come only from random games. Imports `rules`.

mod options;
mod playout;

pub(crate) use options::resolve_defaults;
pub(crate) use playout::Playouts;
