//! Shogi and four small variants: rules, records, encodings, samplers and labellers.
//!
//! All that is generic over a [`Variant`] is compiled in this crate, and reaches the rest of kifuset
//! as a [`kifuset_core::Game`]. Only what the crate `kifuset` exports is stable.

#![deny(unsafe_code)]

// Each module imports only those above it.
mod rules;

mod records;

mod encode;

mod generate;

mod referee;

mod game;

mod count;
mod perft;
mod show;

pub use count::{CandidateJudge, Verdicts, candidate_judge};
pub use game::game;
pub use perft::{PerftTask, perft_tasks};
pub use records::{is_psv, parse_query, proven_line_format, sniff, split, why_book_of_other_game};
pub use referee::game_of_line;
pub use rules::{Gorogoro, GorogoroPlus, Judkins, Minishogi, Move, Position, Shogi, Variant};
pub use show::show_position;
