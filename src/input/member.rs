//! Inputs such as `games.tar.gz/2024/a.csa`, which name a file or a folder inside an archive.

use std::path::Path;

use super::file::FileName;

/// The archive and the path inside it, if `path` leads through a file. Otherwise `path` itself.
pub(super) fn archive_and_member(path: &Path) -> (&Path, Option<&Path>) {
    match path.ancestors().find(|known| known.exists()) {
        Some(archive) if archive != path && archive.is_file() => {
            (archive, path.strip_prefix(archive).ok())
        }
        _ => (path, None),
    }
}

/// Whether `path` is a file, or may be one inside an archive.
pub(crate) fn is_file_or_member(path: &Path) -> bool {
    archive_and_member(path).0.is_file()
}

/// The part of an archive that the user named.
pub(super) struct WantedMember {
    /// As [`FileName::text`] has it.
    name: String,
    pub was_found: bool,
}

impl WantedMember {
    pub fn new(archive: &FileName, member: &Path) -> Self {
        let parts: Vec<_> = member.iter().map(|part| part.to_string_lossy()).collect();
        Self { name: archive.member(&parts.join("/")).text, was_found: false }
    }

    /// Whether the file is the wanted one, or lies in the wanted folder or archive.
    pub fn contains(&self, file: &FileName) -> bool {
        Path::new(&file.text).starts_with(&self.name)
    }

    /// Whether the file is wanted, or may be an archive that holds the wanted one.
    /// The wanted file itself becomes one that the user named.
    pub fn admits(&mut self, file: &mut FileName) -> bool {
        if file.text == self.name {
            *file = FileName::named_by_user(Path::new(&self.name));
        }
        let is_wanted = self.contains(file);
        self.was_found |= is_wanted;
        is_wanted || Path::new(&self.name).starts_with(&file.text)
    }
}
