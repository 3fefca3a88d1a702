//! `sample`: random legal positions to a dataset.

use std::sync::Arc;

use crate::catalog::with_game;
use crate::config::Config;
use crate::encode::Encoding;
use crate::error::Result;
use crate::game::{GameName, Method, Sampler};
use crate::pipeline::{
    Chunk, DatasetWriter, Observer, Plan, Recipe, Source, Summary, Supported, Tally, Workers,
};
use crate::store::Vacancy;

/// Enough for a task to outweigh its hand-over, without a search.
const POSITIONS_PER_TASK: u64 = 4096;
/// A task with a search takes about this many nodes.
const NODES_PER_TASK: u64 = 500_000;

pub(super) fn sample(config: &Config, observer: &mut dyn Observer) -> Result<Summary> {
    let recipe = Recipe::new(config, Source::Sample)?;
    with_game!(config.game.unwrap_or(GameName::Gorogoro), G => sample_game::<G>(config, &recipe, observer))
}

fn sample_game<G: Supported>(
    config: &Config,
    recipe: &Recipe,
    observer: &mut dyn Observer,
) -> Result<Summary> {
    let mut tally = Tally::new(observer, |_| true);
    let (plan, workers) = (Plan::<G>::new(recipe)?, Workers::new(config.threads)?);
    let method = recipe.method.unwrap_or(Method::Playout);
    let sampler: Arc<dyn Sampler<G>> =
        G::sampler(method, recipe.encoding == Encoding::Minimal)?.into();
    let positions = recipe.n.unwrap_or(0);
    let rows = plan.rows(positions);

    let vacancy = Vacancy::inspect(super::output_folder(config)?, config.force, &[])?;
    plan.layout.require_room("all", rows, vacancy.free_bytes())?;
    let mut writer = DatasetWriter::create(plan, vacancy, &workers, config)?;

    let per_draw = sampler.positions_per_draw() as u64;
    let per_task = (NODES_PER_TASK / recipe.nodes.unwrap_or(1))
        .clamp(1, POSITIONS_PER_TASK)
        .div_ceil(per_draw);
    let draws = positions.div_ceil(per_draw);
    for first in (0..draws).step_by(per_task as usize) {
        let (sampler, range) = (sampler.clone(), first..draws.min(first + per_task));
        writer.push(move |plan| Chunk::sample(plan, &*sampler, range), &mut tally)?;
        tally.progress(tally.summary.rows, Some(rows))?;
    }
    writer.finish(&mut tally)?;
    Ok(tally.finish())
}
