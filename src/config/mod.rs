//! The one definition of a job's options, which are both command-line flags and config keys.
//! Imports no other module of this crate.

mod keys;
pub(crate) mod natural;
mod options;
mod values;

pub(crate) use options::SAMPLING;
pub use options::{Config, Dedup, Extra, Quiescent};
pub(crate) use values::{choice, is_quarter_turn, parse_choice, parse_count, parse_size};
