//! Results as text.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use indicatif::HumanCount;
use kifuset_core::{IoContext, Result, push_json_line};
use serde::Serialize;

use super::status::DONE;
use crate::dataset::{REJECTED, SPLITS};
use crate::summary::{Summary, counted, list_counts};

/// Prints the result of a command that has succeeded, and returns its exit status.
pub(super) fn result(text: &str) -> Result<u8> {
    io::stdout().write_all(text.as_bytes()).cannot_print()?;
    Ok(DONE)
}

pub(super) fn json(value: &impl Serialize) -> String {
    let mut line = Vec::new();
    push_json_line(value, &mut line);
    String::from_utf8_lossy(&line).into_owned()
}

/// A user's text, with its control characters escaped so that a terminal does not obey them.
pub(super) fn escaped(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() })
        .collect()
}

pub(super) fn rejects_line(summary: &Summary, list: Option<&Path>) -> String {
    let causes: Vec<String> = summary
        .rejected
        .iter()
        .map(|(cause, &count)| format!("{} {cause}", HumanCount(count)))
        .collect();
    let total = HumanCount(summary.rejected.values().sum());
    if causes.is_empty() {
        return "0 rejected".into();
    }
    let line = format!("{total} rejected ({})", causes.join(", "));
    match list {
        Some(list) => format!("{line}, listed in {}", list.display()),
        None => line,
    }
}

pub(super) fn games_line(summary: &Summary, list: Option<&Path>) -> String {
    let ignored = match summary.ignored_files {
        0 => String::new(),
        files => format!(", {} ignored", counted(files, "other file")),
    };
    format!("{}{ignored}, {}", counted(summary.games, "game"), rejects_line(summary, list))
}

/// A line such as `title: a 1, b 2`, unless there are no counts.
pub(super) fn counts_line(title: &str, counts: &BTreeMap<String, u64>) -> Option<String> {
    (!counts.is_empty()).then(|| format!("{title}: {}", list_counts(counts)))
}

pub(super) fn removed_games_line(summary: &Summary) -> Option<String> {
    summary.list_removed_games().map(|list| format!("games removed: {list}"))
}

/// The count of each split, in the order of the splits.
pub(super) fn splits_line(summary: &Summary) -> Option<String> {
    let item = |split: &&str| Some(format!("{split} {}", HumanCount(*summary.splits.get(*split)?)));
    let items: Vec<String> = SPLITS.iter().filter_map(item).collect();
    (!items.is_empty()).then(|| format!("split: {}", items.join(", ")))
}

/// What the inputs have and lack, and what in them was not read.
pub(super) fn input_lines(summary: &Summary) -> Vec<String> {
    let without_result = counted(summary.games_without_result, "game");
    // If kifuset has made all evals itself, a count of 0 would look like a fault.
    let with_eval = match (summary.moves_with_eval, summary.rows_with_eval) {
        (0, 1..) => String::new(),
        (moves, _) => format!(", {} with an eval", counted(moves, "move")),
    };
    let passed_over = counted(summary.other_variants.values().sum(), "game");
    let lines = [
        Some(format!("{without_result} with no result{with_eval}")),
        counts_line(
            &format!("passed over {passed_over} of other variants"),
            &summary.other_variants,
        ),
        counts_line("extensions ignored", &summary.ignored_extensions),
    ];
    lines.into_iter().flatten().collect()
}

pub(super) fn records_summary(summary: &Summary) -> String {
    let games = match summary.rows {
        0 => games_line(summary, None),
        positions => format!("{} in {}", counted(positions, "position"), games_line(summary, None)),
    };
    with_input_lines(games, summary)
}

pub(super) fn copies_summary(summary: &Summary, files: u64, folder: &Path) -> String {
    let games = games_line(summary, Some(&folder.join(REJECTED)));
    let head = format!("wrote {} to {}\n  {games}", counted(files, "file"), folder.display());
    with_input_lines(head, summary)
}

fn with_input_lines(mut text: String, summary: &Summary) -> String {
    let choices =
        [removed_games_line(summary), splits_line(summary), counts_line("noted", &summary.notes)];
    for line in input_lines(summary).into_iter().chain(choices.into_iter().flatten()) {
        text += &format!("\n  {line}");
    }
    for warning in summary.omission_warnings() {
        text += &format!("\nwarning: {warning}");
    }
    text
}
