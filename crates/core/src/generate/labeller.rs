//! [`Labeller`]: a source of moves and evals.

use serde_json::Value;

use crate::{Event, Result, Rows};

/// A source of labels, such as a search or an engine. It takes a block of rows at a time.
pub trait Labeller: Send + Sync {
    /// Labels rows that have been through [`Rows::clear_for_relabelling`]. It adds and removes no
    /// row. Each event is appended with the index of its row.
    fn label(&self, rows: &mut Rows, events: &mut Vec<(usize, Event)>) -> Result<()>;

    /// About how many microseconds one position takes. It only decides the size of tasks.
    fn cost(&self) -> u64;

    /// A description of the outside engine, for the manifest.
    fn engine(&self) -> Option<Value> {
        None
    }
}
