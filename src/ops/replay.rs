//! `replay`: every position of every game to a dataset.

use super::scan::{Census, Reading};
use crate::catalog::with_game;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::format::Expectation;
use crate::game::Edition;
use crate::input::{Batch, Inputs};
use crate::pipeline::{
    Chunk, DatasetWriter, Observer, Plan, Queue, Recipe, Remote, Setting, Source, Summary,
    Supported, Tally, Workers,
};
use crate::store::{Array, Vacancy};

/// A generous guess at how far records shrink in an archive.
const COMPRESSION: u64 = 20;

/// A dataset writer whose game is known only once a good record has been seen.
trait Replaying {
    /// False once no more is wanted.
    fn push(&mut self, batch: Batch, tally: &mut Tally) -> Result<bool>;

    fn finish(self: Box<Self>, remote: Option<Remote>, tally: &mut Tally) -> Result<()>;
}

struct Replayer<G: Supported> {
    chunks: Queue<Result<Chunk<G>>>,
    batches: std::ops::RangeFrom<u64>,
    expectation: Expectation,
    writer: DatasetWriter<G>,
}

impl<G: Supported> Replaying for Replayer<G> {
    fn push(&mut self, batch: Batch, tally: &mut Tally) -> Result<bool> {
        let (plan, expectation) = (self.writer.plan.clone(), self.expectation);
        if let Some(number) = self
            .batches
            .next()
            .filter(|&number| number >= self.writer.cursor() && self.writer.wanted() > 0)
            && let Some(chunk) =
                self.chunks.push(move || Chunk::replay(&plan, &batch, number, expectation))
        {
            self.writer.take(chunk, tally)?;
        }
        Ok(self.writer.wanted() > 0)
    }

    fn finish(mut self: Box<Self>, remote: Option<Remote>, tally: &mut Tally) -> Result<()> {
        while let Some(chunk) = self.chunks.pop() {
            self.writer.take(chunk, tally)?;
        }
        self.writer.finish(remote, tally)
    }
}

struct Job<'a> {
    setting: Setting<'a>,
    recipe: Recipe,
    reading: Reading,
}

pub(super) fn replay(
    config: &Config,
    observer: &mut dyn Observer,
    mut remote: Option<Remote>,
) -> Result<Summary> {
    let mut tally = Tally::skipping(observer, config.strict).keeping_a_log().of_one_edition(config);
    let (chosen, job) = (Edition::chosen(config.game, config.size)?, Job::new(config)?);
    if config.split.is_none()
        && job.reading.inputs.manifests().any(|manifest| manifest.has_splits())
    {
        tally.summary.warnings.push(
            "all splits of the input went to train; give its --split again to keep them apart"
                .into(),
        );
    }
    // Once it has started, `None` inside means that the dataset was complete already.
    let mut started: Option<Option<Box<dyn Replaying>>> = None;
    job.reading.inputs.read(&mut |batch| {
        tally.progress(batch.bytes_read, job.setting.extent.as_ref().map(|extent| extent.bytes))?;
        if started.is_none() {
            let (census, findings) = Census::take(&batch, config.game);
            let Some(found) = census.first_edition.or(batch.stored_games().map(|(edition, _)| edition)) else {
                return tally.add(&findings).map(|()| true);
            };
            started = Some(with_game!(chosen.unwrap_or(found), G => job.start::<G>(&census, remote.as_mut(), &mut tally))?);
        }
        started.iter_mut().flatten().next().map_or(Ok(false), |replayer| replayer.push(batch, &mut tally))
    })?;
    if let Some(replayer) = started.ok_or_else(|| tally.nothing_usable())? {
        replayer.finish(remote, &mut tally)?;
    }
    Ok(tally.finish())
}

impl<'a> Job<'a> {
    fn new(config: &'a Config) -> Result<Self> {
        let recipe = Recipe::new(config, Source::Replay)?;
        let inputs = Inputs::new(&config.inputs, config.from, Some(super::output_folder(config)?))?;
        super::vacancy(config)?;
        let setting =
            Setting { config, workers: Workers::new(config.threads)?, extent: inputs.extent() };
        if config.resume && setting.extent.is_none() {
            return Err(Error::usage("--resume cannot read a pipe again; save it to a file"));
        }
        Ok(Self {
            reading: Reading { inputs, game: config.game, workers: setting.workers.clone() },
            setting,
            recipe,
        })
    }

    fn start<G: Supported>(
        &self,
        first_batch: &Census,
        remote: Option<&mut Remote>,
        tally: &mut Tally,
    ) -> Result<Option<Box<dyn Replaying>>> {
        let Setting { config, workers, extent } = &self.setting;
        let promised = extent.iter().flat_map(|extent| extent.arrays.iter().copied());
        let recipe = self
            .recipe
            .clone()
            .carrying(promised.chain(first_batch.has_soft_policy.then_some(Array::SoftOffsets)));
        let (mut plan, vacancy) = (Plan::<G>::new(&recipe)?, super::vacancy(config)?);
        plan.is_staged |= remote.is_some();
        if recipe.removals().next().is_none() && !config.resume {
            self.require_room(&plan, &vacancy, first_batch)?;
        }
        let Some(writer) = DatasetWriter::open(plan, None, vacancy, &self.setting, tally)? else {
            return Ok(None);
        };
        if let Some(remote) = remote {
            remote.brief(writer.work(), config, &recipe, G::EDITION, workers)?;
        }
        let expectation =
            if config.game.is_some() { Expectation::Named } else { Expectation::Guessed };
        Ok(Some(Box::new(Replayer { chunks: workers.queue(4), batches: 0.., expectation, writer })))
    }

    fn require_room<G: Supported>(
        &self,
        plan: &Plan<G>,
        vacancy: &Vacancy,
        first_batch: &Census,
    ) -> Result<()> {
        let (Some(extent), Some(free)) = (&self.setting.extent, vacancy.free_bytes()) else {
            return Ok(());
        };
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
        Ok(())
    }
}
