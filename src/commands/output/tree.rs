//! [`OutputTree`]: a folder or an archive of records, laid out like the inputs.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use kifuset_core::{Error, IoContext, Result};
use tempfile::SpooledTempFile;

use super::archive::OutputArchive;
use super::copy_name::CopyName;
use super::file::OutputFile;
use super::packing::Packing;
use crate::dataset::{DUPLICATES, SPLITS};
use crate::input::Inputs;
use crate::select::RepeatFinder;

/// A longer member of an archive waits in a temporary file until it is complete.
const MEMBER_MEMORY: usize = 4 << 20;

pub(in crate::commands) struct OutputTree<'a> {
    root: &'a Path,
    force: bool,
    /// `None` if no file in the folder can be an input.
    inputs: Option<&'a Inputs>,
    /// `None` for a folder.
    archive: Option<OutputArchive>,
    /// How often each name was asked for, whatever its case.
    uses: HashMap<String, u64>,
}

/// A file that is being written. [`OutputTree::close`] puts it in the tree.
pub(in crate::commands) enum TreeFile {
    InFolder(OutputFile),
    InArchive { name: String, content: SpooledTempFile },
}

impl TreeFile {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::InFolder(file) => file.write(bytes),
            Self::InArchive { content, .. } => {
                content.write_all(bytes).cannot("write to", &std::env::temp_dir())
            }
        }
    }
}

impl<'a> OutputTree<'a> {
    /// The name of `root` tells whether it is an archive.
    pub fn open(root: &'a Path, force: bool, inputs: &'a Inputs) -> Result<Self> {
        let file = || OutputFile::create(root, force, Some(inputs));
        let archive = match Packing::of(root)?.0 {
            Packing::Folder | Packing::Single(None) => None,
            Packing::Zip => Some(OutputArchive::zip(file()?)?),
            Packing::Tar(compression) => Some(OutputArchive::tar(file()?, compression)?),
            Packing::Single(Some(_)) => {
                return Err(Error::usage(format!(
                    "{} holds one file, but there are several to write; name a folder, a .zip or a .tar.gz",
                    root.display()
                )));
            }
        };
        let inputs = if inputs.skips_output() { None } else { Some(inputs) };
        Ok(Self { root, force, inputs, archive, uses: HashMap::new() })
    }

    /// For a command with `--split`. Splits from an earlier command are an error, and with `--force`
    /// they give a warning.
    pub fn check_earlier_splits(&self) -> Result<Option<String>> {
        let has_files =
            |split| self.root.join(split).read_dir().is_ok_and(|mut files| files.next().is_some());
        if !SPLITS.into_iter().any(has_files) {
            return Ok(None);
        }
        let root = self.root.display();
        if !self.force {
            return Err(Error::data(format!(
                "{root} has splits already; --force adds to them, which is safe with the same --split"
            )));
        }
        Ok(Some(format!(
            "{root} had splits already, and their files stay; if another --split wrote them, \
             a game can now be in two splits"
        )))
    }

    /// Creates `NAME.suffix`, or `NAME.2.suffix` and so on if this job has used that name already.
    pub fn create(
        &mut self,
        split: Option<&str>,
        name: &CopyName,
        suffix: &str,
    ) -> Result<TreeFile> {
        let stem = match split {
            Some(split) => &format!("{split}/{}", name.stem),
            None => &name.stem,
        };
        let plain = format!("{stem}.{suffix}");
        let mut candidate = plain.clone();
        while self.uses.contains_key(&candidate.to_lowercase()) {
            let uses = self.uses.entry(plain.to_lowercase()).or_default();
            *uses += 1;
            candidate = format!("{stem}.{uses}.{suffix}");
        }
        self.uses.insert(candidate.to_lowercase(), 1);
        self.create_at(candidate)
    }

    /// Creates a file that is no record, and is not counted.
    pub fn create_at(&self, name: String) -> Result<TreeFile> {
        if self.archive.is_some() {
            return Ok(TreeFile::InArchive { name, content: SpooledTempFile::new(MEMBER_MEMORY) });
        }
        OutputFile::create(&self.root.join(name), self.force, self.inputs).map(TreeFile::InFolder)
    }

    pub fn close(&mut self, file: TreeFile) -> Result<()> {
        match file {
            TreeFile::InFolder(file) => file.finish(),
            TreeFile::InArchive { name, content } => {
                self.archive.as_mut().map_or(Ok(()), |archive| archive.add(&name, content))
            }
        }
    }

    /// Adds `duplicates.jsonl` if a game was repeated. Returns the number of files of records.
    pub fn finish(mut self, repeats: RepeatFinder) -> Result<u64> {
        // An empty list takes the place of an earlier one, which would no longer be true.
        let replaces_list =
            self.force && repeats.makes_list() && self.root.join(DUPLICATES).exists();
        if repeats.has_list() || replaces_list {
            let mut file = self.create_at(DUPLICATES.into())?;
            repeats.write_list(|line| file.write(line))?;
            self.close(file)?;
        }
        self.archive.map_or(Ok(()), OutputArchive::finish)?;
        Ok(self.uses.len() as u64)
    }
}
