//! The path of a dataset as users write it: `DIR`, or `DIR:val` for one split.

use std::path::Path;

/// The folder, and the split if the path names one. A file that really has such a name is left whole.
pub(crate) fn folder_and_split(path: &Path) -> (&Path, Option<&str>) {
    match path.to_str().and_then(|text| text.rsplit_once(':')) {
        Some((folder, split)) if !path.exists() && Path::new(folder).is_dir() => {
            (Path::new(folder), Some(split))
        }
        _ => (path, None),
    }
}
