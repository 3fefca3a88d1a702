//! What lets a stopped job go on: a stamp that says which job it is, and its checkpoints.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Summary;
use super::register::Marks;
use crate::config::Config;
use crate::error::{Error, IoContext, Result};
use crate::format::push_json_line;
use crate::input::{Extent, Inputs};
use crate::store::sort::Run;
use crate::store::{Dataset, MANIFEST, Work};

pub(super) const STAMP: &str = "stamp.json";
const CHECKPOINTS: &str = "checkpoints.jsonl";

/// All that must be the same for a job to be resumed.
#[derive(Serialize, Deserialize)]
pub(super) struct Stamp {
    version: String,
    pub config: Value,
    pub inputs: Vec<String>,
    /// Of the inputs, the excluded datasets and the engine. `None` if an input is a pipe.
    fingerprint: Option<u64>,
    /// The same without times, for the manifest.
    pub outline: String,
    #[serde(skip)]
    changed: std::time::Duration,
    /// It leaves other checkpoints than a job that streams.
    pub is_staged: bool,
}

impl Stamp {
    /// `inputs` is `None` for a pipe.
    pub fn new(
        config: &Config,
        recipe: Value,
        inputs: Option<&Extent>,
        is_staged: bool,
    ) -> Result<Self> {
        let engine = config.engine.iter().filter(|engine| engine.is_file());
        let others: Vec<PathBuf> = config.exclude.iter().chain(engine).cloned().collect();
        let others = Inputs::new(&others, None, None)?.extent().unwrap_or_default();
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").into(),
            config: recipe,
            inputs: config
                .inputs
                .iter()
                .map(|input| input.to_string_lossy().into_owned())
                .collect(),
            fingerprint: inputs
                .map(|inputs| inputs.fingerprint ^ others.fingerprint.rotate_left(1)),
            outline: format!(
                "{:016x}",
                inputs.map_or(0, |inputs| inputs.outline) ^ others.outline.rotate_left(1)
            ),
            changed: inputs.map_or(others.changed, |inputs| inputs.changed.max(others.changed)),
            is_staged,
        })
    }

    pub fn require_same_job(&self, earlier: &Self, folder: &Path) -> Result<()> {
        let keys = [&self.config, &earlier.config]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|keys| keys.keys());
        let shown =
            |value: &Value| if value.is_null() { "not set".into() } else { value.to_string() };
        let why = if self.version != earlier.version {
            format!("kifuset {} began it, and this is {}", earlier.version, self.version)
        } else if earlier.fingerprint.is_none() {
            "it read standard input or a pipe, which cannot be read again".into()
        } else if let Some(key) =
            keys.into_iter().find(|key| self.config[key] != earlier.config[key])
        {
            format!(
                "the config has changed: {key} was {}, and is {}",
                shown(&earlier.config[key]),
                shown(&self.config[key])
            )
        } else if (&self.inputs, self.fingerprint) != (&earlier.inputs, earlier.fingerprint) {
            "its inputs have changed".into()
        } else {
            return Ok(());
        };
        Err(Error::data(format!(
            "cannot resume the job in {}: {why}; --force starts it anew",
            folder.display()
        )))
    }

    /// The summary of a complete dataset, if this job would write the same.
    pub fn summary_of_complete(&self, folder: &Path) -> Result<Summary> {
        let (dataset, path) = (Dataset::open(folder)?, folder.join(MANIFEST));
        let manifest = dataset.manifest.clone();
        let written = fs::metadata(&path).and_then(|file| file.modified()).cannot("read", &path)?;
        let is_current = SystemTime::UNIX_EPOCH + self.changed <= written
            && self.outline == manifest.inputs_checksum;
        let earlier = Self {
            version: manifest.kifuset_version,
            config: manifest.config,
            inputs: manifest.inputs,
            outline: manifest.inputs_checksum,
            fingerprint: self
                .fingerprint
                .map(|fingerprint| if is_current { fingerprint } else { !fingerprint }),
            ..*self
        };
        self.require_same_job(&earlier, folder)?;
        for shard in &manifest.shards {
            manifest
                .arrays
                .keys()
                .try_for_each(|&array| dataset.open_array(shard, array).map(drop))?;
        }
        let files = walkdir::WalkDir::new(folder)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let bytes = files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
        Ok(Summary {
            bytes,
            was_complete: true,
            ..serde_json::from_value(manifest.counts).unwrap_or_default()
        })
    }
}

/// How far the source has been read.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Reach {
    /// The next batch or draw.
    pub cursor: u64,
    /// Before the filters.
    pub positions: u64,
    /// Those that a staged job has spilled.
    pub kept: u64,
    pub has_loose_positions: bool,
    pub has_ended: bool,
}

/// The state between two chunks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub reach: Reach,
    pub summary: Summary,
    pub marks: Marks,
    /// For a staged job: the rows since the checkpoint before.
    pub run: Option<Run>,
}

pub(super) struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    /// All up to the first that was cut short.
    pub fn read(work: &Work) -> Vec<Checkpoint> {
        let bytes = fs::read(work.file(CHECKPOINTS)).unwrap_or_default();
        bytes
            .split(|&byte| byte == b'\n')
            .map_while(|line| serde_json::from_slice(line).ok())
            .collect()
    }

    pub fn start_with(work: &Work, checkpoints: &[Checkpoint]) -> Result<Self> {
        let (path, mut lines) = (work.file(CHECKPOINTS), Vec::new());
        checkpoints.iter().for_each(|checkpoint| push_json_line(checkpoint, &mut lines));
        work.save_bytes(CHECKPOINTS, &lines, false)?;
        Ok(Self { file: File::options().append(true).open(&path).cannot("write", &path)?, path })
    }

    pub fn add(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let mut line = Vec::new();
        push_json_line(checkpoint, &mut line);
        self.file.write_all(&line).cannot("write", &self.path)
    }
}
