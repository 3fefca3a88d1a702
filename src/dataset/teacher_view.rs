//! [`TeacherFile`]: a file of PSV or HCPE that a loader reads in place, as a dataset of one shard.

use std::fs::{self, File, Metadata};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use kifuset_core::{
    Error, GameName, IoContext, ParseError, Result, Storage, TeacherFormat, name_of,
};

use super::column::Column;
use super::files::SPLITS;
use super::manifest::{Manifest, ShardEntry};
use super::opened::Dataset;
use super::row_encoder::RowEncoder;
use super::schema::ArrayOptions;
use crate::config::Config;
use crate::games;

/// This much of a `.bin` file shows whether it is PSV.
const HEAD_BYTES: u64 = 4096;

pub(crate) struct TeacherFile {
    pub format: TeacherFormat,
    path: PathBuf,
    /// As it was when the file was opened.
    metadata: Metadata,
}

impl Dataset {
    /// Opens a dataset, or a file of PSV or HCPE.
    pub fn open_for_loading(path: &Path) -> Result<Self> {
        if !path.is_file() {
            return Self::open(path);
        }
        let file = TeacherFile::open(path)?;
        let options = Config { storage: Some(Storage::Compact), ..Config::default() };
        let encoder =
            RowEncoder::new(games::game(GameName::Shogi.into())?, ArrayOptions::new(&options)?)?;
        let shard = ShardEntry {
            path: String::new(),
            split: SPLITS[0].into(),
            rows: file.metadata.len() / file.format.row_bytes() as u64,
            checksums: Default::default(),
        };
        let manifest = Manifest { shards: vec![shard], ..Manifest::without_rows(&encoder, &[0]) };
        let mut dataset = Self::new(path, manifest)?;
        dataset.teacher_file = Some(file);
        Ok(dataset)
    }
}

impl TeacherFile {
    fn open(path: &Path) -> Result<Self> {
        let refuse = |why: &str| Error::data(format!("{} {why}", path.display()));
        let file = File::open(path).cannot("read", path)?;
        let metadata = file.metadata().cannot("read", path)?;
        let mut head = Vec::new();
        file.take(HEAD_BYTES).read_to_end(&mut head).cannot("read", path)?;
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = match extension.to_str() {
            _ if head.is_empty() => return Err(refuse("is empty")),
            Some("psv") => TeacherFormat::Psv,
            Some("hcpe") => TeacherFormat::Hcpe,
            Some("bin") if kifuset_shogi::is_psv(&head) => TeacherFormat::Psv,
            Some("bin") => {
                return Err(refuse(
                    "does not start with rows of PSV; a file of HCPE must end in .hcpe",
                ));
            }
            _ => {
                return Err(refuse(
                    "is neither a dataset's folder nor a plain .psv, .bin or .hcpe file; \
                     `kifuset replay` makes a dataset of any records",
                ));
            }
        };
        let row_bytes = format.row_bytes() as u64;
        if metadata.len() % row_bytes != 0 {
            let row = metadata.len() / row_bytes;
            let name = name_of(&format);
            return Err(refuse(&format!("is cut short or not {name}: it ends inside row {row}")));
        }
        Ok(Self { format, path: path.into(), metadata })
    }

    /// The file has no checksum, so its length and its time of change must do.
    pub(super) fn require_unchanged(&self) -> Result<()> {
        let now = fs::metadata(&self.path).cannot("read", &self.path)?;
        if now.len() == self.metadata.len() && now.modified().ok() == self.metadata.modified().ok()
        {
            return Ok(());
        }
        let path = self.path.display();
        Err(Error::data(format!("{path} has changed while it was being read; open it again")))
    }

    /// The whole file, for reading single rows.
    pub fn map(&self) -> Result<Column> {
        let file = File::open(&self.path).cannot("read", &self.path)?;
        Column::new(file, 0..self.metadata.len(), &self.path)
    }

    /// The bytes of rows that follow each other.
    pub fn read(&self, rows: Range<u64>) -> Result<Vec<u8>> {
        let row_bytes = self.format.row_bytes() as u64;
        let mut bytes = vec![0; ((rows.end - rows.start) * row_bytes) as usize];
        let mut file = File::open(&self.path).cannot("read", &self.path)?;
        file.seek(SeekFrom::Start(rows.start * row_bytes)).cannot("read", &self.path)?;
        file.read_exact(&mut bytes).cannot("read", &self.path)?;
        Ok(bytes)
    }

    pub fn damaged(&self, row: u64, error: &ParseError) -> Error {
        let why = error.message().replace("replay --ignore-moves", "ignore_moves=True");
        Error::data(format!("row {row} of {} is damaged: {why}", self.path.display()))
    }
}
