//! Finding positions that are in several splits, by sorting them so that twins meet.

use std::ops::Range;
use std::sync::Arc;

use super::{Flaw, Inspection};
use crate::error::{Error, Result};
use crate::pipeline::{Supported, Workers, symmetry_between};
use crate::store::sort::{Merge, Run, RunBuffer, stretches};

const SHOWN_LEAKS: usize = 20;
/// A tie is the split, the shard's index and the row.
const ROW_BITS: u32 = 38;
const SPLIT_SHIFT: u32 = 62;

pub(super) fn push<G: Supported>(
    buffer: &mut RunBuffer,
    position: &G::Packed,
    split: usize,
    shard: usize,
    row: u64,
) {
    let tie = (split as u64) << SPLIT_SHIFT | (shard as u64) << ROW_BITS | row;
    buffer.push(G::twin_key(position), tie, |out| out.extend_from_slice(position.as_ref()));
}

pub(super) fn find<G: Supported>(
    inspection: &Arc<Inspection<G>>,
    runs: Vec<Run>,
    workers: &Workers,
    found: &mut dyn FnMut(Flaw) -> Result<()>,
) -> Result<()> {
    let (runs, mut leaks, mut count) = (Arc::<[Run]>::from(runs), Vec::new(), 0);
    let tasks = stretches(workers.threads()).map(|ranges| {
        let (inspection, runs) = (inspection.clone(), runs.clone());
        move || search(&inspection, &runs, ranges)
    });
    workers.in_order(tasks, |searched| {
        let (shown, all) = searched?;
        leaks.extend(shown);
        count += all;
        Ok(())
    })?;
    let place = |tie: u64| {
        (
            &inspection.dataset.manifest.shards[(tie << 2 >> (ROW_BITS + 2)) as usize].path,
            tie % (1 << ROW_BITS),
        )
    };
    for [(shard, row), (earlier, earlier_row)] in
        leaks.iter().take(SHOWN_LEAKS).map(|ties| ties.map(place))
    {
        let message = format!(
            "leak: its position, or a symmetric twin, is also row {earlier_row} of {earlier}"
        );
        found(Flaw { shard: Some(shard.clone()), row: Some(row), message })?;
    }
    if count > SHOWN_LEAKS {
        found(Flaw::of_dataset(format!("{} more rows leak", count - SHOWN_LEAKS)))?;
    }
    Ok(())
}

/// The first few leaks, each with the row that it repeats, and the number of all.
fn search<G: Supported>(
    inspection: &Inspection<G>,
    runs: &[Run],
    ranges: Range<usize>,
) -> Result<(Vec<[u64; 2]>, usize)> {
    let (mut shown, mut count) = (Vec::new(), 0);
    let Some(scratch) = &inspection.scratch else { return Ok((shown, count)) };
    let (mut merge, mut firsts, mut key) =
        (Merge::new(scratch, runs, ranges, inspection.memory)?, Vec::new(), 0);
    while let Some(record) = merge.next()? {
        if std::mem::replace(&mut key, record.key) != record.key {
            firsts.clear();
        }
        let position = G::packed_from_trusted_bytes(record.payload).map_err(Error::data)?;
        match firsts.iter().find(|(first, _)| symmetry_between::<G>(&position, first).is_some()) {
            None => firsts.push((position, record.tie)),
            Some(&(_, first)) if first >> SPLIT_SHIFT == record.tie >> SPLIT_SHIFT => {}
            Some(&(_, first)) => {
                shown.extend((count < SHOWN_LEAKS).then_some([record.tie, first]));
                count += 1;
            }
        }
    }
    Ok((shown, count))
}
