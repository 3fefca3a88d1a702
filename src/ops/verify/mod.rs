//! `verify`: the proof that a dataset is whole and true, or the places where it is not.

mod leaks;
mod shard;

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use serde::Serialize;

use crate::catalog::with_game;
use crate::config::{Config, Extra};
use crate::error::{Error, IoContext, Result};
use crate::game::Augment;
use crate::pipeline::{Plan, Recipe, Source, StoredGame, Supported, Workers};
use crate::store::{Dataset, SPLITS, Work, is_shard, verify_checksum};

/// Something that is wrong with a dataset.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Flaw {
    pub shard: Option<String>,
    /// Counted within the shard.
    pub row: Option<u64>,
    pub message: String,
}

impl Flaw {
    fn of_dataset(message: impl ToString) -> Self {
        Self { shard: None, row: None, message: message.to_string() }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Verdict {
    pub ok: bool,
    pub rows: u64,
    pub shards: usize,
    pub flaws: u64,
}

/// What the tasks of one verification share.
struct Inspection<G: Supported> {
    dataset: Dataset,
    plan: Plan<G>,
    /// A bit for each split in which a game has been seen. `None` if the games cannot be read.
    games: Option<Vec<AtomicU8>>,
    /// Where positions are sorted, if there are splits to compare.
    scratch: Option<Work>,
    memory: usize,
}

/// Of `config`, only `threads` and `memory` count. Each flaw goes to `found`.
pub(crate) fn verify(
    folder: &Path,
    config: &Config,
    found: &mut dyn FnMut(&Flaw) -> Result<()>,
) -> Result<Verdict> {
    let dataset = Dataset::open(folder)?;
    let (rows, shards, mut flaws) = (dataset.manifest.rows(), dataset.manifest.shards.len(), 0);
    let mut found = |flaw: Flaw| {
        flaws += 1;
        found(&flaw)
    };
    with_game!(dataset.manifest.edition()?, G => verify_game::<G>(dataset, config, &mut found))?;
    Ok(Verdict { ok: flaws == 0, rows, shards, flaws })
}

fn verify_game<G: Supported>(
    dataset: Dataset,
    config: &Config,
    found: &mut dyn FnMut(Flaw) -> Result<()>,
) -> Result<()> {
    let plan = match plan_of::<G>(&dataset) {
        Ok(plan) => plan,
        Err(why) => return found(Flaw::of_dataset(format!("manifest.json: {why}"))),
    };
    check_files(&dataset, found)?;
    let games = match count_games(&dataset) {
        Ok(games) => Some((0..games).map(|_| AtomicU8::new(0)).collect()),
        Err(why) => found(Flaw::of_dataset(why)).map(|()| None)?,
    };
    let (workers, shards) = (Workers::new(config.threads)?, &dataset.manifest.shards);
    let has_splits = dataset.manifest.has_splits();
    let scratch = has_splits
        .then(|| tempfile::Builder::new().prefix("kifuset-").tempdir())
        .transpose()
        .cannot("write to", &std::env::temp_dir())?;
    let work = scratch.as_ref().map(|folder| Work::at(folder.path().into()));
    let groups = shard::groups(shards, workers.threads());
    let inspection = Arc::new(Inspection {
        dataset,
        plan,
        games,
        scratch: work,
        memory: workers.memory_share(config),
    });

    let mut runs = Vec::new();
    let tasks = groups.into_iter().map(|group| {
        let inspection = inspection.clone();
        move || shard::check(&inspection, group)
    });
    workers.in_order(tasks, |checked| {
        let (flaws, spilled) = checked?;
        runs.extend(spilled);
        flaws.into_iter().try_for_each(&mut *found)
    })?;
    leaks::find(&inspection, runs, &workers, found)
}

/// How the rows must have been encoded, if the manifest agrees with itself.
fn plan_of<G: Supported>(dataset: &Dataset) -> Result<Plan<G>> {
    let manifest = &dataset.manifest;
    let config = Config {
        encoding: Some(manifest.encoding),
        view: Some(manifest.view),
        storage: Some(manifest.storage),
        augment: Some(Augment::None),
        extra: Extra::of(manifest.arrays.keys().copied()),
        ..Config::default()
    };
    let plan = Plan::<G>::new(
        &Recipe::new(&config, Source::Load)?.carrying(manifest.arrays.keys().copied()),
    )?;
    let checks = [
        (manifest.board == G::BOARD, "its board is not the game's"),
        (
            manifest.arrays == plan.layout.arrays,
            "its arrays are not those of its encoding and storage",
        ),
        (manifest.planes == plan.encoder.plane_names(), "its planes are not its encoding's"),
        (
            manifest.policy_size == plan.encoder.policy_size(),
            "its policy size is not its encoding's",
        ),
        (!manifest.shards.is_empty(), "it lists no shard"),
        (
            manifest.shards.iter().all(|shard| SPLITS.contains(&&*shard.split)),
            "a shard has an unknown split",
        ),
    ];
    checks.into_iter().find(|(holds, _)| !holds).map_or(Ok(plan), |(_, why)| Err(Error::data(why)))
}

/// The files beside the manifest, and shards that it does not list.
fn check_files(dataset: &Dataset, found: &mut dyn FnMut(Flaw) -> Result<()>) -> Result<()> {
    for (name, checksum) in
        dataset.manifest.files.iter().filter(|(name, _)| *name != crate::store::GAMES)
    {
        let path = dataset.folder().join(name);
        if let Err(why) = fs::File::open(&path)
            .cannot("read", &path)
            .and_then(|file| verify_checksum(file, &path, Some(checksum)))
        {
            found(Flaw::of_dataset(why))?;
        }
    }
    let manifest = &dataset.manifest;
    if manifest.counts["rows"].as_u64().is_some_and(|rows| rows != manifest.rows()) {
        found(Flaw::of_dataset("manifest.json: its shards do not add up to its count of rows"))?;
    }
    for shard in manifest.shards.iter().filter(|shard| !shard.path.starts_with(&shard.split)) {
        found(Flaw {
            shard: Some(shard.path.clone()),
            row: None,
            message: format!("the manifest has it in {}", shard.split),
        })?;
    }
    let listed: HashSet<&str> = dataset.manifest.shards.iter().map(|shard| &*shard.path).collect();
    for split in SPLITS {
        let entries = fs::read_dir(dataset.folder().join(split)).into_iter().flatten().flatten();
        let shards = entries
            .filter(|entry| is_shard(&entry.path()))
            .map(|entry| format!("{split}/{}", entry.file_name().display()));
        for shard in shards.filter(|shard| !listed.contains(&**shard)).collect::<BTreeSet<_>>() {
            found(Flaw {
                shard: Some(shard),
                row: None,
                message: "the manifest does not list it".into(),
            })?;
        }
    }
    Ok(())
}

fn count_games(dataset: &Dataset) -> Result<usize> {
    dataset.open_games()?.split(b'\n').try_fold(0, |games, line| {
        StoredGame::parse(&line.cannot("read the games of", dataset.folder())?).map(|_| games + 1)
    })
}
