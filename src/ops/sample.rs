//! `sample`: random legal positions to a dataset.

use std::sync::Arc;

use crate::catalog::with_game;
use crate::config::Config;

use crate::error::Result;
use crate::game::{Edition, GameName, Sampler};
use crate::pipeline::{
    Chunk, DatasetWriter, Observer, Plan, Recipe, Source, Summary, Supported, Tally, Workers,
};
use crate::store::Vacancy;

/// Enough for a task to outweigh its hand-over, without a search.
const POSITIONS_PER_TASK: u64 = 4096;
const MICROS_PER_TASK: u64 = 50_000;

pub(super) fn sample(config: &Config, observer: &mut dyn Observer) -> Result<Summary> {
    let recipe = Recipe::new(config, Source::Sample)?;
    let edition = match (Edition::chosen(config.game, config.size)?, config.game) {
        (Some(edition), _) => edition,
        (None, game) => Edition::new(game.unwrap_or(GameName::Gorogoro), config.size)?,
    };
    with_game!(edition, G => sample_game::<G>(config, &recipe, observer))
}

fn sample_game<G: Supported>(
    config: &Config,
    recipe: &Recipe,
    observer: &mut dyn Observer,
) -> Result<Summary> {
    let mut tally = Tally::new(observer, |_| true);
    let (plan, workers) = (Plan::<G>::new(recipe)?, Workers::new(config.threads)?);
    let sampler: Arc<dyn Sampler<G>> = G::sampler(&plan.recipe.generation)?.into();
    let cost = sampler.cost() + plan.labeller.as_ref().map_or(0, |labeller| labeller.cost());
    let positions = recipe.n.unwrap_or(0);
    let rows = plan.rows(positions);

    let vacancy = Vacancy::inspect(super::output_folder(config)?, config.force, &[])?;
    plan.layout.require_room("all", rows, vacancy.free_bytes())?;
    let mut writer = DatasetWriter::create(plan, vacancy, &workers, config)?;

    writer.engine = writer.engine.or(sampler.engine());
    let per_draw = sampler.positions_per_draw() as u64;
    let per_task = (MICROS_PER_TASK / cost.max(1))
        .min(positions)
        .clamp(1, POSITIONS_PER_TASK)
        .div_ceil(per_draw);
    for first in (0..).step_by(per_task as usize) {
        let (sampler, range) = (sampler.clone(), first..first + per_task);
        if !writer.push(move |plan| Chunk::sample(plan, &*sampler, range), &mut tally)? {
            break;
        }
        tally.progress(tally.summary.rows, Some(rows))?;
    }
    writer.finish(&mut tally)?;
    Ok(tally.finish())
}
