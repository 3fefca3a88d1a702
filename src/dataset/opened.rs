//! [`Dataset`]: a complete dataset whose manifest has been read and checked.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use kifuset_core::{ArrayName, Encoding, Error, Game, IoContext, LabelColumn, Result};
use ndarray_npy::npy::header::Header;

use super::checksum::{length_with_checksum, verify_checksum, verify_checksum_in_pieces};
use super::column::Column;
use super::files::{GAMES, MANIFEST, is_unfinished};
use super::layer::layer_file;
use super::layer_view::LayerView;
use super::manifest::{Manifest, ShardEntry, total_rows};
use super::npy;
use super::path::folder_and_split;
use super::row_encoder::RowEncoder;
use super::schema::{ArrayOptions, extras_of};
use super::teacher_view::TeacherFile;
use crate::config::Config;
use crate::games;

pub(crate) struct Dataset {
    folder: PathBuf,
    pub manifest: Manifest,
    /// The split that the dataset's path names, with its shards.
    chosen: Option<(String, Vec<ShardEntry>)>,
    /// Encodes rows as the job that wrote the dataset did.
    pub encoder: RowEncoder,
    /// While the manifest's file has this time of change, it need not be read again.
    pub(super) manifest_changed: Option<SystemTime>,
    /// With a layer, `manifest` lists the arrays and checksums as they are read.
    pub(super) layer_view: Option<LayerView>,
    /// Only a loader opens such a file as a dataset. Its manifest is made up, and it has no arrays.
    pub teacher_file: Option<TeacherFile>,
}

impl Dataset {
    /// `path` is `DIR`, or `DIR:val` for one split.
    pub fn open(path: &Path) -> Result<Self> {
        let (folder, split) = folder_and_split(path);
        let manifest_changed = manifest_changed(folder);
        Self { manifest_changed, ..Self::new(folder, Manifest::read(folder)?)? }.with_split(split)
    }

    /// Leaves only the shards of `split` to be read. Without a split, nothing changes.
    pub fn with_split(mut self, split: Option<&str>) -> Result<Self> {
        let Some(split) = split else { return Ok(self) };
        let folder = self.folder.display();
        if let Some(named) = self.split().filter(|&named| named != split) {
            let why = format!("{folder}:{named} names one split, but {split:?} is asked for too");
            return Err(Error::usage(why));
        }
        let all = &self.manifest.shards;
        let shards: Vec<_> = all.iter().filter(|shard| shard.split == split).cloned().collect();
        if shards.is_empty() {
            let splits: BTreeSet<&str> = all.iter().map(|shard| &*shard.split).collect();
            let splits = Vec::from_iter(splits).join(", ");
            return Err(Error::usage(format!("{folder} has no split {split:?}, only {splits}")));
        }
        self.chosen = Some((split.into(), shards));
        Ok(self)
    }

    /// Refuses a manifest that does not agree with itself.
    pub fn new(folder: &Path, manifest: Manifest) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let encoder = encoder_of(&manifest)
            .map_err(|why| Error::data(format!("{}: {why}", path.display())))?;
        Ok(Self {
            folder: folder.to_owned(),
            manifest,
            chosen: None,
            encoder,
            manifest_changed: None,
            layer_view: None,
            teacher_file: None,
        })
    }

    /// Fails if another dataset has taken the place of this one since it was opened.
    pub fn require_not_replaced(&self) -> Result<()> {
        if let Some(file) = &self.teacher_file {
            return file.require_unchanged();
        }
        if self.manifest_changed.is_some()
            && self.manifest_changed == manifest_changed(&self.folder)
        {
            return Ok(());
        }
        // A dataset that has grown still has the shards that were opened.
        if self.is_part_of(&Manifest::read(&self.folder)?) {
            return Ok(());
        }
        let folder = self.folder.display();
        Err(Error::data(format!("{folder} was replaced while it was being read; open it again")))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn game(&self) -> &'static dyn Game {
        self.encoder.game
    }

    /// Refuses an encoding that shows earlier boards, unless the dataset's own planes show them.
    pub fn require_history_for(&self, encoding: Encoding) -> Result<()> {
        if encoding.shows_history() && !self.manifest.encoding.shows_history() {
            return Err(Error::data(format!(
                "{} lacks the earlier boards that this encoding shows; replay the records",
                self.folder.display()
            )));
        }
        Ok(())
    }

    /// The arrays from which a row is read for an encoding. All others can be made again from these.
    pub fn row_arrays(&self, encoding: Encoding) -> Vec<ArrayName> {
        let mut arrays = vec![ArrayName::POSITION];
        arrays.extend(LabelColumn::ALL.iter().map(|column| column.array()));
        arrays.extend([ArrayName::SOFT_OFFSETS, ArrayName::SOFT_MOVES, ArrayName::SOFT_WEIGHTS]);
        arrays.extend([ArrayName::OWNERSHIP, ArrayName::HAS_OWNERSHIP]);
        if encoding.shows_history() {
            arrays.push(ArrayName::PLANES);
        }
        arrays.retain(|array| self.manifest.arrays.contains_key(array));
        arrays
    }

    /// The bytes that a row has in these arrays, if its soft policy has one move.
    pub fn row_bytes_of(&self, arrays: &[ArrayName]) -> u64 {
        arrays.iter().map(|array| self.manifest.arrays[array].row_bytes() as u64).sum()
    }

    /// The one split that is read. `None` if all are.
    pub fn split(&self) -> Option<&str> {
        self.chosen.as_ref().map(|(split, _)| &**split)
    }

    /// The shards that are read.
    pub fn shards(&self) -> &[ShardEntry] {
        self.chosen.as_ref().map_or(&self.manifest.shards, |(_, shards)| shards)
    }

    /// The number of rows in [`Dataset::shards`].
    pub fn rows(&self) -> u64 {
        total_rows(self.shards().iter())
    }

    /// The rows of each split among [`Dataset::shards`].
    pub fn rows_by_split(&self) -> BTreeMap<String, u64> {
        let mut rows = BTreeMap::new();
        for shard in self.shards() {
            *rows.entry(shard.split.clone()).or_default() += shard.rows;
        }
        rows
    }

    /// Whether rows of several splits are read together.
    pub fn mixes_splits(&self) -> bool {
        self.chosen.is_none() && self.manifest.has_splits()
    }

    /// The folder, and after it the split if only one is read.
    pub fn name(&self) -> String {
        let split = self.split().map(|split| format!(":{split}")).unwrap_or_default();
        format!("{}{split}", self.folder.display())
    }

    /// The shard that holds a row, and the row's index in it. Rows are counted through the shards.
    pub fn locate(&self, row: u64) -> Result<(&ShardEntry, u64)> {
        let mut rest = row;
        for shard in self.shards() {
            if rest < shard.rows {
                return Ok((shard, rest));
            }
            rest -= shard.rows;
        }
        let name = self.name();
        let rows = self.rows();
        Err(Error::data(format!("there is no row {row}: {name} has {rows} rows, counted from 0")))
    }

    pub fn array_path(&self, shard: &ShardEntry, array: &ArrayName) -> PathBuf {
        let view = self.layer_view.as_ref().filter(|view| view.arrays.contains(array));
        let name = view.map_or_else(|| array.file_name(), |view| layer_file(&view.name, array));
        self.folder.join(&shard.path).join(name)
    }

    /// Opens an array, and checks its header and length against the manifest.
    ///
    /// Returns the file, which stands at the start of the data, and where in it the data lies.
    pub fn open_array(&self, shard: &ShardEntry, array: &ArrayName) -> Result<(File, Range<u64>)> {
        let path = self.array_path(shard, array);
        let damaged =
            |why: &dyn Display| Error::data(format!("{} is damaged: {why}", path.display()));
        let Some(spec) = self.manifest.arrays.get(array) else {
            return Err(damaged(&"the manifest does not list it"));
        };
        let mut file = File::open(&path).cannot("read", &path)?;
        let found = Header::from_reader(&mut file).map_err(|why| damaged(&why))?;
        let found_rows = found.shape.first().map_or(0, |&rows| rows as u64);
        let rows = array.length(shard.rows).unwrap_or(found_rows);
        let wanted = npy::header(spec, rows);
        if found.shape != wanted.shape
            || found.type_descriptor != wanted.type_descriptor
            || found.layout.is_fortran()
        {
            return Err(damaged(&format!("its header is {found}, but the manifest says {wanted}")));
        }
        let start = file.stream_position().cannot("read", &path)?;
        let end = rows.saturating_mul(spec.row_bytes() as u64).saturating_add(start);
        let length = file.metadata().cannot("read", &path)?.len();
        if length != end {
            return Err(damaged(&format!("it has {length} bytes, not {end}")));
        }
        Ok((file, start..end))
    }

    /// The data of an array, for reading at random.
    pub fn map_array(&self, shard: &ShardEntry, array: &ArrayName) -> Result<Column> {
        let (file, data) = self.open_array(shard, array)?;
        Column::new(file, data, &self.array_path(shard, array))
    }

    /// Checks the header and the length of every array of a shard.
    pub fn check_headers(&self, shard: &ShardEntry) -> Result<()> {
        for array in self.manifest.arrays.keys() {
            self.open_array(shard, array)?;
        }
        Ok(())
    }

    pub fn verify_array(&self, shard: &ShardEntry, array: &ArrayName) -> Result<()> {
        verify_checksum(&self.array_path(shard, array), shard.checksums.get(array))
    }

    /// `after_piece` is told the length of each piece that was read, and can stop the check.
    pub fn verify_array_in_pieces(
        &self,
        shard: &ShardEntry,
        array: &ArrayName,
        after_piece: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<()> {
        let path = self.array_path(shard, array);
        verify_checksum_in_pieces(&path, shard.checksums.get(array), after_piece)
    }

    /// Checks the header, the length and the checksum of every array of a shard.
    pub fn verify_shard(&self, shard: &ShardEntry) -> Result<()> {
        self.check_headers(shard)?;
        self.manifest.arrays.keys().try_for_each(|array| self.verify_array(shard, array))
    }

    /// Checks `games.jsonl` against its checksum, and then opens it.
    pub fn open_games(&self) -> Result<impl BufRead + use<>> {
        self.open_side_file(GAMES)
    }

    /// The same for any file beside the manifest. Lines that an append has added since are left out.
    pub fn open_side_file(&self, name: &str) -> Result<impl BufRead + use<>> {
        let path = self.folder.join(name);
        // The file is opened first. An append puts a new one in its place, and leaves this one whole.
        let file = File::open(&path).cannot("read", &path)?;
        let checksum = self.manifest.side_files().find(|(listed, _)| *listed == name).unzip().1;
        let length = match (verify_checksum(&path, checksum), checksum) {
            (Err(error), Some(checksum)) if self.may_have_grown() => {
                length_with_checksum(&path, checksum).cannot("read", &path)?.ok_or(error)?
            }
            (verified, _) => verified.map(|()| u64::MAX)?,
        };
        Ok(BufReader::new(file.take(length)))
    }

    /// Whether an append has ended since the dataset was opened, or may be in its last step.
    pub fn may_have_grown(&self) -> bool {
        let has_more = |now: Manifest| now.appends.len() > self.manifest.appends.len();
        is_unfinished(&self.folder) || Manifest::read(&self.folder).is_ok_and(has_more)
    }

    /// Leaves out the shards that were appended after the manifest had `count` of them.
    pub fn with_first_shards(mut self, count: usize) -> Result<Self> {
        self.manifest.shards.truncate(count);
        let split = self.chosen.take().map(|(split, _)| split);
        self.with_split(split.as_deref())
    }

    /// One line of `games.jsonl`.
    pub fn game_line(&self, index: usize) -> Result<serde_json::Value> {
        let path = self.folder.join(GAMES);
        let line = BufReader::new(File::open(&path).cannot("read", &path)?).lines().nth(index);
        let line = line.transpose().cannot("read", &path)?.unwrap_or_default();
        serde_json::from_str(&line)
            .map_err(|why| Error::data(format!("{}:{}: {why}", path.display(), index + 1)))
    }
}

fn manifest_changed(folder: &Path) -> Option<SystemTime> {
    fs::metadata(folder.join(MANIFEST)).and_then(|file| file.modified()).ok()
}

/// The encoder that the manifest's options stand for, if the rest of the manifest fits it.
fn encoder_of(manifest: &Manifest) -> Result<RowEncoder> {
    let mut options = ArrayOptions::new(&Config {
        encoding: Some(manifest.encoding),
        view: Some(manifest.view),
        storage: Some(manifest.storage),
        extra: extras_of(&manifest.arrays),
        ..Config::default()
    })?;
    options.carry_over(manifest.arrays.keys(), true);
    let encoder = RowEncoder::new(games::game(manifest.game_id()?)?, options)?;

    let spec = encoder.encoder.spec();
    let why = if manifest.board != spec.board {
        "its board is not the game's"
    } else if manifest.arrays != encoder.schema.specs() {
        "its arrays are not those of its encoding and storage"
    } else if manifest.planes != spec.plane_names {
        "its planes are not its encoding's"
    } else if manifest.policy_size != spec.policy_size {
        "its policy size is not its encoding's"
    } else {
        return Ok(encoder);
    };
    Err(Error::data(why))
}
