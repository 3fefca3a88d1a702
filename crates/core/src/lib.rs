//! What kifuset's games share: rows and their labels, options, and the traits that a game implements.
//!
//! Start at [`Game`]. This crate is a part of `kifuset`, and only what that crate exports is stable.

#![deny(unsafe_code)]

mod bits;
mod color;
mod cpu;
mod encode;
mod error;
mod game;
mod game_id;
mod generate;
mod json;
mod live_game;
mod options;
mod outcome;
pub mod packed;
mod record;
mod referee;
mod rows;
mod short_hash;

pub use bits::for_each_bit;
pub use color::{Color, Sides};
pub use cpu::{has_fast_instructions, prefetch, with_fast_instructions};
pub use encode::*;
pub use error::{Error, ErrorKind, IoContext, Result};
pub use game::{BadRow, Game, GameSpec, PieceFigure, ShownPosition};
pub use game_id::{GO_SIZES, GameId, USUAL_KOMI};
pub use generate::*;
pub use json::{name_of, push_json_line, value_of_name};
pub use live_game::LiveGame;
pub use options::*;
pub use outcome::{Outcome, Reason};
pub use packed::{PackedPosition, Symmetry};
pub use record::*;
pub use referee::{MoveName, Referee, count_occurrences, extend_line};
pub use rows::*;
pub use short_hash::{xxh3_of_three_words, xxh3_of_two_words};
