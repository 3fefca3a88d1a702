//! Reading rows back from a complete dataset.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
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

    /// The bytes of one row of every array.
    pub fn read_row(&self, shard: &ShardEntry, row: u64) -> Result<BTreeMap<Array, Vec<u8>>> {
        let read = |(&array, spec): (&Array, &ArraySpec)| {
            let path = self.folder.join(&shard.path).join(array.file_name());
            let (mut file, data_start) = open_array(&path, spec, shard.rows)?;
            let mut bytes = vec![0; spec.row_bytes()];
            file.seek(SeekFrom::Start(data_start + row * bytes.len() as u64))
                .cannot("read", &path)?;
            file.read_exact(&mut bytes).cannot("read", &path)?;
            Ok((array, bytes))
        };
        self.manifest.arrays.iter().map(read).collect()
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

/// Checks an array's header and length against the manifest. Returns where its data starts.
fn open_array(path: &Path, spec: &ArraySpec, rows: u64) -> Result<(File, u64)> {
    let damaged =
        |why: &dyn std::fmt::Display| Error::data(format!("{} is damaged: {why}", path.display()));
    let mut file = File::open(path).cannot("read", path)?;
    let (found, wanted) =
        (Header::from_reader(&mut file).map_err(|why| damaged(&why))?, spec.header(rows));
    if found.shape != wanted.shape
        || found.type_descriptor != wanted.type_descriptor
        || found.layout.is_fortran()
    {
        return Err(damaged(&format!("its header is {found}, but the manifest says {wanted}")));
    }
    let data_start = file.stream_position().cannot("read", path)?;
    let length = file.metadata().cannot("read", path)?.len();
    let wanted = rows.saturating_mul(spec.row_bytes() as u64).saturating_add(data_start);
    if length != wanted {
        return Err(damaged(&format!("it has {length} bytes, not {wanted}")));
    }
    Ok((file, data_start))
}
