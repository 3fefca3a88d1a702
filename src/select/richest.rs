//! `--keep richest`: a first pass over the records finds the copies that say less than another.

use kifuset_core::{Error, GameInfo, RawRecord, Record, RecordStats, Result};
use twox_hash::XxHash3_128;

use super::filter::{GameFacts, GameFilters};
use super::game_set::GameSet;
use super::sorter::GameSorter;
use crate::exec::{RecordScan, Reporter};
use crate::games::read_record;
use crate::input::Batch;

/// How much a record says of its game. A result counts most, then the number of kinds of facts, and
/// then the number of header fields, comments, evals and variations.
pub(crate) fn richness(record: &dyn Record, info: &GameInfo, stats: &RecordStats) -> u64 {
    let more = record.annotations();
    let kinds = [
        info.players.black.is_some(),
        info.players.white.is_some(),
        info.ratings.black.is_some(),
        info.ratings.white.is_some(),
        info.ranks.black.is_some(),
        info.ranks.white.is_some(),
        info.date.is_some(),
        info.rules.is_some(),
        info.komi.is_some(),
        info.margin.is_some(),
        stats.moves_with_eval > 0,
        stats.has_soft_policy,
        more.comments > 0,
        more.variations > 0,
        more.timed_moves > 0,
        more.has_territory,
    ];
    let kinds: u64 = kinds.into_iter().map(u64::from).sum();
    let items =
        (more.header_fields + more.comments + more.variations) as u64 + stats.moves_with_eval;
    u64::from(info.result.is_some()) << 48 | kinds << 40 | items
}

/// The copies of which the inputs have a richer one.
pub(crate) struct PoorerCopies(GameSet);

impl PoorerCopies {
    /// Looks only at the games that pass the filters. With `for_training`, it also passes over those
    /// that no dataset may hold. Bad records are left for the second pass to report.
    pub fn find(
        records: &RecordScan,
        filters: &GameFilters,
        for_training: bool,
        memory: usize,
        reporter: &mut Reporter,
    ) -> Result<Self> {
        let Some(stats) = records.inputs.stats()? else {
            return Err(Error::usage(
                "--keep richest reads the inputs twice, which a pipe or an iterable does not allow; \
                 save the games to a file",
            ));
        };
        let game = records.game;
        let filters = filters.clone();
        let copy_of = move |raw: &RawRecord| {
            let record = read_record(raw, game).ok()?;
            let info = record.info()?;
            let is_refused = for_training && record.check_trainable().is_err();
            if is_refused
                || filters.check(Some(GameFacts { info: &info, record: Some(&*record) })).is_some()
            {
                return None;
            }
            Some((record.game_hash(), richness(&*record, &info, &record.stats(raw))))
        };
        let read_batch = move |batch: &Batch| {
            let mut copies = Vec::new();
            batch.read_records(&mut |raw: &RawRecord| {
                copies.extend(copy_of(raw));
                copies.len()
            });
            copies
        };

        let folder = std::env::temp_dir();
        let mut sorter = GameSorter::new(memory, &folder)?;
        records.for_each_batch(read_batch, |copies, bytes_read| {
            for (hash, richness) in copies {
                sorter.push(hash, u64::MAX - richness, &richness.to_le_bytes())?;
            }
            reporter.stage_progress("comparing the copies of games", bytes_read, stats.bytes)?;
            Ok(true)
        })?;
        let mut poorer = GameSet::of_all_games(memory, &folder);
        sorter.for_each_later_copy(|hash, richest, later| {
            if later != richest {
                poorer.insert(key_of(hash, later))?;
            }
            Ok(())
        })?;
        Ok(Self(poorer))
    }

    pub(super) fn contains(&mut self, hash: u128, richness: u64) -> Result<bool> {
        self.0.contains(key_of(hash, &richness.to_le_bytes()))
    }
}

fn key_of(hash: u128, richness: &[u8]) -> u128 {
    XxHash3_128::oneshot(&[&hash.to_le_bytes(), richness].concat())
}
