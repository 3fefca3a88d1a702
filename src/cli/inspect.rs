//! `info`, `verify` and `report` on the command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use kifuset_core::{Result, name_of};

use super::console::{Console, say};
use super::print::{self, escaped};
use super::status::{DONE, FAILED};
use crate::commands::{self, DatasetInfo, Report, SharedPositions, VerifyError};
use crate::config::parse_size;
use crate::dataset::SPLITS;
use crate::exec::ThreadPool;
use crate::input::is_stdin;
use crate::summary::counted;

#[derive(Args)]
pub(super) struct DatasetArgs {
    /// A dataset's folder, or DIR:val for one split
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
pub(super) struct InfoArgs {
    /// A dataset's folder, or DIR:val for one split
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub(super) struct VerifyArgs {
    #[command(flatten)]
    dataset: DatasetArgs,

    /// A second dataset. It is checked too, and the positions that both have are counted
    #[arg(value_name = "OTHER")]
    other: Option<PathBuf>,

    /// The memory for the search for leaks, which spills to the temporary folder (default: 1G)
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,

    /// Print each flaw as a line of JSON, and then the verdict
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub(super) struct ReportArgs {
    /// A dataset's folder, DIR:val for one split, or files of PSV or HCPE
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Worker threads (default: all cores)
    #[arg(long)]
    threads: Option<NonZeroUsize>,

    /// Print no summary
    #[arg(short, long)]
    quiet: bool,

    /// The page to write (default: DIR/report.html or FILE.report.html; none with --json)
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Describe the labels of this layer, in place of the stored ones
    #[arg(long, value_name = "NAME")]
    labels: Option<String>,

    /// Replace a file that is not a report
    #[arg(long)]
    force: bool,

    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn info(InfoArgs { folder, json }: InfoArgs) -> Result<u8> {
    let info = commands::info(&folder)?;
    print::result(&if json { print::json(&info) } else { info_text(&info) })
}

fn info_text(info: &DatasetInfo) -> String {
    let shape = info.shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" x ");
    let input = match info.feature_size {
        Some(size) => ("features", format!("{shape} of {}", HumanCount(size as u64))),
        None => ("planes", shape),
    };
    let splits = SPLITS
        .iter()
        .filter_map(|&split| Some(format!("{split} {}", HumanCount(*info.splits.get(split)?))));
    let splits = splits.collect::<Vec<_>>().join(", ");
    let shards = counted(info.shards as u64, "shard");
    let mut fields = vec![
        ("game", info.game.to_string()),
        ("rows", format!("{} in {shards}: {splits}", HumanCount(info.rows))),
        ("games", HumanCount(info.games).to_string()),
        ("encoding", format!("{}, {} view", name_of(&info.encoding), name_of(&info.view))),
        (input.0, format!("{}, {} storage", input.1, name_of(&info.storage))),
        ("policy", counted(info.policy_size as u64, "label")),
        ("symmetries", info.symmetries.join(", ")),
        ("arrays", info.arrays.join(", ")),
        ("written by", format!("kifuset {}, format {}", info.kifuset_version, info.format)),
        ("command", info.command.clone()),
    ];
    fields.extend(info.appends.iter().map(|command| ("then", command.clone())));
    fields.extend(
        info.layers.iter().map(|(name, layer)| ("layer", format!("{name}: {}", layer.describe()))),
    );
    fields.extend(info.warnings.iter().map(|warning| ("warning", warning.clone())));
    fields.iter().map(|(name, value)| format!("{name:12}{}\n", escaped(value))).collect()
}

pub(super) fn verify(VerifyArgs { dataset, other, memory, json }: VerifyArgs) -> Result<u8> {
    let line = |error: &VerifyError| {
        if json {
            return print::json(error);
        }
        let place = match (&error.shard, error.row) {
            (Some(shard), Some(row)) => format!("{shard}, row {row}: "),
            (Some(shard), None) => format!("{shard}: "),
            (None, _) => String::new(),
        };
        let dataset = error.dataset.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        escaped(&(dataset + &place + &error.message)) + "\n"
    };
    let pool = ThreadPool::within_memory(dataset.threads, memory)?;
    // Failures to print are ignored, because a closed pipe must not turn a bad verdict into a success.
    let mut print_flaw = |error: &VerifyError| _ = print::result(&line(error));
    let mut console = Console::of_progress(dataset.quiet);
    let verdict = commands::verify(
        &dataset.folder,
        other.as_deref(),
        &pool,
        memory,
        &mut console,
        &mut print_flaw,
    )?;
    drop(console);
    if json {
        _ = print::result(&print::json(&verdict));
    }
    let size =
        format!("{} in {}", counted(verdict.rows, "row"), counted(verdict.shards as u64, "shard"));
    let first = dataset.folder.display();
    let (subject, fails, is_sound) = match &other {
        Some(other) => (format!("{first} and {}", other.display()), "fail", "are sound"),
        None => (first.to_string(), "fails", "is sound"),
    };
    if !verdict.ok {
        say(&format!("error: {subject} {fails}: {}", counted(verdict.flaws, "flaw")));
    } else if !dataset.quiet {
        say(&format!("{subject} {is_sound}: {size}"));
    }
    if let Some(shared) = verdict.shared.as_ref().filter(|_| !json) {
        _ = print::result(&shared_text(shared));
    }
    Ok(if verdict.ok { DONE } else { FAILED })
}

fn shared_text(shared: &SharedPositions) -> String {
    let mut text = format!("they share {}\n", counted(shared.positions, "position"));
    for pair in &shared.splits {
        let [split, other_split] = pair.splits;
        let [row, other_row] = pair.example;
        let positions = HumanCount(pair.positions);
        text += &format!(
            "  {split} and {other_split}: {positions}, such as their rows {row} and {other_row}\n"
        );
    }
    text
}

pub(super) fn report(
    ReportArgs { paths, threads, quiet, output, labels, force, json }: ReportArgs,
) -> Result<u8> {
    let pool = ThreadPool::new(threads)?;
    let mut console = Console::of_progress(quiet);
    let report = Report::new(&paths, labels.as_deref(), &pool, &mut console)?;
    // This removes the progress bar.
    drop(console);
    if let Some(summary) = report.summary().filter(|_| !quiet && !json) {
        say(&summary);
    }
    if output.as_deref().is_some_and(is_stdin) {
        return print::result(&if json { print::json(&report) } else { report.page() });
    }
    if let Some(page) = output.or((!json).then(|| report.default_path(&paths[0]))) {
        report.save(&page, force)?;
        if !quiet {
            say(&format!("wrote {}", page.display()));
        }
    }
    if json { print::result(&print::json(&report)) } else { Ok(DONE) }
}
