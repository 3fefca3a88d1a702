//! The source of `sample`: numbered draws, which are made by threads or by a cluster.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use kifuset_core::{GameId, GameName, Result, Rows};

use super::starts::read_starts;
use super::steps::{AppendChunk, OpenJob};
use crate::build::append;
use crate::build::context::BuildContext;
use crate::build::job::{Job, Preview};
use crate::build::options::BuildOptions;
use crate::build::pipeline::{Pipeline, Plan};
use crate::build::scan;
use crate::build::sorted::{Task, fetch_chunk};
use crate::exec::{Executor, Reporter};
use crate::games;
use crate::input::InputStats;
use crate::model::ModelSelfplay;

/// A task takes about this long, unless its rows would then be too many for the cache.
const TASK_MICROS: u64 = 50_000;
const TASK_BYTES: usize = 512 << 10;
/// A cluster's tasks are this many times larger, because handing one over costs far more.
const CLUSTER_TASK_FACTOR: u64 = 32;
const CLUSTER_TASKS_PER_THREAD: usize = 3;
/// A model's block of games can take minutes. Meanwhile the progress is shown this often.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

pub(in crate::build) struct DrawSource {
    game: GameId,
    /// The values of `-n` and `--games`. At least one is given.
    positions: Option<u64>,
    games: Option<u64>,
}

impl DrawSource {
    /// Adds the positions of `--start` to `options`.
    pub fn open(options: &mut BuildOptions, context: &mut BuildContext) -> Result<Self> {
        let game = match GameId::from_flags(options.game, options.size)? {
            Some(game) => game,
            None if options.to.is_some() => options.game.unwrap_or(GameName::Shogi).into(),
            None => options.game.unwrap_or(GameName::Gorogoro).into(),
        };
        if let Some(path) = &options.generate.sampler.selfplay.start {
            let starts = read_starts(path, games::game(game)?, options, context)?;
            options.generate.sampler.selfplay.start_positions = Some(Arc::new(starts));
        }
        Ok(Self { game, positions: options.n, games: options.games })
    }

    pub fn scan(
        &self,
        context: &mut BuildContext,
        open_job: &OpenJob,
        append_chunk: &AppendChunk,
    ) -> Result<Option<Job>> {
        // Nothing is known of the length of the games, except that each has a position.
        let positions = self.positions.into_iter().chain(self.games).min().unwrap_or(0);
        let preview = Preview {
            has_model_values: false,
            game: self.game,
            arrays: Vec::new(),
            stats: Some(&InputStats::default()),
            most_positions: Some(positions),
            count_positions: &|| Ok(positions),
        };
        let Some(mut job) = open_job(&preview, context)? else { return Ok(None) };
        self.draw_all(&mut job, context, append_chunk)?;
        Ok(Some(job))
    }

    fn draw_all(
        &self,
        job: &mut Job,
        BuildContext { executor, reporter, .. }: &mut BuildContext,
        append_chunk: &AppendChunk,
    ) -> Result<()> {
        let pipeline = job.pipeline.clone();
        let model = pipeline.model_selfplay()?;
        let sizes = TaskSizes::new(self, &pipeline, executor)?;
        let mut queue = executor.pool.queue(executor.budget.chunks_per_thread);
        // This is dropped before the queue, which waits for its tasks.
        let _cancel = model.map(CancelOnDrop);

        let first_draw = append::first_draw(job.output.earlier.as_deref());
        let end_draw = first_draw.saturating_add(self.games.unwrap_or(u64::MAX));
        let mut next_draw = job.output.cursor.next_in_source.max(first_draw);
        let earlier_draws = next_draw - first_draw;
        // The number of draws of each running task.
        let mut running = VecDeque::new();
        while job.wanted() > 0 && (next_draw < end_draw || !running.is_empty()) {
            let draws = sizes.next_task(job.wanted(), &running).min(end_draw - next_draw);
            let chunk = if draws > 0 {
                let numbers = next_draw..next_draw + draws;
                next_draw = numbers.end;
                running.push_back(draws);
                if let Some(cluster) = &mut executor.cluster {
                    cluster.submit(&Task::Draw(numbers))?;
                    continue;
                }
                let pipeline = pipeline.clone();
                queue.push(move || scan::draw(&pipeline, numbers))
            } else if let Some(cluster) = &mut executor.cluster {
                cluster.pop().map(|result| fetch_chunk(&pipeline, &job.output.target.work, result?))
            } else if let Some(model) = model
                && !queue.has_result_within(PROGRESS_INTERVAL)
            {
                self.show_progress(job, earlier_draws + model.finished_games(), reporter)?;
                continue;
            } else {
                queue.pop()
            };
            let Some(chunk) = chunk else { continue };
            running.pop_front();
            if let Some(chunk) = job.wanted_part(chunk)? {
                append_chunk(job, chunk, reporter)?;
            }
            let finished_draws = job.output.cursor.next_in_source.saturating_sub(first_draw);
            self.show_progress(job, finished_draws, reporter)?;
        }
        // Wait for the draws that turned out not to be needed.
        if let Some(cluster) = &mut executor.cluster {
            while cluster.pop::<serde::de::IgnoredAny>().is_some() {}
        }
        Ok(())
    }

    fn show_progress(&self, job: &Job, draws: u64, reporter: &mut Reporter) -> Result<()> {
        match self.games {
            Some(games) => reporter.progress(draws, Some(games)),
            None => reporter.progress(job.output.cursor.positions, self.positions),
        }
    }
}

struct CancelOnDrop<'a>(&'a ModelSelfplay);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// How the draws are cut into tasks.
struct TaskSizes {
    /// This is an estimate.
    positions_per_draw: u64,
    most_draws: u64,
    /// Whether a task has `most_draws` even if fewer would probably be enough.
    is_fixed: bool,
    max_running: usize,
}

impl TaskSizes {
    fn new(source: &DrawSource, pipeline: &Pipeline, executor: &Executor) -> Result<Self> {
        let cluster = executor.cluster.as_ref();
        let cluster_tasks = cluster.map(|cluster| CLUSTER_TASKS_PER_THREAD * cluster.threads);
        if let Some(model) = pipeline.model_selfplay()? {
            let positions_per_draw = model.positions_per_game() as u64;
            let games_for_n = source.positions.map(|n| n.div_ceil(positions_per_draw));
            let games = games_for_n.into_iter().chain(source.games).min().unwrap_or(1);
            let most_draws = model.block_size(games);
            let in_memory =
                executor.budget.whole_job_memory / model.block_bytes(most_draws as usize);
            return Ok(Self {
                positions_per_draw,
                most_draws,
                is_fixed: true,
                max_running: cluster_tasks.unwrap_or(in_memory.clamp(1, executor.pool.threads())),
            });
        }
        let positions_per_draw = pipeline.sampler()?.positions_per_draw().max(1) as u64;
        let factor = if cluster.is_some() { CLUSTER_TASK_FACTOR } else { 1 };
        Ok(Self {
            positions_per_draw,
            most_draws: (factor * positions_per_task(pipeline)?).div_ceil(positions_per_draw),
            is_fixed: false,
            max_running: cluster_tasks.unwrap_or(usize::MAX),
        })
    }

    /// How many draws to start now. No more are started than will probably be needed.
    fn next_task(&self, wanted_positions: u64, running: &VecDeque<u64>) -> u64 {
        let expected = self.positions_per_draw * running.iter().sum::<u64>();
        let needed = wanted_positions.saturating_sub(expected).div_ceil(self.positions_per_draw);
        if needed == 0 || running.len() >= self.max_running {
            0
        } else if self.is_fixed {
            self.most_draws
        } else {
            needed.min(self.most_draws)
        }
    }
}

fn positions_per_task(pipeline: &Pipeline) -> Result<u64> {
    let mut micros = pipeline.sampler()?.cost();
    let mut position_bytes = Rows::row_bytes(pipeline.stride);
    if pipeline.plan != Plan::SortTwice {
        position_bytes *= pipeline.symmetries.len();
        micros = micros.saturating_add(pipeline.labelling_cost()?);
    }
    let most = TASK_BYTES / position_bytes;
    Ok((TASK_MICROS / micros.max(1)).clamp(1, most as u64))
}
