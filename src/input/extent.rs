//! What can be told of the inputs without reading them.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use twox_hash::XxHash3_64;

use super::{Inputs, is_stdin};
use crate::format::Format;
use crate::store::{Array, Manifest, REPORT, is_dataset};

/// Of inputs that can be read twice.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extent {
    pub bytes: u64,
    /// The part of `bytes` that is not in plain record files.
    pub maybe_compressed: u64,
    /// The arrays that a manifest or a file's name promises.
    pub arrays: BTreeSet<Array>,
    /// Of every file's name and length, and of the datasets' shards.
    pub outline: u64,
    /// The same with the files' times.
    pub fingerprint: u64,
    /// When the last file was changed, since 1970.
    pub changed: Duration,
}

impl Inputs {
    /// `None` if an input is a pipe.
    pub fn extent(&self) -> Option<Extent> {
        let mut extent = Extent::default();
        for path in &self.paths {
            if is_stdin(path) || !(path.is_dir() || path.is_file()) {
                return None;
            }
            let manifest = is_dataset(path).then(|| Manifest::read(path).ok()).flatten();
            extent.arrays.extend(manifest.iter().flat_map(|manifest| manifest.arrays.keys()));
            for checksum in manifest
                .iter()
                .flat_map(|manifest| &manifest.shards)
                .flat_map(|shard| shard.checksums.values())
            {
                extent.outline =
                    extent.outline.wrapping_add(XxHash3_64::oneshot(checksum.as_bytes()));
            }
            for entry in self.walk(path, false).flatten() {
                let (name, Ok(metadata)) = (entry.file_name().to_string_lossy(), entry.metadata())
                else {
                    continue;
                };
                if manifest.is_some() && name == REPORT {
                    continue;
                }
                if Format::of_content_named(&name) == Some(Format::Hcpe3) {
                    extent.arrays.insert(Array::SoftOffsets);
                }
                extent.bytes += metadata.len();
                extent.maybe_compressed +=
                    if Format::from_name(&name).is_some() { 0 } else { metadata.len() };
                let changed = metadata
                    .modified()
                    .ok()
                    .and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok())
                    .unwrap_or_default();
                extent.changed = extent.changed.max(changed);
                let named = XxHash3_64::oneshot(entry.path().as_os_str().as_encoded_bytes());
                let facts =
                    [named, metadata.len(), changed.as_nanos() as u64].map(u64::to_le_bytes);
                // Sums, as the walk is in no order.
                extent.outline =
                    extent.outline.wrapping_add(XxHash3_64::oneshot(facts[..2].as_flattened()));
                extent.fingerprint =
                    extent.fingerprint.wrapping_add(XxHash3_64::oneshot(facts.as_flattened()));
            }
        }
        Some(extent)
    }
}
