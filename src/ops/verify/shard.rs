//! Checking shards row by row, by making every derived array again.

use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::sync::atomic::Ordering;

use super::{Flaw, Inspection, leaks};
use crate::error::{IoContext, Result};
use crate::game::{Labels, MATE_EVAL, NO_GAME, Rows, name_of};
use crate::pipeline::{Supported, has_legal_moves, stored_sample};
use crate::store::sort::{Run, RunBuffer, run_bytes};
use crate::store::{Array, Columns, SPLITS, ShardEntry, verify_checksum};

const DERIVED: [Array; 5] = [Array::Planes, Array::Policy, Array::Turn, Array::Flags, Array::Legal];
/// More would bury the other shards' flaws.
const MAX_BAD_ROWS: usize = 10;
const MAX_ROWS_PER_TASK: u64 = 4 << 20;

/// Small shards share a task, so that they also share its runs.
pub(super) fn groups(shards: &[ShardEntry], threads: usize) -> Vec<Range<usize>> {
    let longest = shards.iter().map(|shard| shard.rows).max().unwrap_or(0).max(1);
    let each =
        (MAX_ROWS_PER_TASK / longest).min((shards.len() / (4 * threads)) as u64).max(1) as usize;
    (0..shards.len()).step_by(each).map(|first| first..shards.len().min(first + each)).collect()
}

/// The flaws, and the positions for the search for leaks.
pub(super) fn check<G: Supported>(
    inspection: &Inspection<G>,
    shards: Range<usize>,
) -> Result<(Vec<Flaw>, Vec<Run>)> {
    let mut checker =
        Checker { inspection, flaws: Vec::new(), buffer: RunBuffer::default(), runs: Vec::new() };
    shards.into_iter().try_for_each(|index| checker.shard(index))?;
    checker.spill(1)?;
    Ok((checker.flaws, checker.runs))
}

struct Checker<'a, G: Supported> {
    inspection: &'a Inspection<G>,
    flaws: Vec<Flaw>,
    buffer: RunBuffer,
    runs: Vec<Run>,
}

impl<G: Supported> Checker<'_, G> {
    fn shard(&mut self, index: usize) -> Result<()> {
        let Inspection { dataset, plan, scratch, memory, .. } = self.inspection;
        let shard = &dataset.manifest.shards[index];
        let flaw = |row, message: &dyn ToString| Flaw {
            shard: Some(shard.path.clone()),
            row,
            message: message.to_string(),
        };
        let folder = dataset.folder().join(&shard.path);
        if !folder.is_dir() {
            self.flaws.push(flaw(None, &"the shard is missing"));
            return Ok(());
        }
        let (mut derived, mut is_readable) = (Vec::new(), true);
        for &array in plan.layout.arrays.keys() {
            let path = folder.join(array.file_name());
            let opened = dataset.open_array(shard, array).and_then(|(data, _)| {
                derived.extend(
                    DERIVED
                        .contains(&array)
                        .then(|| (array, BufReader::with_capacity(256 << 10, data))),
                );
                File::open(&path).cannot("read", &path)
            });
            is_readable &= opened.is_ok();
            let summed =
                opened.and_then(|file| verify_checksum(file, &path, shard.checksums.get(&array)));
            self.flaws.extend(summed.err().map(|why| flaw(None, &why)));
        }
        if !is_readable {
            return Ok(());
        }

        let (columns, split) = (
            Columns::open(dataset, shard, false)?,
            SPLITS.iter().position(|&split| split == shard.split).unwrap_or(0),
        );
        let (mut one, mut expected, mut stored, mut bad_rows) =
            (Rows::<G>::default(), Vec::new(), Vec::new(), 0);
        for row in 0..shard.rows {
            one.clear();
            let mut fault = match stored_sample(&columns, row as usize, false, &mut one) {
                Ok(()) => self.fault_of_labels(&one, split).map(String::from),
                Err(why) => Some(why.to_string()),
            };
            for (array, file) in &mut derived {
                stored.resize(plan.layout.arrays[array].row_bytes(), 0);
                file.read_exact(&mut stored).cannot("read", &folder.join(array.file_name()))?;
                if fault.is_none() {
                    expected.clear();
                    plan.encode(*array, one.block(), &mut expected);
                    fault = (expected != stored).then(|| {
                        format!("its {} and its position or move disagree", name_of(array))
                    });
                }
            }
            bad_rows += usize::from(fault.is_some());
            self.flaws.extend(
                fault.filter(|_| bad_rows <= MAX_BAD_ROWS).map(|why| flaw(Some(row), &why)),
            );
            if let (Some(sample), Some(_)) = (one.samples.first(), scratch) {
                leaks::push::<G>(&mut self.buffer, &sample.position, split, index, row);
                self.spill(run_bytes(*memory, self.runs.len()))?;
            }
        }
        self.flaws.extend(
            (bad_rows > MAX_BAD_ROWS)
                .then(|| flaw(None, &format!("{} more rows fail", bad_rows - MAX_BAD_ROWS))),
        );
        Ok(())
    }

    fn spill(&mut self, least_bytes: usize) -> Result<()> {
        if let Some(scratch) =
            self.inspection.scratch.as_ref().filter(|_| self.buffer.bytes() >= least_bytes)
        {
            self.runs.push(self.buffer.spill(scratch)?);
        }
        Ok(())
    }

    fn fault_of_labels(&self, one: &Rows<G>, split: usize) -> Option<&'static str> {
        let (sample, Inspection { dataset, plan, games, .. }) = (&one.samples[0], self.inspection);
        let Labels { game, value, eval, count, symmetry, .. } = sample.labels;
        let splits_of_game = match games.as_ref().filter(|_| game != NO_GAME) {
            Some(games) => {
                games.get(game as usize).map(|seen| seen.fetch_or(1 << split, Ordering::Relaxed))
            }
            None => Some(0),
        };
        let weight: f64 = one.soft.iter().map(|mv| f64::from(mv.weight)).sum();
        let has_shares = one.soft.is_empty()
            || ((weight - 1.0).abs() < 1e-3 && one.soft.iter().all(|mv| mv.weight >= 0.0));
        let faults = [
            (!plan.encoder.can_show(&sample.position), "the encoding cannot show its position"),
            (
                !has_legal_moves(sample, &one.soft),
                "its move, or one of its soft policy, is not legal",
            ),
            (!has_shares, "its soft weights do not add up to 1"),
            (value.abs() > 1.0, "its value is outside -1 to 1"),
            (eval.abs() > MATE_EVAL, "its eval is beyond a mate's"),
            (count == 0, "its count is 0"),
            (
                usize::from(symmetry) >= dataset.manifest.symmetries.len(),
                "its symmetry is not in the manifest",
            ),
            (splits_of_game.is_none(), "its game is not in games.jsonl"),
            (
                splits_of_game.is_some_and(|seen| seen != 0 && seen & 1 << split == 0),
                "leak: its game has rows in another split too",
            ),
        ];
        faults.into_iter().find(|(applies, _)| *applies).map(|(_, why)| why)
    }
}
