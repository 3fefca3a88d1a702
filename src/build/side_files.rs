//! The files that a job writes beside its shards, such as `games.jsonl`.

use std::collections::BTreeMap;

use kifuset_core::Result;
use serde::{Deserialize, Serialize};

use crate::dataset::{
    ChecksummedWriter, DUPLICATES, Dataset, ENGINE_FAILURES, FileCheckpoint, GAMES, INPUTS,
    REJECTED, WorkDir,
};
use crate::exec::Reporter;

/// The work file from which a resumed job places its games again.
pub(super) const SEEN: &str = "seen";

/// One value for each file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SideFiles<T = ChecksummedWriter> {
    pub games: T,
    pub records: T,
    pub duplicates: T,
    pub engine_failures: T,
    pub inputs: T,
    pub seen: T,
    rejected: T,
}

impl SideFiles {
    /// Continues from a checkpoint, if there is one. `records` is the name of the job's records.
    pub fn open(
        work: &WorkDir,
        records: &str,
        earlier: Option<&SideFiles<FileCheckpoint>>,
    ) -> Result<Self> {
        let open = |name, checkpoint| ChecksummedWriter::reopen(work.file(name), checkpoint);
        Ok(Self {
            games: open(GAMES, earlier.map(|files| &files.games))?,
            records: open(records, earlier.map(|files| &files.records))?,
            duplicates: open(DUPLICATES, earlier.map(|files| &files.duplicates))?,
            engine_failures: open(ENGINE_FAILURES, earlier.map(|files| &files.engine_failures))?,
            inputs: open(INPUTS, earlier.map(|files| &files.inputs))?,
            seen: open(SEEN, earlier.map(|files| &files.seen))?,
            rejected: open(REJECTED, earlier.map(|files| &files.rejected))?,
        })
    }

    /// Starts each list with the lines that `dataset` has in it.
    pub fn copy_earlier(&mut self, dataset: &Dataset, records: &str) -> Result<()> {
        let lists = [
            (GAMES, &mut self.games),
            (records, &mut self.records),
            (DUPLICATES, &mut self.duplicates),
            (ENGINE_FAILURES, &mut self.engine_failures),
            (REJECTED, &mut self.rejected),
            (INPUTS, &mut self.inputs),
        ];
        for (name, list) in lists {
            if dataset.manifest.side_files().any(|(listed, _)| listed == name) {
                list.append_from(&mut dataset.open_side_file(name)?)?;
            }
        }
        Ok(())
    }

    /// Moves the rejects that `reporter` has logged to `rejected.jsonl`.
    pub fn write_rejects(&mut self, reporter: &mut Reporter) -> Result<()> {
        match reporter.take_log()? {
            Some(mut log) => self.rejected.append_from(&mut log),
            None => Ok(()),
        }
    }

    pub fn checkpoint(&mut self) -> Result<SideFiles<FileCheckpoint>> {
        Ok(SideFiles {
            games: self.games.checkpoint()?,
            records: self.records.checkpoint()?,
            duplicates: self.duplicates.checkpoint()?,
            engine_failures: self.engine_failures.checkpoint()?,
            inputs: self.inputs.checkpoint()?,
            seen: self.seen.checkpoint()?,
            rejected: self.rejected.checkpoint()?,
        })
    }

    /// Closes the files. Returns those that become a part of the dataset, by their names.
    pub fn finish(
        self,
        saved_records: Option<&str>,
        fsync: bool,
    ) -> Result<BTreeMap<String, FileCheckpoint>> {
        let mut files = BTreeMap::from([
            (GAMES.to_owned(), self.games.finish(fsync)?),
            (REJECTED.to_owned(), self.rejected.finish(fsync)?),
        ]);
        if let Some(name) = saved_records {
            files.insert(name.to_owned(), self.records.finish(fsync)?);
        }
        let lists = [
            (DUPLICATES, self.duplicates),
            (ENGINE_FAILURES, self.engine_failures),
            (INPUTS, self.inputs),
        ];
        for (name, list) in lists {
            let file = list.finish(fsync)?;
            if file.length > 0 {
                files.insert(name.to_owned(), file);
            }
        }
        Ok(files)
    }
}
