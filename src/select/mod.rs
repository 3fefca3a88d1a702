//! Choosing games: the filters on whole games, and repeated games. Imports every module above it.
//!
//! `build` applies these to the games of a dataset, and [`Selection`] to those of the commands that
//! read records. So all commands choose the same games.

mod dates;
mod filter;
mod game_set;
mod komi;
mod reason;
mod repeats;
mod richest;
mod selection;
mod sorter;

pub(crate) use filter::{GameFacts, GameFilters, Removal};
pub(crate) use reason::DropReason;
pub(crate) use repeats::{GameCopy, RepeatFinder};
pub(crate) use richest::{PoorerCopies, richness};
pub(crate) use selection::Selection;
