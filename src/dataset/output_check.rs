//! Deciding whether a job may write to a folder. Nothing here changes a file.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use kifuset_core::{Error, IoContext, Result};

use super::files::{
    DUPLICATES, ENGINE_FAILURES, GAMES, MANIFEST, REJECTED, SPLITS, is_shard, is_unfinished,
    list_folder, records_file,
};
use super::manifest::has_manifest;
use super::own_files::OwnFiles;
use super::path::folder_and_split;
use super::switch::Switch;
use crate::config::Config;

/// Whether kifuset has written to this folder, to the end or not.
fn is_ours(folder: &Path) -> bool {
    has_manifest(folder) || is_unfinished(folder)
}

/// Whether a folder is meant as a dataset, even one that has lost its manifest.
pub(crate) fn is_dataset(folder: &Path) -> bool {
    is_ours(folder) || (folder.join(GAMES).is_file() && folder.join(SPLITS[0]).is_dir())
}

/// A folder that a job may write to.
pub(crate) struct OutputCheck {
    pub(super) path: PathBuf,
    /// Whether the job may find a dataset there.
    pub(super) expects_dataset: bool,
    /// The names of the files that the job may write beside its shards.
    file_names: Vec<&'static str>,
    /// The inputs, and the targets of the links among them.
    inputs: Vec<PathBuf>,
}

/// The disk space that a job can use.
#[derive(Clone, Copy)]
pub(crate) struct DiskSpace {
    pub free: u64,
    /// The size of the dataset that the job replaces, which becomes free only at the end.
    pub old_dataset: u64,
}

impl DiskSpace {
    /// `which` describes the rows, as "all" or "the next".
    pub fn describe_shortage(self, which: &str, rows: u64, needed: u64) -> String {
        let mut message = format!(
            "not enough disk space: {which} {rows} rows need {}, and {} is free",
            ByteSize(needed),
            ByteSize(self.free)
        );
        if self.old_dataset > 0 {
            message += &format!(
                "; the old dataset keeps its {} until the new one is complete, unless you remove it first",
                ByteSize(self.old_dataset)
            );
        }
        message
    }
}

impl OutputCheck {
    /// For a job that changes only what it has added to the dataset in `folder`.
    pub fn of_dataset(folder: &Path) -> Self {
        Self {
            path: folder.into(),
            expects_dataset: true,
            file_names: Vec::new(),
            inputs: Vec::new(),
        }
    }

    /// An append replaces nothing but the dataset's own lists.
    pub fn of_append(folder: &Path, inputs: &[PathBuf]) -> Result<Self> {
        let check = Self::of_dataset(folder);
        let root = folder.canonicalize().cannot("read", folder)?;
        let is_root = |input: &PathBuf| {
            folder_and_split(input).0.canonicalize().is_ok_and(|input| input == root)
        };
        if inputs.iter().any(is_root) { Err(check.refusal("it is an input")) } else { Ok(check) }
    }

    /// `find_inputs` gives absolute paths that are free of links. It is called only if the folder has
    /// files, because it walks all inputs.
    pub fn new(
        path: &Path,
        config: &Config,
        find_inputs: &dyn Fn() -> Vec<PathBuf>,
    ) -> Result<Self> {
        let mut file_names = vec![MANIFEST, GAMES, REJECTED];
        if config.save_records {
            file_names.push(records_file(config.game, config.size));
        }
        if config.unique_games {
            file_names.push(DUPLICATES);
        }
        if config.engine.is_some() {
            file_names.push(ENGINE_FAILURES);
        }
        let mut check = Self {
            path: path.to_owned(),
            expects_dataset: config.force || config.resume,
            file_names,
            inputs: Vec::new(),
        };
        if !path.exists() || list_folder(path)?.is_empty() {
            return Ok(check);
        }
        if !(config.force || config.resume && is_ours(path)) {
            return Err(check.refusal(if is_unfinished(path) {
                "it holds an unfinished job; --resume finishes it, and --force starts anew"
            } else if config.resume {
                "it is not empty, and holds no job to resume"
            } else {
                "it is not empty; --force replaces a dataset that is there, and --append adds to it"
            }));
        }
        // `--resume` writes nothing to a complete dataset.
        if config.force || is_unfinished(path) {
            check.inputs = find_inputs();
            if Switch::interrupted_in(path)?.is_none() {
                check.old_files()?;
            }
        }
        Ok(check)
    }

    /// The files of the dataset or the unfinished job in the folder. It is an error if one of them
    /// is an input, or if a user's file is in the job's way.
    pub(super) fn old_files(&self) -> Result<OwnFiles> {
        let old = OwnFiles::of_folder(&self.path)?;
        for path in self.needed_paths()? {
            let is_own = path.strip_prefix(&self.path).is_ok_and(|inner| old.contains(inner));
            if !is_own {
                let path = path.display();
                return Err(
                    self.refusal(&format!("{path} is in the way, and kifuset did not write it"))
                );
            }
        }
        let root = self.path.canonicalize().cannot("read", &self.path)?;
        for input in &self.inputs {
            let Ok(inner) = input.strip_prefix(&root) else { continue };
            let holds_old_files = old.entries().any(|entry| entry.starts_with(inner));
            if input == &root || holds_old_files || old.contains(inner) {
                return Err(self.refusal(&format!("{} is an input", input.display())));
            }
        }
        Ok(old)
    }

    /// What exists under the names that the job may need.
    fn needed_paths(&self) -> Result<Vec<PathBuf>> {
        let mut paths: Vec<PathBuf> =
            self.file_names.iter().map(|name| self.path.join(name)).collect();
        paths.retain(|path| path.symlink_metadata().is_ok());
        for split in SPLITS.map(|name| self.path.join(name)) {
            for shard in self.list_own_folder(&split)?.into_iter().filter(|path| is_shard(path)) {
                paths.extend(self.list_own_folder(&shard)?);
                paths.push(shard);
            }
        }
        Ok(paths)
    }

    /// Refuses a link, because the files behind it belong to another folder.
    fn list_own_folder(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        if folder.is_symlink() {
            let folder = folder.display();
            return Err(self.refusal(&format!("{folder} is a link, and kifuset did not write it")));
        }
        if folder.is_dir() { list_folder(folder) } else { Ok(Vec::new()) }
    }

    /// `None` if the file system does not tell.
    pub fn disk_space(&self) -> Option<DiskSpace> {
        let absolute = std::path::absolute(&self.path).ok()?;
        let free = free_bytes(absolute.ancestors().find(|folder| folder.exists())?)?;
        let old = OwnFiles::of_folder(&self.path).unwrap_or_default();
        let old_bytes = old.bytes(&self.path);
        Some(if old.is_complete() {
            DiskSpace { free, old_dataset: old_bytes }
        } else {
            // The shards of an unfinished job are removed before the new job writes.
            DiskSpace { free: free + old_bytes, old_dataset: 0 }
        })
    }

    fn refusal(&self, why: &str) -> Error {
        Error::data(format!("cannot write to {}: {why}", self.path.display()))
    }
}

/// Some network and virtual file systems report a size of zero.
pub(super) fn free_bytes(folder: &Path) -> Option<u64> {
    let stats = fs4::statvfs(folder).ok()?;
    (stats.total_space() > 0).then(|| stats.available_space())
}
