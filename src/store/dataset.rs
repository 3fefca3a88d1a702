//! Reading rows back from a complete dataset.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use ndarray_npy::npy::header::Header;

use super::{Array, ArraySpec, GAMES, Manifest, ShardEntry};
use crate::error::{Error, IoContext, Result};

pub(crate) struct Dataset {
    folder: PathBuf,
    pub manifest: Manifest,
}

impl Dataset {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { folder: folder.to_owned(), manifest: Manifest::read(folder)? })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// All shards, or those of one split.
    pub fn shards_of(&self, split: Option<&str>) -> Result<Vec<&ShardEntry>> {
        let shards = self.manifest.shards.iter();
        let chosen: Vec<_> =
            shards.clone().filter(|shard| split.is_none_or(|split| shard.split == split)).collect();
        if let Some(split) = split.filter(|_| chosen.is_empty()) {
            let splits =
                Vec::from_iter(BTreeSet::from_iter(shards.map(|shard| shard.split.as_str())))
                    .join(", ");
            return Err(Error::usage(format!(
                "{} has no split {split:?}, only {splits}",
                self.folder.display()
            )));
        }
        Ok(chosen)
    }

    /// `games.jsonl`, once its checksum is seen to be right.
    pub fn open_games(&self) -> Result<BufReader<File>> {
        let path = self.folder.join(GAMES);
        let open = || File::open(&path).cannot("read", &path);
        super::summed::verify_checksum(open()?, &path, self.manifest.files.get(GAMES))?;
        open().map(BufReader::new)
    }

    /// Checks an array's header and length against the manifest. The file stands at its data, whose
    /// place is returned too.
    pub fn open_array(&self, shard: &ShardEntry, array: Array) -> Result<(File, Range<u64>)> {
        let path = self.folder.join(&shard.path).join(array.file_name());
        let damaged = |why: &dyn std::fmt::Display| {
            Error::data(format!("{} is damaged: {why}", path.display()))
        };
        let spec = self
            .manifest
            .arrays
            .get(&array)
            .ok_or_else(|| damaged(&"the manifest does not list it"))?;
        let mut file = File::open(&path).cannot("read", &path)?;
        let found = Header::from_reader(&mut file).map_err(|why| damaged(&why))?;
        let rows =
            array.length(shard.rows).or(found.shape.first().map(|&rows| rows as u64)).unwrap_or(0);
        let wanted = spec.header(rows);
        if found.shape != wanted.shape
            || found.type_descriptor != wanted.type_descriptor
            || found.layout.is_fortran()
        {
            return Err(damaged(&format!("its header is {found}, but the manifest says {wanted}")));
        }
        let start = file.stream_position().cannot("read", &path)?;
        let end = rows.saturating_mul(spec.row_bytes() as u64).saturating_add(start);
        match file.metadata().cannot("read", &path)?.len() {
            length if length == end => Ok((file, start..end)),
            length => Err(damaged(&format!("it has {length} bytes, not {end}"))),
        }
    }

    /// The shard that holds a row, and the row's place in it. Rows count through all shards.
    pub fn locate(&self, row: u64) -> Result<(&ShardEntry, u64)> {
        let mut rest = row;
        for shard in &self.manifest.shards {
            if rest < shard.rows {
                return Ok((shard, rest));
            }
            rest -= shard.rows;
        }
        let (folder, rows) = (self.folder.display(), self.manifest.rows());
        Err(Error::data(format!("there is no row {row}: {folder} has {rows} rows, counted from 0")))
    }

    /// The bytes of one row of every array, the soft policy apart.
    pub fn read_row(&self, shard: &ShardEntry, row: u64) -> Result<BTreeMap<Array, Vec<u8>>> {
        let read = |(&array, spec): (&Array, &ArraySpec)| {
            let path = self.folder.join(&shard.path).join(array.file_name());
            let (mut file, data) = self.open_array(shard, array)?;
            let mut bytes = vec![0; spec.row_bytes()];
            file.seek(SeekFrom::Start(data.start + row * bytes.len() as u64))
                .cannot("read", &path)?;
            file.read_exact(&mut bytes).cannot("read", &path)?;
            Ok((array, bytes))
        };
        self.manifest
            .arrays
            .iter()
            .filter(|(array, _)| array.length(1) == Some(1))
            .map(read)
            .collect()
    }

    /// A line of `games.jsonl`.
    pub fn game(&self, index: usize) -> Result<serde_json::Value> {
        let path = self.folder.join(GAMES);
        let line = BufReader::new(File::open(&path).cannot("read", &path)?).lines().nth(index);
        let line = line.transpose().cannot("read", &path)?.unwrap_or_default();
        serde_json::from_str(&line)
            .map_err(|why| Error::data(format!("{}:{}: {why}", path.display(), index + 1)))
    }
}
