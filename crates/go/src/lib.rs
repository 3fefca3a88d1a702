//! Go: rules, SGF records, encodings and random games.
//!
//! Each board size reaches the rest of kifuset as a [`kifuset_core::Game`]. Nothing here is stable.

#![deny(unsafe_code)]

// Each module imports only those above it.
mod rules;

mod records;

mod encode;

mod generate;

mod referee;

mod game;

mod show;

pub use game::game;
pub use records::{
    charset_of, copies, has_tree, parse_query, side_of_record, split, starts_with_tree, stats,
};
pub use rules::{is_opening, is_position};
pub use show::show_position;
