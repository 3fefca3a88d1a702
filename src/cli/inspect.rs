//! `verify` and `report` on the command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use kifuset_core::Result;

use super::console::say;
use super::print::{self, counted, escaped};
use super::status::{DONE, FAILED};
use crate::commands::{self, VerifyError};
use crate::config::parse_size;
use crate::dataset::REPORT;
use crate::exec::ThreadPool;

#[derive(Args)]
pub(super) struct DatasetArgs {
    /// A dataset's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Worker threads (default: all cores)
    #[arg(long)]
    threads: Option<NonZeroUsize>,

    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
}

#[derive(Args)]
pub(super) struct VerifyArgs {
    #[command(flatten)]
    dataset: DatasetArgs,

    /// The memory for the search for leaks, which spills to the temporary folder (default: 1G)
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,

    /// Print each flaw as a line of JSON, and then the verdict
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub(super) struct ReportArgs {
    #[command(flatten)]
    dataset: DatasetArgs,

    /// The page to write (default: DIR/report.html; none with --json)
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Replace a file that is not a report
    #[arg(long)]
    force: bool,

    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn verify(VerifyArgs { dataset, memory, json }: VerifyArgs) -> Result<u8> {
    let line = |error: &VerifyError| {
        if json {
            return print::json(error);
        }
        let place = match (&error.shard, error.row) {
            (Some(shard), Some(row)) => format!("{shard}, row {row}: "),
            (Some(shard), None) => format!("{shard}: "),
            (None, _) => String::new(),
        };
        escaped(&(place + &error.message)) + "\n"
    };
    let pool = ThreadPool::within_memory(dataset.threads, memory)?;
    // Failures to print are ignored, because a closed pipe must not turn a bad verdict into a success.
    let verdict = commands::verify(&dataset.folder, &pool, memory, &mut |error| {
        _ = print::result(&line(error))
    })?;
    if json {
        _ = print::result(&print::json(&verdict));
    }
    let size =
        format!("{} in {}", counted(verdict.rows, "row"), counted(verdict.shards as u64, "shard"));
    if !verdict.ok {
        say(&format!(
            "error: {} fails: {}",
            dataset.folder.display(),
            counted(verdict.flaws, "flaw")
        ));
    } else if !dataset.quiet {
        say(&format!("{} is sound: {size}", dataset.folder.display()));
    }
    Ok(if verdict.ok { DONE } else { FAILED })
}

pub(super) fn report(ReportArgs { dataset, output, force, json }: ReportArgs) -> Result<u8> {
    let figures = commands::figures(&dataset.folder, &ThreadPool::new(dataset.threads)?)?;
    if let Some(page) = output.or((!json).then(|| dataset.folder.join(REPORT))) {
        commands::save_report(&figures, &page, force)?;
        if !dataset.quiet {
            say(&format!("wrote {}", page.display()));
        }
    }
    if json { print::result(&print::json(&figures)) } else { Ok(DONE) }
}
