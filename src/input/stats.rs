//! What can be told of the inputs without reading them.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use kifuset_core::{ArrayName, Error, Format, Result};
use twox_hash::XxHash3_64;
use walkdir::{DirEntry, Metadata};

use super::archive::has_archive_extension;
use super::formats;
use super::reject::Reject;
use crate::dataset::Manifest;

/// The sizes and hashes of inputs that can be read twice.
///
/// Each hash is a sum over the files.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputStats {
    pub bytes: u64,
    /// The part of `bytes` that is not in plain record files.
    pub maybe_compressed: u64,
    /// The arrays that the inputs have, as far as a manifest or a file's name tells.
    pub arrays: BTreeSet<ArrayName>,
    /// A hash of each file's path and length, of which files cannot be read, and of the checksums of
    /// each dataset's shards.
    pub hash_of_sizes: u64,
    /// A hash of each file's path, length and time of change.
    pub hash_with_times: u64,
    /// When the newest file was changed, since 1970.
    pub last_changed: Duration,
    /// The same hash over the files that must not change while a job runs, and the newest of them.
    /// Other files, such as a log in an input folder, may change.
    watched_hash: u64,
    newest_watched: (Duration, PathBuf),
}

impl InputStats {
    pub(super) fn add_manifest(&mut self, manifest: &Manifest) {
        self.arrays.extend(manifest.arrays.keys().cloned());
        for checksum in manifest.shards.iter().flat_map(|shard| shard.checksums.values()) {
            add_hash(&mut self.hash_of_sizes, checksum.as_bytes());
        }
    }

    /// A file that was made after `job_start` is not watched, so a folder may gain files during a job.
    pub(super) fn add_file(
        &mut self,
        entry: &DirEntry,
        metadata: &Metadata,
        is_in_dataset: bool,
        job_start: SystemTime,
    ) {
        let name = entry.file_name().to_string_lossy();
        if formats::of_content_named(&name) == Some(Format::Hcpe3) {
            self.arrays.insert(ArrayName::SOFT_OFFSETS);
        }
        self.bytes += metadata.len();
        let is_named_psv = entry.depth() == 0 && name.ends_with(".bin");
        let is_record = formats::of_name(&name).is_some() || is_named_psv;
        if !is_record {
            self.maybe_compressed += metadata.len();
        }
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let changed = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.last_changed = self.last_changed.max(changed);

        let path = XxHash3_64::oneshot(entry.path().as_os_str().as_encoded_bytes());
        let facts = [path, metadata.len(), changed.as_nanos() as u64].map(u64::to_le_bytes);
        add_hash(&mut self.hash_of_sizes, facts[..2].as_flattened());
        add_hash(&mut self.hash_with_times, facts.as_flattened());
        if !is_readable(entry.path(), metadata) {
            add_hash(&mut self.hash_of_sizes, &facts[0]);
        }

        let is_array = is_in_dataset && name.ends_with(".npy");
        let holds_games =
            is_record || is_array || entry.depth() == 0 || has_archive_extension(&name);
        if holds_games && !metadata.created().is_ok_and(|created| created > job_start) {
            add_hash(&mut self.watched_hash, facts.as_flattened());
            if changed > self.newest_watched.0 {
                self.newest_watched = (changed, entry.path().to_owned());
            }
        }
    }

    /// Adds a folder or a link that the walk could not follow.
    pub(super) fn add_unreadable(&mut self, reject: &Reject) -> Result<()> {
        add_hash(&mut self.hash_with_times, reject.file.as_bytes());
        reject.fatal_error().map_or(Ok(()), Err)
    }

    /// Fails if a file has been edited or removed since `before` was taken.
    pub fn require_same_files(&self, before: &Self) -> Result<()> {
        if self.watched_hash == before.watched_hash {
            return Ok(());
        }
        let (changed, newest) = &self.newest_watched;
        Err(Error::data(if *changed > before.newest_watched.0 {
            format!("the input {} changed while the job ran", newest.display())
        } else {
            "an input was changed or removed while the job ran".into()
        }))
    }
}

/// Opening every file would be slow, so one that all users may read is taken to be readable.
fn is_readable(path: &Path, metadata: &Metadata) -> bool {
    #[cfg(unix)]
    if walkdir::os::unix::MetadataExt::mode(metadata) & 0o444 == 0o444 {
        return true;
    }
    !File::open(path).is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied)
}

fn add_hash(sum: &mut u64, bytes: &[u8]) {
    *sum = sum.wrapping_add(XxHash3_64::oneshot(bytes));
}
