//! [`BuildContext`]: where a job runs, and who watches it.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use kifuset_core::{Error, Result};

use super::append::{earlier_dataset, inherited_config};
use super::options::JobKind;
use crate::config::Config;
use crate::dataset::{Dataset, OutputCheck, TeacherFiles};
use crate::exec::{Cluster, Executor, Observer, Reporter, StopAt, ThreadPool};
use crate::input::{Feed, Inputs};
use crate::model::ModelSource;
use crate::select::PoorerCopies;

pub(crate) struct BuildContext<'a> {
    pub config: Rc<Config>,
    /// The dataset that the job appends to.
    pub(super) earlier: Option<Arc<Dataset>>,
    pub executor: Executor<'a>,
    pub reporter: Reporter<'a>,
    /// What `replay` reads in place of standard input.
    pub feed: Option<Feed>,
    /// With `--keep richest`, the source sets this, and the job's output takes it.
    pub(super) poorer_copies: Option<PoorerCopies>,
    /// `None` outside Python.
    pub models: Option<&'a dyn ModelSource>,
}

impl<'a> BuildContext<'a> {
    /// The job runs on `cluster` if there is one, and if it connects to a scheduler.
    pub fn new(
        config: &Config,
        observer: &'a mut dyn Observer,
        cluster: Option<&'a mut (dyn Cluster + '_)>,
    ) -> Result<Self> {
        let mut reporter = Reporter::new(observer, StopAt::when_skipping(config.strict)).with_log();
        // Records of another game or size are only skipped if the user has said which to take.
        reporter.requires_one_game = config.game.is_none() && config.size.is_none();
        reporter.requires_one_size = config.size.is_none();
        let cluster = cluster.map(|cluster| cluster as &mut dyn Cluster);
        let executor = Executor::new(config, cluster)?;
        let threads = executor.pool.threads();
        if threads < ThreadPool::wanted(config.threads).get() {
            // This is not in the summary, because the manifest must not depend on the threads.
            reporter.tell(&format!("--memory has room for only {threads} threads"), false);
        }
        Ok(Self {
            config: Rc::new(config.clone()),
            earlier: None,
            executor,
            reporter,
            feed: None,
            poorer_copies: None,
            models: None,
        })
    }

    /// With `--append`, opens the dataset and takes its options.
    pub(super) fn join_dataset(&mut self, kind: JobKind) -> Result<()> {
        self.earlier = earlier_dataset(&self.config)?;
        if let Some(dataset) = &self.earlier {
            self.config = Rc::new(inherited_config(dataset, kind, &self.config)?);
            self.reporter.requires_one_game = false;
            self.reporter.requires_one_size = false;
        }
        Ok(())
    }

    fn output_folder(&self) -> Result<&Path> {
        let given = self.config.output.as_deref().filter(|path| !path.as_os_str().is_empty());
        given.ok_or_else(|| {
            Error::usage("the job needs an output folder: -o DIR, or output in a config")
        })
    }

    /// What the job writes: a dataset's folder, or the files of `--to`.
    pub(super) fn outputs(&self) -> Result<Vec<PathBuf>> {
        let folder = self.output_folder()?;
        Ok(TeacherFiles::of(&self.config).map_or(vec![folder.into()], |files| files.paths()))
    }

    /// Refuses an output that the job must not write to.
    pub(super) fn check_output(&self) -> Result<OutputCheck> {
        if let Some(dataset) = &self.earlier {
            return OutputCheck::of_append(dataset.folder(), &self.config.inputs);
        }
        let inputs = self.all_inputs()?;
        let find_inputs = || inputs.real_paths().to_vec();
        let Some(files) = TeacherFiles::of(&self.config) else {
            return OutputCheck::new(self.output_folder()?, &self.config, &find_inputs);
        };
        // With `--resume`, the files that are there may be the job's own.
        if !self.config.resume {
            files.require_free(self.config.force, &|path| inputs.contains(path))?;
        }
        OutputCheck::new(&files.hidden_folder(), &self.config, &find_inputs)
    }

    /// The inputs, together with the datasets of `--exclude` and the file of `--start`.
    pub(super) fn all_inputs(&self) -> Result<Inputs> {
        let read =
            [&self.config.inputs[..], &self.config.exclude, self.config.start.as_slice()].concat();
        Inputs::new(&read, None, &self.outputs()?)
    }
}
