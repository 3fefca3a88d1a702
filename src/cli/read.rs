//! The commands that read records and write no dataset: `check`, `convert` and `augment`.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use kifuset_core::{ErrorKind, Format, GameName, Result, SymmetryChoice, Target};

use super::console::{self, Console, RejectOutput};
use super::filters::FilterArgs;
use super::print;
use super::status::{DONE, FAILED};
use crate::commands::{self, RecordJob};
use crate::config::{Config, RecordCommand, RecordConfig, WriteOptions};
use crate::summary::Summary;

#[derive(Args)]
pub(super) struct ReadArgs {
    /// Record files, folders, archives, datasets, or - for standard input
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    /// The game (default: detected for each record)
    #[arg(long)]
    pub game: Option<GameName>,
    /// For Go: the side of the board that startpos means in --reaches or --sfen (default: 19)
    #[arg(long)]
    pub size: Option<u8>,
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

impl ReadArgs {
    pub fn into_config(self, command: RecordCommand, filters: FilterArgs) -> RecordConfig {
        let Self { inputs, game, size, from, threads, strict, quiet } = self;
        let shared = Config { inputs, game, size, from, threads, strict, quiet, ..*filters.0 };
        RecordConfig { shared, ..RecordConfig::new(command) }
    }
}

#[derive(Args)]
pub(super) struct CheckArgs {
    #[command(flatten)]
    read: ReadArgs,
    /// Print each fault as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filters: FilterArgs,
}

pub(super) fn check(arguments: CheckArgs) -> Result<u8> {
    let CheckArgs { read, json, filters } = arguments;
    let quiet = read.quiet;
    let job = RecordJob::open(read.into_config(RecordCommand::Check, filters))?;
    let reject_output = if json { RejectOutput::ResultAsJson } else { RejectOutput::Result };
    let checked = commands::check(&job, &mut Console::new(quiet, reject_output));
    let summary = match checked {
        // Only faults are printed, so a reader such as `head` that closes the pipe has seen one.
        Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe) => {
            return Ok(FAILED);
        }
        checked => checked?,
    };
    if !quiet {
        console::say(&print::records_summary(&summary));
    }
    Ok(if summary.rejected.is_empty() { DONE } else { FAILED })
}

#[derive(Args)]
pub(super) struct ConvertArgs {
    #[command(flatten)]
    read: ReadArgs,
    /// The format to write (default: the one in the name of the output)
    #[arg(long, value_name = "FORMAT")]
    to: Option<Target>,
    /// The file, folder or archive to write, like games.csa.gz or games.zip (default: standard output)
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Shares of the folders train, val and test, like 90/5/5. For a dataset: the split to take
    #[arg(long, value_name = "A/B/C|NAME")]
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
    #[command(flatten)]
    filters: FilterArgs,
}

impl ConvertArgs {
    pub fn into_config(self) -> RecordConfig {
        let Self { read, to, output, split, labels, all_results, has_eval, force, filters } = self;
        let config = read.into_config(RecordCommand::Convert, filters);
        RecordConfig {
            shared: Config { output, split, all_results, has_eval, force, ..config.shared },
            write: WriteOptions { to, labels, ..config.write },
            ..config
        }
    }
}

pub(super) fn convert(config: RecordConfig) -> Result<u8> {
    let job = RecordJob::open(config)?;
    let quiet = job.config.shared.quiet;
    let mut console = Console::new(quiet || job.output().is_none(), RejectOutput::Skipped);
    let (summary, counts) = commands::convert(&job, &mut buffered_stdout(), &mut console)?;
    drop(console);
    say_warnings(&summary);
    if let Some(skipped) = commands::describe_skipped(&counts) {
        console::say(&skipped);
    }
    if let Some(warning) = commands::describe_unknown_evals(&counts) {
        console::say(&format!("warning: {warning}"));
    }
    if !quiet && (job.output().is_some() || has_left_out(&summary)) {
        console::say(&print::records_summary(&summary));
    } else {
        summary
            .omission_warnings()
            .for_each(|warning| console::say(&format!("warning: {warning}")));
    }
    Ok(DONE)
}

fn buffered_stdout() -> impl Write {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

fn say_warnings(summary: &Summary) {
    for warning in &summary.warnings {
        console::say(&format!("warning: {warning}"));
    }
}

/// A command that prints its records prints a summary only if they are not all.
fn has_left_out(summary: &Summary) -> bool {
    !summary.rejected.is_empty()
        || !summary.removed_games.is_empty()
        || !summary.other_variants.is_empty()
        || !summary.omitted.is_empty()
        || summary.ignored_files > 0
}

#[derive(Args)]
pub(super) struct AugmentArgs {
    #[command(flatten)]
    read: ReadArgs,
    /// The folder or archive for the copies, or - for standard output
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The copies to write
    #[arg(long, default_value = "rotate")]
    symmetry: SymmetryChoice,
    /// Also write each game unturned
    #[arg(long)]
    originals: bool,
    /// Shares of the folders train, val and test, like 90/5/5
    #[arg(long, value_name = "A/B/C")]
    split: Option<String>,
    /// Replace files that exist, unless they are inputs
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    filters: FilterArgs,
}

impl AugmentArgs {
    pub fn into_config(self) -> RecordConfig {
        let Self { read, output, symmetry, originals, split, force, filters } = self;
        let config = read.into_config(RecordCommand::Augment, filters);
        RecordConfig {
            shared: Config { output, split, force, ..config.shared },
            write: WriteOptions { symmetry: Some(symmetry), originals, ..config.write },
            ..config
        }
    }
}

pub(super) fn augment(config: RecordConfig) -> Result<u8> {
    let job = RecordJob::open(config)?;
    let quiet = job.config.shared.quiet;
    let mut console = match job.output() {
        Some(_) => Console::new(quiet, RejectOutput::Logged),
        None => Console::new(true, RejectOutput::Skipped),
    };
    let (summary, files) = commands::augment(&job, &mut buffered_stdout(), &mut console)?;
    drop(console);
    say_warnings(&summary);
    let has_faults = !summary.rejected.is_empty() || !summary.omitted.is_empty();
    match job.output() {
        Some(root) if !quiet || has_faults => {
            console::say(&print::copies_summary(&summary, files, root))
        }
        None if has_faults || (!quiet && has_left_out(&summary)) => {
            console::say(&print::records_summary(&summary))
        }
        _ => {}
    }
    Ok(DONE)
}
