//! What can be told of the inputs without reading them.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use kifuset_core::{ArrayName, Format};
use twox_hash::XxHash3_64;

use super::formats;
use crate::dataset::Manifest;

/// The sizes and hashes of inputs that can be read twice.
///
/// Files are added in no particular order, so each hash is a sum over them.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputStats {
    pub bytes: u64,
    /// The part of `bytes` that is not in plain record files.
    pub maybe_compressed: u64,
    /// The arrays that the inputs have, as far as a manifest or a file's name tells.
    pub arrays: BTreeSet<ArrayName>,
    /// A hash of each file's name and length, and of the checksums of each dataset's shards.
    pub hash_of_sizes: u64,
    /// A hash of each file's name, length and time of change.
    pub hash_with_times: u64,
    /// When the newest file was changed, since 1970.
    pub last_changed: Duration,
}

impl InputStats {
    pub(super) fn add_manifest(&mut self, manifest: &Manifest) {
        self.arrays.extend(manifest.arrays.keys().cloned());
        for checksum in manifest.shards.iter().flat_map(|shard| shard.checksums.values()) {
            add_hash(&mut self.hash_of_sizes, checksum.as_bytes());
        }
    }

    pub(super) fn add_file(&mut self, entry: &walkdir::DirEntry) {
        let Ok(metadata) = entry.metadata() else { return };
        let name = entry.file_name().to_string_lossy();
        if formats::of_content_named(&name) == Some(Format::Hcpe3) {
            self.arrays.insert(ArrayName::SOFT_OFFSETS);
        }
        self.bytes += metadata.len();
        if formats::of_name(&name).is_none() {
            self.maybe_compressed += metadata.len();
        }
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let changed = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.last_changed = self.last_changed.max(changed);

        let path = XxHash3_64::oneshot(entry.path().as_os_str().as_encoded_bytes());
        let facts = [path, metadata.len(), changed.as_nanos() as u64].map(u64::to_le_bytes);
        add_hash(&mut self.hash_of_sizes, facts[..2].as_flattened());
        add_hash(&mut self.hash_with_times, facts.as_flattened());
    }
}

fn add_hash(sum: &mut u64, bytes: &[u8]) {
    *sum = sum.wrapping_add(XxHash3_64::oneshot(bytes));
}
