//! `--quiescent leaf`: moving the rows of a chunk to the ends of their quiescence lines.

use std::ops::Range;

use kifuset_core::{Event, LeafFinder};

use super::chunk::Chunk;

/// A row that has moved keeps its soft policy, until
/// [`Rows::drop_soft_policies_without_move`](kifuset_core::Rows::drop_soft_policies_without_move).
pub(super) fn move_to_leaves(finder: &dyn LeafFinder, chunk: &mut Chunk, rows: Range<usize>) {
    for row in rows {
        let Some(leaf) = finder.move_to_leaf(chunk.rows.position_mut(row)) else { continue };
        let labels = &mut chunk.rows.labels_mut()[row];
        *labels = leaf.labels_from(*labels);
        chunk.meta.events.push((row, Event::MovedToLeaf));
        if leaf.changes_turn() {
            chunk.meta.events.push((row, Event::SignsChanged));
        }
    }
}
