//! What a job did, in numbers.

use std::collections::BTreeMap;
use std::mem::discriminant;

use indicatif::HumanCount;
use kifuset_core::{Error, Event, OmissionKind, Result, value_of_name};
use serde::{Deserialize, Serialize};

/// What a job did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {
    /// Games used, real or generated.
    pub games: u64,
    /// Games used whose result is unknown.
    pub games_without_result: u64,
    /// Moves read that have an eval in their record.
    pub moves_with_eval: u64,
    /// Games passed over in files that mix variants, by variant.
    pub other_variants: BTreeMap<String, u64>,
    /// Parts of good records that could have given a label but were not used, by cause.
    pub omitted: BTreeMap<String, u64>,
    /// For each cause in `omitted`: the file, the line and the text of its first case.
    pub examples: BTreeMap<String, String>,
    /// Games and files skipped, by cause.
    pub rejected: BTreeMap<String, u64>,
    /// Files in folders and archives that are not records.
    pub ignored_files: u64,
    /// The same files, by extension.
    pub ignored_extensions: BTreeMap<String, u64>,
    /// Input files that `--append` passed over, because the dataset has them already.
    #[serde(skip_serializing_if = "is_zero")]
    pub added_before: u64,
    /// Games used that equal an earlier one, or a symmetric copy of it.
    pub duplicate_games: u64,
    /// Games removed, by filter.
    pub removed_games: BTreeMap<String, u64>,
    /// The part of `removed_games` that does not say what the filter asks for, such as a date.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub removed_as_unknown: BTreeMap<String, u64>,
    /// Positions read or drawn. Each was either removed, or written with its symmetric copies.
    pub positions: u64,
    /// Positions removed before augmentation: by each filter, `exclude`, `leak` and `dedup`.
    pub removed: BTreeMap<String, u64>,
    /// What samplers and engines ran into, and the rows that `--ignore-moves` and `--quiescent leaf`
    /// changed, by kind. `convert` and `augment` count their `.kif` files in UTF-8 here.
    pub notes: BTreeMap<String, u64>,
    /// Rows written, after augmentation.
    pub rows: u64,
    /// Rows that `--to` left out because the format cannot hold them, by cause.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub skipped: BTreeMap<String, u64>,
    /// Rows written to each split. `convert` and `augment` count games here.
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
    /// What is good to know before training, although nothing went wrong.
    pub remarks: Vec<String>,
    /// The size of the dataset.
    pub bytes: u64,
    /// Wall-clock time.
    pub seconds: f64,
    /// Whether `--resume` found the dataset complete, and so did nothing.
    #[serde(skip)]
    pub(crate) was_complete: bool,
}

impl Summary {
    pub(crate) fn count_events(&mut self, events: &[(usize, Event)]) {
        // Every row may have an event, so a name is made only once for each kind.
        let mut counts: Vec<(&Event, u64)> = Vec::new();
        for (_, event) in events {
            match counts.iter_mut().find(|(known, _)| discriminant(*known) == discriminant(event)) {
                Some((_, count)) => *count += 1,
                None => counts.push((event, 1)),
            }
        }
        for (event, count) in counts {
            *self.notes.entry(event.name().into()).or_default() += count;
        }
    }

    /// One warning for each cause in `omitted`.
    pub(crate) fn omission_warnings(&self) -> impl Iterator<Item = String> {
        self.omitted.iter().map(|(cause, &count)| {
            let what = value_of_name(cause).map_or("parts left out", OmissionKind::description);
            let example = self.examples.get(cause).map_or("", String::as_str);
            format!("{what}: {}, such as at {example}", HumanCount(count))
        })
    }

    /// The same summary, with those among its `warnings`.
    pub(crate) fn with_omission_warnings(mut self) -> Self {
        let omissions: Vec<String> = self.omission_warnings().collect();
        self.warnings.extend(omissions);
        self
    }

    /// The removed games as text, such as `date 12 (9 do not say), length 3`. `None` if there is none.
    pub(crate) fn list_removed_games(&self) -> Option<String> {
        let item = |(filter, &count): (&String, &u64)| match self.removed_as_unknown.get(filter) {
            Some(1) => format!("{filter} {} (1 does not say)", HumanCount(count)),
            Some(&unknown) => {
                format!("{filter} {} ({} do not say)", HumanCount(count), HumanCount(unknown))
            }
            None => format!("{filter} {}", HumanCount(count)),
        };
        let items: Vec<String> = self.removed_games.iter().map(item).collect();
        (!items.is_empty()).then(|| items.join(", "))
    }

    /// How many positions the engine gave no label for.
    pub(crate) fn engine_failures(&self) -> u64 {
        self.notes.get(Event::ENGINE_FAILED).copied().unwrap_or(0)
    }

    /// The manifest's `counts`. The size and the time are left out, so that equal jobs have equal bytes.
    pub(crate) fn as_counts(&self) -> Result<serde_json::Value> {
        let mut counts = serde_json::to_value(self).map_err(Error::data)?;
        if let Some(keys) = counts.as_object_mut() {
            keys.retain(|key, _| key != "bytes" && key != "seconds");
        }
        Ok(counts)
    }

    /// Adds what an append has counted. A warning of an earlier job stays.
    pub(crate) fn add_append(&mut self, later: &Self) {
        self.add(later);
        self.games += later.games;
        self.games_without_result += later.games_without_result;
        self.moves_with_eval += later.moves_with_eval;
        self.ignored_files += later.ignored_files;
        self.duplicate_games += later.duplicate_games;
        self.positions += later.positions;
        self.shards += later.shards;
        add_counts(&mut self.other_variants, &later.other_variants);
        add_counts(&mut self.omitted, &later.omitted);
        add_counts(&mut self.rejected, &later.rejected);
        add_counts(&mut self.ignored_extensions, &later.ignored_extensions);
        add_counts(&mut self.removed_games, &later.removed_games);
        add_counts(&mut self.removed_as_unknown, &later.removed_as_unknown);
        add_counts(&mut self.splits, &later.splits);
        for (cause, example) in &later.examples {
            self.examples.entry(cause.clone()).or_insert_with(|| example.clone());
        }
        self.warnings.retain(|warning| !later.warnings.contains(warning));
        self.warnings.extend_from_slice(&later.warnings);
    }

    /// Adds what one task of a sorted job has counted.
    pub(crate) fn add(&mut self, part: &Self) {
        self.rows += part.rows;
        self.rows_with_policy += part.rows_with_policy;
        self.rows_with_value += part.rows_with_value;
        self.rows_with_eval += part.rows_with_eval;
        add_counts(&mut self.removed, &part.removed);
        add_counts(&mut self.skipped, &part.skipped);
        add_counts(&mut self.notes, &part.notes);
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// A count with its noun, such as `1 game` or `1,200 games`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Counts as text, such as `chess 12, xiangqi 3`.
pub(crate) fn list_counts(counts: &BTreeMap<String, u64>) -> String {
    let items = counts.iter().map(|(name, &count)| format!("{name} {}", HumanCount(count)));
    items.collect::<Vec<_>>().join(", ")
}

fn add_counts(all: &mut BTreeMap<String, u64>, more: &BTreeMap<String, u64>) {
    for (name, count) in more {
        *all.entry(name.clone()).or_default() += count;
    }
}
