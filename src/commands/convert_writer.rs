//! Where `convert` puts its games: in one file, or in a folder or an archive.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Write;
use std::path::Path;

use kifuset_core::{Error, IoContext, Result, Target, TextEncoding, name_of};

use super::output::{
    CompressedFile, CopyName, CsaStart, KifMarker, OutputFile, OutputTree, Packing, TreeFile,
    kif_charset_line, with_charset_line,
};
use super::record_job::RecordJob;
use crate::dataset::DUPLICATES;
use crate::select::RepeatFinder;
use crate::summary::Summary;

/// One game in the new format.
#[derive(Default)]
pub(super) struct GameText {
    pub bytes: Vec<u8>,
    /// Only for a format whose games may get files of their own.
    pub name: CopyName,
}

enum Destination<'a> {
    Stdout(&'a mut dyn Write),
    File(Box<CompressedFile>),
    /// A format that cannot fill a folder has one open file for each split.
    Tree(Box<OutputTree<'a>>, BTreeMap<Option<&'static str>, TreeFile>),
    /// The path becomes a file if there is one game, and a folder if there are more.
    /// So the first game waits here.
    Undecided(&'a Path, Option<GameText>),
}

pub(super) struct GameWriter<'a> {
    job: &'a RecordJob,
    target: Target,
    destination: Destination<'a>,
    /// The text to write before the next game.
    separator: &'static str,
    /// Holds back the start of a CSA file that all games share.
    csa_start: Option<CsaStart>,
    marker: KifMarker,
}

impl<'a> GameWriter<'a> {
    pub fn new(
        job: &'a RecordJob,
        target: Target,
        stdout: &'a mut dyn Write,
        summary: &mut Summary,
    ) -> Result<Self> {
        let has_splits = job.selection.split.is_some();
        let destination = match job.output() {
            None => Destination::Stdout(stdout),
            Some(path) => match Packing::of(path)?.0 {
                Packing::Single(_) if !has_splits && target.holds_one_game() => {
                    Destination::Undecided(path, None)
                }
                Packing::Single(_) if !has_splits => {
                    Destination::File(create_file(job, path)?.into())
                }
                _ => {
                    let tree = open_tree(job, path)?;
                    if has_splits {
                        summary.warnings.extend(tree.check_earlier_splits()?);
                    }
                    Destination::Tree(tree, BTreeMap::new())
                }
            },
        };
        let is_one_file = matches!(destination, Destination::Stdout(_) | Destination::File(_));
        let csa_start = (target == Target::Csa && is_one_file).then(CsaStart::default);
        Ok(Self {
            job,
            target,
            destination,
            separator: "",
            csa_start,
            marker: KifMarker::default(),
        })
    }

    pub fn write(&mut self, game: GameText, split: Option<&'static str>) -> Result<()> {
        let separator = std::mem::replace(&mut self.separator, self.target.separator());
        match &mut self.destination {
            Destination::Stdout(_) | Destination::File(_) => {
                self.append(separator.as_bytes())?;
                self.append(&game.bytes)
            }
            Destination::Tree(tree, _) if self.target.may_fill_a_folder() => {
                let extension = name_of(&self.target);
                let mut file = tree.create(split, &game.name, &extension)?;
                file.write(&saved_form(game.bytes, self.target, &extension, &mut self.marker))?;
                tree.close(file)
            }
            Destination::Tree(tree, files) => {
                let file = match files.entry(split) {
                    Entry::Occupied(open) => open.into_mut(),
                    Entry::Vacant(free) => free.insert(tree.create(
                        split,
                        &CopyName::of_all_games(),
                        &name_of(&self.target),
                    )?),
                };
                file.write(&game.bytes)
            }
            Destination::Undecided(path, waiting) => {
                let Some(first) = waiting.take() else {
                    *waiting = Some(game);
                    return Ok(());
                };
                if path.exists() {
                    let path = path.display();
                    return Err(Error::data(format!(
                        "{path} is a file, and several games need a folder"
                    )));
                }
                self.destination = Destination::Tree(open_tree(self.job, path)?, BTreeMap::new());
                self.write(first, None)?;
                self.write(game, None)
            }
        }
    }

    /// Adds to the file that all games share.
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(csa_start) = &mut self.csa_start {
            csa_start.push(bytes);
            return if csa_start.is_decided() { self.release_csa_start() } else { Ok(()) };
        }
        match &mut self.destination {
            Destination::Stdout(stdout) => stdout.write_all(bytes).cannot_print(),
            Destination::File(file) => file.write(bytes),
            Destination::Tree(..) | Destination::Undecided(..) => Ok(()),
        }
    }

    fn release_csa_start(&mut self) -> Result<()> {
        self.csa_start.take().map_or(Ok(()), |csa_start| self.append(&csa_start.into_text()))
    }

    pub fn finish(mut self, repeats: RepeatFinder, summary: &mut Summary) -> Result<()> {
        self.release_csa_start()?;
        match self.destination {
            Destination::Stdout(stdout) => stdout.flush().cannot_print()?,
            Destination::File(file) => finish_file(self.job, *file, repeats)?,
            Destination::Tree(mut tree, files) => {
                files.into_values().try_for_each(|file| tree.close(file))?;
                tree.finish(repeats)?;
            }
            Destination::Undecided(path, Some(game)) => {
                let (_, extension) = Packing::of(path)?;
                let mut file = create_file(self.job, path)?;
                file.write(&saved_form(game.bytes, self.target, &extension, &mut self.marker))?;
                finish_file(self.job, file, repeats)?;
            }
            Destination::Undecided(_, None) => {}
        }
        self.marker.add_count(summary);
        Ok(())
    }
}

fn open_tree<'a>(job: &'a RecordJob, path: &'a Path) -> Result<Box<OutputTree<'a>>> {
    OutputTree::open(path, job.config.shared.force, &job.records.inputs).map(Box::new)
}

fn create_plain_file(job: &RecordJob, path: &Path) -> Result<OutputFile> {
    OutputFile::create(path, job.config.shared.force, Some(&job.records.inputs))
}

fn create_file(job: &RecordJob, path: &Path) -> Result<CompressedFile> {
    let compression = match Packing::of(path)?.0 {
        Packing::Single(compression) => compression,
        Packing::Tar(_) | Packing::Zip | Packing::Folder => None,
    };
    CompressedFile::new(create_plain_file(job, path)?, compression)
}

/// The repeated games of `games.csa` are listed in `games.csa.duplicates.jsonl`.
fn finish_file(job: &RecordJob, file: CompressedFile, repeats: RepeatFinder) -> Result<()> {
    let path = file.path().with_added_extension(DUPLICATES);
    // The list of a file that is replaced would no longer be true, so it becomes empty.
    if repeats.has_list() || (job.config.shared.force && path.exists()) {
        let mut list = create_plain_file(job, &path)?;
        repeats.write_list(|line| list.write(line))?;
        list.finish()?;
    }
    file.finish()
}

/// The bytes of a file of one game. Other programs read `.kif` and `.ki2` as Shift_JIS, and `.kifu`
/// and `.ki2u` as UTF-8.
fn saved_form(text: Vec<u8>, target: Target, extension: &str, marker: &mut KifMarker) -> Vec<u8> {
    if target == Target::Csa {
        return with_charset_line(text);
    }
    let line = kif_charset_line(extension, target);
    if line.is_some() { marker.encode(&text, TextEncoding::SHIFT_JIS, line) } else { text }
}
