//! Checking shards: their checksums, and then each row.

use std::ops::Range;
use std::sync::atomic::Ordering;

use kifuset_core::{GameSpec, Labels, MATE_EVAL, NO_GAME, Result, Row, Rows};

use super::inspection::{Inspection, VerifyError};
use super::leaks::RowAddress;
use crate::dataset::{COLUMN, DerivedArrays, RowCheck, ShardEntry, ShardReader};
use crate::exec::sort::{Run, RunBuffer, run_bytes};

/// Only this many bad rows of a shard are shown. More would bury the errors of the other shards.
const SHOWN_BAD_ROWS: usize = 10;
const MAX_ROWS_PER_TASK: u64 = 4 << 20;

/// The shards of each task. Small shards share a task, so that they also share its runs.
pub(super) fn task_groups(shards: &[ShardEntry], threads: usize) -> Vec<Range<usize>> {
    let longest = shards.iter().map(|shard| shard.rows).max().unwrap_or(0).max(1);
    let per_task =
        ((MAX_ROWS_PER_TASK / longest) as usize).min(shards.len() / (4 * threads)).max(1);
    (0..shards.len())
        .step_by(per_task)
        .map(|first| first..shards.len().min(first + per_task))
        .collect()
}

/// Returns the errors, and the runs of positions for the search for leaks.
pub(super) fn check_shards(
    inspection: &Inspection,
    shards: Range<usize>,
) -> Result<(Vec<VerifyError>, Vec<Run>)> {
    let mut checker = ShardChecker {
        inspection,
        errors: Vec::new(),
        hashes: Vec::new(),
        buffer: RunBuffer::new(inspection.memory)?,
        runs: Vec::new(),
    };
    for index in shards {
        let shard = &inspection.dataset.shards()[index];
        // A layer need not have every shard.
        let is_listed = shard.checksums.len() == inspection.dataset.manifest.arrays.len();
        let is_column = shard.checksums.contains_key(&COLUMN);
        if is_listed && checker.check_files(shard) && !is_column {
            checker.check_rows(index)?;
        }
    }
    if let Some(scratch) = &inspection.scratch
        && !checker.buffer.is_empty()
    {
        checker.runs.push(checker.buffer.write_run(scratch)?);
    }
    Ok((checker.errors, checker.runs))
}

struct ShardChecker<'a> {
    inspection: &'a Inspection,
    errors: Vec<VerifyError>,
    hashes: Vec<u64>,
    buffer: RunBuffer,
    runs: Vec<Run>,
}

impl ShardChecker<'_> {
    /// Returns whether the rows can be read. They can if only a checksum is wrong.
    fn check_files(&mut self, shard: &ShardEntry) -> bool {
        let dataset = &self.inspection.dataset;
        if !dataset.folder().join(&shard.path).is_dir() {
            self.errors.push(VerifyError::of_shard(&shard.path, None, "the shard is missing"));
            return false;
        }
        let mut is_readable = true;
        for array in &dataset.arrays_of_view() {
            let opened = dataset.open_array(shard, array);
            is_readable &= opened.is_ok();
            if let Err(why) = opened.and_then(|_| dataset.verify_array(shard, array)) {
                self.errors.push(VerifyError::of_shard(&shard.path, None, why));
            }
        }
        is_readable
    }

    fn check_rows(&mut self, shard: usize) -> Result<()> {
        let dataset = &self.inspection.dataset;
        let entry = &dataset.shards()[shard];
        let split = entry.split_index();
        let reader = match ShardReader::open(dataset, entry, false) {
            Ok(reader) => reader,
            // A layer's rows need the shard's own arrays too.
            Err(why) => {
                self.errors.push(VerifyError::of_shard(&entry.path, None, why));
                return Ok(());
            }
        };
        let mut derived = DerivedArrays::open(dataset, entry, 0)?;
        let mut one = Rows::new(dataset.encoder.stride());
        let mut bad_rows = 0;
        for row in 0..entry.rows {
            one.clear();
            let mut error =
                reader.try_read_row(row as usize, RowCheck::PositionAndMoves, &mut one).err();
            if error.is_none() {
                self.spill_position(
                    &one,
                    RowAddress { is_second: self.inspection.is_second, split, shard, row },
                )?;
                error = self.check_labels(one.last(), split).map(String::from);
            }
            if error.is_some() {
                // A bad row cannot be encoded, so its derived arrays are passed over.
                one.clear();
            }
            let Some(why) = error.or(derived.check_next(one.view())?) else { continue };
            bad_rows += 1;
            if bad_rows <= SHOWN_BAD_ROWS {
                self.errors.push(VerifyError::of_shard(&entry.path, Some(row), why));
            }
        }
        if bad_rows > SHOWN_BAD_ROWS {
            let message = format!("{} more rows fail", bad_rows - SHOWN_BAD_ROWS);
            self.errors.push(VerifyError::of_shard(&entry.path, None, message));
        }
        Ok(())
    }

    /// Keeps the position of `one` row for the search for leaks.
    fn spill_position(&mut self, one: &Rows, address: RowAddress) -> Result<()> {
        let Inspection { dataset, scratch: Some(scratch), memory, .. } = self.inspection else {
            return Ok(());
        };
        self.hashes.clear();
        dataset.game().symmetric_hashes(one.view(), &mut self.hashes);
        let position = &one.position(0)[..dataset.game().spec().position_bytes];
        self.buffer.push(self.hashes[0], address.to_tie(), position)?;
        if self.buffer.bytes() >= run_bytes(*memory, self.runs.len()) {
            self.runs.push(self.buffer.write_run(scratch)?);
        }
        Ok(())
    }

    /// What is wrong with a row whose position and moves are legal.
    fn check_labels(&self, row: Row, split: usize) -> Option<&'static str> {
        let dataset = &self.inspection.dataset;
        let Labels { game, value, eval, count, symmetry, komi, score, .. } = *row.labels;
        let game_error = self.check_game(game, split);
        let total: f64 = row.soft.iter().map(|soft| f64::from(soft.weight)).sum();
        let are_shares =
            (total - 1.0).abs() < 1e-3 && row.soft.iter().all(|soft| soft.weight >= 0.0);
        if !dataset.encoder.encoder.can_show(row.position) {
            Some("the encoding cannot show its position")
        } else if !row.soft.is_empty() && !are_shares {
            Some("its soft weights do not add up to 1")
        } else if value.abs() > 1.0 {
            Some("its value is outside -1 to 1")
        } else if eval.abs() > MATE_EVAL {
            Some("its eval is beyond a mate's")
        } else if komi.is_infinite() || score.is_infinite() {
            Some("its komi or its score is infinite")
        } else if !has_sound_ownership(row.position, dataset.game().spec()) {
            Some("its ownership is outside -1 to 1, or is not 0 although it is unknown")
        } else if count == 0 {
            Some("its count is 0")
        } else if usize::from(symmetry) >= dataset.manifest.symmetries.len() {
            Some("its symmetry is not in the manifest")
        } else {
            game_error
        }
    }

    /// Notes that the game has a row in `split`. Only its first row in a second split is an error.
    fn check_game(&self, game: i64, split: usize) -> Option<&'static str> {
        if game == NO_GAME {
            return None;
        }
        let Some(splits) = self.inspection.splits_of_games.as_ref()?.get(game as usize) else {
            return Some("its game is not in games.jsonl");
        };
        let before = splits.fetch_or(1 << split, Ordering::Relaxed);
        (before != 0 && before & 1 << split == 0)
            .then_some("leak: its game has rows in another split too")
    }
}

fn has_sound_ownership(row: &[u8], game: GameSpec) -> bool {
    let Some(start) = game.ownership_at(row.len()) else { return true };
    let most = row[start];
    most <= 1 && row[start + 1..].iter().all(|owner| owner.cast_signed().unsigned_abs() <= most)
}
