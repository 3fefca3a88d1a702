//! The tasks that turn a slice of the source into rows.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

use super::split::{game_hash, recorded_game_hash};
use super::stored::{StoredGame, has_legal_moves};
use super::{Findings, Plan, Removal, Supported, stored_sample};
use crate::error::{Error, Result};
use crate::format::{Cause, Expectation, Format, GameFacts, Reject, push_json_line};
use crate::game::{Label, NO_GAME, Note, Rows, Sampler, random_stream};
use crate::input::{Batch, StoredRows};

/// The rows that passed the filters. Their `game` is an index into the account's games.
pub(crate) struct Chunk<G: Supported> {
    pub(super) rows: Rows<G>,
    /// Each row's [`Game::twin_key`](crate::game::Game::twin_key), if the job compares positions.
    pub(super) twin_keys: Vec<u64>,
    pub(super) account: Account,
    /// Placed by the number of positions before them.
    pub(super) findings: Findings,
}

/// All that a chunk says besides its rows. Positions are counted before any filter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Account {
    /// The batch or the draw that comes next.
    pub cursor: u64,
    /// One for each position. `None` for those that are kept.
    pub fates: Vec<Option<Removal>>,
    pub games: Vec<GameEntry>,
    /// Each with the number of positions before it.
    pub notes: Vec<(usize, Note)>,
    /// Its games are a dataset's, whose rows come in later chunks.
    pub has_stored_games: bool,
    /// For a dataset's rows: their `game` counts from this many games before the chunk.
    pub earlier_games: Option<u64>,
    /// It has positions that came from games which the format does not tell apart.
    pub has_loose_positions: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GameEntry {
    pub positions_before: usize,
    /// 0 for a game that has no moves.
    pub hash: u128,
    pub removal: Option<Removal>,
    /// Its line of `games.jsonl`.
    pub line: Vec<u8>,
    pub record: Option<String>,
}

#[derive(Serialize)]
struct GameLine<'a> {
    #[serde(flatten)]
    facts: &'a GameFacts<'a>,
    hash: String,
}

impl<G: Supported> Chunk<G> {
    pub(super) fn new(account: Account) -> Self {
        Self {
            rows: Rows::default(),
            twin_keys: Vec::new(),
            account,
            findings: Findings::default(),
        }
    }

    /// `number` counts the batches from 0.
    pub fn replay(
        plan: &Plan<G>,
        batch: &Batch,
        number: u64,
        expectation: Expectation,
    ) -> Result<Self> {
        let mut chunk = Self::new(Account { cursor: number + 1, ..Account::default() });
        if let Some((edition, lines)) = batch.stored_games() {
            chunk.add_stored_games(plan, if edition == G::EDITION { lines } else { &[] })?;
        } else if let Some(stored) = batch.stored_rows() {
            chunk.add_stored_rows(plan, stored)?;
        } else {
            chunk.add_records(plan, batch, expectation);
        }
        chunk.finish(plan)
    }

    pub fn sample(plan: &Plan<G>, sampler: &dyn Sampler<G>, draws: Range<u64>) -> Result<Self> {
        let mut chunk = Self::new(Account { cursor: draws.end, ..Account::default() });
        let mut notes = Vec::new();
        for draw in draws {
            let (first, mut random) =
                (chunk.rows.samples.len(), random_stream(plan.recipe.seed, draw));
            let played = sampler.draw(&mut random, &mut chunk.rows, &mut notes)?;
            chunk.account.notes.extend(notes.drain(..).map(|note| (first, note)));
            let Some(game) = played else {
                chunk.judge(plan, plan.removal_without_game, draw);
                continue;
            };
            let (result, reason, moves) = (game.outcome, Some(game.reason), game.moves.len());
            let facts = GameFacts { game: draw, result, reason, moves, ..GameFacts::default() };
            chunk.close_game(
                plan,
                &facts,
                game_hash::<G>(&game.start, game.moves.iter().copied()),
                game.record,
            );
        }
        chunk.finish(plan)
    }

    fn add_records(&mut self, plan: &Plan<G>, batch: &Batch, expectation: Expectation) {
        self.findings = Findings::gather(batch, |raw| {
            let record = G::read(raw, expectation)?;
            G::admit(&record)?;
            let first = self.rows.samples.len();
            G::samples(&record, plan.recipe.all_results, &mut self.rows);
            if let Some(facts) = G::facts(&record) {
                let samples = &self.rows.samples[first..];
                self.account.has_loose_positions |=
                    raw.file.format == Format::Hcpe3 && samples.len() == 1;
                let hash = recorded_game_hash(samples);
                self.close_game(
                    plan,
                    &GameFacts { file: Some(&raw.file.name), game: raw.game, ..facts },
                    hash,
                    None,
                );
            } else {
                self.account.has_loose_positions |=
                    matches!(raw.file.format, Format::Hcpe | Format::Psv);
                self.judge(plan, plan.removal_without_game, raw.game);
            }
            Ok(self.rows.samples.len())
        });
    }

    fn add_stored_games(&mut self, plan: &Plan<G>, lines: &[u8]) -> Result<()> {
        self.account.has_stored_games = true;
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            let game = StoredGame::parse(line)?;
            let hash = game.hash.as_deref().and_then(|hash| u128::from_str_radix(hash, 16).ok());
            self.account.games.push(GameEntry {
                positions_before: 0,
                hash: hash.unwrap_or_else(|| XxHash3_128::oneshot(line)),
                removal: plan.recipe.filters.judge_game(Some(&game.facts())),
                line: line.to_vec(),
                record: None,
            });
        }
        Ok(())
    }

    fn add_stored_rows(&mut self, plan: &Plan<G>, stored: &StoredRows) -> Result<()> {
        let (columns, found) = (&*stored.columns, stored.edition);
        let shard = columns.folder.to_string_lossy();
        if found != G::EDITION {
            let cause = if found.name == G::NAME { Cause::OtherSize } else { Cause::OtherGame };
            let size = found.size.map(|size| format!(" of size {size}")).unwrap_or_default();
            let reject = Reject::of_file(
                &shard,
                None,
                cause,
                format!("this is {}{size}, unlike the job", found.name),
            );
            self.findings.rejects.extend((stored.rows.start == 0).then_some((0, reject)));
            return Ok(());
        }
        if plan.recipe.encoding.shows_history() && columns.planes(stored.rows.start).is_none() {
            return Err(Error::data(format!(
                "{shard} lacks the earlier boards that this encoding shows; replay the records"
            )));
        }
        self.account.earlier_games = Some(stored.games);
        for row in stored.rows.clone().filter(|&row| columns.is_identity(row)) {
            let soft_before = self.rows.soft.len();
            stored_sample(columns, row, false, &mut self.rows)?;
            let sample = &self.rows.samples[self.rows.samples.len() - 1];
            let game = sample.labels.game;
            if !has_legal_moves(sample, &self.rows.soft[soft_before..]) {
                return Err(columns.damaged(row, "it has an illegal move"));
            }
            self.account.has_loose_positions |= game == NO_GAME && stored.is_replayed;
            if game != NO_GAME && game as u64 >= stored.games {
                return Err(columns.damaged(row, "its game is not in games.jsonl"));
            }
            self.judge(plan, plan.removal_without_game.filter(|_| game == NO_GAME), row as u64);
        }
        Ok(())
    }

    /// The rows that have no fate yet are this game's.
    fn close_game(
        &mut self,
        plan: &Plan<G>,
        facts: &GameFacts,
        hash: u128,
        record: Option<String>,
    ) {
        let (positions_before, index) = (self.account.fates.len(), self.account.games.len() as i64);
        self.rows.samples[positions_before..].iter_mut().for_each(|row| row.labels.game = index);
        let (removal, mut line) =
            (plan.recipe.filters.judge_game(Some(facts)), Vec::with_capacity(320));
        push_json_line(&GameLine { facts, hash: format!("{hash:032x}") }, &mut line);
        self.account.games.push(GameEntry { positions_before, hash, removal, line, record });
        self.judge(plan, removal, hash as u64);
    }

    /// Gives the rows that have none a fate: `removal`, or what the filters on positions say.
    #[inline]
    fn judge(&mut self, plan: &Plan<G>, removal: Option<Removal>, salt: u64) {
        let (fates, filters) = (&mut self.account.fates, &plan.recipe.filters);
        if removal.is_some() || !filters.judges_positions() {
            return fates.resize(self.rows.samples.len(), removal);
        }
        let fresh = (0..).zip(&self.rows.samples[fates.len()..]);
        fates.extend(fresh.map(|(index, sample)| {
            filters.judge_position(sample, [plan.recipe.seed, salt, index])
        }));
    }

    /// Drops the removed rows, and does all for the others that need not wait for an exchange.
    fn finish(mut self, plan: &Plan<G>) -> Result<Self> {
        // No chunk can add more than -n positions, so more are not worth a search.
        let Account { fates, notes, .. } = &mut self.account;
        fates.truncate(plan.recipe.n.map_or(usize::MAX, |n| n as usize));
        self.rows.truncate(fates.len());
        if plan.labeller.is_none() && plan.recipe.filters.judge_eval(f32::INFINITY).is_some() {
            for (fate, sample) in fates.iter_mut().zip(&self.rows.samples) {
                *fate = fate.or(plan.recipe.filters.judge_eval(sample.labels.eval));
            }
        }
        if !plan.is_staged && plan.recipe.generation.label != Some(Label::Record) {
            let mut fresh = Vec::new();
            self.rows.soft.clear();
            for (index, (fate, sample)) in fates.iter_mut().zip(&mut self.rows.samples).enumerate()
            {
                sample.labels.soft_moves = 0;
                if fate.is_none() {
                    *fate = plan.relabel(sample, &mut self.rows.soft, &mut fresh)?;
                    notes.extend(fresh.drain(..).map(|note| (index, note)));
                }
            }
        }
        if fates.iter().any(Option::is_some) {
            let mut fates = fates.iter();
            self.rows.retain(|_| fates.next() == Some(&None));
        }
        plan.require_room_for_soft_policy(&self.rows)?;
        if !plan.is_staged {
            self.rows = plan.augment(self.rows);
        } else if plan.recipe.compares_positions() {
            self.twin_keys =
                self.rows.samples.iter().map(|row| G::twin_key(&row.position)).collect();
        }
        Ok(self)
    }

    /// Drops all that comes after the first `positions` positions.
    pub(super) fn truncate(&mut self, positions: usize, rows_each: usize) {
        let Account { fates, games, notes, .. } = &mut self.account;
        if positions <= fates.len() {
            fates.truncate(positions);
            let kept = fates.iter().filter(|fate| fate.is_none()).count();
            self.rows.truncate(kept * rows_each);
            games.retain(|game| game.positions_before < positions);
            notes.retain(|(before, _)| *before < positions);
            self.findings.rejects.retain(|(before, _)| *before < positions);
        }
    }
}
