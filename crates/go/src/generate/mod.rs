//! Positions that no record holds. Go has only random games. Imports `rules`.

mod options;
mod playout;

pub(crate) use options::resolve_defaults;
pub(crate) use playout::Playouts;
