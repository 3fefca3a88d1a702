//! Go positions as planes, and moves as policy labels. Imports `rules`.

mod stones;

pub(crate) use stones::{boards_shown, encoder};
