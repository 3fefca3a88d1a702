//! `sample`, `replay` and `run` on the command line.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use bytesize::ByteSize;
use indicatif::HumanCount;
use kifuset_core::{Error, ErrorKind, IoContext, Result};

use super::console::{Console, RejectOutput, say};
use super::print;
use super::status::DONE;
use crate::build::{BuildContext, JobKind, build};
use crate::config::Config;
use crate::dataset::{REJECTED, SPLITS, TeacherFiles, is_unfinished};
use crate::exec::Cluster;
use crate::summary::{Summary, counted, list_counts};

/// The process that runs the command line.
pub(super) struct Host<'a, 'c> {
    pub arguments: &'a [OsString],
    pub cluster: Option<&'c mut dyn Cluster>,
}

pub(super) fn run_job(config: &Config, kind: JobKind, json: bool, host: Host) -> Result<u8> {
    if config.scheduler.is_some() && host.cluster.is_none() {
        return hand_to_python(host.arguments);
    }
    let folder = config.output.as_deref().unwrap_or(Path::new("."));
    let teacher = TeacherFiles::of(config);
    let work_folder = teacher.as_ref().map_or(folder.into(), TeacherFiles::hidden_folder);
    let rejects = teacher.as_ref().map_or(folder.join(REJECTED), |files| files.path_of(REJECTED));
    let mut console = Console::new(config.quiet, RejectOutput::Logged);
    let built = build(kind, BuildContext::new(config, &mut console, host.cluster)?);
    // This removes the progress bar.
    drop(console);
    let summary = built.map_err(|error| match error.kind() {
        ErrorKind::Io(_) if is_unfinished(&work_folder) => {
            let flag = if config.force { "--resume, in place of --force," } else { "--resume" };
            Error::new(error.kind(), format!("{error}\nnote: {flag} goes on from here"))
        }
        _ => error,
    })?;
    if !config.quiet {
        say(&describe(&summary, folder, &rejects, config));
    } else if !summary.rejected.is_empty() {
        say(&format!("warning: {}", print::rejects_line(&summary, Some(&rejects))));
    }
    if config.quiet && !summary.skipped.is_empty() {
        say(&format!("warning: rows skipped: {}", list_counts(&summary.skipped)));
    }
    // Like a rejected game, a lost label is never passed over in silence.
    let has_lost_evals = teacher.is_some() && summary.rows_with_eval < summary.rows;
    if !config.quiet
        || summary.engine_failures() > 0
        || has_lost_evals
        || !summary.omitted.is_empty()
    {
        for warning in &summary.warnings {
            say(&format!("warning: {warning}"));
        }
    }
    if json { print::result(&print::json(&summary)) } else { Ok(DONE) }
}

/// Dask's client is a Python library, so the package's copy of this command takes over.
fn hand_to_python(arguments: &[OsString]) -> Result<u8> {
    let default = if cfg!(windows) { "python" } else { "python3" };
    let python = std::env::var_os("KIFUSET_PYTHON").unwrap_or(default.into());
    // -P keeps a folder named kifuset in the working folder from being taken for the package.
    let probe =
        Command::new(&python).args(["-P", "-c", "import kifuset"]).stderr(Stdio::null()).status();
    if !probe.is_ok_and(|status| status.success()) {
        return Err(Error::usage(format!(
            "--scheduler needs the Python package with its dask extra, and {} lacks it; install it, or name another Python in KIFUSET_PYTHON",
            python.display()
        )));
    }
    let mut command = Command::new(&python);
    command.args(["-P", "-m", "kifuset"]).args(&arguments[1..]);
    #[cfg(unix)]
    let status = Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    let status = command.status().map(|status| status.code().unwrap_or(1) as u8);
    status.cannot("run", Path::new(&python))
}

/// `rejects` is the file that lists the rejected games.
fn describe(summary: &Summary, folder: &Path, rejects: &Path, config: &Config) -> String {
    if summary.was_complete {
        return format!(
            "{} is complete already: {}",
            folder.display(),
            counted(summary.rows, "row")
        );
    }
    let is_dataset = config.to.is_none();
    let verb = match (config.append, summary.rows) {
        (false, _) => "wrote",
        (true, 0) => "added no rows to",
        (true, _) => "added to",
    };
    // Rounded down, so that 100% means every row.
    let share =
        |rows: u64| (1000 * u128::from(rows) / u128::from(summary.rows.max(1))) as f64 / 10.0;
    let listed = |title: &str, items: Vec<String>| {
        (!items.is_empty()).then(|| format!("{title}: {}", items.join(", ")))
    };
    // Only a job with `--split` counts leaks.
    let split_names = if summary.removed.contains_key("leak") { &SPLITS[..] } else { &[] };
    let splits = split_names
        .iter()
        .filter_map(|&split| Some(format!("{split} {}", HumanCount(*summary.splits.get(split)?))));
    let policy = share(summary.rows_with_policy);
    let value = share(summary.rows_with_value);
    let eval = share(summary.rows_with_eval);
    let lines = [
        Some(format!("{verb} {}", folder.display())),
        (summary.added_before > 0).then(|| {
            format!(
                "passed over {} that the dataset has already",
                counted(summary.added_before, "input")
            )
        }),
        Some(print::games_line(summary, Some(rejects))),
        Some(print::input_lines(summary).join("\n  ")),
        print::counts_line("games removed", &summary.removed_games),
        (summary.positions > 0).then(|| counted(summary.positions, "position")),
        print::counts_line("positions removed", &summary.removed),
        print::counts_line("rows skipped", &summary.skipped),
        print::counts_line("noted", &summary.notes),
        Some(format!(
            "{} in {}, {}",
            counted(summary.rows, "row"),
            counted(summary.shards, if is_dataset { "shard" } else { "file" }),
            ByteSize(summary.bytes)
        )),
        listed("split", splits.collect()),
        (summary.rows > 0)
            .then(|| format!("labelled: policy {policy}%, value {value}%, eval {eval}%")),
        listed("note", summary.remarks.clone()),
        Some(format!(
            "{:.2} s, {} rows a second",
            summary.seconds,
            HumanCount((summary.rows as f64 / summary.seconds) as u64)
        )),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n  ")
}
