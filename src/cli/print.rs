//! Results as text.

use std::fmt::Display;
use std::path::Path;

use bytesize::ByteSize;
use indicatif::HumanCount;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::format::push_json_line;
use crate::ops::{ShownPosition, ShownRow};
use crate::pipeline::Summary;
use crate::store::REJECTED;

pub(super) fn json(value: &impl Serialize) -> String {
    let mut line = Vec::new();
    push_json_line(value, &mut line);
    String::from_utf8_lossy(&line).into_owned()
}

/// A user's text, with nothing in it that a terminal would obey.
pub(super) fn inert(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() })
        .collect()
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

pub(super) fn rejects_line(summary: &Summary, folder: Option<&Path>) -> String {
    let causes: Vec<String> = summary
        .rejected
        .iter()
        .map(|(cause, &count)| format!("{} {cause}", HumanCount(count)))
        .collect();
    let total = HumanCount(summary.rejected.values().sum());
    match folder {
        _ if causes.is_empty() => "0 rejected".into(),
        Some(folder) => format!(
            "{total} rejected ({}), listed in {}",
            causes.join(", "),
            folder.join(REJECTED).display()
        ),
        None => format!("{total} rejected ({})", causes.join(", ")),
    }
}

fn games_line(summary: &Summary, folder: Option<&Path>) -> String {
    let ignored = match summary.ignored_files {
        0 => String::new(),
        files => format!(", {} ignored", counted(files, "other file")),
    };
    format!("{}{ignored}, {}", counted(summary.games, "game"), rejects_line(summary, folder))
}

pub(super) fn records_summary(summary: &Summary) -> String {
    match summary.rows {
        0 => games_line(summary, None),
        positions => format!("{} in {}", counted(positions, "position"), games_line(summary, None)),
    }
}

pub(super) fn copies_summary(summary: &Summary, files: u64, folder: &Path) -> String {
    format!(
        "wrote {} to {}\n  {}",
        counted(files, "file"),
        folder.display(),
        games_line(summary, Some(folder))
    )
}

pub(super) fn dataset_summary(summary: &Summary, folder: &Path) -> String {
    // Rounded down, so that 100% means every row.
    let share =
        |rows: u64| (1000 * u128::from(rows) / u128::from(summary.rows.max(1))) as f64 / 10.0;
    format!(
        "wrote {}\n  {}\n  {} in {}, {}\n  labelled: policy {}%, value {}%, eval {}%\n  {:.2} s, {} rows a second",
        folder.display(),
        games_line(summary, Some(folder)),
        counted(summary.rows, "row"),
        counted(summary.shards, "shard"),
        ByteSize(summary.bytes),
        share(summary.rows_with_policy),
        share(summary.rows_with_value),
        share(summary.rows_with_eval),
        summary.seconds,
        HumanCount((summary.rows as f64 / summary.seconds) as u64),
    )
}

fn grid(ranks: &[Vec<usize>]) -> String {
    let width = ranks.iter().flatten().map(|number| number.to_string().len()).max().unwrap_or(1);
    let line = |rank: &Vec<usize>| {
        rank.iter().map(|number| format!("{number:width$}")).collect::<Vec<_>>().join(" ") + "\n"
    };
    ranks.iter().map(line).collect()
}

pub(super) fn position(shown: &ShownPosition, index: bool) -> Result<String> {
    let fault =
        shown.fault.as_ref().map(|why| format!("not playable: {why}\n")).unwrap_or_default();
    match &shown.index {
        _ if !index => Ok(format!("{}sfen {}\n{fault}", shown.diagram, shown.sfen)),
        Some(ranks) => Ok(grid(ranks) + &fault),
        None => {
            Err(Error::data(format!("the position has no planes, as it is {}", fault.trim_end())))
        }
    }
}

pub(super) fn row(shown: &ShownRow, index: bool) -> String {
    fn or(value: Option<impl Display>, absent: &str) -> String {
        value.map_or(absent.into(), |value| value.to_string())
    }
    let source = shown.source.as_ref().map(|line| format!(" {line}")).unwrap_or_default();
    let fields = [
        ("row", format!("{} (shard {})", shown.row, inert(&shown.shard))),
        ("move", or(shown.r#move.as_ref(), "none")),
        ("policy", or(shown.policy, "none")),
        ("value", or(shown.value, "unknown")),
        ("eval", or(shown.eval, "unknown")),
        ("ply", or(shown.ply, "unknown")),
        ("symmetry", inert(&shown.symmetry)),
        ("swappable", shown.swappable.to_string()),
        ("game", or(shown.game, "none") + &inert(&source)),
    ];
    let board = if index { grid(&shown.index) } else { shown.diagram.clone() };
    let labels: String = fields.iter().map(|(name, value)| format!("{name:10}{value}\n")).collect();
    format!("{board}sfen {}\n{labels}", shown.sfen)
}
