//! [`SmallFileReader`]: reading many small files with as little work for the system as possible.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

#[derive(Default)]
pub(super) struct SmallFileReader<'a> {
    bytes: Vec<u8>,
    /// The folder of the last file. It is opened when a second file comes from it.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    folder: Option<(&'a [u8], Option<File>)>,
}

impl<'a> SmallFileReader<'a> {
    /// Reads a whole file that had this length. It asks for one byte more, so that a single system
    /// call usually shows that the file has ended.
    pub fn read(&mut self, path: &'a Path, length: usize) -> io::Result<&[u8]> {
        let mut file = self.open(path)?;
        if self.bytes.len() <= length {
            self.bytes.resize(length + 1, 0);
        }
        let filled = file.read(&mut self.bytes[..=length])?;
        if filled == length {
            return Ok(&self.bytes[..length]);
        }
        self.bytes.truncate(filled);
        file.read_to_end(&mut self.bytes)?;
        Ok(&self.bytes)
    }

    /// Opening a file by its name in an open folder saves the walk along its path.
    #[cfg(target_os = "linux")]
    fn open(&mut self, path: &'a Path) -> io::Result<File> {
        use rustix::fs::{Mode, OFlags, open, openat};

        let text = path.as_os_str().as_encoded_bytes();
        let (parent, name) =
            text.split_at(memchr::memrchr(b'/', text).map_or(0, |slash| slash + 1));
        match &mut self.folder {
            Some((last_parent, opened)) if *last_parent == parent && !parent.is_empty() => {
                let folder = match opened {
                    Some(folder) => folder,
                    None => opened.insert(
                        open(parent, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?.into(),
                    ),
                };
                Ok(openat(folder, name, OFlags::CLOEXEC, Mode::empty())?.into())
            }
            folder => {
                *folder = Some((parent, None));
                File::open(path)
            }
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn open(&mut self, path: &'a Path) -> io::Result<File> {
        File::open(path)
    }
}
