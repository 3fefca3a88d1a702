//! `augment`: symmetric copies of records, each in its own format and charset.

use std::io::Read;
use std::path::Path;

use kifuset_core::{
    Error, Format, GameName, IoContext, RawRecord, RecordCopy, Result, SymmetryChoice, Target,
    TextEncoding, name_of,
};

use super::output::{CopyName, OutputFile, OutputTree};
use crate::dataset::REJECTED;
use crate::exec::{Observer, ReadResult, RecordScan, Reporter, StopAt};
use crate::games::read_record;
use crate::summary::Summary;

pub(crate) struct AugmentOptions<'a> {
    pub folder: &'a Path,
    pub symmetry: SymmetryChoice,
    pub strict: bool,
    pub force: bool,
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

/// The outer error rejects only this game. The inner error ends the command.
fn copy_game(
    raw: &RawRecord,
    game: Option<GameName>,
    choice: SymmetryChoice,
) -> ReadResult<Result<GameCopies>> {
    let format = raw.file.format;
    let (copies, stats) = if format == Format::Sgf && game.is_none_or(|game| game == GameName::Go) {
        // SGF is turned by rewriting its coordinates, so its game need not be playable.
        (Ok(kifuset_go::copies(raw.bytes, choice)?), kifuset_go::stats(raw.bytes)?)
    } else {
        let record = read_record(raw, game)?;
        let copies = if raw.is_text() || format == Format::Pack {
            record.copies(raw, choice)
        } else {
            let name = &raw.file.name;
            Err(Error::usage(format!(
                "{name} is training data, not a record; replay --augment turns that"
            )))
        };
        (copies, record.stats(raw))
    };
    let mut name = CopyName::of(raw.file);
    let mut encoding = raw.encoding();
    if format.is_read_only() {
        // The copy has another format, so nothing of the way in which the file was saved applies.
        name.extension = None;
        encoding = TextEncoding::PLAIN;
    }
    let copies = copies.map(|copies| GameCopies {
        source_file: raw.file.name.clone(),
        source_game: raw.game,
        name,
        target: format.target(),
        encoding,
        copies,
    });
    Ok((copies, stats))
}

/// Writes the copies. The games of one input file stay together in one file for each symmetry.
struct CopyWriter<'a> {
    tree: OutputTree<'a>,
    /// One file for each symmetry.
    files: Vec<OutputFile>,
    /// The file and the index of the game that was written last.
    previous: Option<(String, u64)>,
}

impl CopyWriter<'_> {
    fn write(&mut self, game: GameCopies) -> Result<()> {
        // An index that does not rise means that the same file is read a second time.
        let continues_file =
            |(file, index): &(String, u64)| *file == game.source_file && *index < game.source_game;
        let starts_file = !self.previous.as_ref().is_some_and(continues_file);
        if starts_file {
            self.finish_files()?;
            let extension = game.name.extension.clone().unwrap_or_else(|| name_of(&game.target));
            for copy in &game.copies {
                self.files
                    .push(self.tree.create(&game.name, &format!("{}.{extension}", copy.symmetry))?);
            }
        }
        let separator = if starts_file { "" } else { game.target.separator() };
        for (file, copy) in self.files.iter_mut().zip(&game.copies) {
            let text = [separator.as_bytes(), &copy.text].concat();
            file.write(&game.encoding.encode(&text, starts_file))?;
        }
        self.previous = Some((game.source_file, game.source_game));
        Ok(())
    }

    fn finish_files(&mut self) -> Result<()> {
        self.files.drain(..).try_for_each(OutputFile::finish)
    }
}

/// Returns the summary and the number of files written.
pub(crate) fn augment(
    records: &RecordScan,
    options: &AugmentOptions,
    observer: &mut dyn Observer,
) -> Result<(Summary, u64)> {
    let mut reporter = Reporter::new(observer, StopAt::when_skipping(options.strict)).with_log();
    let tree = OutputTree::new(options.folder, options.force, &records.inputs);
    let mut writer = CopyWriter { tree, files: Vec::new(), previous: None };
    let choice = options.symmetry;
    let read = move |raw: &RawRecord, game| copy_game(raw, game, choice);
    records.for_each_game(read, &mut reporter, |copies| writer.write(copies?))?;
    writer.finish_files()?;

    if let Some(mut log) = reporter.take_log()? {
        let mut lines = Vec::new();
        log.read_to_end(&mut lines).cannot("read from", &std::env::temp_dir())?;
        let mut file = writer.tree.create_at(REJECTED)?;
        file.write(&lines)?;
        file.finish()?;
    }
    Ok((reporter.finish(), writer.tree.files()))
}
