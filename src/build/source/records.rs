//! The source of `replay`: batches of records, or of the rows of datasets.

use std::sync::Arc;

use kifuset_core::{ArrayName, Augment, Error, ErrorKind, GameChoice, GameId, GameName, Result};

use super::steps::{AppendChunk, OpenJob};
use crate::build::chunk::Chunk;
use crate::build::context::BuildContext;
use crate::build::filter::NamedSides;
use crate::build::job::{Job, Preview};
use crate::build::options::BuildOptions;
use crate::build::scan::replay_batch;
use crate::build::stored_games::{DatasetGames, named_sides_of};
use crate::config::Keep;
use crate::dataset::Dataset;
use crate::exec::{BatchStats, OrderedQueue, RecordScan, Reporter};
use crate::input::{Batch, Feed, InputStats, Inputs, Ledger, StoredPart, StoredRows};
use crate::select::PoorerCopies;

/// A generous guess at how many times smaller records are in an archive.
const COMPRESSION: u64 = 20;
/// No row of a dataset is smaller than this.
const MIN_STORED_ROW_BYTES: u64 = 32;

pub(in crate::build) struct RecordSource {
    records: RecordScan,
    /// `None` if an input is a pipe.
    stats: Option<InputStats>,
    /// The game, if `--game` and `--size` leave nothing open.
    game: Option<GameId>,
    /// The value of `-n`.
    limit: u64,
}

/// How far the scan has come.
enum ScanState {
    /// No good record has been seen, so the game is unknown.
    LookingForGame,
    Replaying(Box<Replay>),
    /// `--resume` found the dataset complete.
    NothingToDo,
}

/// A job with the tasks that are making its chunks.
struct Replay {
    queue: OrderedQueue<Result<Chunk>>,
    /// Batches are numbered from the one with the first good record.
    next_batch: u64,
    /// The games that the job uses of the dataset that is being read. The inner `None` stands for all.
    used_games: Option<Option<Arc<[bool]>>>,
    /// With `--moves-of`: the dataset that is being read, and the named sides of each of its games.
    named_sides: Option<(Arc<Dataset>, Arc<[NamedSides]>)>,
    job: Job,
}

impl RecordSource {
    pub fn open(options: &BuildOptions, context: &mut BuildContext) -> Result<Self> {
        let game = GameId::from_flags(options.game, options.size)?;
        let mut inputs = Inputs::new(&context.config.inputs, options.from, &context.outputs()?)?;
        if options.to.is_some() {
            inputs.require_results_of_games()?;
        }
        let filters = &options.filters.games;
        if let Some((flag, dataset)) =
            filters.flag_that_needs_records().zip(inputs.datasets().next())
        {
            let name = dataset.name();
            return Err(Error::usage(format!(
                "{flag} needs the records of the games, but {name} is a dataset"
            )));
        }
        inputs.feed = context.feed.clone();
        inputs.copies = copies_in_chunk(options);
        // The job checks this again. It is done here too, so that the user need not wait for the walk.
        context.check_output()?;
        let stats = inputs.stats()?;
        if context.config.resume && stats.is_none() {
            return Err(Error::usage("--resume cannot read a pipe again; save it to a file"));
        }
        let records =
            RecordScan { inputs, game: options.game, pool: context.executor.pool.clone() };
        if filters.keep == Some(Keep::Richest) {
            let memory = context.executor.budget.task_memory;
            let for_training = true;
            let poorer =
                PoorerCopies::find(&records, filters, for_training, memory, &mut context.reporter)?;
            context.poorer_copies = Some(poorer);
        }
        Ok(Self { records, stats, game, limit: options.n.unwrap_or(u64::MAX) })
    }

    pub fn scan(
        &self,
        context: &mut BuildContext,
        open_job: &OpenJob,
        append_chunk: &AppendChunk,
    ) -> Result<Option<Job>> {
        let inputs = &self.records.inputs;
        if context.config.split.is_none() && inputs.datasets().any(Dataset::mixes_splits) {
            let warning =
                "all splits of the input went to train; give its --split again to keep them apart";
            context.reporter.summary.warnings.push(warning.into());
        }
        let mut ledger =
            Ledger::new(context.config.append, context.config.from, context.earlier.as_deref())?;
        let mut state = ScanState::LookingForGame;
        let read = self.read_all(&mut state, &mut ledger, context, open_job, append_chunk);
        if inputs.feed.as_ref().is_some_and(Feed::has_dataset_rows) {
            let warning = "rows of a dataset lose their game, split, count and mate when given \
                           as records; give the dataset's path to keep these";
            context.reporter.warn(warning);
        }
        context.reporter.summary.added_before = ledger.passed_over;
        match state {
            // Each file was passed over, so the append has nothing to do.
            ScanState::LookingForGame
                if ledger.passed_over > 0
                    && ledger.new_lines.is_empty()
                    && context.reporter.summary.rejected.is_empty() =>
            {
                read.map(|()| None)
            }
            ScanState::LookingForGame => read.and(Err(context.reporter.nothing_usable())),
            ScanState::NothingToDo => read.map(|()| None),
            ScanState::Replaying(mut replay) => {
                // Bad records stay bad, so `--resume` could not finish the job.
                if read.as_ref().is_err_and(|error| error.kind() == ErrorKind::Data) {
                    replay.job.output.give_up();
                }
                self.keep_ledger(ledger, &mut replay.job, context);
                read.map(|()| Some(replay.job))
            }
        }
    }

    /// Gives the job its lines of `inputs.jsonl`, if a later append may need them.
    fn keep_ledger(&self, ledger: Ledger, job: &mut Job, context: &mut BuildContext) {
        let cursor = job.output.cursor;
        let has_single_positions = cursor.has_positions_without_game;
        if let Some(file) = ledger
            .grown_file
            .filter(|_| has_single_positions && job.pipeline.options.dedup.is_none())
        {
            context.reporter.warn(format!(
                "{file} has grown since it was added; its positions that are from no game were all added again"
            ));
        }
        // With `-n`, the job may have taken only a part of a file.
        let took_all = cursor.positions < self.limit;
        if took_all
            && job.pipeline.options.to.is_none()
            && (context.config.append || has_single_positions)
        {
            job.output.input_lines = ledger.new_lines;
        }
    }

    /// Fails if an input has changed since the job started.
    pub fn require_unchanged(&self) -> Result<()> {
        let Some(before) = &self.stats else { return Ok(()) };
        self.records.inputs.stats()?.unwrap_or_default().require_same_files(before)
    }

    fn read_all(
        &self,
        state: &mut ScanState,
        ledger: &mut Ledger,
        context: &mut BuildContext,
        open_job: &OpenJob,
        append_chunk: &AppendChunk,
    ) -> Result<()> {
        let choice =
            if self.records.game.is_some() { GameChoice::Named } else { GameChoice::Guessed };
        let total_bytes = self.stats.as_ref().map(|stats| stats.bytes);
        let lists_files = context.config.to.is_none();
        let ledger = lists_files.then_some(ledger);
        self.records.inputs.read_new(ledger, &mut |batch| {
            context.reporter.progress(batch.bytes_read, total_bytes)?;
            if let ScanState::LookingForGame = state {
                *state = self.look_for_game(&batch, context, open_job)?;
            }
            match state {
                ScanState::LookingForGame => Ok(true),
                ScanState::NothingToDo => Ok(false),
                ScanState::Replaying(replay) => {
                    replay.find_used_games(&batch, append_chunk, &mut context.reporter)?;
                    replay.find_named_sides(&batch)?;
                    if let Some(chunk) = replay.start_task(batch, choice) {
                        replay.append(chunk, append_chunk, &mut context.reporter)?;
                    }
                    // A resumed job that has all its rows still goes through the files, for the ledger.
                    Ok(replay.job.output.cursor.positions < self.limit
                        && (replay.job.wanted() > 0 || lists_files))
                }
            }
        })?;
        if let ScanState::Replaying(replay) = state {
            replay.append_all(append_chunk, &mut context.reporter)?;
        }
        Ok(())
    }

    /// Opens the job if the batch tells its game. Otherwise the batch holds only rejects.
    fn look_for_game(
        &self,
        batch: &Batch,
        context: &mut BuildContext,
        open_job: &OpenJob,
    ) -> Result<ScanState> {
        let first = BatchStats::of(batch, self.records.game);
        let found = match (batch.stored(), first.first_game) {
            // An append knows its game. It also lists the rejects of files that have no good record.
            _ if context.earlier.is_some() => self.game.unwrap_or(GameName::Shogi.into()),
            (Some(StoredPart::Games(games)), _) => games.dataset.game().spec().id,
            (_, Some(game)) => game,
            // Every move may be stale. Only shogi has files with such moves.
            _ if context.config.ignore_moves => GameName::Shogi.into(),
            _ => {
                context.reporter.add_log(&first.log)?;
                return Ok(ScanState::LookingForGame);
            }
        };
        let mut arrays: Vec<_> = self.stats.iter().flat_map(|stats| stats.arrays.clone()).collect();
        arrays.extend(
            context.earlier.iter().flat_map(|dataset| dataset.manifest.arrays.keys().cloned()),
        );
        if first.has_soft_policy {
            arrays.push(ArrayName::SOFT_OFFSETS);
        }
        let preview = Preview {
            has_model_values: self
                .records
                .inputs
                .datasets()
                .any(|dataset| dataset.manifest.has_model_values),
            game: self.game.unwrap_or(found),
            arrays,
            stats: self.stats.as_ref(),
            most_positions: self
                .stats
                .as_ref()
                .map(|stats| guess_positions(stats, &first).min(self.limit)),
            count_positions: &|| self.records.count_positions(self.limit),
        };
        let Some(job) = open_job(&preview, context)? else { return Ok(ScanState::NothingToDo) };
        let queue = context.executor.pool.queue(context.executor.budget.chunks_per_thread);
        Ok(ScanState::Replaying(Box::new(Replay {
            queue,
            next_batch: 0,
            used_games: None,
            named_sides: None,
            job,
        })))
    }
}

impl Replay {
    /// Starts a batch's task, unless an earlier attempt has used the batch. If the queue is full,
    /// returns the oldest chunk.
    fn start_task(&mut self, batch: Batch, choice: GameChoice) -> Option<Result<Chunk>> {
        let number = self.next_batch;
        self.next_batch += 1;
        if number < self.job.output.cursor.next_in_source || self.job.wanted() == 0 {
            // A file that fails now is cut short, and the later batches would get wrong numbers.
            return batch.fatal_error().map(Err);
        }
        let pipeline = self.job.pipeline.clone();
        let games = DatasetGames {
            used: self.used_games.clone().flatten(),
            named_sides: self.named_sides.as_ref().map(|(_, sides)| sides.clone()),
        };
        self.queue.push(move || replay_batch(&pipeline, &batch, number, choice, &games))
    }

    /// A dataset's rows do not name their players, so `--moves-of` reads those from its games.
    fn find_named_sides(&mut self, batch: &Batch) -> Result<()> {
        let filters = &self.job.pipeline.options.filters;
        if let Some(StoredPart::Rows(StoredRows { dataset, .. })) = batch.stored()
            && filters.movers().is_some()
            && !self.named_sides.as_ref().is_some_and(|(known, _)| Arc::ptr_eq(known, dataset))
        {
            self.named_sides = Some((dataset.clone(), named_sides_of(dataset, filters)?));
        }
        Ok(())
    }

    /// A dataset's games come before its rows. So a job that takes only some rows must look ahead
    /// to know which games it uses.
    fn find_used_games(
        &mut self,
        batch: &Batch,
        append_chunk: &AppendChunk,
        reporter: &mut Reporter,
    ) -> Result<()> {
        let is_new = self.next_batch >= self.job.output.cursor.next_in_source;
        if let Some(StoredPart::Games(games)) = batch.stored()
            && is_new
            && (games.first == 0 || self.used_games.is_none())
        {
            let mut limit = None;
            if self.job.pipeline.options.n.is_some() {
                self.append_all(append_chunk, reporter)?;
                limit = Some(self.job.wanted());
            }
            self.used_games = Some(games.dataset.used_games(limit)?.map(Arc::from));
        }
        Ok(())
    }

    fn append_all(&mut self, append_chunk: &AppendChunk, reporter: &mut Reporter) -> Result<()> {
        while let Some(chunk) = self.queue.pop() {
            self.append(chunk, append_chunk, reporter)?;
        }
        Ok(())
    }

    fn append(
        &mut self,
        chunk: Result<Chunk>,
        append_chunk: &AppendChunk,
        reporter: &mut Reporter,
    ) -> Result<()> {
        match self.job.wanted_part(chunk)? {
            Some(chunk) => append_chunk(&mut self.job, chunk, reporter),
            None => Ok(()),
        }
    }
}

/// About how many rows a chunk has for each position. The game is not known yet, so this is for
/// shogi, unless the encoding tells. Go has twice as many.
fn copies_in_chunk(options: &BuildOptions) -> usize {
    let augments_later = options.compares_positions();
    let copies = match options.arrays.augment {
        _ if augments_later => 1,
        Some(Augment::None) => 1,
        Some(Augment::All) => 4,
        _ => 2,
    };
    if copies > 1 && options.arrays.encoding.shows_history() { 2 * copies } else { copies }
}

/// Twice the positions that the inputs would have if they were all like their first batch.
fn guess_positions(stats: &InputStats, first: &BatchStats) -> u64 {
    // The first batch of a dataset has only games.
    if first.record_bytes == 0 {
        return stats.bytes / MIN_STORED_ROW_BYTES;
    }
    let text_bytes = stats.bytes.saturating_add(stats.maybe_compressed.saturating_mul(COMPRESSION));
    (2.0 * text_bytes as f64 * first.positions as f64 / first.record_bytes as f64) as u64
}
