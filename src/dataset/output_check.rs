//! What an output folder holds already, and which of it a job may remove.

use std::fs;
use std::path::{Path, PathBuf};

use kifuset_core::{ArrayName, Error, IoContext, Result};

use super::files::{
    GAMES, MANIFEST, REPORT, SIDE_FILES, SPLITS, is_report, is_shard, is_unfinished,
};
use super::manifest::has_manifest;

/// Whether kifuset has written to this folder, to the end or not.
fn is_ours(folder: &Path) -> bool {
    has_manifest(folder) || is_unfinished(folder)
}

/// Whether a folder is meant as a dataset, even one that has lost its manifest.
pub(crate) fn is_dataset(folder: &Path) -> bool {
    is_ours(folder) || (folder.join(GAMES).is_file() && folder.join(SPLITS[0]).is_dir())
}

/// A folder that may be written to, once the old files listed here are removed.
pub(crate) struct OutputCheck {
    pub(super) path: PathBuf,
    /// The manifest first, and each folder after its files.
    pub(super) old: Vec<PathBuf>,
}

impl OutputCheck {
    /// Changes nothing. `inputs` are absolute and free of links.
    pub fn new(path: &Path, force: bool, resume: bool, inputs: &[PathBuf]) -> Result<Self> {
        let refuse =
            |why: String| Err(Error::data(format!("cannot write to {}: {why}", path.display())));
        let mut check = Self { path: path.to_owned(), old: Vec::new() };
        if !path.exists() || list(path)?.is_empty() {
            return Ok(check);
        }
        if !(force || resume && is_ours(path)) {
            return refuse(
                match is_unfinished(path) {
                    true => {
                        "it holds an unfinished job; --resume finishes it, and --force starts anew"
                    }
                    false if resume => "it is not empty, and holds no job to resume",
                    false => "it is not empty; --force replaces a dataset that is there",
                }
                .into(),
            );
        }
        let foreign = check.list_old_files(is_ours(path))?;
        if let Some(obstacle) = foreign.first() {
            return refuse(format!(
                "{} is in the way, and kifuset did not write it",
                obstacle.display()
            ));
        }
        let root = path.canonicalize().cannot("read", path)?;
        let would_be_removed = |input: &Path| {
            input.strip_prefix(&root).is_ok_and(|inner| {
                inner.as_os_str().is_empty() || check.old.contains(&path.join(inner))
            })
        };
        match inputs.iter().find(|input| would_be_removed(input)) {
            Some(input) => refuse(format!("{} is an input", input.display())),
            None => Ok(check),
        }
    }

    /// Lists what kifuset wrote in `old`. Returns the user's files that are in the job's way.
    pub(super) fn list_old_files(&mut self, is_ours: bool) -> Result<Vec<PathBuf>> {
        let files = [MANIFEST].into_iter().chain(SIDE_FILES).map(|name| self.path.join(name));
        self.old = files.filter(|file| file.symlink_metadata().is_ok()).collect();
        self.old.extend(Some(self.path.join(REPORT)).filter(|page| is_ours && is_report(page)));
        let mut foreign = Vec::new();
        for split in SPLITS.map(|name| self.path.join(name)).iter().filter(|split| split.is_dir()) {
            for shard in list(split)?.into_iter().filter(|entry| is_shard(entry)) {
                if !shard.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                    foreign.push(shard);
                    continue;
                }
                let (arrays, others): (Vec<_>, _) =
                    list(&shard)?.into_iter().partition(|file| is_array(file));
                foreign.extend(others);
                self.old.extend(arrays.into_iter().chain([shard]));
            }
        }
        Ok(if is_ours { foreign } else { [std::mem::take(&mut self.old), foreign].concat() })
    }

    /// The space that the job will have. `None` if the file system does not tell.
    pub fn free_bytes(&self) -> Option<u64> {
        let absolute = std::path::absolute(&self.path).ok()?;
        let freed = self
            .old
            .iter()
            .filter_map(|file| file.symlink_metadata().ok())
            .map(|metadata| metadata.len());
        Some(free_bytes(absolute.ancestors().find(|folder| folder.exists())?)? + freed.sum::<u64>())
    }

    pub(super) fn remove_old(&self) -> Result<()> {
        for path in &self.old {
            let is_folder = path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
            if is_folder { fs::remove_dir(path) } else { fs::remove_file(path) }
                .cannot("remove", path)?;
        }
        // These fail, as they should, on a folder that holds a user's files.
        SPLITS.iter().for_each(|split| _ = fs::remove_dir(self.path.join(split)));
        Ok(())
    }
}

/// Some network and virtual file systems report a size of zero.
pub(super) fn free_bytes(folder: &Path) -> Option<u64> {
    fs4::statvfs(folder)
        .ok()
        .filter(|stats| stats.total_space() > 0)
        .map(|stats| stats.available_space())
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    entries.cannot("write to", folder)
}

fn is_array(path: &Path) -> bool {
    ArrayName::is_standard_file(&path.file_name().unwrap_or_default().to_string_lossy())
}
