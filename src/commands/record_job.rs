//! [`RecordJob`]: the options and the inputs of `check`, `convert`, `augment` or `search`.

use std::path::Path;

use kifuset_core::{Error, Result, name_of};

use crate::config::{RecordCommand, RecordConfig};
use crate::dataset::SplitRatios;
use crate::exec::{Observer, RecordScan, Reporter, StopAt, ThreadPool};
use crate::input::{Inputs, is_stdin};
use crate::select::{GameFilters, Selection};

pub(crate) struct RecordJob {
    pub config: RecordConfig,
    pub records: RecordScan,
    pub(super) selection: Selection,
}

impl RecordJob {
    pub fn open(config: RecordConfig) -> Result<Self> {
        config.require_keys_of_command()?;
        let shared = &config.shared;
        let command = name_of(&config.command);
        if shared.inputs.is_empty() {
            return Err(Error::usage(format!(
                "{command} needs an input: a file, a folder, an archive or -"
            )));
        }
        let has_position = shared.reaches.is_some() || config.command == RecordCommand::Search;
        if shared.size.is_some() && !has_position {
            return Err(Error::usage(format!(
                "{command} takes boards of every size; its --size is only for startpos in --reaches"
            )));
        }
        // For a dataset, `convert` also takes the name of one split.
        let is_name =
            |split: &&str| !split.contains('/') && config.command == RecordCommand::Convert;
        let split_name = shared.split.as_deref().filter(is_name);
        let ratios = shared.split.as_deref().filter(|_| split_name.is_none());
        let output = shared.output.clone().filter(|path| !is_stdin(path));
        let selection = Selection {
            filters: GameFilters::new(shared)?,
            split: ratios.map(SplitRatios::parse).transpose()?,
            for_training: config.command == RecordCommand::Check,
            lists_duplicates: output.is_some(),
        };
        if selection.split.is_some() && output.is_none() {
            return Err(Error::usage("--split writes train/, val/ and test/, so it needs -o DIR"));
        }
        let inputs = Inputs::of_split(&shared.inputs, split_name, shared.from, output.as_slice())?
            .with_labels(config.write.labels.as_deref())?;
        if let Some(dataset) = inputs.datasets().next().filter(|_| !selection.takes_all()) {
            return Err(Error::usage(format!(
                "{command} reads the rows of {} one by one, so it cannot choose or split its games; \
                 replay can",
                dataset.name()
            )));
        }
        let records =
            RecordScan { inputs, game: shared.game, pool: ThreadPool::new(shared.threads)? };
        Ok(Self { config, records, selection })
    }

    /// `None` is standard output.
    pub fn output(&self) -> Option<&Path> {
        self.config.shared.output.as_deref().filter(|path| !is_stdin(path))
    }

    /// A reporter that skips bad games, unless the job has `--strict`.
    pub(super) fn reporter<'a>(&self, observer: &'a mut dyn Observer) -> Reporter<'a> {
        Reporter::new(observer, StopAt::when_skipping(self.config.shared.strict))
    }
}
