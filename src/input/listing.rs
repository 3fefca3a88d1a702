//! [`Listing`]: the files that one walk found in a folder, so that reading them needs no second walk.

use std::path::{Path, PathBuf};

/// All listings of a job take this much at most. A folder that does not fit is walked again.
pub(super) const MAX_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(super) struct Listing {
    /// All paths below the folder, one after another.
    paths: String,
    /// For each file: where its path ends, and its length.
    files: Vec<(u32, u64)>,
}

impl Listing {
    /// `None` if the listing has become larger than `room`, or cannot hold this path.
    pub fn with(
        mut self,
        path: &Path,
        relative_start: usize,
        length: u64,
        room: usize,
    ) -> Option<Self> {
        self.paths += path.to_str()?.get(relative_start..)?;
        self.files.push((self.paths.len() as u32, length));
        (self.bytes() <= room).then_some(self)
    }

    pub fn bytes(&self) -> usize {
        self.paths.len() + size_of_val(&self.files[..])
    }

    /// The path and the length of each file, in the order of the walk.
    pub fn files<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (PathBuf, u64)> + 'a {
        let mut start = 0;
        self.files.iter().map(move |&(end, length)| {
            let relative = &self.paths[start..end as usize];
            start = end as usize;
            (folder.join(relative), length)
        })
    }
}
