//! Encoding Go positions as planes, and moves as policy labels. Imports `rules`.
//!
//! There are three encodings: `pieces`, and those of AlphaGo Zero and Leela Zero, which show the
//! last eight boards.

mod encoder;
mod history;
mod layout;

pub(crate) use encoder::encoder;
pub(crate) use history::restore_history;
