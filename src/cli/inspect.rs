//! `verify` and `report` on the command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::console::say;
use super::print::{self, counted, inert};
use super::{DONE, FAILED, result};
use crate::config::{Config, parse_size};
use crate::error::Result;
use crate::ops::{self, Flaw};
use crate::pipeline::Workers;
use crate::store::REPORT;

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
    let config = Config { threads: dataset.threads, memory, ..Config::default() };
    let line = |flaw: &Flaw| match (&flaw.shard, flaw.row) {
        _ if json => print::json(flaw),
        (Some(shard), Some(row)) => inert(&format!("{shard}, row {row}: {}", flaw.message)) + "\n",
        (Some(shard), None) => inert(&format!("{shard}: {}", flaw.message)) + "\n",
        (None, _) => inert(&flaw.message) + "\n",
    };
    // A reader that has seen enough must not turn a failure into a success.
    let verdict = ops::verify(&dataset.folder, &config, &mut |flaw| {
        _ = result(&line(flaw));
        Ok(())
    })?;
    if json {
        _ = result(&print::json(&verdict));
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
    let figures = ops::figures(&dataset.folder, &Workers::new(dataset.threads)?)?;
    if let Some(page) = output.or((!json).then(|| dataset.folder.join(REPORT))) {
        ops::save_report(&figures, &page, force)?;
        if !dataset.quiet {
            say(&format!("wrote {}", page.display()));
        }
    }
    if json { result(&print::json(&figures)) } else { Ok(DONE) }
}
