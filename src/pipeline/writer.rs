//! Putting chunks in order into a dataset.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::shards::Shards;
use super::{Chunk, Plan, Queue, Supported, Tally, Workers};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::game::{NO_GAME, Symmetry};
use crate::store::{
    CHECKSUM, FORMAT_VERSION, Folder, GAMES, Manifest, REJECTED, ShardEntry, SummedFile, Vacancy,
};

pub(crate) struct DatasetWriter<G: Supported> {
    plan: Arc<Plan<G>>,
    chunks: Queue<Result<Chunk<G>>>,
    shards: Shards<G>,
    games: SummedFile,
    positions_left: u64,
    records: Vec<u8>,
    pub engine: Option<serde_json::Value>,
    inputs: Vec<String>,
    fsync: bool,
    /// Last, so that it tidies up only after the tasks above have ended.
    folder: Folder,
}

impl<G: Supported> DatasetWriter<G> {
    pub fn create(
        plan: Plan<G>,
        vacancy: Vacancy,
        workers: &Workers,
        config: &Config,
    ) -> Result<Self> {
        let (plan, folder) = (Arc::new(plan), vacancy.claim()?);
        Ok(Self {
            chunks: workers.queue(4),
            shards: Shards::new(plan.clone(), workers, config),
            games: folder.create_games_file()?,
            records: Vec::new(),
            engine: plan.labeller.as_ref().and_then(|labeller| labeller.engine()),
            positions_left: plan.recipe.n.unwrap_or(u64::MAX),
            inputs: config
                .inputs
                .iter()
                .map(|input| input.to_string_lossy().into_owned())
                .collect(),
            fsync: config.fsync,
            plan,
            folder,
        })
    }

    /// Queues a task. False once the dataset has all the positions that were asked for.
    pub fn push(
        &mut self,
        task: impl FnOnce(&Plan<G>) -> Result<Chunk<G>> + Send + 'static,
        tally: &mut Tally,
    ) -> Result<bool> {
        let plan = self.plan.clone();
        if let Some(chunk) = self.chunks.push(move || task(&plan)) {
            self.take(chunk?, tally)?;
        }
        Ok(self.positions_left > 0)
    }

    fn take(&mut self, mut chunk: Chunk<G>, tally: &mut Tally) -> Result<()> {
        if self.positions_left == 0 {
            return Ok(());
        }
        let rows_each = self.plan.symmetries.len();
        chunk.truncate(usize::try_from(self.positions_left).unwrap_or(usize::MAX), rows_each);
        self.positions_left -= (chunk.rows.samples.len() / rows_each) as u64;
        tally.add(&chunk.findings)?;

        let summary = &mut tally.summary;
        chunk
            .notes
            .iter()
            .for_each(|note| *summary.notes.entry(crate::game::name_of(note)).or_default() += 1);
        self.records.extend(&chunk.records);
        for labels in chunk.rows.samples.iter_mut().map(|row| &mut row.labels) {
            if labels.game != NO_GAME {
                labels.game += summary.games as i64 - chunk.earlier_games as i64;
            }
            summary.rows_with_policy += u64::from(labels.move_code != 0);
            summary.rows_with_value += u64::from(!labels.value.is_nan());
            summary.rows_with_eval += u64::from(!labels.eval.is_nan());
        }
        summary.games += chunk.games.len() as u64;
        summary.rows += chunk.rows.samples.len() as u64;
        self.games.append(|buffer| buffer.extend_from_slice(&chunk.game_lines))?;
        self.shards.extend(chunk.rows.block(), &mut self.folder)
    }

    pub fn finish(mut self, tally: &mut Tally) -> Result<()> {
        while let Some(chunk) = self.chunks.pop() {
            self.take(chunk?, tally)?;
        }
        if tally.summary.rows == 0 {
            return Err(tally.nothing_usable());
        }
        let (shards, mut bytes) = self.shards.finish(&mut self.folder)?;
        let mut rejected = SummedFile::create(self.folder.cleared()?.join(REJECTED))?;
        tally.log()?.map_or(Ok(()), |log| rejected.copy_from(log))?;
        let mut files = BTreeMap::new();
        if !self.records.is_empty() {
            let mut file = SummedFile::create(self.folder.cleared()?.join(crate::store::RECORDS))?;
            file.copy_from(&mut &self.records[..])?;
            file.finish(false)?;
        }
        for (name, file) in [(GAMES, self.games), (REJECTED, rejected)] {
            let (checksum, length) = file.finish(self.fsync)?;
            files.insert(name.to_owned(), checksum);
            bytes += length;
        }
        tally.summary.shards = shards.len() as u64;
        let manifest =
            Manifest { engine: self.engine, ..manifest(&self.plan, self.inputs, files, shards)? };
        tally.summary.bytes = bytes + self.folder.complete(&manifest, self.fsync)?;
        Ok(())
    }
}

fn manifest<G: Supported>(
    plan: &Plan<G>,
    inputs: Vec<String>,
    files: BTreeMap<String, String>,
    shards: Vec<ShardEntry>,
) -> Result<Manifest> {
    let mut config = serde_json::to_value(&plan.recipe).map_err(Error::data)?;
    if let Some(keys) = config.as_object_mut() {
        keys.retain(|_, value| !value.is_null());
    }
    Ok(Manifest {
        format: FORMAT_VERSION,
        kifuset_version: env!("CARGO_PKG_VERSION").into(),
        game: G::NAME,
        board: G::BOARD,
        encoding: plan.recipe.encoding,
        view: plan.recipe.view,
        storage: plan.recipe.storage,
        planes: plan.encoder.plane_names(),
        policy_size: plan.encoder.policy_size(),
        symmetries: plan.symmetries.iter().map(|symmetry| symmetry.name().into()).collect(),
        arrays: plan.layout.arrays.clone(),
        inputs,
        config,
        engine: None,
        checksum: CHECKSUM.into(),
        files,
        shards,
    })
}
