//! The values that options can take.
//!
//! The enums that `kifuset` exports derive clap's `ValueEnum`, because released programs may use
//! them in their own flags. Every name that is written to disk comes from serde.

mod encoding;
mod format;
mod generate;
mod names;
mod range;
mod selfplay;

pub use encoding::{Encoding, PlaneForm, Storage, View};
pub use format::{Format, FormatFamily, Target};
pub use generate::{GenerateOptions, LabelOptions, SamplerOptions};
pub use names::{Augment, Coordinates, GameName, Label, Method, QUARTER_TURN_NOTE, SymmetryChoice};
pub use range::IntRange;
pub use selfplay::{AtLimit, SelfplayOptions, check_temperature};
