//! `sample`: random legal positions to a dataset.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::catalog::with_game;
use crate::config::Config;
use crate::error::Result;
use crate::game::{Edition, GameName, Sampler};
use crate::input::Extent;
use crate::pipeline::{
    Chunk, DatasetWriter, Observer, Plan, Recipe, Remote, Setting, Source, Summary, Supported,
    Tally, Task, Workers, fetch_chunk,
};

/// A task is about this long, unless its rows would then be too many for the cache.
const TASK_MICROS: u64 = 50_000;
const TASK_BYTES: usize = 256 << 10;
/// Handing a task to another machine costs far more than handing it to a thread.
const REMOTE_FACTOR: u64 = 32;

pub(super) fn sample(
    config: &Config,
    observer: &mut dyn Observer,
    remote: Option<Remote>,
) -> Result<Summary> {
    let recipe = Recipe::new(config, Source::Sample)?;
    let edition = match Edition::chosen(config.game, config.size)? {
        Some(edition) => edition,
        None => Edition::new(config.game.unwrap_or(GameName::Gorogoro), config.size)?,
    };
    let mut tally = Tally::new(observer, |_| true);
    let setting =
        Setting { config, workers: Workers::new(config.threads)?, extent: Some(Extent::default()) };
    with_game!(edition, G => sample_game::<G>(&setting, &recipe, remote, &mut tally))?;
    Ok(tally.finish())
}

fn sample_game<G: Supported>(
    setting: &Setting,
    recipe: &Recipe,
    mut remote: Option<Remote>,
    tally: &mut Tally,
) -> Result<()> {
    let (config, mut plan) = (setting.config, Plan::<G>::new(recipe)?);
    plan.is_staged |= remote.is_some();
    let sampler: Arc<dyn Sampler<G>> = G::sampler(&plan.recipe.generation)?.into();
    let (positions, vacancy) = (recipe.n.unwrap_or(0), super::vacancy(config)?);
    if recipe.removals().next().is_none() && !config.resume {
        plan.layout.require_room("all", plan.rows(positions), vacancy.free_bytes())?;
    }
    let labelling =
        plan.labeller.as_ref().filter(|_| !plan.is_staged).map_or(0, |labeller| labeller.cost());
    let per_task = (TASK_MICROS / sampler.cost().saturating_add(labelling).max(1))
        .clamp(1, (TASK_BYTES / size_of::<crate::game::Sample<G>>()) as u64);
    let Some(mut writer) = DatasetWriter::open(plan, Some(&*sampler), vacancy, setting, tally)?
    else {
        return Ok(());
    };
    if let Some(remote) = &mut remote {
        remote.brief(writer.work(), config, recipe, G::EDITION, &setting.workers)?;
    }

    let (per_task, window) = remote
        .as_ref()
        .map_or((per_task, usize::MAX), |remote| (per_task * REMOTE_FACTOR, 3 * remote.threads));
    let (per_draw, mut queue) =
        (sampler.positions_per_draw().max(1) as u64, setting.workers.queue(4));
    // The draws of each task in flight. No more are started than will probably be needed.
    let (mut next, mut in_flight) = (writer.cursor(), VecDeque::new());
    while writer.wanted() > 0 {
        let missing = writer.wanted().saturating_sub(per_draw * in_flight.iter().sum::<u64>());
        let draws = next..next + missing.min(per_task).div_ceil(per_draw);
        let is_sent = !draws.is_empty() && in_flight.len() < window;
        if is_sent {
            in_flight.push_back(draws.end - next);
            next = draws.end;
        }
        let chunk = match &mut remote {
            Some(remote) if is_sent => remote.submit(&Task::Draw(draws)).map(|()| None)?,
            Some(remote) => {
                remote.pop().map(|receipt| fetch_chunk(&writer.plan, writer.work(), receipt?))
            }
            None if is_sent => {
                let (plan, sampler) = (writer.plan.clone(), sampler.clone());
                queue.push(move || Chunk::sample(&plan, &*sampler, draws))
            }
            None => queue.pop(),
        };
        if let Some(chunk) = chunk {
            in_flight.pop_front();
            writer.take(chunk, tally)?;
            tally.progress(positions - writer.wanted(), Some(positions))?;
        }
    }
    // Draws that turned out not to be needed.
    drop(queue);
    remote.iter_mut().for_each(|remote| while remote.pop().is_some() {});
    writer.finish(remote, tally)
}
