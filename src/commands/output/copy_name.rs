//! [`CopyName`]: the name that a record gets in an output folder.

use std::path::Path;

use kifuset_core::RecordFile;

use crate::input::ARCHIVE_EXTENSIONS;

/// File systems allow 255 bytes in a name. The rest is for a number, a symmetry and an extension.
const MAX_NAME_BYTES: usize = 200;
const MAX_EXTENSION_BYTES: usize = 16;

/// Where the copies of a file go below an output folder. It can never lead out of that folder.
#[derive(Clone, Default)]
pub(in crate::commands) struct CopyName {
    /// The relative path without its extension.
    pub(super) stem: String,
    pub extension: Option<String>,
}

impl CopyName {
    /// The name of a file that has the games of all inputs.
    pub fn of_all_games() -> Self {
        Self { stem: "games".into(), extension: None }
    }

    pub fn of(file: &RecordFile) -> Self {
        let relative = file
            .name
            .get(file.relative_start..)
            .unwrap_or_default()
            .replace("<stdin>", "stdin")
            .replace("<strings>", "strings");
        let parts = relative
            .split(['/', '\\'])
            .map(unpacked)
            .filter(|part| !part.trim_matches(['.', ' ']).is_empty());
        // On Windows a colon would name a drive.
        let mut stem =
            parts.collect::<Vec<_>>().join("/").replace(|c: char| c == ':' || c.is_control(), "_");
        let extension = Path::new(&stem)
            .extension()
            .filter(|extension| extension.len() <= MAX_EXTENSION_BYTES)
            .map(|extension| extension.to_string_lossy().into_owned());
        stem.truncate(stem.len() - extension.as_ref().map_or(0, |extension| extension.len() + 1));
        if stem.is_empty() {
            return Self { stem: "game".into(), extension };
        }
        let short_parts: Vec<&str> =
            stem.split('/').map(|part| &part[..part.floor_char_boundary(MAX_NAME_BYTES)]).collect();
        Self { stem: short_parts.join("/"), extension }
    }
}

/// `games.tar.gz` becomes `games`, and `a.kif.gz` becomes `a.kif`.
fn unpacked(mut name: &str) -> &str {
    while let Some((rest, extension)) = name.rsplit_once('.')
        && ARCHIVE_EXTENSIONS.iter().any(|packing| extension.eq_ignore_ascii_case(packing))
    {
        name = rest;
    }
    name
}
