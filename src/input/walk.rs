//! Walking through an input folder, in the order of its names.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use kifuset_core::RejectKind;
use walkdir::{DirEntry, WalkDir};

use super::reject::Reject;
use crate::dataset::PARTIAL_PREFIX;

pub(super) enum Found {
    File(DirEntry),
    /// The real path of a folder that was reached through a link.
    LinkedFolder(PathBuf),
    /// A folder that has been walked already, under another path.
    RepeatedFolder,
    Unreadable(Reject),
}

/// Hands all that is under `root` to `visit`, until it returns false. Links are followed.
/// `.git` and `outputs`, which are absolute and free of links, are left out.
pub(super) fn walk(root: &Path, outputs: &[PathBuf], visit: &mut dyn FnMut(Found) -> bool) {
    let by_path = |a: &DirEntry, b: &DirEntry| a.path().as_os_str().cmp(b.path().as_os_str());
    let mut entries = WalkDir::new(root).follow_links(true).sort_by(by_path).into_iter();
    let mut walked = HashSet::new();
    while let Some(entry) = entries.next() {
        let goes_on = match entry {
            // A link back to a parent leads only to files that are read anyway.
            Err(error) if error.loop_ancestor().is_some() => true,
            Err(error) => visit(Found::Unreadable(reject_of(&error, root))),
            Ok(entry) if entry.file_type().is_dir() => {
                let real_path = resolve(entry.path());
                let is_skipped =
                    entry.depth() > 0 && (has_skipped_name(&entry) || outputs.contains(&real_path));
                let is_repeated = !is_skipped && !walked.insert(real_path.clone());
                if is_skipped || is_repeated {
                    entries.skip_current_dir();
                }
                if is_repeated {
                    visit(Found::RepeatedFolder)
                } else {
                    !entry.path_is_symlink() || visit(Found::LinkedFolder(real_path))
                }
            }
            Ok(entry) => !is_input_file(&entry, outputs) || visit(Found::File(entry)),
        };
        if !goes_on {
            return;
        }
    }
}

fn has_skipped_name(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    name == ".git" || name.as_encoded_bytes().starts_with(PARTIAL_PREFIX.as_bytes())
}

fn is_input_file(entry: &DirEntry, outputs: &[PathBuf]) -> bool {
    // The names are compared first, because resolving a path takes system calls.
    let is_output = outputs.iter().any(|output| {
        output.file_name() == Some(entry.file_name()) && resolve(entry.path()) == *output
    });
    entry.file_type().is_file() && (entry.depth() == 0 || !(has_skipped_name(entry) || is_output))
}

pub(super) fn reject_of(error: &walkdir::Error, root: &Path) -> Reject {
    let path = error.path().unwrap_or(root);
    let name = path.to_string_lossy();
    match error.io_error() {
        // A link that leads nowhere holds no games.
        Some(why) if path.is_symlink() && !path.exists() => {
            Reject::of_file(&name, None, RejectKind::Unreadable, why)
        }
        Some(why) => Reject::unreadable(&name, why),
        None => Reject::unreadable(&name, &io::Error::other(error.to_string())),
    }
}

/// The absolute path without links, whether or not its last parts exist yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = absolute.ancestors().find_map(|existing| {
        let missing = absolute.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.components().chain(missing.components()).collect())
    });
    resolved.unwrap_or(absolute)
}
