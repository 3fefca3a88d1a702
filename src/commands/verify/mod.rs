//! `verify`: checking that a dataset is whole and true, and naming the places where it is not.

mod inspection;
mod leaks;
mod shard;

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use kifuset_core::{IoContext, Result};
use serde::Serialize;

use self::inspection::Inspection;
pub(crate) use self::inspection::VerifyError;
use crate::dataset::{
    Dataset, GAMES, Manifest, SPLITS, StoredGame, WorkDir, folder_and_split, is_shard,
};
use crate::exec::{Budget, Observer, ThreadPool};

#[derive(Debug, Serialize)]
pub(crate) struct Verdict {
    pub ok: bool,
    pub rows: u64,
    pub shards: usize,
    /// The number of errors.
    pub flaws: u64,
}

/// Hands each error to `report`. `memory` is the value of `--memory`.
pub(crate) fn verify(
    path: &Path,
    pool: &ThreadPool,
    memory: Option<u64>,
    observer: &mut dyn Observer,
    report: &mut dyn FnMut(&VerifyError),
) -> Result<Verdict> {
    let (folder, split) = folder_and_split(path);
    let manifest = Manifest::parse(folder)?;
    let mut verdict =
        Verdict { ok: true, rows: manifest.rows(), shards: manifest.shards.len(), flaws: 0 };
    let mut report = |error: VerifyError| {
        verdict.ok = false;
        verdict.flaws += 1;
        report(&error);
    };
    let task_memory = Budget::new(memory, pool.threads()).task_memory;
    match manifest.checked(folder).and_then(|manifest| Dataset::new(folder, manifest)) {
        Ok(dataset) => {
            let dataset = dataset.with_split(split)?;
            verdict.rows = dataset.rows();
            verdict.shards = dataset.shards().len();
            verify_dataset(dataset, pool, task_memory, observer, &mut report)?;
        }
        Err(why) => report(VerifyError::of_dataset(why)),
    }
    Ok(verdict)
}

fn verify_dataset(
    dataset: Dataset,
    pool: &ThreadPool,
    memory: usize,
    observer: &mut dyn Observer,
    report: &mut dyn FnMut(VerifyError),
) -> Result<()> {
    check_files(&dataset, report);
    let splits_of_games = match count_games(&dataset) {
        Ok(games) => Some((0..games).map(|_| AtomicU8::new(0)).collect()),
        Err(why) => {
            report(VerifyError::of_dataset(why));
            None
        }
    };
    let mut temporary = None;
    if dataset.mixes_splits() {
        let folder = tempfile::Builder::new().prefix("kifuset-").tempdir();
        temporary = Some(folder.cannot("write to", &std::env::temp_dir())?);
    }
    let scratch = temporary.as_ref().map(|folder| WorkDir::at(folder.path().into()));
    let groups = shard::task_groups(dataset.shards(), pool.threads());
    let inspection = Arc::new(Inspection { dataset, splits_of_games, scratch, memory });

    let all_tasks = groups.len() as u64;
    let mut done = 0;
    let tasks = groups.into_iter().map(|group| {
        let inspection = inspection.clone();
        move || shard::check_shards(&inspection, group)
    });
    let mut runs = Vec::new();
    pool.in_order(tasks, |checked| {
        let (errors, positions) = checked?;
        runs.extend(positions);
        for error in errors {
            report(error);
        }
        done += 1;
        observer.stage_progress("checking", done, all_tasks)
    })?;
    leaks::find_leaks(&inspection, runs, pool, report)
}

/// Checks the files beside the manifest, and that the shards on disk are those that it lists.
fn check_files(dataset: &Dataset, report: &mut dyn FnMut(VerifyError)) {
    let manifest = &dataset.manifest;
    // `games.jsonl` is checked when it is read.
    for (name, _) in manifest.side_files().filter(|(name, _)| *name != GAMES) {
        if let Err(why) = dataset.open_side_file(name) {
            report(VerifyError::of_dataset(why));
        }
    }
    // An append moves its shards into their places before it lists them.
    if dataset.may_have_grown() {
        return;
    }
    let listed: HashSet<&str> = manifest.shards.iter().map(|shard| &*shard.path).collect();
    for split in SPLITS {
        let entries = fs::read_dir(dataset.folder().join(split)).into_iter().flatten().flatten();
        let shards: BTreeSet<String> = entries
            .filter(|entry| is_shard(&entry.path()))
            .map(|entry| format!("{split}/{}", entry.file_name().display()))
            .collect();
        for shard in shards.iter().filter(|shard| !listed.contains(shard.as_str())) {
            report(VerifyError::of_shard(shard, None, "the manifest does not list it"));
        }
    }
}

fn count_games(dataset: &Dataset) -> Result<usize> {
    let mut games = 0;
    for line in dataset.open_games()?.split(b'\n') {
        StoredGame::parse(&line.cannot("read the games of", dataset.folder())?)?;
        games += 1;
    }
    Ok(games)
}
