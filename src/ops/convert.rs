//! `convert`: records in another format.

use std::io::Write;
use std::path::Path;

use super::output::{CopyName, OutputFile, OutputTree};
use super::scan::Reading;
use crate::catalog::read_any;
use crate::error::{Error, IoContext, Result};
use crate::format::{AnyRecord, RawRecord, Spelling, Target};
use crate::game::name_of;
use crate::input::Inputs;
use crate::pipeline::{Observer, Summary, Tally};
use crate::store::Array;

pub(crate) struct Conversion<'a> {
    pub target: Target,
    /// `None` is standard output.
    pub path: Option<&'a Path>,
    /// For the binary formats: keep results by time, a foul or a lost connection.
    pub all_results: bool,
    pub strict: bool,
    pub force: bool,
}

#[derive(Clone)]
struct Converter {
    target: Target,
    all_results: bool,
}

struct Converted {
    bytes: Vec<u8>,
    /// Only for a format whose games may get files of their own.
    name: Option<CopyName>,
    rows: usize,
    rows_left_out: usize,
}

impl Converter {
    fn convert(&self, raw: &RawRecord, record: &dyn AnyRecord) -> Result<Converted> {
        let name = self.target.may_fill_a_folder().then(|| CopyName::of(raw.file));
        let mut game = Converted { bytes: Vec::new(), name, rows: 0, rows_left_out: 0 };
        if self.target.is_binary() {
            game.rows = record.export(self.all_results, self.target, &mut game.bytes)?;
            game.rows_left_out = record.count_samples() - game.rows;
        } else {
            record.write(raw, self.target, &mut game.bytes)?;
        }
        Ok(game)
    }
}

enum Sink<'a> {
    Stream(&'a mut dyn Write),
    File(OutputFile),
    /// A second game would make the path a folder, so the first one waits.
    Undecided(&'a Path, Option<(CopyName, Vec<u8>)>),
    Folder(OutputTree<'a>),
}

/// Also returns how many rows a binary format could not hold.
pub(crate) fn convert(
    reading: &Reading,
    job: &Conversion,
    stdout: &mut dyn Write,
    observer: &mut dyn Observer,
) -> Result<(Summary, u64)> {
    if reading.inputs.split.is_some() && !reading.inputs.has_dataset() {
        return Err(Error::usage("--split picks a split of a dataset, and no input is one"));
    }
    let mut tally = Tally::skipping(observer, job.strict);
    let (inputs, warnings) = (&reading.inputs, &mut tally.summary.warnings);
    if inputs.split.is_none() && inputs.manifests().any(|manifest| manifest.has_splits()) {
        warnings.push("all splits of the dataset were written together; --split picks one".into());
    }
    if job.target.is_binary()
        && inputs.manifests().any(|manifest| manifest.arrays.contains_key(&Array::Count))
    {
        warnings.push(
            "the format has no means of results, so each became the nearest of win, draw and loss"
                .into(),
        );
    }
    let mut sink = match job.path {
        None => Sink::Stream(stdout),
        Some(path) if names_folder(path) && job.target.may_fill_a_folder() => {
            Sink::Folder(OutputTree::new(path, job.force, &reading.inputs))
        }
        Some(path) if job.target.holds_one_game() => Sink::Undecided(path, None),
        Some(path) => Sink::File(OutputFile::create(path, job.force, Some(&reading.inputs))?),
    };
    let (mut separator, mut rows, mut left_out) = ("", 0, 0);
    let converter = Converter { target: job.target, all_results: job.all_results };
    let read = move |raw: &RawRecord, game| Ok(converter.convert(raw, &*read_any(raw, game)?));
    reading.for_each_game(read, &mut tally, |game| {
        let game = game?;
        (rows, left_out) = (rows + game.rows as u64, left_out + game.rows_left_out as u64);
        let separator = std::mem::replace(&mut separator, job.target.separator());
        sink.take(game.name.unwrap_or_default(), game.bytes, separator, job, &reading.inputs)
    })?;
    if job.target.is_binary() && rows == 0 {
        return Err(Error::data(format!(
            "none of the {left_out} positions has a result and both kings, which the format needs"
        )));
    }
    tally.summary.rows = rows;
    match sink {
        Sink::Stream(stream) => stream.flush().cannot_print()?,
        Sink::File(file) => file.finish()?,
        Sink::Undecided(path, Some((_, text))) => {
            let extension = path.extension().unwrap_or_default().to_string_lossy();
            save(OutputFile::create(path, job.force, Some(&reading.inputs))?, &extension, &text)?;
        }
        Sink::Undecided(_, None) | Sink::Folder(_) => {}
    }
    Ok((tally.finish(), left_out))
}

fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

impl<'a> Sink<'a> {
    fn take(
        &mut self,
        name: CopyName,
        text: Vec<u8>,
        separator: &str,
        job: &Conversion,
        inputs: &'a Inputs,
    ) -> Result<()> {
        match self {
            Self::Stream(stream) => {
                let written =
                    stream.write_all(separator.as_bytes()).and_then(|()| stream.write_all(&text));
                written.cannot_print()
            }
            Self::File(file) => file.write(separator.as_bytes()).and_then(|()| file.write(&text)),
            Self::Undecided(path, first) => {
                let Some((first_name, first_text)) = first.take() else {
                    *first = Some((name, text));
                    return Ok(());
                };
                if path.exists() {
                    return Err(Error::data(format!(
                        "{} is a file, and several games need a folder",
                        path.display()
                    )));
                }
                *self = Self::Folder(OutputTree::new(path, job.force, inputs));
                self.take(first_name, first_text, "", job, inputs)?;
                self.take(name, text, "", job, inputs)
            }
            Self::Folder(tree) => {
                let extension = name_of(&job.target);
                save(tree.create(&name, &extension)?, &extension, &text)
            }
        }
    }
}

/// Other programs take `.kif` and `.ki2` for Shift_JIS, and `.kifu` and `.ki2u` for UTF-8.
fn save(mut file: OutputFile, extension: &str, text: &[u8]) -> Result<()> {
    let is_legacy = ["kif", "ki2"].iter().any(|legacy| extension.eq_ignore_ascii_case(legacy));
    file.write(&if is_legacy { Spelling::SHIFT_JIS } else { Spelling::PLAIN }.save(text, true))?;
    file.finish()
}
