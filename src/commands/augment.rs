//! `augment`: symmetric copies of records, each in its own format and charset.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use kifuset_core::{
    CopyChoice, Error, Format, GameName, IoContext, RawRecord, Record, RecordCopy, Result,
    SymmetryChoice, Target, TextEncoding, name_of,
};

use super::output::{CopyName, KifMarker, OutputTree, TreeFile, kif_charset_line};
use super::record_job::RecordJob;
use crate::dataset::REJECTED;
use crate::exec::{Observer, ReadResult, Reporter};
use crate::games::read_record;
use crate::select::RepeatFinder;
use crate::summary::Summary;

/// Returns the summary and the number of files written.
pub(crate) fn augment(
    job: &RecordJob,
    stdout: &mut dyn Write,
    observer: &mut dyn Observer,
) -> Result<(Summary, u64)> {
    if job.config.shared.output.is_none() {
        return Err(Error::usage("augment needs an output: -o DIR, or output in a config"));
    }
    let Some(root) = job.output() else {
        return Ok((print_copies(job, stdout, job.reporter(observer))?, 0));
    };
    let mut reporter = job.reporter(observer).with_log();
    let tree = OutputTree::open(root, job.config.shared.force, &job.records.inputs)?;
    if job.selection.split.is_some() {
        reporter.summary.warnings.extend(tree.check_earlier_splits()?);
    }
    let mut writer =
        CopyWriter { tree, files: BTreeMap::new(), previous: None, marker: KifMarker::default() };
    let repeats = for_each_game(job, &mut reporter, |copies, split| writer.write(copies, split))?;
    writer.close_files()?;

    let CopyWriter { mut tree, marker, .. } = writer;
    marker.add_count(&mut reporter.summary);
    if let Some(mut log) = reporter.take_log()? {
        let mut lines = Vec::new();
        log.read_to_end(&mut lines).cannot("read from", &std::env::temp_dir())?;
        let mut file = tree.create_at(REJECTED.into())?;
        file.write(&lines)?;
        tree.close(file)?;
    }
    let files = tree.finish(repeats)?;
    Ok((reporter.finish(), files))
}

/// Gives `take` the copies of each game that is chosen, and its split.
fn for_each_game(
    job: &RecordJob,
    reporter: &mut Reporter,
    mut take: impl FnMut(GameCopies, Option<&'static str>) -> Result<()>,
) -> Result<RepeatFinder> {
    let RecordJob { records, selection, config } = job;
    let symmetry = config.write.symmetry.unwrap_or(SymmetryChoice::Rotate);
    let choice = CopyChoice { symmetry, has_identity: config.write.originals };
    if selection.takes_all() {
        let read = move |raw: &RawRecord, game| read_and_copy(raw, game, choice);
        records.for_each_game(read, reporter, |copies| take(copies?, None))?;
        return Ok(RepeatFinder::of_first_games());
    }
    let work = move |raw: &RawRecord, record: &dyn Record| copy_record(raw, record, choice);
    let repeats =
        selection.for_each_game(records, work, reporter, |copies, split| take(copies?, split))?;
    reporter.require_game()?;
    Ok(repeats)
}

/// One game under each symmetry.
struct GameCopies {
    source_file: String,
    /// The game's index in that file.
    source_game: u64,
    name: CopyName,
    target: Target,
    encoding: TextEncoding,
    copies: Vec<RecordCopy>,
}

impl GameCopies {
    fn new(raw: &RawRecord, copies: Vec<RecordCopy>) -> Self {
        let format = raw.file.format;
        let mut name = CopyName::of(raw.file);
        let mut encoding = raw.encoding();
        if format.is_read_only() {
            // The copy has another format, so nothing of the way in which the file was saved applies.
            name.extension = None;
            encoding = TextEncoding::PLAIN;
        }
        let source_file = raw.file.name.clone();
        Self { source_file, source_game: raw.game, name, target: format.target(), encoding, copies }
    }
}

/// The outer error rejects only this game. The inner error ends the command.
fn read_and_copy(
    raw: &RawRecord,
    game: Option<GameName>,
    choice: CopyChoice,
) -> ReadResult<Result<GameCopies>> {
    if raw.file.format == Format::Sgf && game.is_none_or(|game| game == GameName::Go) {
        // SGF is turned by rewriting its coordinates, so its game need not be playable.
        let copies = GameCopies::new(raw, kifuset_go::copies(raw.bytes, choice)?);
        return Ok((Ok(copies), kifuset_go::stats(raw.bytes)?));
    }
    let record = read_record(raw, game)?;
    Ok((copy_record(raw, &*record, choice), record.stats(raw)))
}

fn copy_record(raw: &RawRecord, record: &dyn Record, choice: CopyChoice) -> Result<GameCopies> {
    if !raw.is_text() && raw.file.format != Format::Pack {
        let name = &raw.file.name;
        return Err(Error::usage(format!(
            "{name} is training data, not a record; replay --augment turns that"
        )));
    }
    Ok(GameCopies::new(raw, record.copies(raw, choice)?))
}

/// Writes the copies one after another, as one file of many games.
fn print_copies(
    job: &RecordJob,
    stdout: &mut dyn Write,
    mut reporter: Reporter,
) -> Result<Summary> {
    let mut first_target = None;
    for_each_game(job, &mut reporter, |game, _| {
        for copy in &game.copies {
            let separator = if first_target.is_some() { game.target.separator() } else { "" };
            let target = *first_target.get_or_insert(game.target);
            if game.target != target {
                return Err(Error::data(format!(
                    "standard output holds one format, but {} is not {}; give -o DIR",
                    game.source_file,
                    name_of(&target)
                )));
            }
            stdout.write_all(separator.as_bytes()).cannot_print()?;
            stdout.write_all(&copy.text).cannot_print()?;
        }
        Ok(())
    })?;
    stdout.flush().cannot_print()?;
    Ok(reporter.finish())
}

/// The games of one input file stay together, in one file for each split and symmetry.
struct CopyWriter<'a> {
    tree: OutputTree<'a>,
    /// The open files of each split, one for each symmetry.
    files: BTreeMap<Option<&'static str>, Vec<TreeFile>>,
    /// The file and the index of the game that was written last.
    previous: Option<(String, u64)>,
    marker: KifMarker,
}

impl CopyWriter<'_> {
    fn write(&mut self, game: GameCopies, split: Option<&'static str>) -> Result<()> {
        // An index that does not rise means that the same file is read a second time.
        let continues_source =
            |(file, index): &(String, u64)| *file == game.source_file && *index < game.source_game;
        if !self.previous.as_ref().is_some_and(continues_source) {
            self.close_files()?;
        }
        let files = self.files.entry(split).or_default();
        if files.is_empty() {
            let extension = game.name.extension.clone().unwrap_or_else(|| name_of(&game.target));
            let charset_line = kif_charset_line(&extension, game.target);
            for copy in &game.copies {
                let is_original = copy.symmetry == "identity";
                let suffix = if is_original {
                    &extension
                } else {
                    &format!("{}.{extension}", copy.symmetry)
                };
                let mut file = self.tree.create(split, &game.name, suffix)?;
                file.write(&self.marker.encode(&copy.text, game.encoding, charset_line))?;
                files.push(file);
            }
        } else {
            let separator = game.target.separator().as_bytes();
            let starts_file = false;
            for (file, copy) in files.iter_mut().zip(&game.copies) {
                file.write(&game.encoding.encode(&[separator, &copy.text].concat(), starts_file))?;
            }
        }
        self.previous = Some((game.source_file, game.source_game));
        Ok(())
    }

    fn close_files(&mut self) -> Result<()> {
        std::mem::take(&mut self.files)
            .into_values()
            .flatten()
            .try_for_each(|file| self.tree.close(file))
    }
}
