//! Results as text.

use std::io::{self, Write};
use std::path::Path;

use indicatif::HumanCount;
use kifuset_core::{IoContext, Result, push_json_line};
use serde::Serialize;

use super::status::DONE;
use crate::dataset::REJECTED;
use crate::summary::Summary;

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

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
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
        games_line(summary, Some(&folder.join(REJECTED)))
    )
}
