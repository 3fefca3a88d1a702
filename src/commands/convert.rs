//! `convert`: records in another format.

use std::io::Write;
use std::path::Path;

use kifuset_core::{
    Error, IoContext, LabelColumn, RawRecord, Record, Result, Target, TextEncoding, name_of,
};

use super::output::{CopyName, OutputFile, OutputTree};
use crate::exec::{Observer, RecordScan, Reporter, StopAt};
use crate::games::read_record;
use crate::input::Inputs;
use crate::summary::Summary;

pub(crate) struct ConvertOptions<'a> {
    pub target: Target,
    /// `None` is standard output.
    pub path: Option<&'a Path>,
    /// For the binary formats: keep the result of a game that ended by time, a foul or a lost
    /// connection.
    pub all_results: bool,
    pub strict: bool,
    pub force: bool,
}

/// Returns the summary, and how many rows a binary format could not hold.
pub(crate) fn convert(
    records: &RecordScan,
    options: &ConvertOptions,
    stdout: &mut dyn Write,
    observer: &mut dyn Observer,
) -> Result<(Summary, u64)> {
    let ConvertOptions { target, all_results, .. } = *options;
    let inputs = &records.inputs;
    if inputs.split.is_some() && !inputs.has_dataset() {
        return Err(Error::usage("--split picks a split of a dataset, and no input is one"));
    }
    let mut reporter = Reporter::new(observer, StopAt::when_skipping(options.strict));
    reporter.summary.warnings = warnings_for(inputs, target);
    let mut writer = GameWriter::new(options, inputs, stdout)?;
    let mut rows = 0;
    let mut rows_left_out = 0;
    let read = move |raw: &RawRecord, game| {
        Ok(convert_game(raw, &*read_record(raw, game)?, target, all_results))
    };
    records.for_each_game(read, &mut reporter, |game| {
        let game = game?;
        rows += game.rows as u64;
        rows_left_out += game.rows_left_out as u64;
        writer.write(game)
    })?;
    if target.is_binary() && rows == 0 {
        return Err(Error::data(format!(
            "none of the {rows_left_out} positions has a result and both kings, which the format needs"
        )));
    }
    reporter.summary.rows = rows;
    writer.finish()?;
    Ok((reporter.finish(), rows_left_out))
}

fn warnings_for(inputs: &Inputs, target: Target) -> Vec<String> {
    let mut warnings = Vec::new();
    if inputs.split.is_none() && inputs.manifests().any(|manifest| manifest.has_splits()) {
        warnings.push("all splits of the dataset were written together; --split picks one".into());
    }
    let count = LabelColumn::Count.array();
    if target.is_binary() && inputs.manifests().any(|manifest| manifest.arrays.contains_key(&count))
    {
        warnings.push(
            "the format cannot hold averaged results, so each was rounded to a win, draw or loss"
                .into(),
        );
    }
    warnings
}

#[derive(Default)]
struct ConvertedGame {
    bytes: Vec<u8>,
    /// Only for a format whose games may get files of their own.
    name: CopyName,
    /// For a binary format: the rows that it holds, and those that it cannot hold.
    rows: usize,
    rows_left_out: usize,
}

fn convert_game(
    raw: &RawRecord,
    record: &dyn Record,
    target: Target,
    all_results: bool,
) -> Result<ConvertedGame> {
    let mut game = ConvertedGame::default();
    if target.may_fill_a_folder() {
        game.name = CopyName::of(raw.file);
    }
    if target.is_binary() {
        game.rows = record.export(all_results, target, &mut game.bytes)?;
        game.rows_left_out = record.count_rows() - game.rows;
    } else {
        record.write(raw, target, &mut game.bytes)?;
    }
    Ok(game)
}

enum Destination<'a> {
    Stdout(&'a mut dyn Write),
    File(OutputFile),
    Folder(OutputTree<'a>),
    /// The path becomes a file if there is one game, and a folder if there are more.
    /// So the first game waits here.
    Undecided(&'a Path, Option<ConvertedGame>),
}

struct GameWriter<'a> {
    options: &'a ConvertOptions<'a>,
    inputs: &'a Inputs,
    destination: Destination<'a>,
    /// The text to write before the next game.
    separator: &'static str,
}

impl<'a> GameWriter<'a> {
    fn new(
        options: &'a ConvertOptions,
        inputs: &'a Inputs,
        stdout: &'a mut dyn Write,
    ) -> Result<Self> {
        let names_folder = |path: &Path| {
            path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
        };
        let destination = match options.path {
            None => Destination::Stdout(stdout),
            Some(path) if names_folder(path) && options.target.may_fill_a_folder() => {
                Destination::Folder(OutputTree::new(path, options.force, inputs))
            }
            Some(path) if options.target.holds_one_game() => Destination::Undecided(path, None),
            Some(path) => Destination::File(OutputFile::create(path, options.force, Some(inputs))?),
        };
        Ok(Self { options, inputs, destination, separator: "" })
    }

    fn write(&mut self, game: ConvertedGame) -> Result<()> {
        let separator = std::mem::replace(&mut self.separator, self.options.target.separator());
        match &mut self.destination {
            Destination::Stdout(stdout) => {
                stdout.write_all(separator.as_bytes()).cannot_print()?;
                stdout.write_all(&game.bytes).cannot_print()
            }
            Destination::File(file) => {
                file.write(separator.as_bytes())?;
                file.write(&game.bytes)
            }
            Destination::Folder(tree) => {
                let extension = name_of(&self.options.target);
                save_game(tree.create(&game.name, &extension)?, &extension, &game.bytes)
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
                self.destination =
                    Destination::Folder(OutputTree::new(path, self.options.force, self.inputs));
                self.write(first)?;
                self.write(game)
            }
        }
    }

    fn finish(self) -> Result<()> {
        match self.destination {
            Destination::Stdout(stdout) => stdout.flush().cannot_print(),
            Destination::File(file) => file.finish(),
            Destination::Undecided(path, Some(game)) => {
                let file = OutputFile::create(path, self.options.force, Some(self.inputs))?;
                save_game(
                    file,
                    &path.extension().unwrap_or_default().to_string_lossy(),
                    &game.bytes,
                )
            }
            Destination::Undecided(_, None) | Destination::Folder(_) => Ok(()),
        }
    }
}

/// Other programs read `.kif` and `.ki2` as Shift_JIS, and `.kifu` and `.ki2u` as UTF-8.
fn save_game(mut file: OutputFile, extension: &str, text: &[u8]) -> Result<()> {
    let is_shift_jis = ["kif", "ki2"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    let encoding = if is_shift_jis { TextEncoding::SHIFT_JIS } else { TextEncoding::PLAIN };
    let starts_file = true;
    file.write(&encoding.encode(text, starts_file))?;
    file.finish()
}
