//! Reading a dataset back as arrays, for training. Imports `config`, `games`, `dataset` and `exec`.
//!
//! Planes are always made anew from `position`, and from the earlier boards that stored planes show.
//! So every storage gives the same batches, in any encoding.
//!
//! An epoch is a list of *places*, and the row at any place can be worked out alone. So ranks share
//! an epoch by its places, and a saved state only has to say which places are left.
//!
//! | Step | Where |
//! |---|---|
//! | Each rank gets places, and cuts them into batches | `share` |
//! | A place belongs to one source, and to one pass over it | `mixture`, `planner` |
//! | A place in a pass is a *slot* of the source | `order`, or `block_order` with a shuffle buffer |
//! | A slot is a row of the list of datasets | `selection` |
//! | The rows are read, alone or in blocks | `shards`, `block`, `shuffle_buffer`, `teacher_rows` |
//! | The rows become arrays | `reader`, `batch`, `planes` |

mod array;
mod batch;
mod block;
mod block_order;
mod columns;
mod defaults;
mod drawn;
mod epoch;
mod layers;
mod memory_limit;
mod mixture;
mod options;
mod order;
mod planes;
mod planner;
mod positions;
mod reader;
mod sampling;
mod selection;
mod shards;
mod share;
mod shuffle_buffer;
mod teacher_rows;
mod verifier;

pub(crate) use array::MemoryPool;
pub use array::{ArrayMemory, NamedArray};
pub use epoch::Epoch;
pub(crate) use options::parse_options;
pub(crate) use planes::PlaneMaker;
pub use positions::{PositionEncoder, encode, legal_moves};
pub use reader::SplitReader;
pub use sampling::Sampling;
