//! Making new positions: random games, and the games of self-play. Imports `rules` and `records`.

mod live_game;
mod options;
mod playout;
mod record;

pub(crate) use live_game::LiveGo;
pub(crate) use options::resolve_defaults;
pub(crate) use playout::Playouts;
