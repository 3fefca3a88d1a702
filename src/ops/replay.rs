//! `replay`: every position of every game to a dataset.

use super::scan::{Census, Reading};
use crate::catalog::with_game;
use crate::config::{Config, Extra};
use crate::error::Result;
use crate::format::Expectation;
use crate::game::{Edition, Label};
use crate::input::{Batch, Extent, Inputs, is_stdin, resolve};
use crate::pipeline::{
    Chunk, DatasetWriter, Observer, Plan, Recipe, Source, Summary, Supported, Tally, Workers,
};
use crate::store::Vacancy;

/// A generous guess at how far records shrink in an archive.
const COMPRESSION: u64 = 20;

/// A dataset writer whose game is known only once a good record has been seen.
trait Replaying {
    fn push(&mut self, batch: Batch, expectation: Expectation, tally: &mut Tally) -> Result<bool>;
    fn finish(self: Box<Self>, tally: &mut Tally) -> Result<()>;
}

impl<G: Supported> Replaying for DatasetWriter<G> {
    fn push(&mut self, batch: Batch, expectation: Expectation, tally: &mut Tally) -> Result<bool> {
        self.push(move |plan| Chunk::replay(plan, &batch, expectation), tally)
    }

    fn finish(self: Box<Self>, tally: &mut Tally) -> Result<()> {
        (*self).finish(tally)
    }
}

struct Job<'a> {
    config: &'a Config,
    recipe: Recipe,
    reading: Reading,
    extent: Option<Extent>,
}

pub(super) fn replay(config: &Config, observer: &mut dyn Observer) -> Result<Summary> {
    let mut tally = Tally::skipping(observer, config.strict).keeping_a_log().of_one_edition(config);
    let expectation = if config.game.is_some() { Expectation::Named } else { Expectation::Guessed };
    let chosen = Edition::chosen(config.game, config.size)?;
    let job = Job::new(config)?;

    let mut writer = None;
    job.reading.inputs.read(&mut |batch| {
        tally.progress(batch.bytes_read, job.extent.map(|extent| extent.bytes))?;
        if writer.is_none() {
            let (census, findings) = Census::take(&batch, config.game);
            match census.first_edition.or(batch.stored_games().map(|(edition, _)| edition)) {
                Some(found) => {
                    writer =
                        Some(with_game!(chosen.unwrap_or(found), G => job.start::<G>(&census))?)
                }
                None => tally.add(&findings)?,
            }
        }
        writer.as_mut().map_or(Ok(true), |writer| writer.push(batch, expectation, &mut tally))
    })?;
    writer.ok_or_else(|| tally.nothing_usable())?.finish(&mut tally)?;
    Ok(tally.finish())
}

impl<'a> Job<'a> {
    fn new(config: &'a Config) -> Result<Self> {
        let recipe = Recipe::new(config, Source::Replay)?;
        let inputs = Inputs::new(&config.inputs, config.from, Some(super::output_folder(config)?))?;
        let reading = Reading { inputs, game: config.game, workers: Workers::new(config.threads)? };
        let mut job = Self { config, recipe, reading, extent: None };
        job.vacancy()?;
        job.extent = job.reading.inputs.extent();
        Ok(job)
    }

    fn vacancy(&self) -> Result<Vacancy> {
        let files = self.config.inputs.iter().filter(|input| !is_stdin(input));
        let inputs: Vec<_> = files.map(|input| resolve(input)).collect();
        Vacancy::inspect(super::output_folder(self.config)?, self.config.force, &inputs)
    }

    fn start<G: Supported>(&self, first_batch: &Census) -> Result<Box<dyn Replaying>> {
        let mut recipe = self.recipe.clone();
        let has_soft_policy =
            first_batch.has_soft_policy || self.extent.is_some_and(|extent| extent.has_soft_policy);
        recipe.extra.extend(
            (has_soft_policy && recipe.generation.label == Some(Label::Record))
                .then_some(Extra::Soft),
        );
        let (plan, vacancy) = (Plan::<G>::new(&recipe)?, self.vacancy()?);
        if let (Some(extent), Some(free)) = (self.extent, vacancy.free_bytes()) {
            // Counting costs a small part of writing, and is done only when the fit is in doubt.
            let text_bytes =
                extent.bytes.saturating_add(extent.maybe_compressed.saturating_mul(COMPRESSION));
            let guess = 2.0 * text_bytes as f64 * first_batch.positions as f64
                / first_batch.record_bytes as f64;
            // A dataset starts with its games, and has no row smaller than this.
            let guess = if guess.is_nan() { extent.bytes as f64 / 32.0 } else { guess };
            let limit = self.recipe.n.unwrap_or(u64::MAX);
            if plan.layout.bytes(plan.rows(limit.min(guess as u64))) > free {
                let positions = self.reading.count_positions(limit)?;
                plan.layout.require_room("all", plan.rows(positions), Some(free))?;
            }
        }
        Ok(Box::new(DatasetWriter::create(plan, vacancy, &self.reading.workers, self.config)?))
    }
}
