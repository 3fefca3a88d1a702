//! [`Labeller`]: a source of moves and evals.

use serde_json::Value;

use crate::{Error, Event, Result, Rows, RowsView};

/// A source of labels, such as a search or an engine. It takes a block of rows at a time.
pub trait Labeller: Send + Sync {
    /// Labels rows that have been through [`Rows::clear_for_relabelling`]. It adds and removes no
    /// row. Each event is appended with the index of its row.
    fn label(&self, rows: &mut Rows, events: &mut Vec<(usize, Event)>) -> Result<()>;

    /// The move for the last position of a line, by a labeller that can look at the moves before it.
    /// 0 if it gives none. See [`Referee`](crate::Referee) for lines.
    fn move_after(&self, _line: RowsView, _events: &mut Vec<Event>) -> Result<u16> {
        Err(Error::usage("this labeller plays no games"))
    }

    /// About how many microseconds one position takes. It only decides the size of tasks.
    fn cost(&self) -> u64;

    /// A description of the outside engine, for the manifest.
    fn engine(&self) -> Option<Value> {
        None
    }
}
