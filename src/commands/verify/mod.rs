//! `verify`: checking that a dataset is whole and true, and naming the places where it is not.

mod inspection;
mod leaks;
mod shard;
mod shared;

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
pub(crate) use self::shared::SharedPositions;
use crate::dataset::{
    Dataset, GAMES, Manifest, SPLITS, StoredGame, WorkDir, folder_and_split, is_shard,
};
use crate::exec::sort::Run;
use crate::exec::{Budget, Observer, ThreadPool};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Verdict {
    pub ok: bool,
    pub rows: u64,
    pub shards: usize,
    /// The number of errors.
    pub flaws: u64,
    /// Only if two datasets are checked. Shared positions are no flaw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<SharedPositions>,
}

/// Checks one dataset, or two, and hands each error to `report`. `memory` is the value of `--memory`.
pub(crate) fn verify(
    path: &Path,
    other: Option<&Path>,
    pool: &ThreadPool,
    memory: Option<u64>,
    observer: &mut dyn Observer,
    report: &mut dyn FnMut(&VerifyError),
) -> Result<Verdict> {
    let memory = Budget::new(memory, pool.threads()).task_memory;
    let paths = Vec::from_iter([path].into_iter().chain(other));
    let manifests: Vec<_> = paths
        .iter()
        .map(|path| Manifest::parse(folder_and_split(path).0))
        .collect::<Result<_>>()?;
    let mut temporary = None;
    if other.is_some() || manifests[0].has_splits() {
        let folder = tempfile::Builder::new().prefix("kifuset-").tempdir();
        temporary = Some(folder.cannot("write to", &std::env::temp_dir())?);
    }
    let mut verdict = Verdict::default();
    let mut inspections = Vec::new();
    let mut runs = Vec::new();
    for (index, (path, manifest)) in paths.into_iter().zip(manifests).enumerate() {
        let mut report = |error: VerifyError| {
            verdict.flaws += 1;
            report(&VerifyError { dataset: other.map(|_| path.display().to_string()), ..error });
        };
        let (folder, split) = folder_and_split(path);
        let rows = manifest.rows();
        let shards = manifest.shards.len();
        let dataset =
            match manifest.checked(folder).and_then(|manifest| Dataset::new(folder, manifest)) {
                Ok(dataset) => dataset.with_split(split)?,
                Err(why) => {
                    report(VerifyError::of_dataset(why));
                    verdict.rows += rows;
                    verdict.shards += shards;
                    continue;
                }
            };
        verdict.rows += dataset.rows();
        verdict.shards += dataset.shards().len();
        let needs_sorting = other.is_some() || dataset.mixes_splits();
        let scratch = temporary
            .as_ref()
            .filter(|_| needs_sorting)
            .map(|folder| WorkDir::at(folder.path().into()));
        check_files(&dataset, &mut report);
        let splits_of_games = games_in_no_split(&dataset, &mut report);
        let inspection = Arc::new(Inspection {
            dataset,
            splits_of_games,
            scratch,
            is_second: index == 1,
            memory,
        });
        runs.extend(check_dataset(&inspection, pool, observer, &mut report)?);
        inspections.push(inspection);
    }
    if let [first, second] = &inspections[..] {
        verdict.shared = Some(shared::find_shared([first, second], &runs, pool)?);
    }
    Ok(Verdict { ok: verdict.flaws == 0, ..verdict })
}

/// Checks the shards, the leaks and the layers. Returns the runs of the dataset's positions.
fn check_dataset(
    inspection: &Arc<Inspection>,
    pool: &ThreadPool,
    observer: &mut dyn Observer,
    report: &mut dyn FnMut(VerifyError),
) -> Result<Vec<Run>> {
    let Inspection { dataset, memory, .. } = &**inspection;
    let runs = check_shards(inspection, pool, observer, report)?;
    if dataset.mixes_splits() {
        leaks::find_leaks(inspection, &runs, pool, report)?;
    }
    for name in dataset.manifest.layers.keys() {
        let mut report = |error: VerifyError| {
            report(VerifyError { message: format!("layer {name}: {}", error.message), ..error });
        };
        match dataset.view_of_layer(name) {
            Ok(dataset) => {
                let layer = Inspection {
                    dataset,
                    splits_of_games: None,
                    scratch: None,
                    is_second: false,
                    memory: *memory,
                };
                check_shards(&Arc::new(layer), pool, observer, &mut report)?;
            }
            Err(why) => report(VerifyError::of_dataset(why)),
        }
    }
    Ok(runs)
}

fn check_shards(
    inspection: &Arc<Inspection>,
    pool: &ThreadPool,
    observer: &mut dyn Observer,
    report: &mut dyn FnMut(VerifyError),
) -> Result<Vec<Run>> {
    let groups = shard::task_groups(inspection.dataset.shards(), pool.threads());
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
    Ok(runs)
}

/// The start of [`Inspection::splits_of_games`].
fn games_in_no_split(
    dataset: &Dataset,
    report: &mut dyn FnMut(VerifyError),
) -> Option<Vec<AtomicU8>> {
    let games = count_games(dataset).map_err(|why| report(VerifyError::of_dataset(why))).ok()?;
    Some((0..games).map(|_| AtomicU8::new(0)).collect())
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
