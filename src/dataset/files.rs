//! The names of the files and folders in a dataset.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use kifuset_core::{GameName, IoContext, Result};

pub(crate) const SPLITS: [&str; 3] = ["train", "val", "test"];
pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const GAMES: &str = "games.jsonl";
pub(crate) const REJECTED: &str = "rejected.jsonl";
pub(crate) const DUPLICATES: &str = "duplicates.jsonl";
pub(super) const SHOGI_RECORDS: &str = "records.usi";
const GO_RECORDS: &str = "records.sgf";
pub(crate) const ENGINE_FAILURES: &str = "engine-failures.jsonl";
/// The list of the input files that `--append` passes over.
pub(crate) const INPUTS: &str = "inputs.jsonl";
pub(crate) const REPORT: &str = "report.html";
/// A page that starts with this was written by `kifuset report`, so it is safe to replace.
pub(crate) const REPORT_START: &str = "<!DOCTYPE html><!-- kifuset report -->";
/// The name of an output file starts with this while it is written. Such a file is never read.
pub(crate) const PARTIAL_PREFIX: &str = ".kifuset-";
/// A running job holds a lock on this file. If it is left behind, the job did not finish.
pub(super) const MARKER: &str = ".kifuset-incomplete";
/// The folder that holds the work folder of a job.
pub(super) const WORK: &str = ".kifuset-work";

pub(crate) fn is_unfinished(folder: &Path) -> bool {
    folder.join(MARKER).exists()
}

/// Whether the path has the name of a shard, like `00012`.
pub(crate) fn is_shard(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.len() >= 5 && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether this is a split and the name of a shard, like `train/00012`.
pub(super) fn is_shard_path(path: &str) -> bool {
    let Some((split, name)) = path.split_once('/') else { return false };
    SPLITS.contains(&split) && !name.contains(['/', '\\']) && is_shard(Path::new(name))
}

/// Whether a manifest may list this file beside itself.
pub(super) fn is_side_file(name: &str) -> bool {
    is_side_file_of_first_release(name) || [INPUTS, DUPLICATES, GO_RECORDS].contains(&name)
}

/// The first release refuses a manifest whose `files` have any other name.
pub(super) fn is_side_file_of_first_release(name: &str) -> bool {
    [GAMES, REJECTED, SHOGI_RECORDS, ENGINE_FAILURES].contains(&name)
}

/// The file of `--save-records`. `game` and `size` are the values of these flags.
pub(crate) fn records_file(game: Option<GameName>, size: Option<u8>) -> &'static str {
    if game == Some(GameName::Go) || size.is_some() { GO_RECORDS } else { SHOGI_RECORDS }
}

/// Whether `kifuset report` wrote this file.
pub(crate) fn is_report(path: &Path) -> bool {
    let mut start = [0; REPORT_START.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == REPORT_START.as_bytes()
}

/// Makes the names in a folder survive a power cut, on the systems that need and allow it.
pub(super) fn sync_folder(folder: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(folder).and_then(|handle| handle.sync_all()).cannot("write", folder)?;
    }
    Ok(())
}

pub(super) fn list_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).cannot("read", folder)?;
    entries.map(|entry| Ok(entry.cannot("read", folder)?.path())).collect()
}

/// Removes a file, if it exists.
pub(super) fn remove_file(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.cannot("remove", path),
    }
}

/// Removes a folder with all that is in it, if it exists.
pub(super) fn remove_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.cannot("remove", folder),
    }
}

/// A split's folder that holds a user's files stays.
pub(super) fn remove_empty_splits(dataset: &Path) {
    for split in SPLITS {
        _ = fs::remove_dir(dataset.join(split));
    }
}
