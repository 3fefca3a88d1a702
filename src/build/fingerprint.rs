//! [`JobFingerprint`]: all that must be the same for `--resume` to continue a job.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use kifuset_core::{Error, IoContext, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twox_hash::XxHash3_128;

use super::pipeline::Plan;
use crate::config::Config;
use crate::dataset::{AppendEntry, Dataset, MANIFEST};
use crate::input::{InputStats, Inputs};
use crate::summary::Summary;

/// Raise this when the files in the work folder change their form.
const WORK_FORMAT: u32 = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct JobFingerprint {
    version: String,
    work_format: u32,
    config: Value,
    pub inputs: Vec<String>,
    /// A hash of the paths and sizes of the inputs, the excluded datasets, the engine and `--start`.
    pub hash_of_sizes: String,
    /// The same with their times of change. `None` if an input is a pipe.
    hash_with_times: Option<u64>,
    /// When the newest of those files was changed, since 1970.
    #[serde(skip)]
    last_changed: Duration,
    /// Each plan writes other checkpoints.
    pub plan: Plan,
    /// For an append: how many appends the dataset had before.
    pub appends_after: Option<usize>,
    /// The description of the model, with the checksum of its weights.
    pub model: Option<Value>,
}

impl JobFingerprint {
    /// The name of the file in the work folder.
    pub const FILE: &str = "stamp.json";

    /// `options` is the manifest's `config`. `inputs` is `None` if one of them is a pipe.
    pub fn new(
        config: &Config,
        options: Value,
        inputs: Option<&InputStats>,
        plan: Plan,
    ) -> Result<Self> {
        let engine = config.engine.iter().filter(|engine| engine.is_file());
        let others: Vec<PathBuf> =
            config.exclude.iter().chain(engine).chain(&config.start).cloned().collect();
        let others = Inputs::new(&others, None, &[])?.stats()?.unwrap_or_default();
        let sizes =
            inputs.map_or(0, |inputs| inputs.hash_of_sizes) ^ others.hash_of_sizes.rotate_left(1);
        let times =
            inputs.map(|inputs| inputs.hash_with_times ^ others.hash_with_times.rotate_left(1));
        let inputs_changed = inputs.map(|inputs| inputs.last_changed).unwrap_or_default();
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").into(),
            work_format: WORK_FORMAT,
            config: options,
            inputs: config.inputs.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
            hash_of_sizes: format!("{sizes:016x}"),
            hash_with_times: times,
            last_changed: inputs_changed.max(others.last_changed),
            plan,
            appends_after: None,
            model: None,
        })
    }

    pub fn require_same_job(&self, earlier: &Self, folder: &Path) -> Result<()> {
        match self.difference_from(earlier) {
            Some(why) if earlier.appends_after.is_some() => {
                let folder = folder.display();
                let advice = "--append without --resume starts it anew";
                Err(Error::data(format!("cannot resume the append to {folder}: {why}; {advice}")))
            }
            Some(why) => Err(cannot_resume(folder, &why)),
            None => Ok(()),
        }
    }

    fn difference_from(&self, earlier: &Self) -> Option<String> {
        if self.version != earlier.version {
            return Some(format!(
                "kifuset {} began it, and this is {}",
                earlier.version, self.version
            ));
        }
        if self.work_format != earlier.work_format {
            return Some("another build of kifuset began it".into());
        }
        if self.model != earlier.model {
            return Some("the model has changed".into());
        }
        if self.appends_after != earlier.appends_after {
            return Some("only one of the two jobs has --append".into());
        }
        if earlier.hash_with_times.is_none() {
            return Some("it read standard input or a pipe, which cannot be read again".into());
        }
        let both = [&self.config, &earlier.config].into_iter().filter_map(Value::as_object);
        let mut keys = both.flat_map(|config| config.keys());
        if let Some(key) = keys.find(|key| self.config[key] != earlier.config[key]) {
            let shown =
                |value: &Value| if value.is_null() { "not set".into() } else { value.to_string() };
            let before = shown(&earlier.config[key]);
            let now = shown(&self.config[key]);
            return Some(format!("the config has changed: {key} was {before}, and is {now}"));
        }
        let is_same = self.inputs == earlier.inputs
            && self.hash_of_sizes == earlier.hash_of_sizes
            && self.hash_with_times == earlier.hash_with_times;
        (!is_same).then(|| INPUTS_CHANGED.into())
    }

    /// Whether `append` is what this job would add.
    pub fn is_that_of(&self, append: &AppendEntry) -> bool {
        self.config == append.config
            && self.inputs == append.inputs
            && self.hash_of_sizes == append.inputs_checksum
    }

    /// A hash of all that decides the job's output.
    pub fn stamp(&self) -> String {
        let job = json!([self.version, self.config, self.inputs, self.hash_with_times]);
        format!("{:032x}", XxHash3_128::oneshot(job.to_string().as_bytes()))
    }

    /// The summary of the complete dataset in `folder`. It is an error if this job would write a
    /// different dataset.
    pub fn summary_of_complete(&self, folder: &Path) -> Result<Summary> {
        let dataset = Dataset::open(folder)?;
        let manifest = &dataset.manifest;
        let earlier = Self {
            version: manifest.kifuset_version.clone(),
            config: manifest.config.clone(),
            inputs: manifest.inputs.clone(),
            hash_of_sizes: manifest.inputs_checksum.clone(),
            ..self.clone()
        };
        self.require_same_job(&earlier, folder)?;
        // A manifest holds no times, so that its bytes depend only on the job. So the inputs are
        // compared with the time at which the manifest's file was written.
        let path = folder.join(MANIFEST);
        let written = fs::metadata(&path).and_then(|file| file.modified()).cannot("read", &path)?;
        if SystemTime::UNIX_EPOCH + self.last_changed > written {
            let why = format!("{INPUTS_CHANGED}: one is newer than the dataset");
            return Err(cannot_resume(folder, &why));
        }
        for shard in &manifest.shards {
            dataset.check_headers(shard)?;
        }
        let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
        let files = entries.filter_map(|entry| entry.metadata().ok()).filter(|file| file.is_file());
        Ok(Summary {
            bytes: files.map(|file| file.len()).sum(),
            was_complete: true,
            ..serde_json::from_value(manifest.counts.clone()).unwrap_or_default()
        })
    }
}

const INPUTS_CHANGED: &str = "its inputs have changed";

fn cannot_resume(folder: &Path, why: &str) -> Error {
    let folder = folder.display();
    Error::data(format!("cannot resume the job in {folder}: {why}; --force starts it anew"))
}
