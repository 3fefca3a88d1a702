//! Reading a dataset back as arrays, for training. Imports `config`, `games`, `dataset` and `exec`.
//!
//! Planes are always made anew from `position`, and from the earlier boards that stored planes show.
//! So every storage gives the same batches, in any encoding.

mod batch;
mod buffer;
mod epoch;
mod options;
mod order;
mod positions;
mod reader;

pub use buffer::{Buffer, NamedArray};
pub use epoch::Epoch;
pub use positions::{encode, legal_moves};
pub use reader::SplitReader;
