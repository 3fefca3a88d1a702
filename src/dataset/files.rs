//! The names of the files and folders in a dataset.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use kifuset_core::{IoContext, Result};

pub(crate) const SPLITS: [&str; 3] = ["train", "val", "test"];
pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const GAMES: &str = "games.jsonl";
pub(crate) const REJECTED: &str = "rejected.jsonl";
pub(crate) const RECORDS: &str = "records.usi";
/// The files beside the manifest, which it lists with their checksums.
pub(super) const SIDE_FILES: [&str; 3] = [GAMES, REJECTED, RECORDS];
pub(crate) const REPORT: &str = "report.html";
/// A page that starts with this was written by `kifuset report`, so it is safe to replace.
pub(crate) const REPORT_START: &str = "<!DOCTYPE html><!-- kifuset report -->";
/// A running job holds a lock on this file. If it is left behind, the job did not finish.
pub(super) const MARKER: &str = ".kifuset-incomplete";

pub(crate) fn is_unfinished(folder: &Path) -> bool {
    folder.join(MARKER).exists()
}

/// Whether the path has the name of a shard, like `00012`.
pub(crate) fn is_shard(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.len() >= 5 && name.bytes().all(|byte| byte.is_ascii_digit())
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
