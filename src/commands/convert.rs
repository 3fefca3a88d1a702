//! `convert`: records in another format.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use indicatif::HumanCount;
use kifuset_core::{
    Error, ExportCounts, ExportOptions, IoContext, LabelColumn, RawRecord, Record, Result,
    RowsView, Target, TeacherCodec, TextEncoding, name_of,
};

use super::csa_charset::{CsaStart, with_charset_line};
use super::output::{CopyName, OutputFile, OutputTree};
use crate::dataset::Dataset;
use crate::exec::{Observer, RecordScan, Reporter, StopAt};
use crate::games::read_record;
use crate::input::Inputs;
use crate::summary::{Summary, counted};

pub(crate) struct ConvertOptions<'a> {
    pub export: ExportOptions,
    /// `None` is standard output.
    pub path: Option<&'a Path>,
    pub strict: bool,
    pub force: bool,
}

/// Returns the summary, and for a binary format what became of the rows.
pub(crate) fn convert(
    records: &RecordScan,
    options: &ConvertOptions,
    stdout: &mut dyn Write,
    observer: &mut dyn Observer,
) -> Result<(Summary, ExportCounts)> {
    let export = options.export;
    let inputs = &records.inputs;
    if export.target.is_binary() {
        inputs.require_results_of_games()?;
    }
    let mut reporter = Reporter::new(observer, StopAt::when_skipping(options.strict));
    reporter.summary.warnings = warnings_for(inputs, options);
    let mut writer = GameWriter::new(options, inputs, stdout)?;
    let mut counts = ExportCounts::default();
    let read = move |raw: &RawRecord, game| {
        let record = read_record(raw, game)?;
        Ok((convert_game(raw, &*record, export), record.stats(raw)))
    };
    let read_block = move |codec: &dyn TeacherCodec, rows: RowsView| {
        let mut block = ConvertedGame::default();
        block.counts = codec.convert(rows, export, &mut block.bytes);
        Ok(block)
    };
    let has_fixed_rows = matches!(export.target, Target::Hcpe | Target::Psv);
    let read_block = has_fixed_rows.then(|| Arc::new(read_block) as _);
    records.for_each_game_or_block(read, read_block, &mut reporter, |game| {
        let game = game?;
        counts += game.counts;
        writer.write(game)
    })?;
    reporter.require_game()?;
    if export.target.is_binary() && counts.written == 0 {
        let mut message = format!("no position can be written as {}", name_of(&export.target));
        if let Some(skipped) = describe_skipped(&counts) {
            message += &format!("; {skipped}");
        }
        return Err(Error::data(message));
    }
    reporter.summary.rows = counts.written;
    writer.finish()?;
    Ok((reporter.finish(), counts))
}

/// How many rows were skipped, and why. `None` if none was.
pub(crate) fn describe_skipped(counts: &ExportCounts) -> Option<String> {
    let causes = [
        (counts.skipped_for_result, "a result"),
        (counts.skipped_for_move, "a move"),
        (counts.skipped_for_eval, "an eval"),
        (counts.skipped_for_king, "both kings"),
    ];
    let total: u64 = causes.iter().map(|(count, _)| count).sum();
    let parts: Vec<String> = causes
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, lacking)| format!("{} without {lacking}", HumanCount(*count)))
        .collect();
    (total > 0).then(|| format!("skipped {}: {}", counted(total, "position"), parts.join(", ")))
}

/// `None` if every row that was written has its eval.
pub(crate) fn describe_unknown_evals(counts: &ExportCounts) -> Option<String> {
    let positions = counted(counts.unknown_evals, "position");
    (counts.unknown_evals > 0).then(|| {
        format!(
            "the unknown eval of {positions} was written as 0, which means an even position; \
             --has-eval skips such positions"
        )
    })
}

fn warnings_for(inputs: &Inputs, options: &ConvertOptions) -> Vec<String> {
    let ExportOptions { target, all_results, has_eval } = options.export;
    let mut warnings = Vec::new();
    if inputs.datasets().any(Dataset::mixes_splits) {
        warnings.push("all splits of the dataset were written together; --split picks one".into());
    }
    for (flag, is_given) in [("--all-results", all_results), ("--has-eval", has_eval)] {
        if is_given && !target.is_binary() {
            warnings.push(format!("{flag} has no effect: it is for the binary formats"));
        }
    }
    if all_results && target == Target::Pack {
        warnings
            .push("--all-results has no effect: pack keeps every result with its reason".into());
    }
    if options.force && options.path.is_none() {
        warnings.push("--force has no effect without -o".into());
    }
    let count = LabelColumn::Count.array();
    if target.is_binary()
        && inputs.datasets().any(|dataset| dataset.manifest.arrays.contains_key(&count))
    {
        warnings.push(
            "the format cannot hold averaged results, so each became the nearest of win, draw and loss"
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
    /// Only for a binary format.
    counts: ExportCounts,
}

fn convert_game(
    raw: &RawRecord,
    record: &dyn Record,
    export: ExportOptions,
) -> Result<ConvertedGame> {
    let target = export.target;
    let mut game = ConvertedGame::default();
    if target.may_fill_a_folder() {
        game.name = CopyName::of(raw.file);
    }
    if target.is_binary() {
        game.counts = record.export(export, &mut game.bytes)?;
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
    /// Holds back the start of a CSA file that all games share.
    csa_start: Option<CsaStart>,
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
            Some(path) if names_folder(path) && options.export.target.may_fill_a_folder() => {
                Destination::Folder(OutputTree::new(path, options.force, inputs))
            }
            Some(path) if options.export.target.holds_one_game() => {
                Destination::Undecided(path, None)
            }
            Some(path) => Destination::File(OutputFile::create(path, options.force, Some(inputs))?),
        };
        let is_one_file = matches!(destination, Destination::Stdout(_) | Destination::File(_));
        let is_csa = options.export.target == Target::Csa;
        let csa_start = (is_csa && is_one_file).then(CsaStart::default);
        Ok(Self { options, inputs, destination, separator: "", csa_start })
    }

    fn write(&mut self, game: ConvertedGame) -> Result<()> {
        let separator =
            std::mem::replace(&mut self.separator, self.options.export.target.separator());
        match &mut self.destination {
            Destination::Stdout(_) | Destination::File(_) => {
                self.append(separator.as_bytes())?;
                self.append(&game.bytes)
            }
            Destination::Folder(tree) => {
                let extension = name_of(&self.options.export.target);
                let is_csa = self.options.export.target == Target::Csa;
                let text = if is_csa { with_charset_line(game.bytes) } else { game.bytes };
                save_game(tree.create(&game.name, &extension)?, &extension, &text)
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

    /// Adds to the file that all games share.
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        if let Some(csa_start) = &mut self.csa_start {
            csa_start.push(bytes);
            return if csa_start.is_decided() { self.release_csa_start() } else { Ok(()) };
        }
        match &mut self.destination {
            Destination::Stdout(stdout) => stdout.write_all(bytes).cannot_print(),
            Destination::File(file) => file.write(bytes),
            Destination::Folder(_) | Destination::Undecided(..) => Ok(()),
        }
    }

    fn release_csa_start(&mut self) -> Result<()> {
        self.csa_start.take().map_or(Ok(()), |csa_start| self.append(&csa_start.into_text()))
    }

    fn finish(mut self) -> Result<()> {
        self.release_csa_start()?;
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
