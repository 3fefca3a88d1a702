//! The source of `sample`: numbered draws, which are made by threads or by a cluster.

use std::collections::VecDeque;

use kifuset_core::{GameId, GameName, Result, Rows};

use super::steps::{AppendChunk, OpenJob};
use crate::build::append;
use crate::build::context::BuildContext;
use crate::build::job::{Job, Preview};
use crate::build::options::BuildOptions;
use crate::build::pipeline::{Pipeline, Plan};
use crate::build::scan;
use crate::build::sorted::{Task, fetch_chunk};
use crate::input::InputStats;

/// A task takes about this long, unless its rows would then be too many for the cache.
const TASK_MICROS: u64 = 50_000;
const TASK_BYTES: usize = 512 << 10;
/// A cluster's tasks are this many times larger, because handing one over costs far more.
const CLUSTER_TASK_FACTOR: u64 = 32;
const CLUSTER_TASKS_PER_THREAD: usize = 3;

pub(in crate::build) struct DrawSource {
    game: GameId,
    positions: u64,
}

impl DrawSource {
    pub fn new(options: &BuildOptions) -> Result<Self> {
        let game = match GameId::from_flags(options.game, options.size)? {
            Some(game) => game,
            None if options.to.is_some() => options.game.unwrap_or(GameName::Shogi).into(),
            None => options.game.unwrap_or(GameName::Gorogoro).into(),
        };
        Ok(Self { game, positions: options.n.unwrap_or(0) })
    }

    pub fn scan(
        &self,
        context: &mut BuildContext,
        open_job: &OpenJob,
        append_chunk: &AppendChunk,
    ) -> Result<Option<Job>> {
        let preview = Preview {
            has_model_values: false,
            game: self.game,
            arrays: Vec::new(),
            stats: Some(&InputStats::default()),
            most_positions: Some(self.positions),
            count_positions: &|| Ok(self.positions),
        };
        let Some(mut job) = open_job(&preview, context)? else { return Ok(None) };
        let BuildContext { executor, reporter, .. } = context;
        let per_draw = job.pipeline.sampler()?.positions_per_draw().max(1) as u64;
        let mut per_task = positions_per_task(&job.pipeline)?;
        let mut max_running = usize::MAX;
        if let Some(cluster) = &executor.cluster {
            per_task *= CLUSTER_TASK_FACTOR;
            max_running = CLUSTER_TASKS_PER_THREAD * cluster.threads;
        }

        let mut queue = executor.pool.queue(executor.budget.chunks_per_thread);
        let first_draw = append::first_draw(job.output.earlier.as_deref());
        let mut next_draw = job.output.cursor.next_in_source.max(first_draw);
        // The number of draws of each running task.
        let mut running = VecDeque::new();
        while job.wanted() > 0 {
            // No more draws are started than will probably be needed.
            let expected = per_draw * running.iter().sum::<u64>();
            let draws = job.wanted().saturating_sub(expected).min(per_task).div_ceil(per_draw);
            let chunk = if draws > 0 && running.len() < max_running {
                let numbers = next_draw..next_draw + draws;
                next_draw = numbers.end;
                running.push_back(draws);
                if let Some(cluster) = &mut executor.cluster {
                    cluster.submit(&Task::Draw(numbers))?;
                    continue;
                }
                let pipeline = job.pipeline.clone();
                queue.push(move || scan::draw(&pipeline, numbers))
            } else if let Some(cluster) = &mut executor.cluster {
                cluster
                    .pop()
                    .map(|result| fetch_chunk(&job.pipeline, &job.output.target.work, result?))
            } else {
                queue.pop()
            };
            let Some(chunk) = chunk else { continue };
            running.pop_front();
            if let Some(chunk) = job.wanted_part(chunk)? {
                append_chunk(&mut job, chunk, reporter)?;
            }
            reporter.progress(self.positions - job.wanted(), Some(self.positions))?;
        }
        // Wait for the draws that turned out not to be needed.
        if let Some(cluster) = &mut executor.cluster {
            while cluster.pop::<serde::de::IgnoredAny>().is_some() {}
        }
        Ok(Some(job))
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
