//! A dataset's rows as samples again.

use super::Supported;
use crate::error::Result;
use crate::game::{Rows, Sample};
use crate::store::Columns;

/// Appends a row. Unless it `is_trusted`, its position is checked against the rules.
#[inline]
pub(crate) fn stored_sample<G: Supported>(
    columns: &Columns,
    row: usize,
    is_trusted: bool,
    into: &mut Rows<G>,
) -> Result<()> {
    let (bytes, labels) = columns.row(row, &mut into.soft)?;
    let mut position =
        if is_trusted { G::packed_from_trusted_bytes(bytes) } else { G::packed_from_bytes(bytes) };
    if G::HISTORY_BYTES > 0
        && let Some(planes) = columns.planes(row)
    {
        position = position.and_then(|position| G::recall(position, planes));
    }
    into.samples
        .push(Sample { position: position.map_err(|why| columns.damaged(row, &why))?, labels });
    Ok(())
}
