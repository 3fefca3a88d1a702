//! The tasks that turn a slice of the source into rows.

use std::ops::Range;

use super::{Findings, Plan, Supported};
use crate::error::Result;
use crate::format::{Expectation, GameFacts, push_json_line};
use crate::game::{Note, Rows, Sampler, random_stream};
use crate::input::Batch;

/// Finished rows, whose `game` counts from the chunk's first game.
pub(crate) struct Chunk<G: Supported> {
    pub(super) rows: Rows<G>,
    /// A dataset's rows count their `game` from this many games before the chunk.
    pub(super) earlier_games: u64,
    /// Lines of `games.jsonl`.
    pub(super) game_lines: Vec<u8>,
    /// For each game, the positions before it and where its line starts.
    pub(super) games: Vec<(usize, usize)>,
    /// Placed by the number of positions before them.
    pub(super) findings: Findings,
    pub(super) notes: Vec<Note>,
    pub(super) records: Vec<u8>,
}

impl<G: Supported> Chunk<G> {
    fn new() -> Self {
        Self {
            rows: Rows::default(),
            earlier_games: 0,
            game_lines: Vec::new(),
            games: Vec::new(),
            findings: Findings::default(),
            notes: Vec::new(),
            records: Vec::new(),
        }
    }

    pub fn replay(plan: &Plan<G>, batch: &Batch, expectation: Expectation) -> Result<Self> {
        let mut chunk = Self::new();
        chunk.earlier_games = batch.stored_rows().map_or(0, |rows| rows.games);
        let stored_games = batch
            .stored_games()
            .filter(|(game, _)| *game == G::EDITION)
            .map_or(&[][..], |(_, lines)| lines);
        for line in stored_games.split_inclusive(|&byte| byte == b'\n') {
            chunk.games.push((0, chunk.game_lines.len()));
            chunk.game_lines.extend_from_slice(line);
        }
        chunk.findings = Findings::gather(batch, |raw| {
            let record = G::read(raw, expectation)?;
            G::admit(&record)?;
            let first = chunk.rows.samples.len();
            G::samples(&record, plan.recipe.all_results, &mut chunk.rows);
            if let Some(facts) = G::facts(&record) {
                chunk.close_game(
                    first,
                    &GameFacts { file: Some(&raw.file.name), game: raw.game, ..facts },
                );
            }
            Ok(chunk.rows.samples.len())
        });
        chunk.finish(plan)
    }

    pub fn sample(plan: &Plan<G>, sampler: &dyn Sampler<G>, draws: Range<u64>) -> Result<Self> {
        let mut chunk = Self::new();
        for draw in draws {
            let first = chunk.rows.samples.len();
            if let Some(game) = sampler.draw(
                &mut random_stream(plan.recipe.seed, draw),
                &mut chunk.rows,
                &mut chunk.notes,
            )? {
                chunk
                    .records
                    .extend(game.record.iter().flat_map(|line| line.bytes().chain([b'\n'])));
                let (result, reason, moves) = (game.outcome, Some(game.reason), game.moves.len());
                chunk.close_game(
                    first,
                    &GameFacts { game: draw, result, reason, moves, ..GameFacts::default() },
                );
            }
        }
        chunk.finish(plan)
    }

    fn close_game(&mut self, first_row: usize, facts: &GameFacts) {
        let index = self.games.len() as i64;
        self.rows.samples[first_row..].iter_mut().for_each(|row| row.labels.game = index);
        self.games.push((first_row, self.game_lines.len()));
        push_json_line(facts, &mut self.game_lines);
    }

    fn finish(mut self, plan: &Plan<G>) -> Result<Self> {
        // No chunk can add more than -n positions, so more are not worth a search.
        self.rows.truncate(plan.recipe.n.map_or(usize::MAX, |n| n as usize));
        Ok(Self { rows: plan.label_and_augment(self.rows, &mut self.notes)?, ..self })
    }

    /// Drops all that comes after the first `positions` positions.
    pub(super) fn truncate(&mut self, positions: usize, rows_each: usize) {
        self.rows.truncate(positions.saturating_mul(rows_each));
        let games = self.games.partition_point(|&(before, _)| before < positions);
        if let Some(&(_, line_start)) = self.games.get(games) {
            self.game_lines.truncate(line_start);
        }
        self.games.truncate(games);
        self.findings.rejects.retain(|(before, _)| *before < positions);
    }
}
