//! The commands that read records and write no dataset: `check`, `convert` and `augment`.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use kifuset_core::{ErrorKind, ExportOptions, Format, GameName, Result, SymmetryChoice, Target};

use super::console::{self, Console, RejectOutput};
use super::print;
use super::status::{DONE, FAILED};
use crate::commands::{self, AugmentOptions, ConvertOptions};
use crate::exec::{RecordScan, ThreadPool};
use crate::input::Inputs;

#[derive(Args)]
pub(super) struct ReadArgs {
    /// Record files, folders, archives, datasets, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The game (default: detected for each record)
    #[arg(long)]
    pub game: Option<GameName>,
    /// The records' format (default: told from the content)
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<Format>,
    /// Worker threads (default: all cores)
    #[arg(long)]
    pub threads: Option<NonZeroUsize>,
    /// Stop at the first bad game
    #[arg(long)]
    pub strict: bool,
    /// Print no progress and no summary
    #[arg(short, long)]
    pub quiet: bool,
}

pub(super) fn open_records(
    arguments: &ReadArgs,
    split: Option<&str>,
    output: Option<&Path>,
) -> Result<RecordScan> {
    let output = output.map(Path::to_owned);
    let inputs = Inputs::of_split(&arguments.inputs, split, arguments.from, output.as_slice())?;
    Ok(RecordScan { inputs, game: arguments.game, pool: ThreadPool::new(arguments.threads)? })
}

#[derive(Args)]
pub(super) struct CheckArgs {
    #[command(flatten)]
    read: ReadArgs,
    /// Print each fault as a line of JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn check(arguments: CheckArgs) -> Result<u8> {
    let CheckArgs { read, json } = arguments;
    let reject_output = if json { RejectOutput::ResultAsJson } else { RejectOutput::Result };
    let checked = commands::check(
        &open_records(&read, None, None)?,
        read.strict,
        &mut Console::new(read.quiet, reject_output),
    );
    let summary = match checked {
        // Only faults are printed, so a reader such as `head` that closes the pipe has seen one.
        Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe) => {
            return Ok(FAILED);
        }
        checked => checked?,
    };
    if !read.quiet {
        console::say(&print::records_summary(&summary));
    }
    Ok(if summary.rejected.is_empty() { DONE } else { FAILED })
}

#[derive(Args)]
pub(super) struct ConvertArgs {
    #[command(flatten)]
    read: ReadArgs,
    /// The format to write
    #[arg(long, value_name = "FORMAT")]
    to: Target,
    /// The file to write, or a folder for one file a game (default: standard output)
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// For a dataset: the split to take (default: all)
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// For a dataset: take the moves and evals of this layer
    #[arg(long, value_name = "NAME")]
    labels: Option<String>,
    /// For hcpe, hcpe3 and psv: keep results that were decided by time, a foul or a lost connection
    #[arg(long)]
    all_results: bool,
    /// For hcpe, hcpe3, psv and pack: skip positions without an eval, instead of writing 0 for it
    #[arg(long)]
    has_eval: bool,
    /// Replace files that exist, unless they are inputs
    #[arg(long)]
    force: bool,
}

pub(super) fn convert(arguments: ConvertArgs) -> Result<u8> {
    let ConvertArgs { read, to, output, split, labels, all_results, has_eval, force } = arguments;
    let path = output.as_deref().filter(|path| !crate::input::is_stdin(path));
    let export = ExportOptions { target: to, all_results, has_eval };
    let options = ConvertOptions { export, path, strict: read.strict, force };
    let mut console = Console::new(read.quiet || path.is_none(), RejectOutput::Skipped);
    let mut records = open_records(&read, split.as_deref(), path)?;
    records.inputs = records.inputs.with_labels(labels.as_deref())?;
    let stdout = &mut io::BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let (summary, counts) = commands::convert(&records, &options, stdout, &mut console)?;
    drop(console);
    for warning in &summary.warnings {
        console::say(&format!("warning: {warning}"));
    }
    if let Some(skipped) = commands::describe_skipped(&counts) {
        console::say(&skipped);
    }
    if let Some(warning) = commands::describe_unknown_evals(&counts) {
        console::say(&format!("warning: {warning}"));
    }
    let has_left_out = !summary.rejected.is_empty()
        || !summary.other_variants.is_empty()
        || !summary.omitted.is_empty()
        || summary.ignored_files > 0;
    if !read.quiet && (path.is_some() || has_left_out) {
        console::say(&print::records_summary(&summary));
    } else {
        summary
            .omission_warnings()
            .for_each(|warning| console::say(&format!("warning: {warning}")));
    }
    Ok(DONE)
}

#[derive(Args)]
pub(super) struct AugmentArgs {
    #[command(flatten)]
    read: ReadArgs,
    /// The folder for the copies
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The copies to write
    #[arg(long, default_value = "rotate")]
    symmetry: SymmetryChoice,
    /// Replace files that exist, unless they are inputs
    #[arg(long)]
    force: bool,
}

pub(super) fn augment(arguments: AugmentArgs) -> Result<u8> {
    let AugmentArgs { read, output, symmetry, force } = arguments;
    let options = AugmentOptions { folder: &output, symmetry, strict: read.strict, force };
    let (summary, files) = commands::augment(
        &open_records(&read, None, Some(&output))?,
        &options,
        &mut Console::new(read.quiet, RejectOutput::Logged),
    )?;
    if !read.quiet || !summary.rejected.is_empty() || !summary.omitted.is_empty() {
        console::say(&print::copies_summary(&summary, files, &output));
    }
    Ok(DONE)
}
