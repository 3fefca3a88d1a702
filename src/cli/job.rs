//! `sample`, `replay` and `run` on the command line.

use std::path::Path;

use bytesize::ByteSize;
use indicatif::HumanCount;
use kifuset_core::{Error, ErrorKind, Result};

use super::console::{Console, RejectOutput, say};
use super::host::Host;
use super::print;
use super::status::DONE;
use crate::build::{self, JobKind};
use crate::config::Config;
use crate::dataset::{REJECTED, TeacherFiles, is_unfinished};
use crate::summary::{Summary, counted, list_counts};

pub(super) fn run_job(config: &Config, kind: JobKind, json: bool, host: Host) -> Result<u8> {
    if let Some(status) = host.hand_to_python_if_needed(config, build::dataset_has_model(config)?) {
        return status;
    }
    let folder = config.output.as_deref().unwrap_or(Path::new("."));
    let teacher = TeacherFiles::of(config);
    let work_folder = teacher.as_ref().map_or(folder.into(), TeacherFiles::hidden_folder);
    let rejects = teacher.as_ref().map_or(folder.join(REJECTED), |files| files.path_of(REJECTED));
    let mut console = Console::new(config.quiet, RejectOutput::Logged);
    let built = build::build(kind, host.context(config, &mut console)?);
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
    // Only a job with `--split` counts leaks.
    let has_splits = summary.removed.contains_key("leak");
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
        print::removed_games_line(summary),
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
        print::splits_line(summary).filter(|_| has_splits),
        (summary.rows > 0).then(|| labelled_line(summary)),
        (!summary.remarks.is_empty()).then(|| format!("note: {}", summary.remarks.join(", "))),
        Some(rate_line(summary)),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n  ")
}

pub(super) fn labelled_line(summary: &Summary) -> String {
    // Rounded down, so that 100% means every row.
    let share =
        |rows: u64| (1000 * u128::from(rows) / u128::from(summary.rows.max(1))) as f64 / 10.0;
    let policy = share(summary.rows_with_policy);
    let value = share(summary.rows_with_value);
    let eval = share(summary.rows_with_eval);
    format!("labelled: policy {policy}%, value {value}%, eval {eval}%")
}

pub(super) fn rate_line(summary: &Summary) -> String {
    let rate = HumanCount((summary.rows as f64 / summary.seconds) as u64);
    format!("{:.2} s, {rate} rows a second", summary.seconds)
}
