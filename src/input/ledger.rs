//! Telling the input files that a dataset has already, for `--append`.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use kifuset_core::{Error, Format, FormatFamily, IoContext, Result, push_json_line};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::file::last_part;
use super::formats;
use crate::dataset::{Dataset, INPUTS};

/// A file is known by its length, and by this many bytes from each of its ends.
const SAMPLE_BYTES: u64 = 64 << 10;

/// A line of `inputs.jsonl`.
#[derive(Serialize, Deserialize)]
struct LedgerLine {
    file: String,
    bytes: u64,
    /// A hash of the length and of both ends.
    content: String,
    /// A hash of the path, the length and the time of change. With it, a file need not be opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stamp: Option<String>,
}

/// The files that earlier jobs have read, and those that this job reads.
#[derive(Default)]
pub(crate) struct Ledger {
    /// Whether the job has `--append`. Another job lists only the files that may hold no games,
    /// because `games.jsonl` tells which games it has read.
    lists_all_files: bool,
    /// The value of `--from`.
    format: Option<Format>,
    earlier_contents: HashSet<u64>,
    earlier_stamps: HashSet<u64>,
    /// The length and content of each earlier file that may hold no games, by its name without its folder.
    earlier_by_name: HashMap<String, Vec<(u64, u64)>>,
    /// The new lines of `inputs.jsonl`.
    pub new_lines: Vec<u8>,
    pub passed_over: u64,
    /// A file that starts with all that an earlier job has read of it, and may hold no games.
    pub grown_file: Option<String>,
}

impl Ledger {
    /// `earlier` is the dataset that the job adds to.
    pub fn new(
        has_append: bool,
        format: Option<Format>,
        earlier: Option<&Dataset>,
    ) -> Result<Self> {
        let mut ledger = Self { lists_all_files: has_append, format, ..Self::default() };
        let Some(dataset) =
            earlier.filter(|dataset| dataset.manifest.more_files.contains_key(INPUTS))
        else {
            return Ok(ledger);
        };
        let path = dataset.folder().join(INPUTS);
        for line in dataset.open_side_file(INPUTS)?.split(b'\n') {
            let line: LedgerLine = serde_json::from_slice(&line.cannot("read", &path)?)
                .map_err(|why| Error::data(format!("{}: {why}", path.display())))?;
            let number = |hex: &str| u64::from_str_radix(hex, 16).unwrap_or_default();
            ledger.earlier_contents.insert(number(&line.content));
            ledger.earlier_stamps.extend(line.stamp.as_deref().map(number));
            if may_hold_no_games(&line.file) {
                let same_name =
                    ledger.earlier_by_name.entry(last_part(&line.file).into()).or_default();
                same_name.push((line.bytes, number(&line.content)));
            }
        }
        Ok(ledger)
    }

    /// Whether the file is to be read. A file that may not be read is left to the reader to report.
    pub(super) fn admits_file(&mut self, path: &Path, name: &str, length: u64) -> Result<bool> {
        // A file that `--from` misnames is rejected. It is not listed, so that a later job reads it.
        let is_misnamed = self
            .format
            .zip(formats::of_content_named(name))
            .is_some_and(|(given, named)| given != named);
        if !may_hold_no_games(name) && (is_misnamed || !self.lists_all_files) {
            return Ok(true);
        }
        match self.judge_file(path, name, length) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
            judged => judged.cannot("read", path),
        }
    }

    fn judge_file(&mut self, path: &Path, name: &str, length: u64) -> io::Result<bool> {
        // Other jobs write no times, so that equal jobs have equal bytes.
        let stamp = self.lists_all_files.then(|| stamp_of(path)).transpose()?;
        if stamp.is_some_and(|stamp| self.earlier_stamps.contains(&stamp)) {
            self.passed_over += 1;
            return Ok(false);
        }
        let content = content_of(path, length)?;
        if !self.earlier_contents.contains(&content) {
            for &(bytes, earlier) in self.earlier_by_name.get(last_part(name)).into_iter().flatten()
            {
                if bytes < length && content_of(path, bytes)? == earlier {
                    self.grown_file = Some(name.into());
                }
            }
        }
        Ok(self.admits(name, length, content, stamp))
    }

    /// The same for a dataset, which is known by the checksums of its shards.
    pub(super) fn admits_dataset(&mut self, dataset: &Dataset) -> bool {
        let checksums = dataset.shards().iter().flat_map(|shard| shard.checksums.values());
        let content = XxHash3_64::oneshot(checksums.cloned().collect::<String>().as_bytes());
        let name = dataset.name();
        let is_new = self.admits(&name, 0, content, None);
        if is_new && self.earlier_by_name.contains_key(last_part(&name)) {
            self.grown_file = Some(name);
        }
        is_new
    }

    fn admits(&mut self, name: &str, bytes: u64, content: u64, stamp: Option<u64>) -> bool {
        if self.earlier_contents.contains(&content) {
            self.passed_over += 1;
            return false;
        }
        let hex = |hash: u64| format!("{hash:016x}");
        let line =
            LedgerLine { file: name.into(), bytes, content: hex(content), stamp: stamp.map(hex) };
        push_json_line(&line, &mut self.new_lines);
        true
    }
}

/// Whether a file of this name may hold single positions, which `games.jsonl` does not list.
fn may_hold_no_games(name: &str) -> bool {
    let family = formats::of_content_named(name).map(Format::family);
    family.is_none_or(|family| matches!(family, FormatFamily::Usi | FormatFamily::Teacher))
}

fn stamp_of(path: &Path) -> io::Result<u64> {
    let file = fs::metadata(path)?;
    let changed = file.modified()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let path = XxHash3_64::oneshot(path.as_os_str().as_encoded_bytes());
    let facts = [path, file.len(), changed.as_nanos() as u64].map(u64::to_le_bytes);
    Ok(XxHash3_64::oneshot(facts.as_flattened()))
}

/// The hash that the file had when it was `length` bytes long.
fn content_of(path: &Path, length: u64) -> io::Result<u64> {
    let mut file = File::open(path)?;
    let head = length.min(SAMPLE_BYTES);
    let tail = (length - head).min(SAMPLE_BYTES);
    let mut sample = Vec::with_capacity((head + tail) as usize);
    (&mut file).take(head).read_to_end(&mut sample)?;
    if tail > 0 {
        file.seek(SeekFrom::Start(length - tail))?;
        file.take(tail).read_to_end(&mut sample)?;
    }
    Ok(XxHash3_64::oneshot_with_seed(length, &sample))
}
