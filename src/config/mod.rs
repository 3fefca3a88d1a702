//! The one definition of a job's options, which are both command-line flags and config keys.
//! Imports no other module of this crate.

mod choices;
mod keys;
pub(crate) mod natural;
mod options;
mod records;
mod values;

pub use choices::{Dedup, Extra, Keep, Quiescent};
pub use options::Config;
pub(crate) use options::{GAME_FILTERS, SAMPLING};
pub(crate) use records::{RecordCommand, RecordConfig, WriteOptions, filter_flags};
pub(crate) use values::{choice, is_quarter_turn, parse_choice, parse_count, parse_size};
