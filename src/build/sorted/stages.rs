//! The stages after the source has been read. Each plans its tasks, and skips those that an earlier
//! attempt finished.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use kifuset_core::{Error, Result};
use serde::Serialize;

use super::cluster::absolute;
use super::position_filter::PositionFilter;
use super::row::FinalOrder;
use super::task::{ExcludeTask, FINISHED, RunList, SCANNED, Task, TaskResult};
use super::task_context::TaskContext;
use super::write::plan_tasks;
use crate::build::context::BuildContext;
use crate::build::output::{Output, STAGE_PREFIX};
use crate::build::pipeline::{Pipeline, Plan};
use crate::dataset::{Dataset, FinishedShard, WorkDir};
use crate::exec::sort::{
    RANGES, RUN_PREFIX, Run, entries_before_each_range, run_bytes, share_out_ranges,
};

const EXCLUDED_ROWS_PER_TASK: u64 = 4 << 20;
/// The speed of a dedup task, apart from its labels.
const ROWS_PER_MICRO: u64 = 8;
/// A dedup task takes about this long, until there are [`MANY_TASKS`] of them.
const SHORT_TASK_MICROS: u64 = 25_000;
const MANY_TASKS: u64 = 128;
/// Then the tasks grow to about this length, until each range of keys has its own task.
const LONG_TASK_MICROS: u64 = 30_000_000;

pub(in crate::build) struct Stages<'a, 'c> {
    pipeline: Arc<Pipeline>,
    work: WorkDir,
    /// Whether the runs have no files. Nothing is then saved for `--resume`, except the shards.
    is_in_memory: bool,
    output: &'a mut Output,
    context: &'a mut BuildContext<'c>,
}

impl<'a, 'c> Stages<'a, 'c> {
    pub fn new(
        pipeline: &Arc<Pipeline>,
        output: &'a mut Output,
        context: &'a mut BuildContext<'c>,
    ) -> Self {
        Self {
            pipeline: pipeline.clone(),
            work: output.target.work.clone(),
            is_in_memory: output.runs.iter().any(Run::is_in_memory),
            output,
            context,
        }
    }

    /// The runs of the finished rows, under their final places. A job that sorts twice first drops
    /// excluded positions, leaks and duplicates, and finishes the other rows.
    pub fn finished_rows(&mut self) -> Result<RunList> {
        if self.pipeline.plan == Plan::SortOnce {
            return Ok(RunList { runs: self.spilled_runs()?, ..RunList::default() });
        }
        let finished = match self.work.load::<RunList>(FINISHED)? {
            Some(finished) => {
                self.verify(&finished.runs)?;
                finished
            }
            None => self.run_dedup_tasks()?,
        };
        self.remove_runs_except(finished.runs.iter());
        self.context.reporter.summary.add(&finished.summary);
        for failure in &finished.engine_failures {
            self.output.list_engine_failure(failure)?;
        }
        Ok(finished)
    }

    /// Writes the shards that are missing, and returns all shards.
    pub fn write_shards(&mut self, finished: RunList) -> Result<Vec<FinishedShard>> {
        let pipeline = &*self.pipeline;
        let rows_before = entries_before_each_range(&self.work, &finished.runs)?;
        let ranges_per_split = FinalOrder::new(&pipeline.options, 0).ranges_per_split();
        let mut shards = std::mem::take(&mut self.output.earlier_shards);
        let tasks = plan_tasks(&rows_before, ranges_per_split, pipeline.shard_rows, &shards);
        let rows = tasks.iter().map(|task| task.rows).sum();
        self.output.require_room(pipeline, "all", rows)?;
        let total = tasks.len() as u64;
        let mut done = 0;
        let runner = self.runner(Some(Arc::new(finished)));
        let BuildContext { executor, reporter, .. } = &mut *self.context;
        executor.run(&runner, tasks.into_iter().map(Task::Write).collect(), &mut |result| {
            shards.extend(result.shards.into_iter().map(|shard| (shard.id, shard)));
            done += 1;
            reporter.stage_progress("writing", done, total)
        })?;
        let shards: Vec<_> = shards.into_values().collect();
        // Several machines have written into one file, and not every network file system gets that right.
        let shares_files = executor.cluster.is_some() && pipeline.options.to.is_some();
        if shares_files && !shards.iter().all(|part| part.is_intact(&self.output.target)) {
            let why = "the file system has lost a part of the output; --resume writes it again";
            return Err(Error::data(why));
        }
        Ok(shards)
    }

    /// The context of one stage's tasks. Their buffers are freed with it.
    fn runner(&self, input: Option<Arc<RunList>>) -> Arc<TaskContext> {
        let target = self.output.target.clone();
        let memory = self.context.executor.budget.task_memory;
        Arc::new(TaskContext::new(self.pipeline.clone(), target, memory, input))
    }

    fn save(&self, file: &str, value: &impl Serialize) -> Result<()> {
        if self.is_in_memory { Ok(()) } else { self.work.save(file, value) }
    }

    fn run_dedup_tasks(&mut self) -> Result<RunList> {
        let scanned = Arc::new(self.scanned_runs()?);
        let tasks = share_out_ranges(scanned.dedup_tasks).map(Task::Dedup).collect();
        let runner = self.runner(Some(scanned.clone()));
        let mut finished = RunList::default();
        for result in self.run_stage("refining", &runner, tasks, &scanned.runs)? {
            finished.summary.add(&result.summary);
            finished.engine_failures.extend(result.engine_failures);
            finished.runs.extend(result.runs);
        }
        self.save(FINISHED, &finished)?;
        Ok(finished)
    }

    fn spilled_runs(&mut self) -> Result<Vec<Run>> {
        let runs = std::mem::take(&mut self.output.runs);
        if self.output.is_resumed && !self.is_in_memory {
            self.verify(&runs)?;
        }
        Ok(runs)
    }

    /// The runs of the job's own positions, together with those of the excluded datasets.
    fn scanned_runs(&mut self) -> Result<RunList> {
        if let Some(scanned) = self.work.load::<RunList>(SCANNED)? {
            self.verify(&scanned.runs)?;
            return Ok(scanned);
        }
        let mut runs = self.spilled_runs()?;
        let spilled_bytes = runs.iter().map(|run| run.bytes).sum();
        let runner = self.runner(None);
        let (tasks, other_rows) = self.exclude_tasks()?;
        let positions = self.output.cursor.spilled;
        // Making the filter costs about as much as spilling the same number of other rows.
        if other_rows > positions {
            let memory = self.context.executor.budget.task_memory;
            PositionFilter::save(self.pipeline.game, &self.work, &runs, positions, memory)?;
        }
        for result in self.run_stage("comparing", &runner, tasks, &runs)? {
            runs.extend(result.runs);
        }
        let dedup_tasks = self.count_dedup_tasks(spilled_bytes, runs.len())?;
        let scanned = RunList { runs, positions, dedup_tasks, ..RunList::default() };
        self.save(SCANNED, &scanned)?;
        Ok(scanned)
    }

    /// The tasks, and how many rows they read.
    fn exclude_tasks(&self) -> Result<(Vec<Task>, u64)> {
        let options = &self.pipeline.options;
        let mut tasks = Vec::new();
        let mut rows = 0;
        for path in &options.exclude {
            let dataset = Dataset::open(path)?;
            rows += dataset.rows();
            tasks.extend(exclude_tasks_of(&dataset, path, false)?);
        }
        if let Some(dataset) = &self.output.earlier
            && (options.split.is_some() || options.dedup.is_some())
            && self.output.cursor.spilled > 0
        {
            tasks.extend(exclude_tasks_of(dataset, dataset.folder(), true)?);
            rows += dataset.rows();
        }
        Ok((tasks, rows))
    }

    /// `input_runs` is how many runs each of the tasks reads.
    fn count_dedup_tasks(&self, spilled_bytes: u64, input_runs: usize) -> Result<usize> {
        let pipeline = &self.pipeline;
        let executor = &self.context.executor;
        let positions = self.output.cursor.spilled;
        let labelling = positions.saturating_mul(pipeline.labelling_cost()?);
        let micros = (pipeline.rows_of(positions) / ROWS_PER_MICRO).saturating_add(labelling);
        let by_time = (micros / SHORT_TASK_MICROS).min(MANY_TASKS).max(micros / LONG_TASK_MICROS);
        // A task whose rows fit in its memory, with a quarter to spare, writes only one run.
        let finished_bytes = spilled_bytes * pipeline.symmetries.len() as u64;
        let task_bytes = run_bytes(executor.budget.task_memory, input_runs) as u64;
        let by_memory = (finished_bytes * 5 / 4).div_ceil(task_bytes);
        let threads = executor.pool.threads();
        // Each run in memory may waste a part of a huge page.
        let tasks = if self.is_in_memory { by_memory } else { by_time.max(by_memory) };
        Ok((tasks.clamp(1, RANGES as u64) as usize).next_multiple_of(threads).min(RANGES))
    }

    /// The results of all `tasks`, from this attempt or an earlier one. `needed` are the runs of
    /// earlier stages that must stay.
    fn run_stage(
        &mut self,
        stage: &'static str,
        runner: &Arc<TaskContext>,
        tasks: Vec<Task>,
        needed: &[Run],
    ) -> Result<Vec<TaskResult>> {
        let total = tasks.len() as u64;
        let mut results = Vec::new();
        let mut open_tasks = Vec::new();
        let mut open_files = Vec::new();
        for (index, task) in tasks.into_iter().enumerate() {
            let file = format!("{STAGE_PREFIX}{stage}-{index}.json");
            match self.work.load(&file)?.filter(|result| self.is_usable(result)) {
                Some(result) => results.push(result),
                None => {
                    open_tasks.push(task);
                    open_files.push(file);
                }
            }
        }
        self.remove_runs_except(results.iter().flat_map(|result| &result.runs).chain(needed));

        let mut open_files = open_files.into_iter();
        let BuildContext { executor, reporter, .. } = &mut *self.context;
        executor.run(runner, open_tasks, &mut |result| {
            if !self.is_in_memory {
                self.work.save(&open_files.next().unwrap_or_default(), &result)?;
            }
            results.push(result);
            reporter.stage_progress(stage, results.len() as u64, total)
        })?;
        Ok(results)
    }

    /// A task on which the engine failed is run again, because the engine may work by now.
    fn is_usable(&self, earlier: &TaskResult) -> bool {
        earlier.engine_failures.is_empty() && self.verify(&earlier.runs).is_ok()
    }

    fn verify(&self, runs: &[Run]) -> Result<()> {
        runs.iter().try_for_each(|run| run.verify(&self.work))
    }

    fn remove_runs_except<'r>(&self, kept: impl Iterator<Item = &'r Run>) {
        let kept: HashSet<&str> = kept.map(|run| &*run.name).collect();
        self.work.remove_where(|name| name.starts_with(RUN_PREFIX) && !kept.contains(name));
    }
}

fn exclude_tasks_of(dataset: &Dataset, path: &Path, is_appended_to: bool) -> Result<Vec<Task>> {
    let path = absolute(path)?;
    let count = dataset.shards().len();
    let longest = dataset.shards().iter().map(|shard| shard.rows).max().unwrap_or(0).max(1);
    let per_task = EXCLUDED_ROWS_PER_TASK.div_ceil(longest) as usize;
    let task = |first| {
        let shards = first..count.min(first + per_task);
        Task::Exclude(ExcludeTask { dataset: path.clone(), shards, is_appended_to })
    };
    Ok((0..count).step_by(per_task).map(task).collect())
}
