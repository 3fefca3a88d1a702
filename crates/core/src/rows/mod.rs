//! Rows: packed positions with their labels. They are all that travels through a job.

mod arrays;
mod block;
mod label_table;
mod labels;
mod merge;

pub use arrays::{ArrayName, ArraySpec, Dtype};
pub use block::{Row, Rows, RowsView, SoftMove};
pub use labels::{LabelColumn, LabelSums, Labels, NO_GAME, UNKNOWN_PLY};
pub use merge::{FIXED_POINT_ONE, MATE_EVAL, MATE_THRESHOLD};
