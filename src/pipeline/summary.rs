//! What a job did, in numbers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Removal;
use crate::game::{Labels, Note, name_of};

/// What a job did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {
    /// Games used, real or generated.
    pub games: u64,
    /// Games and files skipped, by cause.
    pub rejected: BTreeMap<String, u64>,
    /// Files in folders and archives that are not records.
    pub ignored_files: u64,
    /// Games used that equal an earlier one, or a symmetric copy of it.
    pub duplicate_games: u64,
    /// Games removed, by filter.
    pub removed_games: BTreeMap<String, u64>,
    /// Positions removed before augmentation: by each filter, `exclude`, `leak` and `dedup`.
    pub removed: BTreeMap<String, u64>,
    /// What samplers and engines ran into, by kind.
    pub notes: BTreeMap<String, u64>,
    /// Rows written, after augmentation.
    pub rows: u64,
    /// Rows written to each split.
    pub splits: BTreeMap<String, u64>,
    /// Rows that have a move.
    pub rows_with_policy: u64,
    /// Rows that have a result.
    pub rows_with_value: u64,
    /// Rows that have a score.
    pub rows_with_eval: u64,
    /// Shards written.
    pub shards: u64,
    /// What may make the dataset worse than it looks.
    pub warnings: Vec<String>,
    /// The size of the dataset.
    pub bytes: u64,
    /// Wall-clock time.
    pub seconds: f64,
    /// `--resume` found nothing to do.
    #[serde(skip)]
    pub(crate) was_complete: bool,
}

impl Summary {
    #[inline]
    pub(super) fn count_rows<'a>(&mut self, rows: impl IntoIterator<Item = &'a Labels>) {
        for labels in rows {
            self.rows += 1;
            self.rows_with_policy += u64::from(labels.move_code != 0);
            self.rows_with_value += u64::from(!labels.value.is_nan());
            self.rows_with_eval += u64::from(!labels.eval.is_nan());
        }
    }

    pub(super) fn count_removed(&mut self, removal: Removal, positions: u64) {
        if positions > 0 {
            *self.removed.entry(name_of(&removal)).or_default() += positions;
        }
    }

    pub(super) fn count_removals(&mut self, removals: impl IntoIterator<Item = Removal>) {
        let mut counts = [0; Removal::Dedup as usize + 1];
        removals.into_iter().for_each(|removal| counts[removal as usize] += 1);
        let kinds = <Removal as clap::ValueEnum>::value_variants();
        kinds.iter().zip(counts).for_each(|(&removal, count)| self.count_removed(removal, count));
    }

    pub(super) fn count_notes(&mut self, notes: impl Iterator<Item = Note>) {
        notes.for_each(|note| *self.notes.entry(name_of(&note)).or_default() += 1);
    }

    pub(crate) fn has_engine_failures(&self) -> bool {
        self.notes.contains_key(&name_of(&Note::EngineFailed))
    }

    /// Adds what a task has counted.
    pub(super) fn absorb(&mut self, part: &Self) {
        self.rows += part.rows;
        self.rows_with_policy += part.rows_with_policy;
        self.rows_with_value += part.rows_with_value;
        self.rows_with_eval += part.rows_with_eval;
        for (all, more) in [(&mut self.removed, &part.removed), (&mut self.notes, &part.notes)] {
            more.iter().for_each(|(name, count)| *all.entry(name.clone()).or_default() += count);
        }
    }

    pub(super) fn warn(&mut self, splits_loose_positions: bool) {
        let empty = self.splits.iter().filter(|(_, rows)| **rows == 0);
        self.warnings.extend(empty.map(|(split, _)| format!("{split} has no rows")));
        if self.duplicate_games > 0 {
            self.warnings.push(format!(
                "{} of the games are duplicates of earlier ones, or symmetric copies; --unique-games removes them",
                self.duplicate_games
            ));
        }
        if let Some(failures) = self.notes.get(&name_of(&Note::EngineFailed)) {
            self.warnings.push(format!(
                "the engine failed {failures} times for good; those positions have no label from it"
            ));
        }
        if splits_loose_positions {
            self.warnings.push(
                "positions that name no game, as in HCPE and PSV, were split one by one, so their neighbours can leak between the splits".into(),
            );
        }
    }
}
