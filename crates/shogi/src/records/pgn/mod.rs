//! PGN, the format of chess, as pychess and Fairy-Stockfish write shogi in it.
//! Imports `rules`, the record model and `sites::pychess`.
//!
//! A game is lines of `[Key "value"]`, and then its *movetext*: moves, `{comments}`,
//! `(variations)` and the result. PGN's White and its result `1-0` are the first player, our Black.

mod read;
mod result;
mod san;
mod split;
mod tags;
mod write;

pub(super) use read::read;
pub(super) use split::{is_pgn, split};
pub(super) use write::write;
