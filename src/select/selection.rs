//! [`Selection`]: the games that `convert`, `augment`, `search` and `check` work on.

use std::sync::Arc;

use kifuset_core::{GameName, ParseError, RawRecord, Record, Result, RowOptions, Rows};

use super::filter::{GameFacts, GameFilters, Removal};
use super::reason::DropReason;
use super::repeats::{GameCopy, RepeatFinder};
use super::richest::{PoorerCopies, richness};
use crate::config::Keep;
use crate::dataset::{SPLITS, SplitRatios};
use crate::exec::{ReadResult, RecordScan, Reporter};
use crate::games::{self, read_record};
use crate::summary::Summary;

/// The memory for the hashes of `--unique-games`. More go to the system's temporary folder.
const MEMORY: usize = 256 << 20;

#[derive(Clone)]
pub(crate) struct Selection {
    pub filters: GameFilters,
    pub split: Option<SplitRatios>,
    /// Whether a record that no dataset may hold is rejected.
    pub for_training: bool,
    /// Whether the command writes `duplicates.jsonl`.
    pub lists_duplicates: bool,
}

/// What a worker makes of a good record.
enum Verdict<T> {
    Removed(Removal),
    Passed(Passed<T>),
}

/// A record that has passed the filters. It may still repeat another.
struct Passed<T> {
    output: T,
    /// 0 unless the command needs it, and the record is a game.
    hash: u128,
    copy: Option<GameCopy>,
    split: Option<&'static str>,
    lacks_result: bool,
    /// Whether it is one position of a game that the file does not name, as in HCPE.
    is_loose: bool,
}

impl Selection {
    /// Whether every good record is taken, and none needs a split.
    pub fn takes_all(&self) -> bool {
        self.filters.is_empty() && self.split.is_none()
    }

    /// Runs `work` on each record that passes the filters, in parallel. `take` gets the results of the
    /// games that are kept, in order, each with its split. It is an error if there is no record.
    pub fn for_each_game<T: Send + 'static>(
        &self,
        records: &RecordScan,
        work: impl Fn(&RawRecord, &dyn Record) -> T + Clone + Send + 'static,
        reporter: &mut Reporter,
        mut take: impl FnMut(T, Option<&'static str>) -> Result<()>,
    ) -> Result<RepeatFinder> {
        let mut repeats = self.repeat_finder(records, reporter)?;
        let selection = Arc::new(self.clone());
        let read = move |raw: &RawRecord, game| selection.judge(raw, game, &work);
        let mut counts = Summary::default();
        let mut has_loose_positions = false;
        records.for_each_game_or_block(read, None, reporter, |verdict| {
            let game = match verdict {
                Verdict::Removed(removal) => {
                    removal.count_in(&mut counts);
                    return Ok(());
                }
                Verdict::Passed(game) => game,
            };
            if game.copy.is_some() && repeats.is_repeat(game.hash, game.copy.as_ref())? {
                Removal::from(DropReason::UniqueGames).count_in(&mut counts);
                return Ok(());
            }
            counts.games_without_result += u64::from(game.lacks_result);
            has_loose_positions |= game.is_loose;
            if let Some(split) = game.split {
                *counts.splits.entry(split.into()).or_default() += 1;
            }
            take(game.output, game.split)
        })?;
        reporter.require_record()?;
        self.add_counts(counts, has_loose_positions, &mut reporter.summary);
        Ok(repeats)
    }

    fn repeat_finder(&self, records: &RecordScan, reporter: &mut Reporter) -> Result<RepeatFinder> {
        let Some(keep) = self.filters.keep else { return Ok(RepeatFinder::of_first_games()) };
        let mut finder =
            RepeatFinder::of_all_games(MEMORY, &std::env::temp_dir(), self.lists_duplicates)?;
        if keep == Keep::Richest {
            let poorer =
                PoorerCopies::find(records, &self.filters, self.for_training, MEMORY, reporter);
            finder.poorer = Some(poorer?);
        }
        Ok(finder)
    }

    fn judge<T>(
        &self,
        raw: &RawRecord,
        game: Option<GameName>,
        work: &impl Fn(&RawRecord, &dyn Record) -> T,
    ) -> ReadResult<Verdict<T>> {
        let record = &*read_record(raw, game)?;
        if self.for_training {
            record.check_trainable()?;
        }
        // A game without a result is counted later, and only if it is kept.
        let mut stats = record.stats(raw);
        let lacks_result = std::mem::take(&mut stats.lacks_result);
        let info = if self.takes_all() { None } else { record.info() };
        let facts = info.as_ref().map(|info| GameFacts { info, record: Some(record) });
        if let Some(removal) = self.filters.check(facts) {
            return Ok((Verdict::Removed(removal), stats));
        }
        let needs_hash = self.filters.keep.is_some() || self.split.is_some();
        let hash = if needs_hash && info.is_some() { record.game_hash() } else { 0 };
        let copy = info.as_ref().zip(self.filters.keep).map(|(info, keep)| GameCopy {
            file: Some(raw.file.name.clone()),
            game: raw.game,
            richness: if keep == Keep::Richest { richness(record, info, &stats) } else { 0 },
        });
        let mut split = None;
        if let Some(ratios) = &self.split {
            let number = if info.is_some() { (hash >> 64) as u64 } else { position_hash(record)? };
            split = Some(SPLITS[usize::from(ratios.split_of(number))]);
        }
        let is_loose = split.is_some() && info.is_none() && !raw.is_text();
        let output = work(raw, record);
        Ok((Verdict::Passed(Passed { output, hash, copy, split, lacks_result, is_loose }), stats))
    }

    /// `summary` has counted every good record as a game.
    fn add_counts(&self, counts: Summary, has_loose_positions: bool, summary: &mut Summary) {
        summary.games -= counts.removed_games.values().sum::<u64>();
        summary.games_without_result += counts.games_without_result;
        summary.removed_games = counts.removed_games;
        summary.removed_as_unknown = counts.removed_as_unknown;
        summary.splits = counts.splits;
        for split in self.split.iter().flat_map(SplitRatios::splits) {
            if *summary.splits.entry(split.into()).or_default() == 0 {
                summary.warnings.push(format!("{split} has no games"));
            }
        }
        if has_loose_positions {
            summary.warnings.push(SplitRatios::LOOSE_POSITIONS.into());
        }
    }
}

/// The hash that decides the split of a position that is from no game.
fn position_hash(record: &dyn Record) -> Result<u64, ParseError> {
    let Ok(game) = games::game(record.game_id()) else { return Ok(0) };
    let mut rows = Rows::new(game.spec().position_bytes);
    record.append_rows(RowOptions { all_results: false, soft_policy: false }, &mut rows)?;
    let mut hashes = Vec::new();
    game.symmetric_hashes(rows.view(), &mut hashes);
    Ok(hashes.first().copied().unwrap_or(0))
}
